//! When the next frame is due, and how long the recent ones took.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use crate::{
    interop::Stages,
    stats::{self, Summary},
};

/// Keeps to a rate by sleeping. Where vsync already holds the viewer back, every frame is due when it is asked about.
pub struct Pacer {
    pub due: Instant,
}

impl Pacer {
    /// Notes that a frame began at `now`. A late frame is not made up for.
    pub fn began(&mut self, now: Instant, period: Duration) {
        self.due = (self.due + period).max(now + period / 2);
    }
}

#[derive(Default)]
pub struct History {
    /// Milliseconds from one frame shown to the next, oldest first.
    pub intervals: VecDeque<f64>,
    pub stages: VecDeque<Stages>,
    /// Every interval, for a run that ends with a summary.
    pub all: Option<Vec<f64>>,
    pub shown: u64,
    last: Option<Instant>,
}

impl History {
    pub const LENGTH: usize = 120;
    /// Stages are timed for one frame in this many, which shares no factor with the length of a batch.
    pub const TIMED_EVERY: usize = 4;

    pub fn show(&mut self, now: Instant) {
        self.shown += 1;
        if let Some(interval) = self.last.replace(now).map(|last| stats::milliseconds(now - last)) {
            self.all.iter_mut().for_each(|all| all.push(interval));
            push(&mut self.intervals, interval);
        }
    }

    pub fn add_stages(&mut self, stages: Stages) {
        push(&mut self.stages, stages);
    }

    /// Says that the time until the next frame is no frame's fault.
    pub fn rest(&mut self) {
        self.last = None;
    }

    /// Over about the last second.
    pub fn fps(&self) -> Option<f64> {
        let totals = self.intervals.iter().rev().scan(0.0, |total, interval| {
            (*total < 1000.0).then(|| {
                *total += interval;
                *total
            })
        });
        totals.zip(1u32..).last().map(|(total, count)| 1000.0 * f64::from(count) / total)
    }

    /// The mean of one stage or pass over the recent frames, if any has it. The frames of a batch share some stages.
    pub fn mean(&self, time: impl Fn(&Stages) -> Option<f64>) -> Option<f64> {
        let recent = self.stages.iter().rev().take(30);
        recent.clone().filter_map(time).reduce(|a, b| a + b).map(|total| total / recent.len() as f64)
    }

    pub fn summary(&self) -> String {
        let Summary { mean, p50, p95, p99, max } = Summary::of(self.all.as_deref().unwrap_or_default());
        let fps = if mean > 0.0 { 1000.0 / mean } else { 0.0 };
        format!("{fps:.1} fps, mean {mean:.3} ms, p50 {p50:.3}, p95 {p95:.3}, p99 {p99:.3}, max {max:.3}")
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
    fn waking_late_does_not_slow_the_rate_and_a_stall_is_not_made_up_for() {
        let (start, ms) = (Instant::now(), Duration::from_millis);
        let mut pacer = Pacer { due: start };
        pacer.began(start + ms(1), ms(16));
        assert_eq!(pacer.due, start + ms(16));
        pacer.began(start + ms(500), ms(16));
        assert_eq!(pacer.due, start + ms(508));
    }
}
