//! When the next frame is due.

use std::time::{Duration, Instant};

/// How often the title, the status and the supervisor's copy of the session are brought up to date.
pub const TICK: Duration = Duration::from_millis(250);

/// A frame that is wanted though the clock is paused.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Next,
    /// The last one again, from the state before it.
    Again,
}

/// Keeps to a rate by sleeping. Where vsync already holds the viewer back, every frame is due when it is asked about.
pub struct Pacing {
    /// When the window may next be drawn.
    pub due: Instant,
    /// When the sketch's next frame is due, if it has a rate of its own.
    pub frame_due: Instant,
    pub wanted: Option<Wanted>,
    /// When the last frame was submitted, unless the clock has stood still since.
    pub submitted: Option<Instant>,
    /// When the chores are next due.
    pub tick: Instant,
}

impl Pacing {
    pub fn new(now: Instant) -> Self {
        Self { due: now, frame_due: now, wanted: None, submitted: None, tick: now }
    }

    /// Notes that a frame began at `now`. A late frame is not made up for.
    pub fn began(&mut self, now: Instant, period: Duration) {
        self.due = (self.due + period).max(now + period / 2);
    }

    /// How many frames of this `period` are due, up to `most`. They count as begun, and any more are not made up for.
    pub fn take_frames(&mut self, now: Instant, period: Duration, most: u32) -> u32 {
        // The wait may date from a slower speed.
        self.frame_due = self.frame_due.min(now + period);
        let Some(late) = now.checked_duration_since(self.frame_due) else { return 0 };
        let count = late.div_duration_f64(period) as u32;
        if count < most {
            self.frame_due += period * (count + 1);
            return count + 1;
        }
        self.frame_due = now + period;
        most
    }

    /// Whether the chores are due. If they are, they count as done.
    pub fn take_tick(&mut self, now: Instant) -> bool {
        let is_due = now >= self.tick;
        if is_due {
            self.tick = now + TICK;
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waking_late_does_not_slow_the_rate_and_a_stall_is_not_made_up_for() {
        let start = Instant::now();
        let ms = Duration::from_millis;
        let mut pacing = Pacing::new(start);
        pacing.began(start + ms(1), ms(16));
        assert_eq!(pacing.due, start + ms(16));
        pacing.began(start + ms(500), ms(16));
        assert_eq!(pacing.due, start + ms(508));
    }

    #[test]
    fn a_sketch_keeps_its_own_rate_whatever_the_displays() {
        let start = Instant::now();
        let ms = Duration::from_millis;
        for (period, most, expected) in [(ms(100), 1, 10), (ms(4), 4, 248)] {
            let mut pacing = Pacing::new(start);
            let count: u32 = (0..100).map(|turn| pacing.take_frames(start + ms(10 * turn), period, most)).sum();
            assert_eq!(count, expected);
        }
    }
}
