//! Comparing candidates with the first, and the result as a table and as JSON.

use std::time::{Duration, Instant};

use comfy_table::{Table, presets};
use indicatif::ProgressBar;
use serde::Serialize;

use super::{
    Arena, Candidate,
    arena::{Attempt, Entrant},
    difference::{Difference, Origin, Reference},
    race::{Lane, Race},
};
use crate::{Diagnostic, bench::report::PassTime, stats::Summary};

const LEAST_ROUNDS: usize = 4;
const MOST_ROUNDS: usize = 16;
/// After the least number of rounds, no other begins once this long has passed.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Serialize)]
pub struct Comparison {
    schema: u32,
    pub candidates: Vec<Standing>,
    /// What is amiss in the candidates that run, and what was guessed for them.
    #[serde(skip)]
    pub warnings: Vec<Diagnostic>,
}

/// The figures are null where there is an error.
#[derive(Default, Serialize)]
pub struct Standing {
    name: String,
    pub error: Option<String>,
    device: Option<String>,
    kernel_ms: Option<Summary>,
    passes: Vec<PassTime>,
    ratio: Option<f64>,
    ratio_error: Option<f64>,
    compared_pixels: Option<usize>,
    differing_pixels: Option<usize>,
    visibly_differing_pixels: Option<usize>,
    first_difference: Option<Origin>,
}

/// Compares `candidates` with the first of them that works.
pub fn compare(arena: &mut Arena, candidates: Vec<Candidate>, bar: &ProgressBar) -> Comparison {
    let mut standings: Vec<_> =
        candidates.iter().map(|it| Standing { name: it.name.clone(), ..Standing::default() }).collect();
    bar.set_length((candidates.len() + MOST_ROUNDS) as u64);
    bar.set_message("building");
    let mut reference = None;
    let mut racers = Vec::new();
    for (standing, entrant) in standings.iter_mut().zip(arena.enter(candidates)) {
        match entrant.and_then(|entrant| standing.look_at(arena, &mut reference, entrant)) {
            Ok(entrant) => racers.push(entrant),
            Err(reason) => standing.error = Some(reason),
        }
        bar.set_message("comparing pictures");
        bar.inc(1);
    }

    bar.set_message("timing");
    let mut race = Race::new(arena, racers);
    race.start();
    let start = Instant::now();
    for round in 0..MOST_ROUNDS {
        if round < LEAST_ROUNDS || start.elapsed() < PATIENCE {
            race.round(arena);
        }
        bar.inc(1);
    }
    let first = race.lanes.iter().find(|lane| lane.failure.is_none());
    for (standing, lane) in standings.iter_mut().filter(|it| it.error.is_none()).zip(&race.lanes) {
        match (&lane.failure, first) {
            (None, Some(first)) => standing.take_times(lane, first),
            (failure, _) => standing.error.clone_from(failure),
        }
    }
    let mut warnings = Vec::new();
    for warning in race.lanes.iter().flat_map(|lane| &lane.entrant.warnings) {
        if !warnings.contains(warning) {
            warnings.push(warning.clone());
        }
    }
    Comparison { schema: 1, candidates: standings, warnings }
}

impl Standing {
    /// Holds the pictures of `entrant` against the `reference`, which it becomes if there is none yet.
    fn look_at(&mut self, arena: &mut Arena, reference: &mut Option<Reference>, entrant: Entrant) -> Attempt<Entrant> {
        let Difference { compared, differing, visible } = match reference {
            Some(reference) => reference.difference(arena, &entrant)?,
            None => reference.insert(Reference::new(arena, entrant.clone())?).sameness(),
        };
        if let (Some(reference), 1..) = (reference, differing) {
            self.first_difference = reference.origin(arena, &entrant)?;
        }
        self.device = Some(entrant.device.name.clone());
        self.compared_pixels = Some(compared);
        self.differing_pixels = Some(differing);
        self.visibly_differing_pixels = Some(visible);
        Ok(entrant)
    }

    fn take_times(&mut self, lane: &Lane, first: &Lane) {
        let (ratio, error) = lane.ratio_to(first);
        self.kernel_ms = Some(Summary::of(&lane.times()));
        self.ratio = Some(ratio);
        self.ratio_error = Some(error);
        let passes = lane.entrant.plan.passes.iter().enumerate().filter(|(_, pass)| !pass.once);
        self.passes = passes
            .map(|(index, pass)| PassTime { name: pass.name.clone(), kernel_ms: lane.pass_time(index) })
            .collect();
    }

    /// Its row of the table, and a row for each of several passes.
    fn rows(&self) -> Vec<Vec<String>> {
        let (Some(time), Some(ratio), Some(error)) = (self.kernel_ms, self.ratio, self.ratio_error) else {
            return vec![vec![self.name.clone(), "failed".into()]];
        };
        let pixels = match (self.differing_pixels, self.compared_pixels, self.visibly_differing_pixels) {
            (Some(differing @ 1..), Some(compared), Some(visible)) => {
                format!("{differing} of {compared}, {visible} visibly")
            }
            _ => "0".into(),
        };
        let mut rows =
            vec![vec![self.name.clone(), format!("{:.4}", time.mean), format!("{ratio:.3} ± {error:.3}"), pixels]];
        if self.passes.len() > 1 {
            rows.extend(
                self.passes.iter().map(|pass| vec![format!("  {}", pass.name), format!("{:.4}", pass.kernel_ms)]),
            );
        }
        rows
    }

    fn remark(&self) -> Option<String> {
        let name = &self.name;
        if let Some(reason) = &self.error {
            return Some(format!("{name} failed: {reason}\n"));
        }
        let Origin { frame, pass, resource } = self.first_difference.as_ref()?;
        Some(format!("{name} first differs in `{resource}`, after pass `{pass}` of frame {frame}.\n"))
    }
}

impl Comparison {
    pub fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("it has only strings and numbers") + "\n"
    }

    pub fn table(&self) -> String {
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_header(["candidate", "kernel ms", "ratio to first", "differing pixels"]);
        table.add_rows(self.candidates.iter().flat_map(Standing::rows));
        let remarks: String = self.candidates.iter().filter_map(Standing::remark).collect();
        format!("{}\n{remarks}", table.trim_fmt())
    }
}
