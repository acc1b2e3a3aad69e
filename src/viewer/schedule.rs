//! When the viewer next draws or wakes, and the chores that it does a few times a second.

use std::time::{Duration, Instant};

use super::app::App;

/// How often a command that waits for the picture looks again.
const REMOTE_POLL: Duration = Duration::from_millis(4);

impl App {
    /// A run of a set number of frames goes on under other windows, since it must end.
    pub fn is_hidden(&self) -> bool {
        self.window.size.area() == 0 || (self.window.is_covered() && self.options.frames.is_none())
    }

    pub fn is_running(&self) -> bool {
        self.playback.runner.is_some() && !self.session.clock.is_paused
    }

    /// Asks for a redraw if one is due, and gives the time to wake at.
    pub fn schedule(&mut self) -> Option<Instant> {
        let now = Instant::now();
        if self.pacing.take_tick(now) {
            self.do_chores(now);
        }
        let is_active = !self.is_hidden() && (self.is_running() || self.playback.is_busy());
        if !is_active || self.session.clock.is_paused {
            self.pacing.submitted = None;
            self.history.rest();
        }
        self.cue_sound(self.pacing.submitted);
        let mut draw_at = self.next_draw(now, is_active);
        if draw_at.take_if(|at| *at <= now).is_some() {
            self.window.native.window.request_redraw();
        }
        let has_chores = is_active
            || self.status.is_changing()
            || self.captures.is_busy()
            || self.keeper.is_behind
            || self.window.title() != self.title();
        let for_remote = self.remote.is_waiting().then(|| now + REMOTE_POLL);
        [draw_at, for_remote, has_chores.then_some(self.pacing.tick)].into_iter().flatten().min()
    }

    fn next_draw(&self, now: Instant, is_active: bool) -> Option<Instant> {
        let wants_frame = self.pacing.wanted.is_some() && self.playback.runner.is_some();
        if self.is_hidden() {
            None
        } else if self.playback.is_busy() {
            Some(now)
        } else if wants_frame || self.window.is_stale || self.playback.next.is_some() {
            Some(self.pacing.due)
        } else {
            let for_sketch = is_active.then_some(self.pacing.frame_due);
            [self.window.overlay.wake_at(), for_sketch, self.inspector.wake_at(now)]
                .into_iter()
                .flatten()
                .min()
                .map(|at| at.max(self.pacing.due))
        }
    }

    fn do_chores(&mut self, now: Instant) {
        for (severity, text) in self.captures.take_outcomes() {
            self.status.announce(severity, text);
            self.window.invalidate();
        }
        self.keep_unsaved();
        self.status.age(now);
        self.status.computing = self.playback.busy_since();
        if self.window.overlay.set_strip(self.strip(now)) {
            self.window.is_stale = true;
        }
        self.window.check_minimised();
        self.window.set_title(self.title());
        self.share_session();
    }

    fn title(&self) -> String {
        let has_error = self.status.error.is_some();
        let state = match &self.playback.runner {
            None if has_error => "stopped".into(),
            None => "building".into(),
            Some(_) if self.session.clock.is_paused => "paused".into(),
            Some(_) => format!("{:.0} fps", self.history.fps().unwrap_or(0.0)),
        };
        let mut parts = vec![self.name(), self.playback.route.to_string(), state];
        if self.captures.is_recording() {
            parts.push("recording".into());
        }
        if !self.unsaved().is_empty() {
            parts.push("unsaved".into());
        }
        if has_error {
            parts.push("error".into());
        }
        parts.extend(self.status.note().map(String::from));
        parts.push("pixcl".into());
        parts.join(" - ")
    }
}
