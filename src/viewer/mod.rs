//! The window: its event loop, input, pacing and panel.

mod actions;
mod app;
mod capture;
mod clock;
mod frame;
mod input;
mod pacing;
mod panel;
mod player;
mod session;
mod status;

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Instant,
};

use app::App;
pub use capture::salvage;
use session::Session;
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow},
    window::WindowId,
};

use crate::{
    Error, GlApi, Result, Route, Size, Sketch,
    gl::window,
    interop,
    live::{Loader, Update, child},
    sketch::Files,
};

/// A window that shows a sketch, and reloads it whenever its files are saved.
///
/// ```no_run
/// pixcl::Viewer::new(pixcl::Sketch::file("fire")).run()?;
/// # Ok::<(), pixcl::Error>(())
/// ```
///
/// The kernels run in this process. Only the `pixcl` program tries them in another first, and outlives a crash.
#[derive(Clone, Debug)]
#[must_use]
pub struct Viewer {
    sketch: Sketch,
    route: Option<Route>,
    gl_api: GlApi,
    window_size: Option<Size>,
    panel: bool,
    vsync: bool,
    fullscreen: bool,
    frames: Option<u64>,
}

impl Viewer {
    /// A viewer for `sketch`, with the panel shown and vsync on.
    pub fn new(sketch: Sketch) -> Self {
        let (route, gl_api, window_size, frames) = <_>::default();
        Self { sketch, route, gl_api, window_size, panel: true, vsync: true, fullscreen: false, frames }
    }

    /// Uses this route or fails, instead of taking the first that works.
    pub fn route(self, route: Route) -> Self {
        Self { route: Some(route), ..self }
    }

    /// Chooses between GLX and EGL.
    pub fn gl_api(self, gl_api: GlApi) -> Self {
        Self { gl_api, ..self }
    }

    /// Sets the window's size in pixels, which otherwise suits the canvas.
    pub fn window_size(self, size: Size) -> Self {
        Self { window_size: Some(size), ..self }
    }

    /// Whether the panel shows at first.
    pub fn panel(self, panel: bool) -> Self {
        Self { panel, ..self }
    }

    /// Whether to keep to the display's rate.
    pub fn vsync(self, vsync: bool) -> Self {
        Self { vsync, ..self }
    }

    /// Whether to start full screen.
    pub fn fullscreen(self, fullscreen: bool) -> Self {
        Self { fullscreen, ..self }
    }

    /// Closes after this many frames, and prints their times. A mistake in the sketch is then an error at once.
    pub fn frames(self, count: u64) -> Self {
        Self { frames: Some(count), ..self }
    }

    /// Opens the window, and returns when it closes. Call this from the main thread, once in a process.
    pub fn run(self) -> Result<()> {
        self.resume(None, None)
    }

    /// [`Self::run`], carrying on from a viewer that a fault ended, and closing at the supervisor's next order.
    pub(crate) fn resume(
        self,
        resume: Option<child::Resume>,
        orders: Option<crossbeam_channel::Receiver<child::Order>>,
    ) -> Result<()> {
        let started = Instant::now();
        let (session, fault) = Session::begin(&self, resume);
        // Any other mistake is shown in the window, which waits for the fix.
        let canvas = match session.sketch(&self.sketch).load(&mut Files::default()) {
            Err(error) if session.size.is_none() && (error.is_usage() || matches!(error, Error::Io { .. })) => {
                return Err(error);
            }
            revision => revision.ok().and_then(|revision| revision.likely_size()),
        };
        let events = window::event_loop::<Option<Update>>(self.gl_api)?;
        if let Some((orders, proxy)) = orders.map(|orders| (orders, events.create_proxy())) {
            std::thread::spawn(move || orders.recv().map(|_| proxy.send_event(None).is_ok()));
        }
        let (proxy, trial) = (events.create_proxy(), Arc::new(Mutex::new(session.trial(Size::new(1, 1)))));
        let shared = trial.clone();
        let loader = Loader::start(
            child::is_supervised(),
            move || shared.lock().unwrap_or_else(PoisonError::into_inner).clone(),
            move |update| drop(proxy.send_event(Some(update))),
        )?;
        interop::warm_up();
        let start = app::Start { options: self, session, fault, canvas, loader, trial, started };
        let mut shell = Shell { start: Some(start), app: None, outcome: Ok(()) };
        events.run_app(&mut shell).map_err(|error| Error::Gl(format!("the display was lost: {error}")))?;
        shell.outcome
    }
}

/// Gives winit's callbacks to the app, which can only be made inside one.
struct Shell {
    start: Option<app::Start>,
    app: Option<App>,
    outcome: Result<()>,
}

impl Shell {
    fn with_app(&mut self, events: &ActiveEventLoop, step: impl FnOnce(&mut App) -> Result<()>) {
        let Some(app) = &mut self.app else { return };
        let outcome = step(app);
        if outcome.is_err() || app.is_closing {
            self.outcome = app.close(outcome);
            self.app = None;
            events.exit();
        }
    }
}

/// An event of `None` closes the window.
impl ApplicationHandler<Option<Update>> for Shell {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match self.start.take().map(|start| App::new(events, start)) {
            Some(Ok(app)) => self.app = Some(app),
            Some(Err(error)) => {
                self.outcome = Err(error);
                events.exit();
            }
            None => {}
        }
    }

    fn user_event(&mut self, events: &ActiveEventLoop, update: Option<Update>) {
        self.with_app(events, |app| {
            app.is_closing |= update.is_none();
            update.map_or(Ok(()), |update| app.update(update))
        });
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.with_app(events, |app| app.event(&event));
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        self.with_app(events, |app| {
            events.set_control_flow(app.schedule().map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
            Ok(())
        });
    }
}
