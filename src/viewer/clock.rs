//! A sketch's time. It is kept in whole nanoseconds, so that a day of frames adds no error.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{
    run::Time,
    sketch::plan::{Binding, BuiltIn, Plan},
};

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

/// How a sketch's frames follow each other.
#[derive(Clone, Copy)]
pub struct Cadence {
    /// The real time from one frame to the next.
    pub period: Duration,
    /// The sketch's time from one frame to the next, unless that follows the real time.
    pub fixed_dt: Option<Duration>,
}

impl Clock {
    /// The length of a frame that follows none: the first, a single step, or the one after a pause.
    pub const STEP: Duration = Duration::from_nanos(16_666_667);

    /// The cadence of `plan`. With no `fps` it has a frame every `usual` period, unless it must be slowed.
    pub fn cadence(&self, plan: &Plan, usual: Duration) -> Cadence {
        if let Some(fps) = plan.fps {
            let dt = Duration::from_secs_f64(1.0 / fps);
            return Cadence { period: dt.div_f64(self.speed), fixed_dt: Some(dt) };
        }
        let counts_frames = plan.is_simulation() || plan.uses(|it| matches!(it, Binding::BuiltIn(BuiltIn::Frame, _)));
        let is_slowed = counts_frames && self.speed < 1.0;
        let usual_dt = if usual.is_zero() { Self::STEP } else { usual };
        if is_slowed {
            Cadence { period: usual_dt.div_f64(self.speed), fixed_dt: Some(usual_dt) }
        } else {
            Cadence { period: usual, fixed_dt: None }
        }
    }

    /// The sketch's time from the last frame to the next, if this much real time has `elapsed` between them.
    pub fn dt(&self, cadence: Cadence, elapsed: Option<Duration>) -> Duration {
        cadence.fixed_dt.unwrap_or(elapsed.unwrap_or(Self::STEP).mul_f64(self.speed))
    }

    /// Moves on to the next frame, which is `dt` after the last in the sketch's time.
    pub fn advance(&mut self, dt: Duration) {
        self.dt = dt;
        if self.frame.is_some() {
            self.time += dt;
        }
        self.frame = Some(self.frame.map_or(0, |frame| frame + 1));
    }

    /// Goes to `time`. A simulation keeps its count of frames, since it doesn't go there too.
    pub fn seek(&mut self, time: Duration, plan: &Plan) {
        self.time = time;
        if !plan.is_simulation() && self.frame.is_some() {
            self.frame = Some(self.position(plan.fps.unwrap_or(Time::DEFAULT_FPS)));
        }
    }

    /// Goes back by one frame of `plan`, which is no simulation. Before the first comes the last of its loop.
    pub fn step_back(&mut self, plan: &Plan) {
        let fps = plan.fps.unwrap_or(Time::DEFAULT_FPS);
        let step = self.cadence(plan, Self::STEP).fixed_dt.unwrap_or(Self::STEP.mul_f64(self.speed));
        if self.time >= step / 2 {
            self.time = self.time.saturating_sub(step);
            self.frame = self.frame.map(|frame| frame.saturating_sub(1));
        } else if let Some(frames) = plan.loop_frames(fps) {
            self.seek(Duration::from_secs_f64((frames - 1) as f64 / fps), plan);
        }
    }

    pub fn restart(&mut self) {
        self.time = Duration::ZERO;
        self.frame = None;
    }

    /// The nearest frame to the present time, at this rate.
    fn position(&self, fps: f64) -> u64 {
        (self.time.as_secs_f64() * fps).round() as u64
    }

    /// The position in a loop of this many seconds, or else of one second.
    fn phase(&self, loop_seconds: Option<f64>) -> f64 {
        let length = Duration::from_secs_f64(loop_seconds.unwrap_or(1.0)).as_nanos();
        (self.time.as_nanos() % length) as f64 / length as f64
    }

    /// The time as the kernels of `plan` get it. With an `fps`, that is the time of one of an export's frames.
    pub fn now(&self, plan: &Plan) -> Time {
        let frame = self.frame.unwrap_or(0);
        match plan.fps {
            Some(fps) => Time { frame, ..Time::of_frame(self.position(fps), fps, plan) },
            None => Time {
                seconds: self.time.as_secs_f64(),
                dt: self.dt.as_secs_f64(),
                frame,
                phase: self.phase(plan.loop_seconds),
            },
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

    #[test]
    fn the_speed_slows_the_frames_of_a_simulation_and_the_time_of_any_other_sketch() {
        use crate::sketch::plan::tests::{plan_of, source};
        let cadence = |pragmas, argument: &str| {
            let kernel = format!("kernel void k(write_only image2d_t screen, {argument}) {{ f(a); }}");
            let plan = plan_of(&crate::Sketch::source(source(pragmas, &kernel))).unwrap();
            let cadence = Clock { speed: 0.25, ..Clock::default() }.cadence(&plan, Duration::from_millis(10));
            (cadence.period.as_millis(), cadence.fixed_dt.map(|dt| dt.as_millis()))
        };
        assert_eq!(cadence("loop 1", "float time"), (10, None));
        assert_eq!(cadence("loop 1", "global int *a"), (40, Some(10)));
        assert_eq!(cadence("fps 8", "float time"), (500, Some(125)));
    }
}
