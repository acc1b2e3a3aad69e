//! The open window: its start, its frames and its end.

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

/// The longest that the event loop is kept waiting for a frame.
const PATIENCE: Duration = Duration::from_millis(10);
/// How often the title, the status and the supervisor's copy of the session are brought up to date.
const TICK: Duration = Duration::from_millis(250);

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
    /// Whether the next program is another sketch, which inherits no state.
    pub is_another: bool,
    pub wanted: Option<Wanted>,
    /// Whether the window must be drawn again even if there is no new frame.
    pub is_stale: bool,
    pub is_occluded: bool,
    pub is_closing: bool,
    /// A program that waits for the frames in flight.
    next: Option<Built>,
    trial: Arc<Mutex<Trial>>,
    pacer: Pacer,
    /// When the last frame was submitted, unless the clock has stood still since.
    submitted: Option<Instant>,
    refresh: Duration,
    tick: Instant,
    is_minimised: bool,
    title: String,
    started: Instant,
    first_frame: Option<Duration>,
    /// The pixel under the pointer, and its value.
    pub hovered: Option<([u32; 2], [u8; 4])>,
    /// The window's size.
    pub size: Size,
    // Dropped in this order: OpenCL, then OpenGL, then the window.
    pub loader: Loader,
    pub player: Player,
    pub overlay: Overlay,
    quad: Quad,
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

/// Tests `route`, letting the supervisor know, since a driver can crash or hang over it.
pub fn test_route(interop: &Interop, session: &mut Session, route: Route) -> Result<()> {
    let _watch = watchdog::driver();
    session.testing = Some(route);
    session.report(false);
    let verdict = interop.test(route);
    session.testing = None;
    session.report(false);
    verdict
}

