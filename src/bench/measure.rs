//! The method: check each case's pixels, warm it up, then time all the cases in turn, round after round.

use std::{collections::BTreeMap, time::Instant};

use cpu_time::ProcessTime;
use indicatif::ProgressBar;

use super::{
    case::{Case, Loop, Purpose, Rig, Samples},
    report::{Machine, Measured, Report, Skipped},
};
use crate::{
    Frames, Interop, Pixels, Result, Route, SharedTexture, Size, Sketch, cl,
    gl::{Gl, Quad, Target},
    interop::Stages,
    stats::{self, Summary},
    terminal, watchdog,
};

/// Milliseconds of one case in one round, and of all the rounds at one size, unless a number of frames is asked for.
const TURN: f64 = 80.0;
const BUDGET: f64 = 8000.0;
const ROUNDS: u64 = 10;
/// Enough to go round the largest ring of slots.
const CHECKED_FRAMES: u64 = 5;

pub struct Options<'a> {
    pub sketch: &'a Sketch,
    pub sizes: &'a [Size],
    pub frames: Option<u64>,
    /// The only route to measure, or `None` for all.
    pub route: Option<Route>,
}

/// One case at one size.
struct Entry {
    case: Case,
    state: Loop,
    verified: bool,
    /// A first estimate of a frame, in milliseconds.
    cost: f64,
    samples: Samples,
    round_means: Vec<f64>,
    cpu: f64,
}

pub fn run(gl: &Gl, options: &Options) -> Result<Report> {
    let watch = watchdog::driver();
    let interop = Interop::open(gl, options.sketch.device.as_deref(), true)?;
    options.route.map_or(Ok(()), |route| interop.test(route))?;
    options.sizes.iter().try_for_each(|&size| cl::Image::check_size(interop.cl(), size))?;
    drop(watch);
    let (quad, device) = (Quad::new(gl)?, &interop.cl().device);
    let machine =
        Machine { gl: gl.renderer(), cl: device.name.clone(), driver: device.driver(), gl_api: gl.api().into() };
    let mut report = Report::new(machine, options.sketch.name());
    if gl.is_software() || !device.is_gpu() {
        report.warnings.push("this run is software-rendered or computed on a CPU, and says nothing about a GPU".into());
    }
    let routes = Route::ALL.into_iter().filter(|&route| options.route.is_none_or(|only| only == route));
    let routes =
        routes.flat_map(|route| [1, SharedTexture::MAX_IN_FLIGHT].map(|in_flight| Case::Route(route, in_flight)));
    let cases: Vec<_> = routes.chain([Case::Textbook, Case::NaiveReadback, Case::KernelOnly, Case::DrawOnly]).collect();

    let bar = terminal::progress(options.sizes.len() as u64 * ROUNDS);
    for (index, &size) in options.sizes.iter().enumerate() {
        bar.set_message(size.to_string());
        let (runner, warnings) = bar.suspend(|| {
            terminal::muted(|| cl::prepare(&options.sketch.clone().size(size), &mut <_>::default(), Some(interop.cl())))
        })?;
        bar.suspend(|| terminal::diagnostics(if index == 0 { &warnings } else { &[] }));
        let mut rig = Rig { gl, quad: &quad, runner, seed: options.sketch.seed, timeout: options.sketch.timeout };
        let (_target, mut entries) = prepare(&mut rig, &interop, &cases, &mut report)?;
        measure(&mut rig, &mut entries, options.frames, &bar)?;
        bar.set_position((index as u64 + 1) * ROUNDS);
        for entry in entries {
            report.results.push(entry.finish(&mut rig)?);
        }
    }
    Ok(report)
}

/// The last of the checked frames, computed with no OpenGL.
fn reference(rig: &Rig) -> Result<Pixels> {
    let mut frames = Frames::of(rig.runner.fresh_copy()?, rig.inputs(0), rig.timeout)?;
    frames.next().transpose()?;
    let mut pixels = frames.nth(CHECKED_FRAMES as usize - 2).expect("frames never end")?;
    pixels.make_opaque();
    Ok(pixels)
}

