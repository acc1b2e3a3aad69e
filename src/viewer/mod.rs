//! The window: its event loop, input, pacing and panel.

mod actions;
mod alarm;
mod app;
mod capture;
mod clock;
mod controls;
mod events;
mod frame;
mod history;
mod inspector;
mod keeper;
mod kept;
mod main_window;
mod overlay;
mod pacing;
mod panel;
mod playback;
mod saving;
mod schedule;
mod session;
mod speech;
mod status;
mod undo;

use std::sync::Arc;

use alarm::Alarm;
use app::{App, Start};
#[cfg(feature = "cli")]
pub use capture::salvage;
use history::History;
use session::Session;
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow},
    window::WindowId,
};

use crate::{
    Error, GlApi, GlError, Result, Route, Size, Sketch,
    embedder::{Library, Resume, SharedEmbedder},
    gl::window,
    interop,
    live::{Loader, Update},
    sketch::{Files, debug::Transcript},
    system,
};

/// A window that shows a sketch, and reloads it whenever its files are saved.
///
/// ```no_run
/// pixcl::Viewer::new(pixcl::Sketch::file("fire")).run()?;
/// # Ok::<(), pixcl::Error>(())
/// ```
///
/// The kernels run in this process. Only the `pixcl` program tries them in another first, and outlives a crash.
/// Messages show in the window, and go to the `log` crate.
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
    pause_at_nan: bool,
    frames: Option<u64>,
}

impl Viewer {
    /// A viewer for `sketch`, with the panel shown and vsync on.
    pub fn new(sketch: Sketch) -> Self {
        Self {
            sketch,
            route: None,
            gl_api: GlApi::Auto,
            window_size: None,
            panel: true,
            vsync: true,
            fullscreen: false,
            pause_at_nan: false,
            frames: None,
        }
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

    /// Whether to pause at the first frame that has a NaN. Until then, each pass is waited for.
    pub fn pause_at_nan(self, pause_at_nan: bool) -> Self {
        Self { pause_at_nan, ..self }
    }

    /// Closes after this many frames, and prints their times. A mistake in the sketch is then an error at once.
    pub fn frames(self, count: u64) -> Self {
        Self { frames: Some(count), ..self }
    }

    /// Opens the window, and returns when it closes. Call this from the main thread, once in a process.
    pub fn run(self) -> Result<()> {
        self.run_in(Arc::new(Library), None, None)
    }

    /// [`Self::run`] for any `embedder`. It may `resume` a viewer that a fault ended, and it closes if
    /// `await_close` returns true.
    pub(crate) fn run_in(
        self,
        embedder: SharedEmbedder,
        resume: Option<Resume>,
        await_close: Option<Box<dyn FnOnce() -> bool + Send>>,
    ) -> Result<()> {
        let history = History::new(self.frames.is_some());
        let resumed = resume.and_then(Session::resume);
        let is_new = resumed.is_none();
        let (session, stop) = resumed.unwrap_or_else(|| (Session::new(&self), None));
        let mut files = Files::default();
        let revision = match session.sketch(&self.sketch).load(&mut files) {
            Err(error) if is_new && (error.is_usage() || matches!(error, Error::Io { .. })) => return Err(error),
            // Any other mistake is shown in the window, which waits for the fix.
            other => other,
        };

        let events = window::event_loop::<Wake>(self.gl_api)?;
        if let Some(await_close) = await_close {
            let proxy = events.create_proxy();
            std::thread::spawn(move || await_close() && proxy.send_event(Wake::Close).is_ok());
        }
        let proxy = events.create_proxy();
        let publish = move |update| drop(proxy.send_event(Wake::Loader(update)));
        let loader = Loader::start(embedder.supervisor().is_some(), session.conditions(Size::new(1, 1)), publish)?;
        let proxy = events.create_proxy();
        let listener = Box::new(move |transcript| drop(proxy.send_event(Wake::Speech(transcript))));
        interop::warm_up();

        let start =
            Start { options: self, embedder, session, stop, read: (files, revision), loader, listener, history };
        let proxy = events.create_proxy();
        let alarm = system::DRAGGING_STOPS_TIMERS.then(|| Alarm::new(move || drop(proxy.send_event(Wake::Alarm))));
        let mut handler = Handler { start: Some(start), app: None, alarm, outcome: Ok(()) };
        events.run_app(&mut handler).map_err(|error| GlError::DisplayLost { reason: error.to_string() })?;
        handler.outcome
    }
}

/// What another thread wakes the event loop for.
enum Wake {
    Loader(Update),
    Speech(Transcript),
    Alarm,
    Close,
}

/// Gives winit's callbacks to the app, which can only be made inside one.
struct Handler {
    start: Option<Start>,
    app: Option<App>,
    alarm: Option<Alarm>,
    outcome: Result<()>,
}

impl Handler {
    fn with_app(&mut self, events: &ActiveEventLoop, step: impl FnOnce(&mut App) -> Result<()>) {
        let Some(app) = &mut self.app else { return };
        let outcome = step(app);
        if outcome.is_err() || app.is_closing {
            self.outcome = app.close(outcome);
            self.app = None;
            events.exit();
        } else if let Some(alarm) = &self.alarm {
            alarm.set(app.schedule());
        }
    }
}

impl ApplicationHandler<Wake> for Handler {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let Some(start) = self.start.take() else { return };
        match App::new(events, start) {
            Ok(app) => self.app = Some(app),
            Err(error) => {
                self.outcome = Err(error);
                events.exit();
            }
        }
    }

    fn user_event(&mut self, events: &ActiveEventLoop, wake: Wake) {
        self.with_app(events, |app| match wake {
            Wake::Loader(update) => app.update(update),
            Wake::Speech(transcript) => {
                app.hear(&transcript);
                Ok(())
            }
            Wake::Alarm => Ok(()),
            Wake::Close => app.act(actions::Action::Quit),
        });
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.with_app(events, |app| app.event(&event));
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if let Some(app) = &mut self.app {
            let wake_at = app.schedule();
            events.set_control_flow(wake_at.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
            if let Some(alarm) = &self.alarm {
                alarm.set(wake_at);
            }
        }
    }
}
