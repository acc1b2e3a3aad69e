//! The spectrum, the waveform and the loudness, as Shadertoy computes the first two.
//!
//! They change 60 times a second. Each step depends on the samples alone, and not on which steps were asked for before.

use std::{collections::BTreeMap, f32::consts::TAU, io, sync::Arc};

use realfft::{RealFftPlanner, RealToComplex};

use crate::media::{FrameBytes, Pace, Source};

pub const BINS: usize = 512;
/// Samples a second.
pub const RATE: u32 = 44_100;
const SAMPLES_IN_STEP: i64 = RATE as i64 / 60;
const WINDOW: usize = 2048;
/// How much of the last step's spectrum stays in the next.
const SMOOTHING: f32 = 0.8;
/// After this many steps, even the loudest sound has faded far below the least that shows.
const STEPS_REMEMBERED: i64 = 80;
const QUIETEST_DECIBELS: f32 = -100.0;
const LOUDEST_DECIBELS: f32 = -30.0;
/// How many samples before its newest an analysis depends on.
pub const REACH: i64 = STEPS_REMEMBERED * SAMPLES_IN_STEP + WINDOW as i64;

pub struct Analysis {
    /// Each is [`BINS`] floats from 0 to 1.
    pub spectrum: Arc<FrameBytes>,
    pub waveform: Arc<FrameBytes>,
    /// The root mean square of the samples.
    pub loudness: f32,
}

impl Analysis {
    pub fn silence() -> Self {
        Self::of(&[0.0; BINS], &[0.0; WINDOW])
    }

    fn of(magnitudes: &[f32; BINS], samples: &[f32]) -> Self {
        let bytes = |values: Vec<f32>| Arc::new(bytemuck::pod_collect_to_vec(&values));
        let level = |magnitude: &f32| {
            let decibels = 20.0 * magnitude.log10();
            ((decibels - QUIETEST_DECIBELS) / (LOUDEST_DECIBELS - QUIETEST_DECIBELS)).clamp(0.0, 1.0)
        };
        Self {
            spectrum: bytes(magnitudes.iter().map(level).collect()),
            waveform: bytes(samples[WINDOW - BINS..].iter().map(|sample| 0.5 + 0.5 * sample).collect()),
            loudness: (samples.iter().map(|sample| sample * sample).sum::<f32>() / WINDOW as f32).sqrt(),
        }
    }
}

/// Sound in one channel, from -1 to 1, at [`RATE`].
pub trait Signal {
    /// The number of the sample that is heard at `seconds`, once all those before it can be read.
    fn position(&mut self, seconds: f64, pace: Pace) -> io::Result<Option<i64>>;

    /// The `count` samples before the one with the number `end`. Those before the first are silent.
    fn samples(&mut self, end: i64, count: usize) -> io::Result<Vec<f32>>;
}

pub struct Analyser<S> {
    signal: S,
    fft: Arc<dyn RealToComplex<f32>>,
    blackman: Vec<f32>,
    /// The magnitudes of the recent steps, before smoothing.
    magnitudes: BTreeMap<i64, Vec<f32>>,
    last: Option<(i64, Arc<Analysis>)>,
    is_behind: bool,
}

impl<S: Signal> Analyser<S> {
    pub fn new(signal: S) -> Self {
        let weight = |index: usize| {
            let angle = TAU * index as f32 / WINDOW as f32;
            0.42 - 0.5 * angle.cos() + 0.08 * (2.0 * angle).cos()
        };
        let fft = RealFftPlanner::new().plan_fft_forward(WINDOW);
        let blackman = (0..WINDOW).map(weight).collect();
        Self { signal, fft, blackman, magnitudes: BTreeMap::new(), last: None, is_behind: false }
    }

    fn transform(&mut self, step: i64) -> io::Result<Vec<f32>> {
        let mut samples = self.signal.samples(step * SAMPLES_IN_STEP, WINDOW)?;
        for (sample, weight) in samples.iter_mut().zip(&self.blackman) {
            *sample *= weight;
        }
        let mut bins = self.fft.make_output_vec();
        self.fft.process(&mut samples, &mut bins).map_err(io::Error::other)?;
        Ok(bins[..BINS].iter().map(|bin| bin.norm_sqr().sqrt() / WINDOW as f32).collect())
    }

    fn analyse(&mut self, step: i64) -> io::Result<Analysis> {
        let remembered = (step - STEPS_REMEMBERED).max(0) + 1..=step;
        self.magnitudes.retain(|earlier, _| remembered.contains(earlier));
        let mut smoothed = [0.0; BINS];
        for earlier in remembered {
            if !self.magnitudes.contains_key(&earlier) {
                let magnitudes = self.transform(earlier)?;
                self.magnitudes.insert(earlier, magnitudes);
            }
            for (sum, magnitude) in smoothed.iter_mut().zip(&self.magnitudes[&earlier]) {
                *sum = SMOOTHING * *sum + (1.0 - SMOOTHING) * magnitude;
            }
        }
        Ok(Analysis::of(&smoothed, &self.signal.samples(step * SAMPLES_IN_STEP, WINDOW)?))
    }
}

impl<S: Signal> Source<Analysis> for Analyser<S> {
    fn at(&mut self, seconds: f64, pace: Pace) -> io::Result<Option<Arc<Analysis>>> {
        let step = self.signal.position(seconds, pace)?.map(|position| position / SAMPLES_IN_STEP);
        self.is_behind = step.is_none();
        if let Some(step) = step.filter(|&step| self.last.as_ref().is_none_or(|&(last, _)| last != step)) {
            self.last = Some((step, Arc::new(self.analyse(step)?)));
        }
        Ok(self.last.as_ref().map(|(_, analysis)| analysis.clone()))
    }

    fn is_behind(&self) -> bool {
        self.is_behind
    }
}
