//! The open viewer: its start, what it hears from the loader, and its end.

use std::{sync::Arc, time::Instant};

use winit::event_loop::ActiveEventLoop;

use super::{
    Viewer,
    actions::Action,
    capture::Captures,
    controls::Controls,
    history::History,
    inputs::SoundOutput,
    inspector::Inspector,
    keeper::Keeper,
    main_window::MainWindow,
    pacing::Pacing,
    playback::Playback,
    remote::{Inbox, Remote},
    session::{Session, Stop},
    speech::Speech,
    status::{Message, Status},
    undo::UndoHistory,
};
use crate::{
    Error, FaultError, Interop, Result, Route, RouteError, Severity, SharedTexture, Size, Sketch,
    embedder::{Listener, SharedEmbedder, Task, Watch},
    gl::Placement,
    live::{Loader, Opening, Update},
    sketch::{Files, Revision, plan::Plan},
};

/// What there is before the window.
pub struct Start {
    pub options: Viewer,
    pub embedder: SharedEmbedder,
    pub session: Session,
    pub stop: Option<Stop>,
    /// The first reading of the sketch.
    pub read: (Files, Result<Revision>),
    pub loader: Loader,
    pub listener: Listener,
    pub history: History,
    pub inbox: Inbox,
}

pub struct App {
    pub options: Viewer,
    pub embedder: SharedEmbedder,
    pub session: Session,
    pub status: Status,
    pub controls: Controls,
    pub pacing: Pacing,
    pub history: History,
    pub captures: Captures,
    pub undo: UndoHistory,
    pub keeper: Keeper,
    pub inspector: Inspector,
    pub speech: Speech,
    pub remote: Remote,
    pub sound_output: SoundOutput,
    /// The newest plan that built, whose parameters the panel shows even if it couldn't run.
    pub plan: Option<Arc<Plan>>,
    /// The name of the last sketch that was running when the user left it.
    pub left_name: String,
    pub is_closing: bool,
    /// The captures that were asked for while a draft was showing.
    pub deferred: Vec<Action>,
    // They are dropped in this order: OpenCL, then OpenGL and the window.
    pub loader: Loader,
    pub playback: Playback,
    pub window: MainWindow,
}

pub fn test_route(interop: &Interop, session: &Session, embedder: &SharedEmbedder, route: Route) -> Result<()> {
    let _watch = Watch::new(embedder, Task::Driver);
    session.trying(&**embedder, route, || interop.test(route))
}

fn choose_route(interop: &Interop, session: &Session, embedder: &SharedEmbedder) -> Result<Route> {
    for (route, reason) in &session.ruled_out {
        interop.rule_out(*route, reason.clone());
    }
    let test = |route| test_route(interop, session, embedder, route);
    if let Some(route) = session.route {
        return test(route).map(|()| route);
    }
    let is_gpu = interop.cl().device.is_gpu();
    Interop::first_passing(|route| {
        let verdict = test(route);
        match interop.known_failure(route) {
            // Nobody expects these to work, so they are not worth a line.
            None | Some(RouteError::NotOnThisSystem) => {}
            Some(RouteError::NoSharing { .. } | RouteError::NoClImport { .. } | RouteError::NoGlImport { .. })
                if !is_gpu => {}
            Some(cause) => embedder.say(Severity::Note, RouteError::Unavailable { route, cause: cause.into() }),
        }
        verdict
    })
}

