//! All that the user would miss if the viewer had to be started again.

use std::{ffi::OsString, mem, path::Path};

use serde::{Deserialize, Serialize};

use super::{Viewer, clock::Clock};
use crate::{
    Route, Size, Sketch,
    embedder::{Embedder, Resume},
    gl::Zoom,
    live::Conditions,
    run::Moment,
    sketch::{
        palette,
        plan::{Plan, Tuning},
    },
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Session {
    /// A sketch opened in place of the one that the viewer started with. Only an `OsString` stores every path.
    pub opened: Option<OsString>,
    /// How many times the user has gone to another sketch.
    pub visit: u32,
    /// What the user set for the first sketch, while another is open.
    home: Option<(Tuning, PaletteChoice)>,
    pub palette: PaletteChoice,
    pub tuning: Tuning,
    pub clock: Clock,
    /// What the last frame was computed from.
    pub moment: Moment,
    /// The window's size when it was last not full screen. It is `None` until the window has opened.
    pub size: Option<Size>,
    pub position: Option<[i32; 2]>,
    pub is_fullscreen: bool,
    pub has_panel: bool,
    pub zoom: Option<Zoom>,
    /// With `None`, the first route that works is taken.
    pub route: Option<Route>,
    /// Each route whose self-test crashed or hung a viewer, with the reason.
    pub ruled_out: Vec<(Route, String)>,
    /// The fingerprint of the revision that is running.
    pub running: Option<u64>,
}

/// What a new viewer must leave out if this one ends at a fault. Since there always is something, restarts can't loop.
#[derive(Serialize, Deserialize)]
enum Suspect {
    Route(Route),
    /// The revision with this fingerprint.
    Revision(u64),
}

/// A palette and a dither chosen in the panel.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PaletteChoice {
    pub name: Option<String>,
    pub dither: Option<String>,
    /// The sketch's own palette and dither, when they were last seen.
    own: palette::Own,
}

impl PaletteChoice {
    /// Like an edited default, an edited palette wins over the panel's. This says whether that undid a choice.
    pub fn follow(&mut self, plan: &Plan) -> bool {
        if self.own == plan.own_palette {
            return false;
        }
        let had_choice = self.name.is_some() || self.dither.is_some();
        *self = Self { name: None, dither: None, own: plan.own_palette.clone() };
        had_choice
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
            route: options.route,
            ..Self::default()
        };
        // The values are checked against the sketch once it has been built.
        for (name, text) in &options.sketch.values {
            session.tuning.set(name.clone(), text.parse().ok());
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

    /// Goes to the sketch at `path`, and keeps what the user has set for the first one.
    pub fn visit(&mut self, path: &Path) {
        let left = (mem::take(&mut self.tuning), mem::take(&mut self.palette));
        self.home.get_or_insert(left);
        self.arrive(Some(path.into()));
    }

    pub fn go_home(&mut self) {
        (self.tuning, self.palette) = self.home.take().unwrap_or_default();
        self.arrive(None);
    }

    fn arrive(&mut self, path: Option<OsString>) {
        self.opened = path;
        self.visit += 1;
        self.zoom = None;
    }

    /// The sketch to show, given the one that the viewer started with.
    pub fn sketch(&self, first: &Sketch) -> Sketch {
        let mut sketch = match &self.opened {
            Some(path) => first.sibling(Path::new(path)),
            None => first.clone(),
        };
        if let Some(name) = &self.palette.name {
            sketch = sketch.pragma(format!("palette {name}"));
        }
        if let Some(dither) = &self.palette.dither {
            sketch = sketch.pragma(format!("palette dither={dither}"));
        }
        sketch
    }

    pub fn conditions(&self, window: Size) -> Conditions {
        Conditions { moment: self.moment.clone(), tuning: self.tuning.clone(), window }
    }

    /// Makes `calls` for `route`, letting the supervisor know, since a driver can crash or hang over them.
    pub fn trying<T>(&self, embedder: &dyn Embedder, route: Route, calls: impl FnOnce() -> T) -> T {
        self.leave(embedder, Some(Suspect::Route(route)));
        let outcome = calls();
        self.leave(embedder, None);
        outcome
    }

    /// Leaves a copy with the supervisor, for a new viewer that would stop the running revision.
    pub fn leave_with(&self, embedder: &dyn Embedder) {
        self.leave(embedder, self.running.map(Suspect::Revision));
    }

    fn leave(&self, embedder: &dyn Embedder, suspect: Option<Suspect>) {
        if let Some(supervisor) = embedder.supervisor() {
            supervisor.keep_session(suspect.and_then(|suspect| postcard::to_stdvec(&(self, suspect)).ok()));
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
        assert!(!session.palette.follow(&plan_of(&first).unwrap()));
        session.palette.name = Some("gameboy".into());
        session.visit(Path::new("plasma"));
        session.visit(Path::new("fire"));
        assert!(session.tuning.values.is_empty() && session.palette.name.is_none());
        assert_eq!(session.sketch(&first).name(), "fire");

        session.go_home();
        let plan = plan_of(&session.sketch(&first)).unwrap();
        assert!(session.tuning.values.contains_key("level") && !session.palette.follow(&plan));
        assert_eq!(plan.palette.unwrap().name, "gameboy");
        assert!(session.palette.follow(&plan_of(&sketch("c64")).unwrap()) && session.palette.name.is_none());
    }
}