impl App {
    pub fn new(events: &ActiveEventLoop, start: Start) -> Result<Self> {
        let watch = watchdog::driver();
        let window = GlWindow::open(events, attributes(events, &start), start.options.gl_api)?;
        let Start { options, mut session, fault, loader, trial, started, .. } = start;
        window.set_vsync(options.vsync);
        let interop = Interop::open(&window.gl, options.sketch.device.as_deref())?;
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
            Update::Building => self.status.building = Some(Instant::now()),
            Update::Planned(plan) => {
                // The first plan is the one that `--set` was meant for.
                if self.session.tuning.is_new() && self.session.opened.is_none() {
                    plan.values(&self.options.sketch.values)?;
                }
                self.session.tuning.follow(&plan);
                self.status.building.take_if(|_| self.is_faulted && self.player.runner.is_none());
                (self.plan, self.is_faulted) = (Some(plan), true);
            }
            Update::Ready(built) => (self.next, self.status.building, self.is_faulted) = (Some(built), None, false),
            Update::Failed(error) => self.fail(error)?,
        }
        self.refresh_overlay();
        Ok(())
    }

    /// Shows `error` and carries on, unless nobody is there to fix it.
    fn fail(&mut self, error: Error) -> Result<()> {
        if self.history.shown == 0
            && (self.options.frames.is_some() || (error.is_usage() && self.session.tuning.is_new()))
        {
            return Err(error);
        }
        self.status.fail(error);
        Ok(())
    }

    pub fn refresh_overlay(&mut self) {
        self.overlay.invalidate();
        self.is_stale = true;
    }

    fn is_hidden(&self) -> bool {
        self.size.area() == 0 || ((self.is_occluded || self.is_minimised) && self.options.frames.is_none())
    }

    fn is_running(&self) -> bool {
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
        if self.overlay.set_strip(self.status.strip(now)) {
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

    pub fn redraw(&mut self) -> Result<()> {
        // Being asked to draw is all the notice that X11 gives of a window's return.
        self.is_minimised = self.is_minimised && self.window.window.is_minimized() == Some(true);
        if self.is_hidden() {
            return Ok(());
        }
        let now = Instant::now();
        // The system asks too, when the window has been uncovered.
        let is_due = now >= self.pacer.due;
        self.is_stale |= !is_due && self.player.busy_since().is_none();
        self.run_overlay(now)?;
        let watch = watchdog::frame(self.options.sketch.timeout);
        let is_settled = self.change_program(now)?;
        if is_due && is_settled {
            self.submit_frames()?;
        }
        let is_new = self.player.is_ready(PATIENCE)?;
        drop(watch);
        let waited = self.player.busy_since().filter(|_| !is_new).map(|since| since.elapsed());
        waited.map_or(Ok(()), |waited| self.give_up_after(waited))?;
        // A new texture has no picture yet, and a short wait for it is better than a black flash.
        let would_flash = waited.is_some_and(|waited| waited < TICK) && self.player.shown().is_none();
        if is_new || (self.is_stale && !would_flash) {
            self.draw(is_new)?;
        }
        if is_due && !self.is_running() {
            self.pacer.began(now, self.refresh);
        }
        Ok(())
    }

    /// A kernel can't be stopped, so the only way past one that hangs is a new process.
    fn give_up_after(&self, waited: Duration) -> Result<()> {
        let limit = self.options.sketch.timeout;
        let grace = if self.first_frame.is_none() { watchdog::FIRST_FRAME } else { Duration::ZERO };
        if waited > limit.saturating_add(grace) {
            return Err(Error::Timeout(limit));
        }
        let is_overtaken = self.next.is_some()
            && child::is_supervised()
            && waited > (4 * self.player.last_took).max(Duration::from_secs(2));
        if is_overtaken { Err(Error::Timeout(Duration::from_secs(waited.as_secs()))) } else { Ok(()) }
    }

    /// Puts in a new program, size or route once no frame is in flight, and says whether none is waiting.
    fn change_program(&mut self, now: Instant) -> Result<bool> {
        let area = self.area();
        let outgrown = self.player.outgrown(area);
        if self.player.busy_since().is_some() {
            return Ok(self.next.is_none() && outgrown.is_none());
        }
        let (built, was_running) = (self.next.take(), self.player.runner.is_some());
        let Some((program, plan)) = built.as_ref().map(|it| (it.program.clone(), it.plan.clone())).or(outgrown) else {
            return Ok(true);
        };
        match (self.player.start(program, plan, area), built) {
            (Ok(()), Some(built)) => {
                if was_running || self.status.error.is_some() {
                    terminal::say(Severity::Note, format!("reloaded {}", self.name()));
                }
                if std::mem::take(&mut self.is_another) {
                    self.session.clock.restart();
                    self.player.runner.iter_mut().try_for_each(|runner| runner.restart())?;
                }
                self.status.succeed(built.warnings, now);
                self.session.running = Some(built.fingerprint);
                self.share();
            }
            (Ok(()), None) => {}
            (Err(error @ (Error::Sketch(_) | Error::Limit(_))), built) => {
                // The old program goes on. At a size that can't be had it does so at the old one.
                if built.is_some() || self.status.error.is_none() {
                    self.fail(error)?;
                }
                self.overlay.set_strip(self.status.strip(now));
                return Ok(true);
            }
            (Err(error), _) => return Err(error),
        }
        self.overlay.set_strip(self.status.strip(now));
        self.apply_values();
        self.refresh_overlay();
        Ok(true)
    }

    /// Gives the kernel the user's values, and shows the effect even when paused.
    pub fn apply_values(&mut self) {
        self.player.runner.iter_mut().for_each(|runner| runner.set_values(&self.session.tuning.values));
        self.wanted.get_or_insert(Wanted::Again);
    }

    fn submit_frames(&mut self) -> Result<()> {
        while (self.is_running() || self.wanted.is_some()) && self.player.wants_frame(PATIENCE)? {
            let (now, Session { clock, inputs, has_panel, .. }) = (Instant::now(), &mut self.session);
            let Some(runner) = &mut self.player.runner else { break };
            let is_again = self.wanted.take() == Some(Wanted::Again) && clock.is_paused && clock.frame.is_some();
            let recording = self.captures.period().filter(|_| !is_again);
            if is_again {
                runner.rewind()?;
            } else {
                // A recording's frames are evenly spaced, however long they take.
                clock.advance(recording.or(self.submitted.map(|last| now - last)).unwrap_or(Clock::STEP));
                self.input.give(inputs);
            }
            if clock.is_paused {
                runner.checkpoint()?
            } else {
                runner.drop_checkpoint()
            }
            (inputs.time, inputs.dt) = (clock.time.as_secs_f64(), clock.dt.as_secs_f64());
            (inputs.frame, inputs.phase) = (clock.frame.unwrap_or(0), clock.phase(runner.plan.loop_seconds));
            // The pointer may have been placed on a larger canvas.
            (inputs.mouse[0], inputs.mouse[1]) =
                (inputs.mouse[0].min(runner.canvas.width - 1), inputs.mouse[1].min(runner.canvas.height - 1));
            self.player.submit(inputs, *has_panel, recording.is_some())?;
            self.submitted = Some(now);
            if let Some(period) = recording.or(self.options.vsync.then_some(self.refresh)) {
                self.pacer.began(now, period);
                break;
            }
        }
        self.player.take_stages().for_each(|stages| self.history.add_stages(stages));
        Ok(())
    }

    fn draw(&mut self, is_new: bool) -> Result<()> {
        let placement = self.placement();
        let probe = self.input.pointer.zip(placement).map(|(pointer, placement)| placement.pixel_at(pointer));
        let probe = probe.filter(|&(_, is_inside)| is_inside && self.session.has_panel).map(|(pixel, _)| pixel);
        let frame = if is_new { self.player.present()? } else { self.player.shown().map(|frame| (frame, false)) };
        // The frame is held until after the swap, so that its fence keeps the next from running ahead of the display.
        let _frame = match frame.zip(placement) {
            Some(((mut frame, is_recorded), placement)) => {
                self.quad.draw(frame.gl_texture(), &placement, self.size);
                frame.drawn()?;
                if is_recorded {
                    self.captures.add(frame.pixels()?);
                }
                if self.overlay.is_fresh() {
                    let read = |[x, y]: [u32; 2]| {
                        frame.gl_texture().read(x, y, Size::new(1, 1)).map(|pixels| ([x, y], pixels.rgba()[0]))
                    };
                    let hovered = probe.map(read).transpose()?;
                    if std::mem::replace(&mut self.hovered, hovered) != hovered && !is_new {
                        self.overlay.wake();
                    }
                }
                Some(frame)
            }
            None => {
                self.quad.clear();
                None
            }
        };
        self.overlay.paint(self.size);
        if self.options.vsync {
            self.window.window.pre_present_notify();
        }
        self.window.swap()?;
        self.is_stale = false;
        if is_new {
            self.history.show(Instant::now());
            self.first_frame.get_or_insert_with(|| self.started.elapsed());
            self.is_closing |= Some(self.history.shown) == self.options.frames;
        }
        Ok(())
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
