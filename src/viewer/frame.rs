//! One turn of the window: put in what has changed, submit frames, and draw the oldest that is ready.

use std::time::{Duration, Instant};

use super::{
    app::App,
    clock::Cadence,
    history::History,
    pacing::{TICK, Wanted},
    playback::Submission,
    session::Session,
};
use crate::{
    Diagnostic, Error, FaultError, Result, Severity,
    embedder::{Activity, Task, Watch},
    live::Built,
    run::{self, Runner, Warmth},
    sketch::plan::Plan,
};

/// The longest that the event loop is kept waiting for a frame.
const PATIENCE: Duration = Duration::from_millis(10);
/// The most frames that are computed for one that is shown.
const MOST_AT_ONCE: u32 = 64;

/// Whether `error` refuses a new program or size, and leaves the old one fit to go on.
fn is_refusal(error: &Error) -> bool {
    matches!(error, Error::Sketch(_) | Error::Limit(_) | Error::Route(_) | Error::Gl(_))
}

impl App {
    pub fn redraw(&mut self) -> Result<()> {
        // Being asked to draw is all the notice that X11 gives of a window's return.
        if self.window.is_covered() {
            self.window.check_minimised();
        }
        if self.is_hidden() {
            return Ok(());
        }
        let now = Instant::now();
        let is_due = now >= self.pacing.due;
        // The system asks too, when the window has been uncovered.
        if !is_due && !self.playback.is_busy() {
            self.window.is_stale = true;
        }
        self.run_overlay(now)?;
        self.window.is_stale |= self.window.overlay.is_fresh();

        let watch = Watch::new(&self.embedder, Task::Frame(self.options.sketch.timeout));
        let is_settled = self.change_program()?;
        let awaits_inputs = self.awaits_inputs()?;
        if is_due && is_settled && !awaits_inputs {
            self.submit_frames()?;
            self.follow_inputs();
        }
        let is_new = self.playback.is_ready(PATIENCE)?;
        drop(watch);

        let is_waiting = !is_new && self.playback.is_busy();
        if is_waiting {
            self.give_up_if_hung()?;
        }
        // A new texture has no picture yet, and a short wait for it is better than a black flash.
        let is_near = awaits_inputs || (is_waiting && self.playback.waited < TICK);
        let would_flash = is_near && self.playback.shown().is_none();
        if is_new || (self.window.is_stale && !would_flash) {
            self.draw(is_new)?;
        }
        if is_new {
            self.flush_speech()?;
        }
        self.look_inside()?;
        if is_due && (awaits_inputs || !self.is_running()) {
            self.pacing.began(now, self.window.refresh);
        }
        Ok(())
    }

    /// A kernel can't be stopped, so the only way past one that hangs is a new process.
    fn give_up_if_hung(&self) -> Result<()> {
        let waited = self.playback.waited;
        let timeout = self.options.sketch.timeout;
        let warmth = if self.history.shown == 0 { Warmth::First } else { Warmth::Warm };
        if waited > run::time_limit(timeout, warmth) {
            return Err(Error::Timeout(timeout));
        }
        let seems_hung = waited > (4 * self.playback.last_took).max(Duration::from_secs(2));
        if seems_hung && self.playback.next.is_some() && self.embedder.supervisor().is_some() {
            return Err(FaultError::Overtaken(waited).into());
        }
        Ok(())
    }

    /// Puts in a new program, size or route once no frame is in flight, and says whether none is waiting.
    fn change_program(&mut self) -> Result<bool> {
        let is_outgrown = self.playback.is_outgrown(self.area());
        if self.playback.is_busy() {
            return Ok(self.playback.next.is_none() && !is_outgrown && !self.inspector.needs_idle(Instant::now()));
        }
        self.status.refusal = None;
        if let Some(built) = self.playback.next.take() {
            match self.start_program(built) {
                Err(error) if is_refusal(&error) => self.fail(error)?,
                other => other?,
            }
        } else if is_outgrown {
            match self.playback.refit(self.area()) {
                Ok(()) => self.follow_runner()?,
                Err(error) if is_refusal(&error) => self.status.refusal = Some(error),
                Err(error) => return Err(error),
            }
        }
        Ok(true)
    }

