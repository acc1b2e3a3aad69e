//! The open window: its start, its schedule and its end.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use winit::{
    dpi::{LogicalSize, PhysicalPosition, PhysicalSize},
    event_loop::ActiveEventLoop,
    window::{Fullscreen, Window, WindowAttributes},
};

use super::{
    Viewer,
    capture::Captures,
    clock::Clock,
    input::Input,
    pacing::{History, Pacer},
    panel::{self, Overlay},
    player::Player,
    session::{Fault, Session},
    status::Status,
};
use crate::{
    Error, Interop, Result, Route, Severity, SharedTexture, Size,
    gl::{Placement, Quad, window::GlWindow},
    live::{Built, Loader, Request, Update, child, helper::Trial},
    sketch::plan::Plan,
    terminal, watchdog,
};

/// How often the title, the status and the supervisor's copy of the session are brought up to date.
pub const TICK: Duration = Duration::from_millis(250);

/// What there is before the window.
pub struct Start {
    pub options: Viewer,
    pub session: Session,
    pub fault: Option<Fault>,
    pub canvas: Option<Size>,
    pub loader: Loader,
    pub trial: Arc<Mutex<Trial>>,
    pub started: Instant,
}

/// A frame that is wanted though the clock is paused.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Next,
    /// The last one again, from the state before it.
    Again,
}

pub struct App {
    pub options: Viewer,
    pub session: Session,
    pub status: Status,
    pub input: Input,
    pub history: History,
    pub captures: Captures,
    /// The newest plan that built, whose parameters the panel shows even if it couldn't run.
    pub plan: Option<Arc<Plan>>,
    /// Whether the saved sketch built but faulted, so that another value or a restart may be all that it needs.
    pub is_faulted: bool,
    /// Whether the user has changed something since the trial that is under way began.
    pub is_trial_outdated: bool,
    /// Whether the next program is another sketch, which inherits no state.
    pub is_another: bool,
    pub wanted: Option<Wanted>,
    /// Whether the window must be drawn again even if there is no new frame.
    pub is_stale: bool,
    pub is_occluded: bool,
    pub is_closing: bool,
    /// A program that waits for the frames in flight.
    pub next: Option<Built>,
    trial: Arc<Mutex<Trial>>,
    pub pacer: Pacer,
    /// When the last frame was submitted, unless the clock has stood still since.
    pub submitted: Option<Instant>,
    pub refresh: Duration,
    tick: Instant,
    pub is_minimised: bool,
    title: String,
    pub started: Instant,
    pub first_frame: Option<Duration>,
    /// The pixel under the pointer, and its value.
    pub hovered: Option<([u32; 2], [u8; 4])>,
    /// The window's size.
    pub size: Size,
    // Dropped in this order: OpenCL, then OpenGL, then the window.
    pub loader: Loader,
    pub player: Player,
    pub overlay: Overlay,
    pub quad: Quad,
    pub window: GlWindow,
}

fn attributes(events: &ActiveEventLoop, Start { options, session, canvas, .. }: &Start) -> WindowAttributes {
    let attributes = Window::default_attributes()
        .with_title("pixcl")
        .with_fullscreen(session.is_fullscreen.then_some(Fullscreen::Borderless(None)));
    #[cfg(all(unix, not(target_os = "macos")))]
    let attributes = winit::platform::x11::WindowAttributesExtX11::with_name(attributes, "pixcl", "pixcl");
    let attributes = session
        .position
        .iter()
        .fold(attributes, |it, &position| it.with_position(PhysicalPosition::<i32>::from(position)));
    if let Some(Size { width, height }) = session.size.or(options.window_size) {
        return attributes.with_inner_size(PhysicalSize::new(width, height));
    }
    // The largest whole scale that leaves room for an editor.
    let panel = if session.has_panel { panel::WIDTH as u32 } else { 0 };
    let monitor = events.primary_monitor().map(|monitor| monitor.size().to_logical::<u32>(monitor.scale_factor()));
    let room = monitor.map_or(Size::new(1024, 768), |it| {
        Size::new(it.width.saturating_sub(panel + 20).clamp(64, 1024), (it.height * 9 / 10).clamp(64, 768))
    });
    let picture = Placement::new(canvas.unwrap_or(Size::new(960, 540)), room, None).visible().size;
    attributes.with_inner_size(LogicalSize::new(
        picture.width.max(320) + panel,
        picture.height.max(if panel > 0 { 540 } else { 180 }),
    ))
}

pub fn test_route(interop: &Interop, session: &mut Session, route: Route) -> Result<()> {
    let _watch = watchdog::driver();
    session.trying(Some(route), || interop.test(route))
}