impl App {
    pub fn new(events: &ActiveEventLoop, start: Start) -> Result<Self> {
        let Start { options, embedder, mut session, stop, read, loader, listener, history, inbox } = start;
        let watch = Watch::new(&embedder, Task::Driver);
        let canvas = read.1.as_ref().ok().and_then(Revision::likely_size);
        let mut window = MainWindow::open(events, &options, &session, canvas)?;
        let gl = &window.native.gl;
        let device = options.sketch.device.as_deref();
        let interop = if session.is_ruled_out(Route::GlSharing) {
            Interop::open(gl, device, false)?
        } else {
            // Opening the device makes the first sharing calls.
            session.trying(&*embedder, Route::GlSharing, || Interop::open(gl, device, true))?
        };
        drop(watch);

        // The helper builds while the routes are tested.
        loader.set_conditions(session.conditions(window.area(&session)));
        loader.use_context(interop.cl().clone());
        let stopped = stop.as_ref().map(|stop| stop.fingerprint);
        loader.open(Opening {
            sketch: session.sketch(&options.sketch),
            visit: session.visit,
            stopped,
            read: Some(read),
        });
        let route = choose_route(&interop, &session, &embedder)?;
        let why = match session.route {
            Some(_) => "as asked",
            None if route.copies() && !interop.cl().device.is_gpu() => "the route for kernels that run on the CPU",
            None => "the first route that passed its self-test",
        };
        embedder.say(
            Severity::Note,
            format!("using {route}, {why}, on {} and {}", interop.cl().device.name, gl.renderer()),
        );

        let mut status = Status::new(embedder.clone());
        if let Some(Stop { reason, .. }) = stop {
            status.fail(FaultError::Stopped { reason }.into());
        }
        window.follow_system(&mut session);
        // Frames in flight add lag, and with vsync they add no speed.
        let in_flight = if options.vsync { 1 } else { SharedTexture::MAX_IN_FLIGHT };
        let app = Self {
            playback: Playback::new(interop, route, in_flight, session.visit),
            controls: Controls::default(),
            pacing: Pacing::new(Instant::now()),
            captures: Captures::new(embedder.clone()),
            undo: UndoHistory::default(),
            keeper: Keeper::default(),
            inspector: Inspector::default(),
            speech: Speech::new(listener),
            remote: Remote::new(inbox),
            sound_output: SoundOutput::default(),
            plan: None,
            left_name: String::new(),
            is_closing: false,
            deferred: Vec::new(),
            options,
            embedder,
            session,
            status,
            history,
            loader,
            window,
        };
        app.share_session();
        Ok(app)
    }

    /// Brings the loader's and the supervisor's view of the session up to date.
    pub fn share_session(&self) {
        self.loader.set_conditions(self.session.conditions(self.area()));
        // Nobody is watching a run of a set number of frames, so it ends at a fault.
        if self.options.frames.is_none() {
            self.session.leave_with(&*self.embedder);
        }
    }

    /// The part of the window that the picture has.
    pub fn area(&self) -> Size {
        self.window.area(&self.session)
    }

    pub fn placement(&self) -> Option<Placement> {
        self.playback.canvas().map(|canvas| Placement::new(canvas, self.area(), self.session.zoom))
    }

    /// The sketch that is open, with the palette that was chosen for it.
    pub fn sketch(&self) -> Sketch {
        self.session.sketch(&self.options.sketch)
    }

    pub fn name(&self) -> String {
        self.sketch().name()
    }

    /// The name of the sketch on screen, which runs on until the one that is open has been built.
    pub fn shown_name(&self) -> String {
        if self.playback.visit == self.session.visit { self.name() } else { self.left_name.clone() }
    }

    /// Has the loader read the session's sketch afresh.
    pub fn reopen(&self) {
        self.share_session();
        let sketch = self.sketch();
        self.loader.open(Opening { sketch, visit: self.session.visit, stopped: None, read: None });
    }

