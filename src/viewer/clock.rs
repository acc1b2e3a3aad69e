//! A sketch's time. It is kept in whole nanoseconds, so that a day of frames adds no error.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{run::Time, sketch::plan::Plan};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Clock {
    /// The time of the last frame.
    pub time: Duration,
    pub dt: Duration,
    /// The number of the last frame, which is `None` before the first.
    pub frame: Option<u64>,
    pub speed: f64,
    pub is_paused: bool,
}

impl Default for Clock {
    fn default() -> Self {
        Self { time: Duration::ZERO, dt: Self::STEP, frame: None, speed: 1.0, is_paused: false }
    }
}

impl Clock {
    /// The length of a frame that follows none: the first, a single step, or the one after a pause.
    pub const STEP: Duration = Duration::from_nanos(16_666_667);

    /// Moves on to the next frame, `elapsed` after the last.
    pub fn advance(&mut self, elapsed: Duration) {
        self.dt = elapsed.mul_f64(self.speed);
        if self.frame.is_some() {
            self.time += self.dt;
        }
        self.frame = Some(self.frame.map_or(0, |frame| frame + 1));
    }

    pub fn restart(&mut self) {
        self.time = Duration::ZERO;
        self.frame = None;
    }

    /// The position in a loop of this many seconds, or else of one second.
    fn phase(&self, loop_seconds: Option<f64>) -> f64 {
        let length = Duration::from_secs_f64(loop_seconds.unwrap_or(1.0)).as_nanos();
        (self.time.as_nanos() % length) as f64 / length as f64
    }

    /// The time as the kernels of `plan` get it.
    pub fn now(&self, plan: &Plan) -> Time {
        Time {
            seconds: self.time.as_secs_f64(),
            dt: self.dt.as_secs_f64(),
            frame: self.frame.unwrap_or(0),
            phase: self.phase(plan.loop_seconds),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_of_frames_adds_no_error() {
        let mut clock = Clock::default();
        let step = Duration::from_millis(20);
        for _ in 0..=86_400 * 50 + 25 {
            clock.advance(step);
        }
        assert_eq!((clock.time.as_secs_f64(), clock.dt, clock.frame), (86_400.5, step, Some(4_320_025)));
        assert_eq!(clock.phase(Some(2.0)), 0.25);
    }
}
