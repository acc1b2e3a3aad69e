//! A benchmark's results, as `--json` stores them. Every later version must read schema 1.

use std::{collections::BTreeMap, path::Path};

use serde::{Deserialize, Serialize};

use super::case::Case;
use crate::{
    Error, Result, Size, Sketch,
    interop::Stage,
    sketch::{self, Files},
    stats::Summary,
};

const SCHEMA: u64 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BenchReport {
    schema: u64,
    pub machine: Machine,
    #[serde(default)]
    pub sketch: String,
    /// The options that the sketch was run with, as far as they change its work.
    #[serde(default)]
    pub options: Vec<String>,
    pub results: Vec<Measured>,
    #[serde(default)]
    pub skipped: Vec<Skipped>,
    #[serde(default)]
    pub warnings: Vec<String>,
    /// The cases that drew a wrong picture.
    #[serde(skip)]
    pub wrong: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub gl: String,
    pub cl: String,
    pub driver: String,
    pub gl_api: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measured {
    pub case: String,
    pub width: u32,
    pub height: u32,
    pub in_flight: usize,
    pub frames: usize,
    pub verified: bool,
    /// The CPU time for each frame, over all the process's threads, if the run was long enough to tell.
    pub cpu_ms: Option<f64>,
    /// The mean of each stage that the driver times.
    pub stages_ms: BTreeMap<String, f64>,
    /// The mean of each pass that runs in every frame, on a route whose driver times them.
    #[serde(default)]
    pub passes: Vec<PassTime>,
    pub frame_ms: Summary,
    pub latency_ms: Summary,
    /// The standard error of the mean frame time, from the spread between rounds.
    #[serde(default)]
    pub noise_ms: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PassTime {
    pub name: String,
    pub kernel_ms: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skipped {
    pub case: String,
    pub reason: String,
}

impl Measured {
    pub fn size(&self) -> Size {
        Size::new(self.width, self.height)
    }

    /// Its case, unless that is one that this version doesn't know.
    pub fn known_case(&self) -> Option<Case> {
        Case::named(&self.case)
    }

    pub fn is_same_case(&self, other: &Self) -> bool {
        self.case == other.case && self.in_flight == other.in_flight
    }

    pub fn stage(&self, stage: Stage) -> Option<f64> {
        self.stages_ms.get(&stage.to_string()).copied()
    }

    /// The case, with its frames in flight where there are several.
    pub fn label(&self) -> String {
        if self.in_flight > 1 { format!("{} ({} in flight)", self.case, self.in_flight) } else { self.case.clone() }
    }

    /// How many times as fast as `other` it is, and two standard errors of that.
    pub fn gain_over(&self, other: &Self) -> (f64, f64) {
        let gain = other.frame_ms.mean / self.frame_ms.mean;
        (gain, 2.0 * gain * self.noise().hypot(other.noise()))
    }

    /// Whether it differs from `other` by less than the noise.
    pub fn ties_with(&self, other: &Self) -> bool {
        let (gain, doubt) = self.gain_over(other);
        (gain - 1.0).abs() <= doubt
    }

    /// [`Self::noise_ms`] as a share of the mean.
    pub fn noise(&self) -> f64 {
        self.noise_ms.unwrap_or(0.0) / self.frame_ms.mean
    }
}

impl BenchReport {
    pub fn new(machine: Machine, sketch: &Sketch) -> Self {
        Self {
            schema: SCHEMA,
            machine,
            sketch: sketch.name(),
            options: sketch.describe_options(),
            results: Vec::new(),
            skipped: Vec::new(),
            warnings: Vec::new(),
            wrong: Vec::new(),
        }
    }

    pub fn skip(&mut self, skipped: Skipped) {
        if !self.skipped.contains(&skipped) {
            self.skipped.push(skipped);
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let bytes = Files::default().read(path, Files::MAX_TEXT).map_err(Error::file("read", path))?;
        Self::parse(&sketch::text(&bytes)).map_err(|reason| Error::file("read", path)(std::io::Error::other(reason)))
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let not_ours = |error: serde_json::Error| format!("it is not what `pixcl bench --json` writes: {error}");
        match serde_json::from_str::<serde_json::Value>(text).map_err(not_ours)?["schema"].as_u64() {
            Some(newer) if newer > SCHEMA => {
                Err(format!("its schema is {newer}, and this pixcl knows {SCHEMA}: upgrade it"))
            }
            _ => serde_json::from_str(text).map_err(not_ours),
        }
    }

    pub fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report has only string keys") + "\n"
    }

    /// The sizes measured, smallest first.
    pub fn sizes(&self) -> Vec<Size> {
        let mut sizes: Vec<_> = self.results.iter().map(Measured::size).collect();
        sizes.sort_by_key(|size| (size.area(), size.width));
        sizes.dedup();
        sizes
    }

    pub fn at(&self, size: Size) -> impl Iterator<Item = &Measured> {
        self.results.iter().filter(move |result| result.size() == size)
    }
}
