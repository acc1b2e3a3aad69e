//! All that the user would miss if the viewer had to be started again.

use std::{collections::BTreeMap, ffi::OsString, mem, path::Path};

use serde::{Deserialize, Serialize};

use super::{Viewer, capture::CaptureChoice, clock::Clock};
use crate::{
    Route, Size, Sketch,
    embedder::{Embedder, Resume},
    gl::Zoom,
    live::Conditions,
    run::Moment,
    sketch::{
        debug::Debugging,
        palette::Mapping,
        plan::{Plan, Tuning},
    },
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Session {
    /// A sketch opened from outside the set list. Only an `OsString` stores every path.
    pub opened: Option<OsString>,
    /// How many times the user has gone to another sketch.
    pub visit: u32,
    /// What the user has done to the sketch that is open.
    pub work: Work,
    /// The same for each sketch of the set list that has been left, by its position.
    left: BTreeMap<usize, Work>,
    /// The set list, after the sketch that the viewer started with.
    others: Vec<OsString>,
    /// The position in the set list of the sketch that is open, or that was before [`Self::opened`].
    entry: usize,
    /// For each sketch with unsaved values, by its key among the kept values, what to say of it at the end.
    pub farewells: BTreeMap<String, String>,
    pub capture: CaptureChoice,
    pub clock: Clock,
    /// What the last frame was computed from.
    pub moment: Moment,
    /// The window's size when it was last not full screen. It is `None` until the window has opened.
    pub size: Option<Size>,
    pub position: Option<[i32; 2]>,
    pub is_fullscreen: bool,
    pub has_panel: bool,
    pub pauses_at_nan: bool,
    /// In points, once the user has changed it.
    pub panel_width: Option<f32>,
    pub zoom: Option<Zoom>,
    /// With `None`, the first route that works is taken.
    pub route: Option<Route>,
    /// Each route whose self-test crashed or hung a viewer, with the reason.
    pub ruled_out: Vec<(Route, String)>,
    /// The fingerprint of the revision that is running.
    pub running: Option<u64>,
    /// The same for a newer one that has not passed its trial. That can reset the GPU, and so end the viewer.
    pub on_trial: Option<u64>,
}

/// What a new viewer must leave out if this one ends at a fault. Since there always is something, restarts can't loop.
#[derive(Serialize, Deserialize)]
enum Suspect {
    Route(Route),
    /// The revision with this fingerprint.
    Revision(u64),
}

/// What the user has done to one sketch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Work {
    pub tuning: Tuning,
    pub debugging: Debugging,
    /// What was chosen in the panel.
    pub mapping: Mapping,
    /// What the sketch's files said of the palette when they were last seen.
    own_mapping: Option<Mapping>,
    /// The file that stands for the sketch, if it had none of its own and has been saved.
    pub copy: Option<OsString>,
    /// The pragmas that were left unsaved when the sketch was last open, and that the user has yet to decide on.
    pub offered: Vec<String>,
}

impl Work {
    /// Like an edited default, an edited palette wins over the panel's. This says whether that undid a choice.
    pub fn follow_mapping(&mut self, plan: &Plan) -> bool {
        let is_edited = self.own_mapping.replace(plan.own_mapping.clone()).is_some_and(|it| it != plan.own_mapping);
        // A save puts the choice itself into the files.
        let is_undone = is_edited && self.mapping != Mapping::default() && plan.unsaved_mapping() != Mapping::default();
        if is_undone {
            self.mapping = Mapping::default();
        }
        is_undone
    }
}

/// A revision that ended the last viewer.
pub struct Stop {
    pub fingerprint: u64,
    pub reason: String,
}

impl Session {
    pub fn new(options: &Viewer) -> Self {
        let mut session = Self {
            is_fullscreen: options.fullscreen,
            has_panel: options.panel,
            pauses_at_nan: options.pause_at_nan,
            route: options.route,
            others: options.others.iter().map(OsString::from).collect(),
            ..Self::default()
        };
        // The values are checked against the sketch once it has been built.
        for (name, text) in &options.sketch.values {
            session.work.tuning.set(name.clone(), text.parse().ok());
        }
        session.moment.seed = options.sketch.seed;
        session
    }

    /// The session that an earlier viewer left, and the revision that ended it, if that is what did.
    pub fn resume(Resume { session, reason }: Resume) -> Option<(Self, Option<Stop>)> {
        let (mut session, suspect): (Self, Suspect) = postcard::from_bytes(&session).ok()?;
        // The state is gone, so the sketch starts from its first frame, though at the same time.
        session.clock.frame = None;
        session.running = None;
        session.on_trial = None;
        match suspect {
            Suspect::Revision(fingerprint) => Some((session, Some(Stop { fingerprint, reason }))),
            Suspect::Route(route) => {
                session.ruled_out.push((route, reason));
                Some((session, None))
            }
        }
    }

