//! Looking at a sketch that runs with no window: its times, its pictures, and what each pass writes.

use std::{
    hash::BuildHasher,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Feeding, Moment, Patience, Runner, Time};
use crate::{
    Result,
    cl::{self, Image},
    pixels::Format,
    sketch::array::Array,
    stats,
};

/// The frames to look at. A simulation must compute all that come before them, so it gets earlier ones.
const SIMULATION_SAMPLES: [u64; 3] = [0, 7, 30];
const OTHER_SAMPLES: [u64; 3] = [0, 47, 173];

/// Every study starts from the sketch's first frame, so that two sketches are compared on the same work.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Study {
    /// The times of this many frames, after a first that isn't counted.
    Times(u64),
    /// With `is_simulation`, the frames are those that suit one. It is the caller's choice, so that two sketches agree.
    Pictures {
        is_simulation: bool,
    },
    Writes {
        is_simulation: bool,
    },
}

/// Only the part that was asked for is filled.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Findings {
    /// The milliseconds that each pass takes in a frame.
    pub pass_times: Vec<f64>,
    /// RGBA. Alpha is 255 unless the sketch has `alpha`.
    pub pictures: Vec<ByteBuf>,
    /// The screen in the same frames, if it has more than a picture shows and no palette hides that.
    pub screen: Vec<Array>,
    pub other_outputs: Vec<Output>,
    pub writes: Vec<Write>,
}

/// The stored numbers of a resource in each of several frames.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Output {
    pub name: String,
    pub frames: Vec<Array>,
}

/// What one pass left in one resource.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Write {
    pub frame: u64,
    pub pass: String,
    pub resource: String,
    pub hash: u64,
}

pub struct Examiner<'a> {
    runner: &'a mut Runner,
    target: Image,
    seed: u64,
    patience: Patience,
}

impl<'a> Examiner<'a> {
    pub fn new(runner: &'a mut Runner, seed: u64, patience: Patience) -> Result<Self> {
        runner.restart()?;
        let target = Image::new(&runner.context, runner.canvas, Format::Rgba8)?;
        Ok(Self { runner, target, seed, patience })
    }

    pub fn make(mut self, study: Study) -> Result<Findings> {
        let mut findings = Findings::default();
        match study {
            Study::Times(count) => findings.pass_times = self.times(count)?,
            Study::Pictures { is_simulation } => findings = self.pictures(samples(is_simulation))?,
            Study::Writes { is_simulation } => findings.writes = self.writes(samples(is_simulation))?,
        }
        Ok(findings)
    }

    /// Enqueues the frame with this number. After each pass, `after_pass` gets its index and when it began.
    fn frame(&mut self, number: u64, mut after_pass: impl FnMut(&Self, usize, Instant) -> Result<()>) -> Result<()> {
        let _watch = self.patience.watch();
        let plan = self.runner.plan.clone();
        let time = Time::of_frame(number, plan.fps.unwrap_or(Time::DEFAULT_FPS), &plan);
        let moment = Moment { time, seed: self.seed, ..Moment::default() };
        self.runner.begin_frame(&moment, &self.target)?;
        if !self.runner.context.device.is_gpu() {
            self.finish()?;
        }
        for index in 0..plan.passes.len() {
            let start = Instant::now();
            self.runner.run_pass(index, &moment, &self.target)?;
            after_pass(self, index, start)?;
        }
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        let _watch = self.patience.watch();
        cl::finish(&self.runner.queue())
    }

    /// A GPU times its own launches. A CPU's are long enough to wait for, and rusticl's clock doesn't run there.
    fn times(&mut self, count: u64) -> Result<Vec<f64>> {
        self.frame(0, |examiner, _, _| examiner.finish())?;
        // The time to decode a clip is no part of the kernels', so they keep its first frame.
        let feeding = std::mem::replace(&mut self.runner.feeds.feeding, Feeding::Held);
        let is_gpu = self.runner.context.device.is_gpu();
        let mut totals = vec![Duration::ZERO; self.runner.plan.passes.len()];
        self.runner.keep_launches(is_gpu);
        for number in 1..=count {
            self.frame(number, |examiner, index, start| {
                if !is_gpu {
                    examiner.finish()?;
                    totals[index] += start.elapsed();
                }
                Ok(())
            })?;
        }
        self.finish()?;
        for (total, launches) in totals.iter_mut().zip(self.runner.launch_times()) {
            *total += launches;
        }
        self.runner.keep_launches(false);
        self.runner.feeds.feeding = feeding;
        Ok(totals.into_iter().map(|total| stats::milliseconds(total) / count as f64).collect())
    }

    /// The frames that must be computed to get the `samples`.
    fn needed(&self, samples: [u64; 3]) -> Vec<u64> {
        if self.runner.plan.is_simulation() { (0..=samples[2]).collect() } else { samples.into() }
    }

    fn pictures(&mut self, samples: [u64; 3]) -> Result<Findings> {
        let plan = self.runner.plan.clone();
        let others = plan.other_outputs();
        let output = |&index: &usize| Output { name: plan.resources[index].name.clone(), frames: Vec::new() };
        let mut findings = Findings { other_outputs: others.iter().map(output).collect(), ..Findings::default() };
        for number in self.needed(samples) {
            self.frame(number, |examiner, _, _| examiner.finish())?;
            if !samples.contains(&number) {
                continue;
            }
            self.runner.convert(&self.target)?;
            let mut bytes = self.target.read_bytes(&self.runner.queue())?;
            if !self.runner.plan.alpha {
                for [.., alpha] in bytes.as_chunks_mut::<4>().0 {
                    *alpha = u8::MAX;
                }
            }
            findings.pictures.push(bytes.into());
            if plan.palette.is_none() && !plan.has_narrow_screen() {
                findings.screen.extend(self.runner.array(plan.screen)?);
            }
            for (output, &index) in findings.other_outputs.iter_mut().zip(&others) {
                output.frames.extend(self.runner.array(index)?);
            }
        }
        self.runner.check_bounds(&Moment { seed: self.seed, ..Moment::default() }, &self.patience)?;
        Ok(findings)
    }

    fn writes(&mut self, samples: [u64; 3]) -> Result<Vec<Write>> {
        let mut writes = Vec::new();
        for frame in self.needed(samples) {
            self.frame(frame, |Examiner { runner, target, .. }, index, _| {
                let pass = &runner.plan.passes[index];
                for &resource in &pass.writes {
                    let bytes = match runner.array(resource)? {
                        Some(array) => array.bytes,
                        None => target.read_bytes(&runner.queue())?,
                    };
                    writes.push(Write {
                        frame,
                        pass: pass.name.clone(),
                        resource: runner.plan.resources[resource].name.clone(),
                        hash: rustc_hash::FxBuildHasher.hash_one(bytes),
                    });
                }
                Ok(())
            })?;
        }
        Ok(writes)
    }
}

fn samples(is_simulation: bool) -> [u64; 3] {
    if is_simulation { SIMULATION_SAMPLES } else { OTHER_SAMPLES }
}
