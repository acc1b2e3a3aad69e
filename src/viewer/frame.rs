//! One turn of the window: put in what has changed, submit frames, and draw the oldest that is ready.

use std::time::{Duration, Instant};

use super::{
    app::{App, TICK, Wanted},
    clock::Clock,
    pacing::History,
    session::Session,
};
use crate::{
    Error, Result, Severity, Size,
    live::child::{self, Activity, Report},
    terminal, watchdog,
};

/// The longest that the event loop is kept waiting for a frame.
const PATIENCE: Duration = Duration::from_millis(10);

impl App {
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
        let is_settled = self.change_program()?;
        if is_due && is_settled {
            self.submit_frames()?;
        }
        let is_new = self.player.is_ready(PATIENCE)?;
        drop(watch);
        let waited = self.player.busy_since().filter(|_| !is_new).map(|_| self.player.waited);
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
        if is_overtaken {
            return Err(Error::Fault(format!("a frame had run for {} s when a newer save came", waited.as_secs())));
        }
        Ok(())
    }

    /// Puts in a new program, size or route once no frame is in flight, and says whether none is waiting.
    fn change_program(&mut self) -> Result<bool> {
        let area = self.area();
        let outgrown = self.player.outgrown(area);
        if self.player.busy_since().is_some() {
            return Ok(self.next.is_none() && outgrown.is_none());
        }
        let (built, was_running) = (self.next.take(), self.player.runner.is_some());
        let change = built.as_ref().map(|it| (it.program.clone(), it.plan.clone())).or(outgrown);
        let is_change = change.is_some();
        match change.map_or(Ok(()), |(program, plan)| self.player.start(program, plan, area)) {
            Ok(()) => self.status.refusal = None,
            // The old program goes on, at the old size.
            Err(error @ (Error::Sketch(_) | Error::Limit(_) | Error::Route(_) | Error::Gl(_))) => {
                match built {
                    Some(_) => self.fail(error)?,
                    None => self.status.refusal = Some(error),
                }
                return Ok(true);
            }
            Err(error) => return Err(error),
        }
        if !is_change {
            return Ok(true);
        }
        if let Some(runner) = &self.player.runner {
            let launches = runner.plan.describe_launches(0..runner.plan.passes.len(), runner.canvas);
            child::report(&Report::Doing(Activity::Running(launches)));
        }
        if let Some(built) = built {
            if was_running {
                terminal::say(
                    Severity::Note,
                    format!("{} {}", if self.is_another { "opened" } else { "reloaded" }, self.name()),
                );
            }
            if std::mem::take(&mut self.is_another) {
                self.session.clock.restart();
                self.player.runner.iter_mut().try_for_each(|runner| runner.restart())?;
            }
            self.session.running = Some(built.fingerprint);
            self.share();
        }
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
                // Time in which the system didn't let the window draw is no part of a frame.
                let elapsed = self.submitted.map(|last| (now - last).min(self.player.last_took + TICK));
                clock.advance(recording.or(elapsed).unwrap_or(Clock::STEP));
                self.input.give(inputs);
            }
            if clock.is_paused {
                runner.checkpoint()?
            } else {
                runner.drop_checkpoint()
            }
            (inputs.time, inputs.dt) = (clock.time.as_secs_f64(), clock.dt.as_secs_f64());
            (inputs.frame, inputs.phase) = (clock.frame.unwrap_or(0), clock.phase(runner.plan.loop_seconds));
            let is_timed = *has_panel && (clock.is_paused || inputs.frame % History::TIMED_EVERY as u64 == 0);
            self.player.submit(inputs, is_timed, recording.is_some())?;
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
}