impl App {
    pub fn new(events: &ActiveEventLoop, start: Start) -> Result<Self> {
        let watch = watchdog::driver();
        let window = GlWindow::open(events, attributes(events, &start), start.options.gl_api)?;
        let Start { options, mut session, fault, loader, trial, started, .. } = start;
        window.set_vsync(options.vsync);
        let may_share = session.ruled_out.iter().all(|&(route, _)| route != Route::GlSharing);
        // Opening the device makes the first sharing calls.
        let open = || Interop::open(&window.gl, options.sketch.device.as_deref(), may_share);
        let interop = session.trying(may_share.then_some(Route::GlSharing), open)?;
        drop(watch);
        // The helper builds while the routes are tested.
        let size = window.size();
        *trial.lock().unwrap_or_else(PoisonError::into_inner) =
            session.trial(panel::area(size, &window.window, session.has_panel));
        loader.send(Request::Context(interop.cl().clone()));
        loader.send(Request::Open {
            sketch: session.sketch(&options.sketch),
            stopped: fault.as_ref().map(|fault| fault.fingerprint),
        });
        session.ruled_out.iter().for_each(|(route, reason)| interop.rule_out(*route, reason));
        let route = match session.route {
            Some(route) => test_route(&interop, &mut session, route).map(|()| route)?,
            None => Interop::first_passing(|route| {
                test_route(&interop, &mut session, route).inspect_err(|why| terminal::say(Severity::Note, why))
            })?,
        };
        let why = if session.route.is_some() { "as asked" } else { "the first route that passed its self-test" };
        terminal::say(
            Severity::Note,
            format!("using {route}, {why}, on {} and {}", interop.cl().device.name, window.gl.renderer()),
        );

        let (mut status, mut history, now) = (Status::default(), History::default(), Instant::now());
        history.all = options.frames.map(|_| Vec::new());
        let is_faulted = fault.is_some();
        fault
            .into_iter()
            .for_each(|fault| status.fail(Error::Fault(format!("the sketch was stopped: {}", fault.reason))));
        // Frames in flight add lag, and with vsync they add no speed.
        let in_flight = if options.vsync { 1 } else { SharedTexture::MAX_IN_FLIGHT };
        let mut app = Self {
            player: Player::new(interop, route, in_flight),
            overlay: Overlay::default(),
            quad: Quad::new(&window.gl)?,
            input: Input::default(),
            captures: Captures::default(),
            pacer: Pacer { due: now },
            plan: None,
            wanted: None,
            next: None,
            submitted: None,
            first_frame: None,
            hovered: None,
            is_stale: true,
            is_another: false,
            is_trial_outdated: false,
            is_occluded: false,
            is_closing: false,
            is_minimised: false,
            refresh: Clock::STEP,
            tick: now,
            title: String::new(),
            options,
            session,
            status,
            history,
            is_faulted,
            trial,
            started,
            size,
            loader,
            window,
        };
        app.follow_window();
        Ok(app)
    }

    /// Takes in the window's size, place and monitor.
    pub fn follow_window(&mut self) {
        let window = &self.window.window;
        (self.size, self.is_stale) = (self.window.size(), true);
        self.session.is_fullscreen = window.fullscreen().is_some();
        if !self.session.is_fullscreen && self.size.area() > 0 {
            (self.session.size, self.session.position) =
                (Some(self.size), window.outer_position().ok().map(Into::into));
        }
        let millihertz = window
            .current_monitor()
            .and_then(|monitor| monitor.refresh_rate_millihertz())
            .filter(|&rate| rate >= 20_000);
        // A little short, so that where there is real vsync it is what sets the pace.
        self.refresh = millihertz.map_or(Clock::STEP, |rate| Duration::from_secs(999) / rate);
        self.window.fit_surface();
        self.overlay.invalidate();
        self.share();
    }

    /// Brings the helper's and the supervisor's view of the session up to date.
    pub fn share(&self) {
        *self.trial.lock().unwrap_or_else(PoisonError::into_inner) = self.session.trial(self.area());
        self.session.report(self.options.frames.is_none());
    }

    /// The part of the window that the picture has.
    pub fn area(&self) -> Size {
        panel::area(self.size, &self.window.window, self.session.has_panel)
    }

    pub fn placement(&self) -> Option<Placement> {
        self.player.canvas().map(|canvas| Placement::new(canvas, self.area(), self.session.zoom))
    }

    pub fn name(&self) -> String {
        self.session.sketch(&self.options.sketch).name()
    }

    pub fn update(&mut self, update: Update) -> Result<()> {
        match update {
            Update::Unwatched(reason) => self.status.notice(Severity::Warning, reason, Instant::now()),
            Update::Building => (self.status.building, self.is_faulted) = (Some(Instant::now()), false),
            Update::Planned { plan, is_stopped } => {
                // The first plan is the one that `--set` was meant for.
                if self.session.tuning.is_new() && self.session.opened.is_none() {
                    plan.values(&self.options.sketch.values)?;
                }
                self.session.tuning.follow(&plan);
                if self.session.look.follow(&plan) {
                    self.reopen();
                }
                self.status.building.take_if(|_| is_stopped);
                (self.plan, self.is_faulted) = (Some(plan), true);
            }
            Update::Ready(mut built) => {
                self.status.succeed(std::mem::take(&mut built.warnings), Instant::now());
                (self.next, self.status.building, self.is_faulted) = (Some(built), None, false);
            }
            Update::Failed(error) => {
                self.fail(error)?;
                if std::mem::take(&mut self.is_trial_outdated) {
                    self.retry();
                }
            }
        }
        self.refresh_overlay();
        Ok(())
    }

