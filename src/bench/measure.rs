//! The method: check each case's pixels, warm it up, then time all the cases in turn, round after round.

use std::{collections::BTreeMap, time::Instant};

use cpu_time::ProcessTime;
use indicatif::ProgressBar;

use super::{
    case::Case,
    loops::{Fixture, FrameLoop, Goal, Samples},
    report::{BenchReport, Machine, Measured, PassTime, Skipped},
};
use crate::{
    Frames, Interop, Pixels, Result, Route, SharedTexture, Size, Sketch, cl,
    embedder::{SharedEmbedder, Task, Watch},
    gl::{Framebuffer, Gl, Quad},
    run,
    sketch::Files,
    stats::{self, Summary},
    terminal,
};

/// The milliseconds of one case in one round, unless a number of frames is asked for.
const TURN: f64 = 80.0;
/// The milliseconds of all the rounds at one size, unless a number of frames is asked for.
const BUDGET: f64 = 8000.0;
const ROUNDS: u64 = 10;
/// This many frames go round the largest ring of slots.
const CHECKED_FRAMES: u64 = 5;

pub struct BenchOptions<'a> {
    pub sketch: &'a Sketch,
    pub sizes: &'a [Size],
    pub frames: Option<u64>,
    /// The only route to measure, or `None` for all.
    pub route: Option<Route>,
}

/// One case at one size.
struct Contender {
    case: Case,
    in_flight: usize,
    frame_loop: FrameLoop,
    is_verified: bool,
    /// A first estimate of a frame, in milliseconds.
    cost: f64,
    samples: Samples,
    round_means: Vec<f64>,
    cpu_ms: f64,
}

impl BenchOptions<'_> {
    /// Each case to time, with its number of frames in flight.
    fn cases(&self) -> Vec<(Case, usize)> {
        let mut cases = Vec::new();
        for case in Case::all() {
            match case {
                Case::Route(route) if self.route.is_some_and(|only| only != route) => {}
                Case::Route(_) => cases.extend([(case, 1), (case, SharedTexture::MAX_IN_FLIGHT)]),
                _ => cases.push((case, 1)),
            }
        }
        cases
    }
}

fn open(gl: &Gl, options: &BenchOptions, embedder: &SharedEmbedder) -> Result<Interop> {
    let _watch = Watch::new(embedder, Task::Driver);
    let interop = Interop::open(gl, options.sketch.device.as_deref(), true)?;
    if let Some(route) = options.route {
        interop.test(route)?;
    }
    for &size in options.sizes {
        cl::Image::check_size(interop.cl(), size)?;
    }
    Ok(interop)
}

pub fn run(gl: &Gl, options: &BenchOptions, embedder: &SharedEmbedder) -> Result<BenchReport> {
    let interop = open(gl, options, embedder)?;
    let quad = Quad::new(gl)?;
    let device = &interop.cl().device;
    let machine =
        Machine { gl: gl.renderer(), cl: device.name.clone(), driver: device.driver(), gl_api: gl.api().to_string() };
    let mut report = BenchReport::new(machine, options.sketch);
    if gl.is_software() || !device.is_gpu() {
        report.warnings.push("this run is software-rendered or computed on a CPU, and says nothing about a GPU".into());
    }

    let bar = terminal::progress(options.sizes.len() as u64 * ROUNDS);
    for (index, &size) in options.sizes.iter().enumerate() {
        bar.set_message(size.to_string());
        let sketch = options.sketch.clone().size(size);
        let build = || run::prepare(&sketch, &mut Files::default(), Some(&interop.cl().timed()), embedder);
        let (mut runner, warnings) = bar.suspend(|| terminal::muted(build))?;
        // Decoding is no part of a route's time, and a live input would give each route another picture.
        runner.feeds.feeding = run::Feeding::StandIn;
        if index == 0 {
            bar.suspend(|| embedder.say_diagnostics(&warnings));
        }
        let mut fixture = Fixture { gl, quad: &quad, embedder, runner, seed: sketch.seed, timeout: sketch.timeout };
        let framebuffer = Framebuffer::new(gl, size)?;
        let mut contenders = enter(&mut fixture, &interop, &framebuffer, options, &mut report)?;
        measure(&mut fixture, &mut contenders, options.frames, &bar)?;
        bar.set_position((index as u64 + 1) * ROUNDS);
        for contender in contenders {
            report.results.push(contender.finish(&mut fixture)?);
        }
    }
    Ok(report)
}

/// The last of the checked frames, computed with no OpenGL.
fn reference(fixture: &Fixture) -> Result<Pixels> {
    let runner = fixture.runner.fresh_copy(fixture.runner.plan.clone())?;
    let mut frames = Frames::of(runner, fixture.moment(0), fixture.timeout, fixture.embedder.clone())?;
    frames.next().transpose()?;
    let mut pixels = frames.nth(CHECKED_FRAMES as usize - 2).expect("frames never end")?;
    pixels.make_opaque();
    Ok(pixels)
}