    pub fn update(&mut self, update: Update) -> Result<()> {
        match update {
            Update::Unwatched(reason) => self.status.notice(Severity::Warning, reason),
            Update::Building => self.status.building = Some(Instant::now()),
            // A plan may still be on its way for a sketch that the user has left.
            Update::Planned { visit, .. } if visit != self.session.visit => {}
            Update::Planned { plan, fingerprint, .. } => {
                let shares_gpu = self.playback.interop.cl().device.is_gpu() && self.session.running.is_some();
                self.session.on_trial = shares_gpu.then_some(fingerprint);
                self.share_session();
                self.follow_plan(plan)?;
            }
            Update::Held => self.status.building = None,
            Update::Draft(built) => {
                let can_stand_in = self.playback.last_real.as_ref().is_some_and(|real| real.visit == built.visit);
                if can_stand_in && self.playback.next.is_none() && !self.captures.is_recording() {
                    self.status.error = None;
                    self.playback.next = Some(built);
                }
            }
            Update::Ready(mut built) => {
                self.session.on_trial = None;
                self.share_session();
                self.status.succeed(std::mem::take(&mut built.warnings));
                self.playback.next = Some(built);
            }
            Update::Failed(error) => self.fail(error)?,
        }
        self.refresh_overlay();
        Ok(())
    }

    fn follow_plan(&mut self, plan: Arc<Plan>) -> Result<()> {
        // The first plan is the one that the given values were meant for.
        let is_first = self.session.work.tuning.is_new();
        if is_first && self.session.is_at_first() {
            plan.values(&self.options.sketch.values)?;
        }
        self.session.work.tuning.follow(&plan);
        if self.session.work.follow_mapping(&plan) {
            self.reopen();
        }
        self.plan = Some(plan);
        if is_first {
            self.offer_kept();
        }
        self.keeper.is_behind = true;
        Ok(())
    }

    /// Shows `error` and carries on, unless nobody is there to fix it.
    pub fn fail(&mut self, error: Error) -> Result<()> {
        let is_in_options = error.is_usage() && self.session.work.tuning.is_new();
        if self.history.shown == 0 && (self.options.frames.is_some() || is_in_options) {
            return Err(error);
        }
        self.status.fail(error);
        self.playback.next.take_if(|next| next.is_draft);
        if self.playback.is_draft && self.playback.next.is_none() {
            self.playback.next = self.playback.last_real.clone();
        }
        Ok(())
    }

    /// The messages over the picture. With no panel, they tell of a recording too.
    pub fn strip(&self, now: Instant) -> Vec<Message> {
        if self.options.is_quiet {
            return Vec::new();
        }
        let mut messages = self.status.strip(now, self.session.is_fullscreen);
        if let Some(time) = self.captures.recorded()
            && !self.session.has_panel
        {
            messages.insert(0, Message::plain(Severity::Note, format!("recording, {} s: G stops", time.as_secs())));
        }
        messages
    }

    pub fn refresh_overlay(&mut self) {
        self.window.overlay.set_strip(self.strip(Instant::now()));
        self.window.invalidate();
    }

    /// Finishes the captures, and deals with the `outcome` of the run before anything is torn down.
    pub fn close(&mut self, outcome: Result<()>) -> Result<()> {
        for (severity, text) in self.captures.finish() {
            self.embedder.say(severity, text);
        }
        self.keep_unsaved();
        let supervisor = self.embedder.supervisor();
        if let (None, Some(farewell)) = (supervisor, self.farewell()) {
            self.embedder.say(Severity::Note, farewell);
        }
        match &outcome {
            Err(error @ (Error::Cl { .. } | Error::Timeout(_) | Error::Fault(_) | Error::Sketch(_))) => {
                if let Some(supervisor) = supervisor
                    && self.session.running.is_some()
                {
                    // A frame that hangs is the running revision's own, and the save on trial may be its fix.
                    self.session.on_trial.take_if(|_| !matches!(error, Error::Cl { .. }));
                    self.share_session();
                    supervisor.give_up(error.to_string());
                }
            }
            Err(_) => {}
            Ok(()) => {
                if let Some(summary) = self.history.summary(self.playback.route) {
                    self.embedder.print(summary);
                }
                if let Some(supervisor) = supervisor {
                    supervisor.finish(0);
                }
            }
        }
        outcome
    }
}
