//! Timing candidates in turns, so that whatever else slows the machine slows them all alike.

use super::arena::{Arena, Attempt, Entrant};
use crate::{run::Study, stats};

/// A turn is as many frames as the slowest candidate computes in this many milliseconds.
const TURN: f64 = 15.0;
const MOST_FRAMES: u64 = 60;

/// One candidate in a race.
pub struct Lane {
    pub entrant: Entrant,
    /// For each round, the milliseconds of each pass in a frame.
    rounds: Vec<Vec<f64>>,
    pub failure: Option<String>,
}

pub struct Race {
    pub lanes: Vec<Lane>,
    /// The number of frames in a turn.
    frames: u64,
}

impl Lane {
    /// The milliseconds of all the passes in a frame, in each round.
    pub fn times(&self) -> Vec<f64> {
        self.rounds.iter().map(|passes| passes.iter().sum()).collect()
    }

    /// The median, which a moment's disturbance doesn't move.
    pub fn typical_time(&self) -> f64 {
        stats::Summary::of(&self.times()).p50
    }

    /// The geometric mean, so that two of them have the ratio that [`Self::ratio_to`] gives.
    pub fn mean_time(&self) -> f64 {
        stats::mean(&self.log_times()).map_or(0.0, f64::exp)
    }

    fn log_times(&self) -> Vec<f64> {
        // A sketch whose passes all run once takes no time.
        const LEAST: f64 = 1e-6;
        self.times().iter().map(|time| time.max(LEAST).ln()).collect()
    }

    pub fn pass_time(&self, index: usize) -> f64 {
        self.rounds.iter().map(|passes| passes[index]).sum::<f64>() / self.rounds.len() as f64
    }

    /// Its time as a multiple of that of `other`, and the standard error of that, from each round's own ratio.
    pub fn ratio_to(&self, other: &Self) -> (f64, f64) {
        let logs: Vec<_> = self.log_times().iter().zip(other.log_times()).map(|(own, its)| own - its).collect();
        let ratio = stats::mean(&logs).unwrap_or(0.0).exp();
        (ratio, ratio * stats::standard_error(&logs).unwrap_or(0.0))
    }

    fn take_turn(&mut self, arena: &mut Arena, frames: u64) {
        if self.failure.is_none() {
            match arena.study(&self.entrant, Study::Times(frames)) {
                Ok(findings) => self.rounds.push(findings.pass_times),
                Err(reason) => self.failure = Some(reason),
            }
        }
    }

    pub fn outcome(&self) -> Attempt<&Self> {
        self.failure.clone().map_or(Ok(self), Err)
    }
}

impl Race {
    /// Gives each of `entrants` one frame, which is all the time that any has until [`Self::start`].
    pub fn new(arena: &mut Arena, entrants: Vec<Entrant>) -> Self {
        let lanes = entrants.into_iter().map(|entrant| Lane { entrant, rounds: Vec::new(), failure: None }).collect();
        let mut race = Self { lanes, frames: 1 };
        race.round(arena);
        race
    }

    /// Forgets the times so far, and sets the length of a turn by them.
    pub fn start(&mut self) {
        let slowest = self.lanes.iter().map(Lane::typical_time).fold(0.0, f64::max);
        self.frames = ((TURN / slowest) as u64).clamp(1, MOST_FRAMES);
        for lane in &mut self.lanes {
            lane.rounds.clear();
        }
    }

    /// Gives each lane a turn. Each round starts with another, since the first may find the device idle.
    pub fn round(&mut self, arena: &mut Arena) {
        let count = self.lanes.len();
        let first = self.lanes.iter().map(|lane| lane.rounds.len()).max().unwrap_or(0);
        for turn in 0..count {
            self.lanes[(first + turn) % count].take_turn(arena, self.frames);
        }
    }
}