    pub fn is_ruled_out(&self, route: Route) -> bool {
        self.ruled_out.iter().any(|&(other, _)| other == route)
    }

    /// Goes to the sketch at `path`, which is outside the set list.
    pub fn visit(&mut self, path: &Path) {
        self.depart();
        self.opened = Some(path.into());
    }

    /// Goes back to the set list.
    pub fn go_home(&mut self) {
        self.move_by(0);
    }

    /// Goes so many `steps` through the set list, whose first sketch follows its last.
    pub fn move_by(&mut self, steps: isize) {
        self.depart();
        self.entry = (self.entry as isize + steps).rem_euclid(self.others.len() as isize + 1) as usize;
        self.work = self.left.remove(&self.entry).unwrap_or_default();
    }

    /// Keeps what the user has set for the sketch that is open, if that is in the set list.
    fn depart(&mut self) {
        let work = mem::take(&mut self.work);
        if self.opened.take().is_none() {
            self.left.insert(self.entry, work);
        }
        self.visit += 1;
        self.zoom = None;
    }

    /// Whether the sketch that the viewer started with is open.
    pub fn is_at_first(&self) -> bool {
        self.opened.is_none() && self.entry == 0
    }

    /// The sketch at its position in the set list, given the `first`.
    pub fn listed_sketch(&self, first: &Sketch) -> Sketch {
        match self.entry.checked_sub(1) {
            Some(index) => first.in_set_list(Some(Path::new(&self.others[index]))),
            None => first.clone(),
        }
    }

    /// The sketch to show, given the one that the viewer started with.
    pub fn sketch(&self, first: &Sketch) -> Sketch {
        let mut sketch = match &self.opened {
            Some(path) => first.sibling(Path::new(path)),
            None => self.listed_sketch(first),
        };
        if let Some(copy) = &self.work.copy {
            sketch = sketch.moved_to(Path::new(copy));
        }
        sketch.debugging = self.work.debugging;
        match self.work.mapping.pragma() {
            Some(pragma) => sketch.pragma(pragma),
            None => sketch,
        }
    }

    pub fn conditions(&self, window: Size) -> Conditions {
        Conditions { moment: self.moment.clone(), tuning: self.work.tuning.clone(), window }
    }

    /// Makes `calls` for `route`, letting the supervisor know, since a driver can crash or hang over them.
    pub fn trying<T>(&self, embedder: &dyn Embedder, route: Route, calls: impl FnOnce() -> T) -> T {
        self.leave(embedder, Some(Suspect::Route(route)));
        let outcome = calls();
        self.leave(embedder, None);
        outcome
    }

    /// Leaves a copy with the supervisor, for a new viewer that would stop the revision on trial, or else the running one.
    pub fn leave_with(&self, embedder: &dyn Embedder) {
        self.leave(embedder, self.on_trial.or(self.running).map(Suspect::Revision));
    }

    fn leave(&self, embedder: &dyn Embedder, suspect: Option<Suspect>) {
        if let Some(supervisor) = embedder.supervisor() {
            supervisor.keep_session(suspect.and_then(|suspect| postcard::to_vec(&(self, suspect)).ok()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sketch::plan::tests::plan_of;

    #[test]
    fn what_was_set_outlasts_a_visit_to_other_sketches_but_not_an_edit() {
        let sketch = |palette| {
            Sketch::source(format!("#pragma pixcl palette {palette}\nkernel void k(global int4 *screen) {{}}"))
        };
        let first = sketch("db16").set("level", 3);
        let mut session = Session::new(&Viewer::new(first.clone()));
        assert!(!session.work.follow_mapping(&plan_of(&first).unwrap()));
        session.work.mapping.palette = crate::sketch::palette::Choice::new("gameboy", "".into()).ok();
        session.visit(Path::new("plasma"));
        session.visit(Path::new("fire"));
        assert!(session.work.tuning.values.is_empty() && session.work.mapping.palette.is_none());
        assert_eq!(session.sketch(&first).name(), "fire");

        session.go_home();
        let plan = plan_of(&session.sketch(&first)).unwrap();
        assert!(session.work.tuning.values.contains_key("level") && !session.work.follow_mapping(&plan));
        assert_eq!(plan.palette.unwrap().name, "gameboy");
        assert!(
            session.work.follow_mapping(&plan_of(&session.sketch(&sketch("c64"))).unwrap())
                && session.work.mapping.palette.is_none()
        );
    }
}
