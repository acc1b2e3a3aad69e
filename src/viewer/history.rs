//! How long the recent frames took.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use crate::{
    Route,
    interop::StageTimes,
    stats::{self, Summary},
};

pub struct History {
    /// The milliseconds from one frame shown to the next, oldest first.
    pub intervals: VecDeque<f64>,
    pub times: VecDeque<StageTimes>,
    pub shown: u64,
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

    /// The history of a viewer that starts now.
    pub fn new(wants_summary: bool) -> Self {
        Self {
            intervals: VecDeque::new(),
            times: VecDeque::new(),
            shown: 0,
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

    pub fn add_times(&mut self, times: StageTimes) {
        push(&mut self.times, times);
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