fn prepare(rig: &mut Rig, interop: &Interop, cases: &[Case], report: &mut Report) -> Result<(Target, Vec<Entry>)> {
    let (expected, target) = (reference(rig)?, Target::new(rig.gl, rig.runner.canvas)?);
    let mut entries = Vec::new();
    for &case in cases {
        let watch = watchdog::driver();
        let mut state = match Loop::new(case, interop, rig.gl, &expected) {
            Ok(state) => state,
            Err(error) => {
                let skipped = Skipped { case: case.name().into(), reason: error.to_string() };
                if !report.skipped.contains(&skipped) {
                    report.skipped.push(skipped);
                }
                continue;
            }
        };
        drop(watch);
        rig.runner.restart()?;
        rig.quad.clear();
        let mut samples = Samples::default();
        state.run(rig, CHECKED_FRAMES, Purpose::Picture, &mut samples)?;
        let verified = !case.is_floor() && target.read()? == expected;
        if !verified && !case.is_floor() {
            let name = format!("{} at {}", case.name(), rig.runner.canvas);
            match reference(rig)? == expected {
                true => report.wrong.push(name),
                false => {
                    report.warnings.push(format!("{name} can't be verified: the sketch gives other pixels on each run"))
                }
            }
        }
        let mut cost = Summary::of(&samples.intervals).mean;
        // A frame that is quick needs longer to warm up, and then gives a better estimate.
        if cost < TURN / 4.0 {
            let (start, count) = (Instant::now(), (TURN / 2.0 / cost).min(2000.0) as u64);
            state.run(rig, count, Purpose::Speed, &mut Samples::default())?;
            cost = stats::milliseconds(start.elapsed()) / count as f64;
        }
        entries.push(Entry {
            case,
            state,
            verified,
            cost,
            samples: Samples::default(),
            round_means: Vec::new(),
            cpu: 0.0,
        });
    }
    Ok((target, entries))
}

fn measure(rig: &mut Rig, entries: &mut [Entry], frames: Option<u64>, bar: &ProgressBar) -> Result<()> {
    // Every turn starts and ends with nothing in flight, so a turn of few frames would understate a deep ring.
    const SHORTEST_TURN: u64 = 4;
    let turn = |entry: &Entry| ((TURN / entry.cost) as u64).max(SHORTEST_TURN);
    let round: f64 = entries.iter().map(|entry| turn(entry) as f64 * entry.cost).sum();
    let rounds =
        frames.map_or(((BUDGET / round) as u64).clamp(3, ROUNDS), |frames| (frames / 30).clamp(3, ROUNDS).min(frames));
    for round in 0..rounds {
        // Each round starts with another case, so that none always follows the same one.
        for index in (0..entries.len()).map(|at| (at + round as usize) % entries.len()).collect::<Vec<_>>() {
            let entry = &mut entries[index];
            let count = frames.map_or(turn(entry), |frames| frames * (round + 1) / rounds - frames * round / rounds);
            let (start, cpu) = (Instant::now(), ProcessTime::now());
            entry.state.run(rig, count, Purpose::Speed, &mut entry.samples)?;
            entry.round_means.push(stats::milliseconds(start.elapsed()) / count as f64);
            entry.cpu += stats::milliseconds(cpu.elapsed());
        }
        bar.inc(1);
    }
    Ok(())
}

impl Entry {
    /// Times the stages, in a run of their own so that the marks don't slow the headline figure.
    fn finish(mut self, rig: &mut Rig) -> Result<Measured> {
        let mut staged = Samples::default();
        self.state.run(rig, ((TURN / self.cost) as u64).clamp(2, 100), Purpose::Stages, &mut staged)?;
        let stage = |(index, name): (usize, &&str)| {
            // The frames of a batch share one acquire and one release, so each bears its part.
            let total: f64 = staged.stages.iter().filter_map(|stages| stages.times()[index]).sum();
            (total > 0.0).then(|| (name.to_string(), total / staged.stages.len() as f64))
        };
        let frames = self.samples.intervals.len();
        Ok(Measured {
            case: self.case.name().into(),
            width: rig.runner.canvas.width,
            height: rig.runner.canvas.height,
            in_flight: if let Case::Route(_, in_flight) = self.case { in_flight } else { 1 },
            frames,
            verified: self.verified,
            cpu_ms: self.cpu / frames as f64,
            stages_ms: Stages::NAMES.iter().enumerate().filter_map(stage).collect::<BTreeMap<_, _>>(),
            frame_ms: Summary::of(&self.samples.intervals),
            latency_ms: Summary::of(if self.case.is_floor() { &staged.latencies } else { &self.samples.latencies }),
            noise_ms: stats::standard_error(&self.round_means),
        })
    }
}
