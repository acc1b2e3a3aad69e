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
mod inputs;
mod inspector;
mod keeper;
mod kept;
mod main_window;
mod overlay;
mod pacing;
mod panel;
mod playback;
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the program takes commands"))]
pub(crate) mod remote;
mod saving;
mod schedule;
mod session;
mod speech;
mod status;
mod undo;

use std::{path::PathBuf, sync::Arc};

use alarm::Alarm;
use app::{App, Start};
#[cfg(feature = "cli")]
pub use capture::salvage;
use history::History;
use remote::{Inbox, Request};
use session::Session;
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow, EventLoopProxy},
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
    others: Vec<PathBuf>,
    is_quiet: bool,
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
            others: Vec::new(),
            is_quiet: false,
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

    /// Makes a set list of the sketch and these `others`, which Page Down and Page Up move through.
    /// They get its size, palette, input and sound, but not its values.
    pub fn set_list(self, others: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let others: Vec<_> = others.into_iter().map(Into::into).collect();
        let sketch = if others.is_empty() { self.sketch } else { self.sketch.in_set_list(None) };
        Self { sketch, others, ..self }
    }

    /// Whether to keep every message off the picture, as during a show.
    pub fn quiet(self, is_quiet: bool) -> Self {
        Self { is_quiet, ..self }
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
        self.run_in(Arc::new(Library), None, drop)
    }

    /// [`Self::run`] for any `embedder`. It may `resume` a viewer that a fault ended.
    /// `connect` gets the means to control it from other threads.
    pub(crate) fn run_in(
        self,
        embedder: SharedEmbedder,
        resume: Option<Resume>,
        connect: impl FnOnce(Controller),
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
        let inbox = Inbox::default();
        connect(Controller { inbox: inbox.clone(), proxy: events.create_proxy() });
        let proxy = events.create_proxy();
        let publish = move |update| drop(proxy.send_event(Wake::Loader(update)));
        let loader = Loader::start(embedder.supervisor().is_some(), session.conditions(Size::new(1, 1)), publish)?;
        let proxy = events.create_proxy();
        let listener = Box::new(move |transcript| drop(proxy.send_event(Wake::Speech(transcript))));
        interop::warm_up();

        let start =
            Start { options: self, embedder, session, stop, read: (files, revision), loader, listener, history, inbox };
        let proxy = events.create_proxy();
        let alarm = system::DRAGGING_STOPS_TIMERS.then(|| Alarm::new(move || drop(proxy.send_event(Wake::Nudge))));
        let mut handler = Handler { start: Some(start), app: None, alarm, outcome: Ok(()) };
        events.run_app(&mut handler).map_err(|error| GlError::DisplayLost { reason: error.to_string() })?;
        handler.outcome
    }
}

/// How other threads reach the window.
#[derive(Clone)]
pub(crate) struct Controller {
    inbox: Inbox,
    proxy: EventLoopProxy<Wake>,
}

#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the program takes commands"))]
impl Controller {
    pub fn send(&self, request: Request) {
        if self.inbox.add(request) {
            let _ = self.proxy.send_event(Wake::Nudge);
        }
    }

    /// Closes the window at once, whatever requests are waiting.
    pub fn close(&self) {
        let _ = self.proxy.send_event(Wake::Close);
    }
}

/// What another thread wakes the event loop for.
enum Wake {
    Loader(Update),
    Speech(Transcript),
    /// There is something to do before the loop next waits.
    Nudge,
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
            Wake::Nudge => Ok(()),
            Wake::Close => app.act(actions::Action::Quit),
        });
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.with_app(events, |app| app.event(&event));
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        self.with_app(events, App::obey_remote);
        if let Some(app) = &mut self.app {
            let wake_at = app.schedule();
            events.set_control_flow(wake_at.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
            if let Some(alarm) = &self.alarm {
                alarm.set(wake_at);
            }
        }
    }
}
