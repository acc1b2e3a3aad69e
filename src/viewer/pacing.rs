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
    pub due: Instant,
    pub wanted: Option<Wanted>,
    /// When the last frame was submitted, unless the clock has stood still since.
    pub submitted: Option<Instant>,
    /// When the chores are next due.
    pub tick: Instant,
}

impl Pacing {
    pub fn new(now: Instant) -> Self {
        Self { due: now, wanted: None, submitted: None, tick: now }
    }

    /// Notes that a frame began at `now`. A late frame is not made up for.
    pub fn began(&mut self, now: Instant, period: Duration) {
        self.due = (self.due + period).max(now + period / 2);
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
}
