//! The tuner: it changes one thing at a time, and keeps what is faster and still gives the same picture.

use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use super::{
    Arena, Candidate,
    arena::{Attempt, Entrant},
    candidate::Group,
    difference::{Difference, Reference},
    race::{Lane, Race},
};
use crate::{Diagnostic, Sketch, cl::Device};

/// From the boldest. A bolder one is nearly always faster, and more often changes the picture.
const MATHS_OPTIONS: [&str; 4] = [
    "-cl-fast-relaxed-math",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only -cl-no-signed-zeros -cl-mad-enable",
    "-cl-denorms-are-zero",
];
const TILES: [[usize; 2]; 11] =
    [[8, 4], [8, 8], [4, 16], [16, 4], [8, 16], [16, 8], [32, 4], [16, 16], [32, 8], [64, 2], [128, 1]];
const RUNS: [[usize; 2]; 6] = [[16, 1], [32, 1], [64, 1], [128, 1], [256, 1], [512, 1]];
/// After each round, a candidate is dropped if it takes more than this multiple of the time of the one to beat.
const CUTS: [f64; 4] = [1.5, 1.1, 1.02, 1.0];
/// A change that gains less than this is not worth a pragma.
const LEAST_GAIN: f64 = 1.02;
/// The search ends after this share of the time, and the rest is for timing its winner afresh.
const SEARCH_SHARE: f64 = 0.7;
const FINAL_ROUNDS: usize = 10;

/// How far the picture may change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    /// One pixel in a thousand may differ visibly.
    Slight,
    Exact,
}

impl Tolerance {
    fn allows(self, difference: Difference) -> bool {
        match self {
            Self::Slight => difference.visible * 1000 <= difference.compared,
            Self::Exact => difference.differing == 0,
        }
    }
}

pub struct Tuned {
    /// The words of each pragma that makes the sketch faster.
    pub pragmas: Vec<String>,
    /// What was found, as sentences.
    pub remarks: Vec<String>,
    /// What is amiss in the sketch, and what was guessed for it.
    pub warnings: Vec<Diagnostic>,
}

/// A change to try.
struct Proposal {
    candidate: Candidate,
    pragma: String,
}

struct Tuner<'a> {
    arena: Arena,
    reference: Reference,
    best: Entrant,
    difference: Difference,
    tolerance: Tolerance,
    pragmas: Vec<String>,
    /// The pragmas that were faster and changed the picture too much.
    refused: Vec<String>,
    bar: &'a ProgressBar,
}

pub fn tune(sketch: &Sketch, tolerance: Tolerance, time: Duration, bar: &ProgressBar) -> Attempt<Tuned> {
    let start = Instant::now();
    let mut arena = Arena::default();
    arena.deadline = start.checked_add(time);
    let best = arena.enter_one(Candidate::new("the sketch", sketch.clone()))?;
    let reference = Reference::new(&mut arena, best.clone())?;
    let difference = reference.sameness();
    let mut tuner =
        Tuner { arena, reference, best, difference, tolerance, pragmas: Vec::new(), refused: Vec::new(), bar };

    tuner.arena.deadline = start.checked_add(time.mul_f64(SEARCH_SHARE));
    tuner.search();
    let is_cut_short = tuner.is_out_of_time();
    tuner.arena.deadline = start.checked_add(time);
    let mut tuned = tuner.conclude()?;
    if is_cut_short {
        tuned.remarks.push("The time ran out before everything was tried.".into());
    }
    Ok(tuned)
}