/// Checks and warms up each case that can run. What is wrong with any goes into `report`.
fn enter(
    fixture: &mut Fixture,
    interop: &Interop,
    framebuffer: &Framebuffer,
    options: &BenchOptions,
    report: &mut BenchReport,
) -> Result<Vec<Contender>> {
    let expected = reference(fixture)?;
    let mut contenders = Vec::new();
    for (case, in_flight) in options.cases() {
        let watch = Watch::new(fixture.embedder, Task::Driver);
        let mut frame_loop = match FrameLoop::new(case, in_flight, interop, fixture.gl, &expected) {
            Ok(frame_loop) => frame_loop,
            Err(error) => {
                report.skip(Skipped { case: case.name().into(), reason: error.to_string() });
                continue;
            }
        };
        drop(watch);
        fixture.runner.restart()?;
        fixture.quad.clear();
        let mut checked = Samples::default();
        frame_loop.run(fixture, CHECKED_FRAMES, Goal::Picture, &mut checked)?;
        let is_verified = !case.is_floor() && framebuffer.read()? == expected;
        if !is_verified && !case.is_floor() {
            let name = format!("{} at {}", case.name(), fixture.runner.canvas);
            if reference(fixture)? == expected {
                report.wrong.push(name);
            } else {
                report.warnings.push(format!("{name} can't be verified: the sketch gives other pixels on each run"));
            }
        }
        let cost = warm_up(&mut frame_loop, fixture, Summary::of(&checked.intervals).mean)?;
        let samples = Samples::default();
        contenders.push(Contender {
            case,
            in_flight,
            frame_loop,
            is_verified,
            cost,
            samples,
            round_means: Vec::new(),
            cpu_ms: 0.0,
        });
    }
    Ok(contenders)
}

/// A frame whose `cost` is small needs longer to warm up, and then gives a better estimate of it.
fn warm_up(frame_loop: &mut FrameLoop, fixture: &mut Fixture, cost: f64) -> Result<f64> {
    if cost >= TURN / 4.0 {
        return Ok(cost);
    }
    let count = (TURN / 2.0 / cost).min(2000.0) as u64;
    let start = Instant::now();
    frame_loop.run(fixture, count, Goal::Speed, &mut Samples::default())?;
    Ok(stats::milliseconds(start.elapsed()) / count as f64)
}

fn measure(fixture: &mut Fixture, contenders: &mut [Contender], frames: Option<u64>, bar: &ProgressBar) -> Result<()> {
    let round_ms: f64 = contenders.iter().map(|contender| contender.turn() as f64 * contender.cost).sum();
    let rounds = match frames {
        Some(frames) => (frames / 30).clamp(3, ROUNDS).min(frames),
        None => ((BUDGET / round_ms) as u64).clamp(3, ROUNDS),
    };
    for round in 0..rounds {
        for position in 0..contenders.len() {
            // Each round starts with another case, so that none always follows the same one.
            let contender = &mut contenders[(position + round as usize) % contenders.len()];
            let count = match frames {
                Some(frames) => frames * (round + 1) / rounds - frames * round / rounds,
                None => contender.turn(),
            };
            contender.take_turn(fixture, count)?;
        }
        bar.inc(1);
    }
    Ok(())
}

impl Contender {
    /// The number of frames in one turn. A turn starts and ends with nothing in flight, so one of few frames would
    /// understate a deep ring.
    fn turn(&self) -> u64 {
        ((TURN / self.cost) as u64).max(4)
    }

    fn take_turn(&mut self, fixture: &mut Fixture, count: u64) -> Result<()> {
        let start = Instant::now();
        let cpu_start = ProcessTime::now();
        self.frame_loop.run(fixture, count, Goal::Speed, &mut self.samples)?;
        self.round_means.push(stats::milliseconds(start.elapsed()) / count as f64);
        self.cpu_ms += stats::milliseconds(cpu_start.elapsed());
        Ok(())
    }

    /// Times the stages, in a run of their own so that the marks don't slow the headline figure.
    fn finish(mut self, fixture: &mut Fixture) -> Result<Measured> {
        let mut staged = Samples::default();
        self.frame_loop.run(fixture, ((TURN / self.cost) as u64).clamp(2, 100), Goal::Stages, &mut staged)?;
        // The frames of a batch share one acquire and one release, so each bears its part.
        let mut stages_ms = BTreeMap::new();
        for (stage, time) in staged.times.iter().flat_map(|times| &times.stages) {
            *stages_ms.entry(stage.to_string()).or_default() += time / staged.times.len() as f64;
        }
        let mut passes = Vec::new();
        for (index, pass) in fixture.runner.plan.passes.iter().enumerate().filter(|(_, pass)| !pass.once) {
            let times: Vec<_> = staged.times.iter().filter_map(|times| *times.passes.get(index)?).collect();
            passes.extend(stats::mean(&times).map(|kernel_ms| PassTime { name: pass.name.clone(), kernel_ms }));
        }
        let frames = self.samples.intervals.len();
        Ok(Measured {
            case: self.case.name().into(),
            width: fixture.runner.canvas.width,
            height: fixture.runner.canvas.height,
            in_flight: self.in_flight,
            frames,
            verified: self.is_verified,
            cpu_ms: (self.cpu_ms >= crate::system::LEAST_CPU_MS).then(|| self.cpu_ms / frames as f64),
            stages_ms,
            passes,
            frame_ms: Summary::of(&self.samples.intervals),
            latency_ms: Summary::of(if self.case.is_floor() { &staged.latencies } else { &self.samples.latencies }),
            noise_ms: stats::standard_error(&self.round_means),
        })
    }
}
