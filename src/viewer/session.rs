//! All that the user would miss if the viewer had to be started again.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Viewer, clock::Clock};
use crate::{
    Route, Size, Sketch,
    cl::Inputs,
    gl::Zoom,
    live::{
        child::{self, Report, Resume},
        helper::Trial,
    },
    sketch::{
        palette,
        plan::{Plan, Tuning},
    },
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Session {
    /// A sketch opened in place of the one that the viewer started with. An `OsString`, since any path must survive.
    pub opened: Option<std::ffi::OsString>,
    /// What the user set for the first sketch, while another is open.
    pub home: Option<(Tuning, Look)>,
    pub look: Look,
    pub tuning: Tuning,
    pub clock: Clock,
    /// Of the last frame.
    pub inputs: Inputs,
    /// The window's, when it was last not full screen. `None` until it has opened.
    pub size: Option<Size>,
    pub position: Option<[i32; 2]>,
    pub is_fullscreen: bool,
    pub has_panel: bool,
    pub zoom: Option<Zoom>,
    /// `None` takes the first that works.
    pub route: Option<Route>,
    /// Routes whose self-test crashed or hung a viewer, with the reason.
    pub ruled_out: Vec<(Route, String)>,
    /// The route whose self-test is under way.
    pub testing: Option<Route>,
    /// The fingerprint of the revision that is running.
    pub running: Option<u64>,
}

/// A palette and a dither chosen in the panel.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Look {
    pub palette: Option<String>,
    pub dither: Option<String>,
    /// The sketch's own, when they were last seen.
    own: palette::Own,
}

impl Look {
    /// Like an edited default, an edited palette wins over the panel's. Says whether that undid a choice.
    pub fn follow(&mut self, plan: &Plan) -> bool {
        let is_edited = std::mem::replace(&mut self.own, plan.own_palette.clone()) != self.own;
        is_edited && self.palette.take().or(self.dither.take()).is_some()
    }
}

/// A revision that ended the last viewer.
pub struct Fault {
    pub fingerprint: u64,
    pub reason: String,
}

impl Session {
    /// The session that `resume` holds, or else a new one.
    pub fn begin(options: &Viewer, resume: Option<Resume>) -> (Self, Option<Fault>) {
        let Some((mut session, reason)) =
            resume.and_then(|it| Some((postcard::from_bytes::<Self>(&it.state).ok()?, it.reason)))
        else {
            let mut session = Self {
                is_fullscreen: options.fullscreen,
                has_panel: options.panel,
                route: options.route,
                ..Self::default()
            };
            // The values are checked against the sketch once it has been built.
            session.tuning.values.extend(
                options.sketch.values.iter().filter_map(|(name, text)| Some((name.clone(), text.parse().ok()?))),
            );
            session.inputs.seed = options.sketch.seed;
            return (session, None);
        };
        // The state is gone, so the sketch starts from its first frame, though at the same time.
        session.clock.frame = None;
        let fault = match (session.testing.take(), session.running.take()) {
            (Some(route), _) => {
                session.ruled_out.push((route, format!("its self-test ended the viewer: {reason}")));
                None
            }
            (None, running) => running.map(|fingerprint| Fault { fingerprint, reason }),
        };
        (session, fault)
    }

    /// The sketch to show, given the one that the viewer started with.
    pub fn sketch(&self, first: &Sketch) -> Sketch {
        let sketch = self.opened.as_ref().map_or_else(|| first.clone(), |path| first.sibling(&PathBuf::from(path)));
        let choices =
            self.look.palette.clone().into_iter().chain(self.look.dither.as_ref().map(|name| format!("dither={name}")));
        choices.fold(sketch, |sketch, choice| sketch.pragma(format!("palette {choice}")))
    }

    pub fn trial(&self, window: Size) -> Trial {
        Trial { inputs: self.inputs.clone(), tuning: self.tuning.clone(), window }
    }

    /// Makes calls for `route`, letting the supervisor know, since a driver can crash or hang over them.
    pub fn trying<T>(&mut self, route: Option<Route>, calls: impl FnOnce() -> T) -> T {
        self.testing = route;
        self.report(false);
        let outcome = calls();
        self.testing = None;
        self.report(false);
        outcome
    }

    /// Leaves a copy with the supervisor. A new viewer helps only if it has something to leave out: a route, or
    /// the revision where `revives` allows. So restarts can't loop.
    pub fn report(&self, revives: bool) {
        let is_worth_it = self.testing.is_some() || (revives && self.running.is_some());
        if child::is_supervised() {
            child::report(&Report::State(is_worth_it.then(|| postcard::to_stdvec(self).ok()).flatten()));
        }
    }
}