impl Tuner<'_> {
    fn is_out_of_time(&self) -> bool {
        self.arena.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Groups come last, since the best one depends on the code.
    fn search(&mut self) {
        let macros = self.best.revision.tunable_macros();
        let pass_count = self.best.plan.passes.len();
        self.bar.set_length((macros.len() + pass_count + 2) as u64);
        self.choose("maths options", self.maths_proposals());
        for (name, values) in macros {
            self.choose(&name, self.macro_proposals(&name, &values));
        }
        for index in 0..pass_count {
            self.choose("groups", self.group_proposals(index));
        }
    }

    fn with_sketch(&self, change: impl FnOnce(Sketch) -> Sketch) -> Candidate {
        let best = &self.best.candidate;
        Candidate { sketch: change(best.sketch.clone()), ..best.clone() }
    }

    fn maths_proposals(&self) -> Vec<Proposal> {
        let has = |options: &str| self.best.revision.build_options().any(|(option, _)| options.starts_with(option));
        let propose = |options: &&str| {
            let pragma = format!("options {options}");
            Proposal { candidate: self.with_sketch(|sketch| sketch.pragma(&pragma)), pragma }
        };
        MATHS_OPTIONS.iter().take_while(|options| !has(options)).map(propose).collect()
    }

    fn macro_proposals(&self, name: &str, values: &[String]) -> Vec<Proposal> {
        let propose = |index: usize| {
            let mut reordered = values.to_vec();
            reordered[..=index].rotate_right(1);
            let candidate = self.with_sketch(|sketch| sketch.pin(name, &values[index]));
            Proposal { candidate, pragma: format!("tune {name} {}", reordered.join(",")) }
        };
        (1..values.len()).map(propose).collect()
    }

    fn group_proposals(&self, index: usize) -> Vec<Proposal> {
        let plan = &self.best.plan;
        let pass = &plan.passes[index];
        // A pragma can amend only the first listing of a kernel.
        let is_first_listing = plan.passes[..index].iter().all(|earlier| earlier.name != pass.name);
        if pass.once || !pass.is_guarded || !is_first_listing {
            return Vec::new();
        }
        let groups: &[_] = if pass.items.on(plan.size_alone())[1] == 1 { &RUNS } else { &TILES };
        let propose = |&group @ [across, down]: &[usize; 2]| {
            let mut candidate = self.best.candidate.clone();
            candidate.groups.insert(index, group);
            Proposal { candidate, pragma: format!("pass {} local={across}x{down}", pass.name) }
        };
        groups.iter().filter(|&&group| Some(group) != pass.group).map(propose).collect()
    }

    /// Takes the fastest of `proposals` that beats the best so far, and whose picture is right.
    fn choose(&mut self, topic: &str, proposals: Vec<Proposal>) {
        self.bar.set_message(format!("trying {topic}"));
        self.bar.inc(1);
        if proposals.is_empty() || self.is_out_of_time() {
            return;
        }
        let named = proposals.into_iter().map(|it| Candidate { name: it.pragma, ..it.candidate }).collect();
        let rivals = self.arena.enter(named).into_iter().flatten().collect();
        for rival in self.faster(rivals) {
            match self.reference.difference(&mut self.arena, &rival) {
                Ok(difference) if self.tolerance.allows(difference) => {
                    self.pragmas.push(rival.candidate.name.clone());
                    self.difference = difference;
                    self.best = rival;
                    break;
                }
                Ok(difference) => {
                    self.refused.push(format!("`{}` is faster, but {}.", rival.candidate.name, describe(difference)));
                }
                Err(_) => {}
            }
        }
        self.arena.keep_only(&[&self.reference.entrant, &self.best]);
    }

    /// Those of `rivals` that beat the best so far, from the fastest.
    fn faster(&mut self, mut rivals: Vec<Entrant>) -> Vec<Entrant> {
        rivals.insert(0, self.best.clone());
        let mut race = Race::new(&mut self.arena, rivals);
        for (round, cut) in CUTS.into_iter().enumerate() {
            if race.lanes[0].failure.is_some() {
                return Vec::new();
            }
            let limit = cut * race.lanes[0].typical_time();
            race.lanes.retain(|lane| lane.failure.is_none() && lane.typical_time() <= limit);
            if race.lanes.len() == 1 {
                return Vec::new();
            }
            if round == 0 {
                race.start();
            }
            race.round(&mut self.arena);
        }
        let limit = race.lanes[0].typical_time() / LEAST_GAIN;
        race.lanes.retain(|lane| lane.failure.is_none() && lane.typical_time() < limit);
        race.lanes.sort_by(|a, b| a.typical_time().total_cmp(&b.typical_time()));
        race.lanes.into_iter().map(|lane| lane.entrant).collect()
    }

    /// Times the winner afresh, since the search has favoured whatever was lucky.
    fn conclude(mut self) -> Attempt<Tuned> {
        self.bar.set_message("timing the winner");
        let original = self.reference.entrant.clone();
        let mut plain = original.clone();
        plain.candidate.every_group = Some(Group::Driver);
        plain.candidate.set_groups(&mut plain.plan);
        let race = self.run_race(vec![self.best.clone(), original, plain]);
        let winner = race.lanes[0].outcome()?;
        let original = race.lanes[1].outcome()?;

        let (gain, error) = original.ratio_to(winner);
        let is_faster = !self.pragmas.is_empty() && gain - 2.0 * error > 1.0;
        let chosen = if is_faster { winner } else { original };
        let device = &chosen.entrant.device.name;
        let mut remarks = Vec::new();
        if is_faster {
            let times = format!("{:.4} ms in place of {:.4}", winner.mean_time(), original.mean_time());
            remarks
                .push(format!("On {device} the kernels take {times}, which is {gain:.2} ± {error:.2} times as fast."));
            remarks.push(format!("In the frames compared, {}.", describe(self.difference)));
        } else {
            self.pragmas.clear();
            remarks.push(format!("On {device} nothing beat the sketch as it is, at {:.4} ms.", original.mean_time()));
        }
        if let Ok(plain) = race.lanes[2].outcome() {
            let (gain, error) = plain.ratio_to(chosen);
            remarks.push(format!(
                "That is {gain:.2} ± {error:.2} times as fast as the sketch with the driver's own groups."
            ));
        }
        remarks.extend(self.refused.first().cloned());
        remarks.extend(self.faster_devices(chosen));
        Ok(Tuned { pragmas: self.pragmas, remarks, warnings: self.reference.entrant.warnings })
    }

    /// Races `entrants` for as many rounds as surely fit in the time that is left.
    fn run_race(&mut self, entrants: Vec<Entrant>) -> Race {
        let mut race = Race::new(&mut self.arena, entrants);
        race.start();
        for round in 0..FINAL_ROUNDS {
            let start = Instant::now();
            race.round(&mut self.arena);
            let has_room = self.arena.deadline.is_none_or(|deadline| Instant::now() + 3 * start.elapsed() < deadline);
            if round > 0 && !has_room {
                break;
            }
        }
        race
    }

    /// What to say of each other device on which the sketch of `chosen` is faster and gives the same picture.
    fn faster_devices(&mut self, chosen: &Lane) -> Vec<String> {
        self.bar.set_message("trying other devices");
        let own = &chosen.entrant;
        let others = Device::all().unwrap_or_default().into_iter().filter(|device| device.index != own.device.index);
        let on = |device: Device| Candidate::new("", own.candidate.sketch.clone().device(device.index.to_string()));
        let rivals = self.arena.enter(others.map(on).collect()).into_iter().flatten().collect();
        self.best = own.clone();
        let mut remarks = Vec::new();
        for rival in self.faster(rivals) {
            if self.reference.difference(&mut self.arena, &rival).is_ok_and(|it| self.tolerance.allows(it)) {
                let Device { name, index, .. } = &rival.device;
                remarks.push(format!("{name} is faster still, and gives the same picture: try --device {index}."));
            }
        }
        remarks
    }
}

fn describe(Difference { compared, differing, visible }: Difference) -> String {
    match (differing, visible) {
        (0, _) => "no pixel differs".into(),
        (_, 0) => format!("{differing} of {compared} pixels differ, though none visibly"),
        _ => format!("{visible} of {compared} pixels differ visibly, and {differing} at all"),
    }
}