    fn start_program(&mut self, built: Built) -> Result<()> {
        let was_running = self.playback.runner.is_some();
        self.playback.start(built.program.clone(), built.plan.clone(), self.area())?;
        let was_draft = std::mem::replace(&mut self.playback.is_draft, built.is_draft);
        let is_another = built.visit != self.playback.visit;
        self.playback.visit = built.visit;
        let is_same_save = was_draft && self.session.running == Some(built.fingerprint);
        let is_fallback = was_draft && self.status.error.is_some();
        if !built.is_draft {
            self.history.change_program(!is_another && !is_fallback);
            self.playback.last_real = Some(built.clone());
        }
        if was_running && !is_same_save && !is_fallback {
            let verb = if is_another { "opened" } else { "reloaded" };
            self.embedder.say(Severity::Note, format!("{verb} {}", self.name()));
        }
        // Another sketch inherits no state.
        if is_another && let Some(runner) = &mut self.playback.runner {
            self.session.clock.restart();
            runner.restart()?;
            self.status.awaiting_restart.clear();
        }
        self.session.running = Some(built.fingerprint);
        self.share_session();
        self.follow_runner()
    }

    fn follow_runner(&mut self) -> Result<()> {
        if let Some(runner) = &self.playback.runner {
            self.embedder.set_activity(Activity::Running(runner.plan.describe_launches(runner.canvas)));
        }
        self.inspector.forget();
        self.listen_to_kernels()?;
        self.refresh_overlay();
        self.apply_values()
    }

    /// Gives the kernel the user's values, and shows the effect even when paused.
    pub fn apply_values(&mut self) -> Result<()> {
        self.pacing.wanted.get_or_insert(Wanted::Again);
        for name in self.playback.set_values(&self.session.work.tuning.values)? {
            if self.status.awaiting_restart.insert(name.clone()) {
                let text = format!("a `once` pass used `{name}` to start the state, so it needs a restart: press R");
                self.status.announce(Severity::Note, text);
            }
        }
        Ok(())
    }

    fn submit_frames(&mut self) -> Result<()> {
        while (self.is_running() || self.pacing.wanted.is_some()) && self.playback.wants_frame(PATIENCE)? {
            let now = Instant::now();
            let has_submitted = self.submit_frame(now)?;
            // With no frame to wait for, a slow sketch's panel would be drawn as fast as the pointer moves.
            if self.options.vsync || !has_submitted {
                self.pacing.began(now, self.window.refresh);
                break;
            }
        }
        for times in self.playback.take_times() {
            if let Some([before, after]) = self.history.add_times(times) {
                self.status.notice(
                    Severity::Note,
                    format!("the kernels take {after:.3} ms, and took {before:.3} before the save"),
                );
            }
        }
        Ok(())
    }

    /// How often the frames of `plan` come. A recording sets its own pace.
    pub fn cadence(&self, plan: &Plan) -> Cadence {
        let refresh = if self.options.vsync { self.window.refresh } else { Duration::ZERO };
        self.captures.cadence().unwrap_or_else(|| self.session.clock.cadence(plan, refresh))
    }

    /// How many new frames to compute now. With none, the last may be computed again.
    fn frames_due(&mut self, now: Instant, cadence: Cadence, wanted: Option<Wanted>) -> u32 {
        let can_repeat = self.playback.runner.as_ref().is_some_and(Runner::has_checkpoint);
        let clock = &self.session.clock;
        if wanted == Some(Wanted::Next) || clock.frame.is_none() {
            self.pacing.frame_due = now + cadence.period;
            return 1;
        }
        if clock.is_paused {
            return 0;
        }
        if cadence.fixed_dt.is_none() && !self.captures.is_recording() {
            self.pacing.frame_due = now;
            return 1;
        }
        // A sketch that is faster than the display has frames that are never shown, unless they are recorded.
        let in_refresh = self.window.refresh.div_duration_f64(cadence.period);
        let is_faster = in_refresh > 1.05 && !self.captures.is_recording() && !self.session.pauses_at_nan;
        let most = if is_faster { (in_refresh as u32 + 2).min(MOST_AT_ONCE) } else { 1 };
        let count = self.pacing.take_frames(now, cadence.period, most);
        count.max((wanted.is_some() && !can_repeat).into())
    }

