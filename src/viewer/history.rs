//! How long the recent frames took.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use crate::{
    Route,
    interop::{Stage, StageTimes},
    stats::{self, Summary},
};

pub struct History {
    /// The milliseconds from one frame shown to the next, oldest first.
    pub intervals: VecDeque<f64>,
    pub times: VecDeque<StageTimes>,
    pub shown: u64,
    /// The kernels' times before the last save, until there are enough new ones to compare.
    before_save: Vec<f64>,
    /// The kernels' milliseconds before the last save and after it, if they differ by more than the noise.
    pub effect_of_save: Option<[f64; 2]>,
    /// Every interval, for a run that ends with a summary.
    all: Option<Vec<f64>>,
    started: Instant,
    /// The time from the start to the first frame.
    first_frame: Option<Duration>,
    last: Option<Instant>,
}

impl History {
    pub const LENGTH: usize = 120;
    /// Stages are timed for one frame in this many, which shares no factor with the length of a batch.
    pub const TIMED_EVERY: usize = 4;
    /// A save's effect is judged by this many timed frames on each side, leaving out the first few after it.
    const SAMPLES: usize = 10;
    const WARM_UP: usize = 2;
    /// A sketch's own time drifts by about this share as its picture moves.
    const LEAST_CHANGE: f64 = 0.05;

    /// The history of a viewer that starts now.
    pub fn new(wants_summary: bool) -> Self {
        Self {
            intervals: VecDeque::new(),
            times: VecDeque::new(),
            shown: 0,
            before_save: Vec::new(),
            effect_of_save: None,
            all: wants_summary.then(Vec::new),
            started: Instant::now(),
            first_frame: None,
            last: None,
        }
    }

    pub fn add_frame(&mut self, now: Instant) {
        self.shown += 1;
        self.first_frame.get_or_insert(now - self.started);
        let Some(last) = self.last.replace(now) else { return };
        let interval = stats::milliseconds(now - last);
        push(&mut self.intervals, interval);
        if let Some(all) = &mut self.all {
            all.push(interval);
        }
    }

    /// Adds the times of a frame. Once after a save, it gives the effect of that, if there is one.
    pub fn add_times(&mut self, times: StageTimes) -> Option<[f64; 2]> {
        push(&mut self.times, times);
        if self.before_save.is_empty() || self.times.len() < Self::SAMPLES + Self::WARM_UP {
            return None;
        }
        let before = std::mem::take(&mut self.before_save);
        let after = self.kernel_times();
        let medians = [&before, &after].map(|times| Summary::of(times).p50);
        let noise = stats::standard_error(&before)?.hypot(stats::standard_error(&after)?);
        let is_change = (medians[1] - medians[0]).abs() > 3.0 * noise + Self::LEAST_CHANGE * medians[0];
        self.effect_of_save = is_change.then_some(medians);
        self.effect_of_save
    }

    /// Says that the frames from now on are of a new program. With `is_save`, it is a revision of the same sketch.
    pub fn change_program(&mut self, is_save: bool) {
        let before = self.kernel_times();
        // Saves that follow each other quickly are compared with what came before them all.
        if before.len() == Self::SAMPLES || !is_save {
            self.before_save = if is_save { before } else { Vec::new() };
        }
        self.effect_of_save = None;
        self.times.clear();
    }

    fn kernel_times(&self) -> Vec<f64> {
        let newest = self.times.iter().rev().take(Self::SAMPLES);
        newest.filter_map(|times| times.stages.get(&Stage::Kernel).copied()).collect()
    }

    /// Says that the time until the next frame is no frame's fault.
    pub fn rest(&mut self) {
        self.last = None;
    }

    /// The frame rate over about the last second.
    pub fn fps(&self) -> Option<f64> {
        let mut total = 0.0;
        let mut count = 0;
        for interval in self.intervals.iter().rev() {
            total += interval;
            count += 1;
            if total >= 1000.0 {
                break;
            }
        }
        (count > 0).then(|| 1000.0 * f64::from(count) / total)
    }

    /// The mean of one stage or pass over the recent frames, if any has it. The frames of a batch share some stages.
    pub fn mean(&self, time: impl Fn(&StageTimes) -> Option<f64>) -> Option<f64> {
        let recent = self.times.iter().rev().take(30);
        let total = recent.clone().filter_map(time).reduce(|a, b| a + b)?;
        Some(total / recent.len() as f64)
    }

    /// The line that a run over `route` ends with, if one was asked for and there was a frame.
    pub fn summary(&self, route: Route) -> Option<String> {
        let Summary { mean, p50, p95, p99, max } = Summary::of(self.all.as_ref()?);
        let fps = if mean > 0.0 { 1000.0 / mean } else { 0.0 };
        let times = format!("{fps:.1} fps, mean {mean:.3} ms, p50 {p50:.3}, p95 {p95:.3}, p99 {p99:.3}, max {max:.3}");
        Some(format!(
            "{} frames on {route}: {times}; first frame after {} ms\n",
            self.shown,
            self.first_frame?.as_millis()
        ))
    }
}

fn push<T>(recent: &mut VecDeque<T>, item: T) {
    if recent.len() == History::LENGTH {
        recent.pop_front();
    }
    recent.push_back(item);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_save_has_an_effect_only_beyond_the_noise() {
        let effect = |after: f64, spread: f64| {
            let mut history = History::new(false);
            let run = |history: &mut History, time: f64| {
                let times =
                    (0..20).map(|frame| StageTimes::of([(Stage::Kernel, Some(time + spread * f64::from(frame % 2)))]));
                times.filter_map(|times| history.add_times(times)).collect::<Vec<_>>()
            };
            run(&mut history, 2.0);
            history.change_program(true);
            run(&mut history, after)
        };
        assert_eq!(effect(1.0, 0.125), [[2.0, 1.0]]);
        assert!(effect(1.0, 4.0).is_empty() && effect(2.05, 0.0).is_empty());
    }
}
