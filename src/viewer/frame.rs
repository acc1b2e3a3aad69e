//! One turn of the window: put in what has changed, submit frames, and draw the oldest that is ready.

use std::time::{Duration, Instant};

use super::{
    app::App,
    clock::Clock,
    history::History,
    pacing::{TICK, Wanted},
    playback::Submission,
};
use crate::{
    Error, FaultError, Result, Severity,
    embedder::{Activity, Task, Watch},
    live::Built,
    run::{self, Warmth},
};

/// The longest that the event loop is kept waiting for a frame.
const PATIENCE: Duration = Duration::from_millis(10);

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

        let watch = Watch::new(&self.embedder, Task::Frame(self.options.sketch.timeout));
        let is_settled = self.change_program()?;
        if is_due && is_settled {
            self.submit_frames()?;
        }
        let is_new = self.playback.is_ready(PATIENCE)?;
        drop(watch);

        let is_waiting = !is_new && self.playback.is_busy();
        if is_waiting {
            self.give_up_if_hung()?;
        }
        // A new texture has no picture yet, and a short wait for it is better than a black flash.
        let would_flash = is_waiting && self.playback.waited < TICK && self.playback.shown().is_none();
        if is_new || (self.window.is_stale && !would_flash) {
            self.draw(is_new)?;
        }
        if is_due && !self.is_running() {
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
            return Ok(self.playback.next.is_none() && !is_outgrown);
        }
        self.status.refusal = None;
        if let Some(built) = self.playback.next.take() {
            match self.start_program(built) {
                Err(error) if is_refusal(&error) => self.fail(error)?,
                other => other?,
            }
        } else if is_outgrown {
            match self.playback.refit(self.area()) {
                Ok(()) => self.follow_runner(),
                Err(error) if is_refusal(&error) => self.status.refusal = Some(error),
                Err(error) => return Err(error),
            }
        }
        Ok(true)
    }

    fn start_program(&mut self, built: Built) -> Result<()> {
        let was_running = self.playback.runner.is_some();
        self.playback.start(built.program, built.plan, self.area())?;
        let is_another = built.visit != self.playback.visit;
        self.playback.visit = built.visit;
        if was_running {
            let verb = if is_another { "opened" } else { "reloaded" };
            self.embedder.say(Severity::Note, format!("{verb} {}", self.name()));
        }
        // Another sketch inherits no state.
        if is_another && let Some(runner) = &mut self.playback.runner {
            self.session.clock.restart();
            runner.restart()?;
        }
        self.session.running = Some(built.fingerprint);
        self.share_session();
        self.follow_runner();
        Ok(())
    }

    fn follow_runner(&mut self) {
        if let Some(runner) = &self.playback.runner {
            self.embedder.set_activity(Activity::Running(runner.plan.describe_launches(runner.canvas)));
        }
        self.apply_values();
        self.refresh_overlay();
    }

    /// Gives the kernel the user's values, and shows the effect even when paused.
    pub fn apply_values(&mut self) {
        if let Some(runner) = &mut self.playback.runner {
            runner.set_values(&self.session.tuning.values);
        }
        self.pacing.wanted.get_or_insert(Wanted::Again);
    }

    fn submit_frames(&mut self) -> Result<()> {
        while (self.is_running() || self.pacing.wanted.is_some()) && self.playback.wants_frame(PATIENCE)? {
            let now = Instant::now();
            let recording_period = self.submit_frame(now)?;
            if let Some(period) = recording_period.or(self.options.vsync.then_some(self.window.refresh)) {
                self.pacing.began(now, period);
                break;
            }
        }
        for times in self.playback.take_times() {
            self.history.add_times(times);
        }
        Ok(())
    }

    /// Submits one frame. If it is to be recorded, this gives the recording's period.
    fn submit_frame(&mut self, now: Instant) -> Result<Option<Duration>> {
        let Some(runner) = &mut self.playback.runner else { return Ok(None) };
        let clock = &mut self.session.clock;
        let moment = &mut self.session.moment;
        let wanted = self.pacing.wanted.take();
        let mut recording_period = None;
        if wanted == Some(Wanted::Again) && clock.is_paused && clock.frame.is_some() {
            runner.rewind()?;
        } else {
            // A recording's frames are evenly spaced, however long they take.
            recording_period = self.captures.period();
            // Time in which the system didn't let the window draw is no part of a frame.
            let elapsed = self.pacing.submitted.map(|last| (now - last).min(self.playback.last_took + TICK));
            clock.advance(recording_period.or(elapsed).unwrap_or(Clock::STEP));
            self.controls.give(moment);
        }
        if clock.is_paused {
            runner.checkpoint()?;
        } else {
            runner.drop_checkpoint();
        }
        moment.time = clock.now(&runner.plan);
        let is_sampled = clock.is_paused || moment.time.frame.is_multiple_of(History::TIMED_EVERY as u64);
        let submission = Submission {
            at: now,
            is_timed: self.session.has_panel && is_sampled,
            is_recorded: recording_period.is_some(),
        };
        self.playback.submit(moment, submission)?;
        self.pacing.submitted = Some(now);
        Ok(recording_period)
    }

    /// The pixel of the canvas that the panel should describe.
    fn pointed_pixel(&self) -> Option<[u32; 2]> {
        let (pixel, is_inside) = self.placement()?.pixel_at(self.controls.pointer?);
        (is_inside && self.session.has_panel).then_some(pixel)
    }

    fn draw(&mut self, is_new: bool) -> Result<()> {
        let placement = self.placement();
        let pointed = self.pointed_pixel();
        let mut frame = if is_new {
            self.playback.present()?.map(|(frame, submission)| (frame, submission.is_recorded))
        } else {
            self.playback.shown().map(|frame| (frame, false))
        };
        if let (Some((frame, is_recorded)), Some(placement)) = (&mut frame, placement) {
            self.window.draw_picture(frame, &placement)?;
            if *is_recorded {
                self.captures.add(frame.pixels()?);
            }
            // A read stalls the GPU, so it is made only when the panel has been laid out.
            if self.window.overlay.is_fresh() && self.window.read_hovered(frame, pointed)? && !is_new {
                self.window.overlay.wake();
            }
        } else {
            self.window.draw_nothing();
        }
        self.window.show()?;
        // The frame is held until after the swap, so that its fence keeps the next from running ahead of the display.
        drop(frame);
        if is_new {
            self.history.add_frame(Instant::now());
            self.is_closing |= Some(self.history.shown) == self.options.frames;
        }
        Ok(())
    }
}