    /// Submits the next frame or the last one again, unless neither is called for. It says whether it did.
    fn submit_frame(&mut self, now: Instant) -> Result<bool> {
        let Some(plan) = self.playback.runner.as_ref().map(|runner| runner.plan.clone()) else { return Ok(false) };
        let cadence = self.cadence(&plan);
        let wanted = self.pacing.wanted.take();
        let count = self.frames_due(now, cadence, wanted);
        if count == 0 && wanted.is_none() {
            return Ok(false);
        }

        let nan_search = (self.session.pauses_at_nan && count > 0).then(|| self.patience());
        let Session { clock, moment, has_panel, .. } = &mut self.session;
        // Time in which the system didn't let the window draw is no part of a frame.
        let elapsed = self.pacing.submitted.map(|last| (now - last).min(self.playback.last_took + TICK));
        let dt = clock.dt(cadence, elapsed);
        let mut moments = Vec::new();
        for _ in 0..count {
            self.controls.give(moment, clock.frame.is_none());
            clock.advance(dt);
            moment.time = clock.now(&plan);
            moments.push(moment.clone());
        }
        if count == 0 {
            moment.time = clock.now(&plan);
            moments.push(moment.clone());
        }
        if !plan.is_simulation() {
            moments.drain(..moments.len() - 1);
        }
        // A frame that stays on screen is computed with a checkpoint, so that a change can show in it.
        let stays = clock.is_paused || nan_search.is_some() || (count <= 1 && cadence.period > 2 * self.window.refresh);
        let is_sampled = stays || moment.time.frame.is_multiple_of(History::TIMED_EVERY as u64);
        let submission = Submission {
            at: now,
            is_timed: *has_panel && !self.playback.is_draft && is_sampled && count <= 1 && nan_search.is_none(),
            is_recorded: count > 0 && self.captures.is_recording(),
            is_repeat: count == 0,
            is_repeatable: stays,
        };
        let nans = self.playback.submit(&moments, submission, nan_search)?;
        if let Some(runner) = &self.playback.runner {
            self.inspector.note_frame(runner);
        }
        if count > 0 {
            self.pause_at(nans);
        }
        self.pacing.submitted = Some(now);
        Ok(true)
    }

    /// Pauses if a new frame has any `nans`. A NaN mostly stays, so the search ends there.
    fn pause_at(&mut self, nans: Vec<Diagnostic>) {
        if !nans.is_empty() {
            self.embedder.say_diagnostics(&nans);
            self.session.clock.is_paused = self.options.frames.is_none();
            self.session.pauses_at_nan = false;
        }
        if nans != self.status.nans {
            self.status.nans = nans;
            self.refresh_overlay();
        }
    }

    /// The pixel of the canvas that is under the pointer.
    pub fn pointed_pixel(&self) -> Option<[u32; 2]> {
        let (pixel, is_inside) = self.placement()?.pixel_at(self.controls.pointer?);
        is_inside.then_some(pixel)
    }

    fn draw(&mut self, is_new: bool) -> Result<()> {
        let placement = self.placement();
        let pointed = self.pointed_pixel().filter(|_| self.session.has_panel);
        let has_alpha = self.playback.runner.as_ref().is_some_and(|runner| runner.plan.alpha);
        let mut frame = if is_new {
            self.playback.present()?.map(|(frame, submission)| (frame, submission.is_recorded))
        } else {
            self.playback.shown().map(|frame| (frame, false))
        };
        if let (Some((frame, is_recorded)), Some(placement)) = (&mut frame, placement) {
            self.window.draw_picture(frame, &placement, has_alpha, self.session.zoom.is_some())?;
            if *is_recorded {
                self.captures.add(frame.pixels()?);
            }
            // A read stalls the GPU, so it is made only when the panel has been laid out.
            if self.window.overlay.is_fresh() && self.window.read_hovered(frame, pointed)? && !is_new {
                self.window.overlay.invalidate();
            }
        } else {
            self.window.draw_nothing();
        }
        self.window.show()?;
        // The frame is held until after the swap, so that its fence keeps the next from running ahead of the display.
        drop(frame);
        if is_new && self.playback.is_draft {
            self.history.rest();
        } else if is_new {
            self.history.add_frame(Instant::now());
            self.is_closing |= Some(self.history.shown) == self.options.frames;
            for action in std::mem::take(&mut self.deferred) {
                self.act(action)?;
            }
        }
        Ok(())
    }
}