    /// Shows `error` and carries on, unless nobody is there to fix it.
    pub fn fail(&mut self, error: Error) -> Result<()> {
        if self.history.shown == 0
            && (self.options.frames.is_some() || (error.is_usage() && self.session.tuning.is_new()))
        {
            return Err(error);
        }
        self.status.fail(error);
        Ok(())
    }

    pub fn refresh_overlay(&mut self) {
        self.overlay.set_strip(self.status.strip(Instant::now(), self.session.is_fullscreen));
        self.overlay.invalidate();
        self.is_stale = true;
    }

    pub fn is_hidden(&self) -> bool {
        self.size.area() == 0 || ((self.is_occluded || self.is_minimised) && self.options.frames.is_none())
    }

    pub fn is_running(&self) -> bool {
        self.player.runner.is_some() && !self.session.clock.is_paused
    }

    /// Asks for a redraw if one is due, and gives the time to wake at.
    pub fn schedule(&mut self) -> Option<Instant> {
        let now = Instant::now();
        if now >= self.tick {
            self.tick = now + TICK;
            self.housekeep(now);
        }
        let is_busy = self.player.busy_since().is_some();
        let is_active = !self.is_hidden() && (self.is_running() || is_busy);
        if !is_active || self.session.clock.is_paused {
            self.submitted = None;
            self.history.rest();
        }
        let has_work = self.is_stale || self.next.is_some() || (self.wanted.is_some() && self.player.runner.is_some());
        let draw_at = match () {
            () if self.is_hidden() => None,
            () if is_busy => Some(now),
            () if is_active || has_work => Some(self.pacer.due),
            () => self.overlay.wake_at().filter(|_| self.session.has_panel).map(|at| at.max(self.pacer.due)),
        };
        if draw_at.is_some_and(|at| at <= now) {
            self.window.window.request_redraw();
        }
        let needs_tick =
            is_active || self.status.is_changing() || self.captures.is_busy() || self.title != self.title();
        draw_at.filter(|&at| at > now).into_iter().chain(needs_tick.then_some(self.tick)).min()
    }

    fn housekeep(&mut self, now: Instant) {
        for outcome in self.captures.outcomes(false) {
            let (severity, text) =
                outcome.map_or_else(|error| (Severity::Error, error.to_string()), |text| (Severity::Note, text));
            self.status.notice(severity, text, now);
        }
        self.status.age(now);
        self.status.computing = self.player.busy_since();
        if self.overlay.set_strip(self.status.strip(now, self.session.is_fullscreen)) {
            self.is_stale = true;
        }
        self.is_minimised = self.window.window.is_minimized() == Some(true);
        let title = self.title();
        if title != self.title {
            self.window.window.set_title(&title);
            self.title = title;
        }
        self.share();
    }

    fn title(&self) -> String {
        let state = match self.history.fps() {
            _ if self.player.runner.is_none() => {
                if self.status.error.is_some() { "stopped" } else { "building" }.into()
            }
            _ if self.session.clock.is_paused => "paused".into(),
            fps => format!("{:.0} fps", fps.unwrap_or(0.0)),
        };
        let extras = [
            self.captures.period().map(|_| "recording"),
            self.status.error.as_ref().map(|_| "error"),
            self.status.note(),
        ];
        let parts: Vec<_> = [self.player.route.name(), &state]
            .into_iter()
            .chain(extras.into_iter().flatten())
            .chain(["pixcl"])
            .collect();
        format!("{} - {}", self.name(), parts.join(" - "))
    }

    /// Finishes the captures, and deals with the `outcome` of the run before anything is torn down.
    pub fn close(&mut self, outcome: Result<()>) -> Result<()> {
        self.captures.stop();
        for outcome in self.captures.outcomes(true) {
            outcome
                .map_or_else(|error| terminal::say(Severity::Error, error), |text| terminal::say(Severity::Note, text));
        }
        match &outcome {
            Err(error @ (Error::Cl { .. } | Error::Timeout(_) | Error::Fault(_) | Error::Sketch(_)))
                if child::is_supervised() && self.session.running.is_some() =>
            {
                self.share();
                child::fault(error.to_string())
            }
            Err(_) => {}
            Ok(()) => {
                if let Some(first) = self.first_frame.filter(|_| self.options.frames.is_some()) {
                    let (count, route, times) = (self.history.shown, self.player.route, self.history.summary());
                    child::print(format!(
                        "{count} frames on {route}: {times}; first frame after {} ms\n",
                        first.as_millis()
                    ));
                }
                // From here the supervisor won't wait long, whatever the driver does.
                child::report(&child::Report::Done(0));
            }
        }
        outcome
    }
}
