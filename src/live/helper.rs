//! The helper: a process that builds a revision and tries one frame of it, so that the window needn't.

use std::{
    fs::File,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use super::{
    child,
    protocol::{Answer, Job, Trial},
    watchdog::Watchdog,
    wire,
};
use crate::{
    Error, Frames, Result,
    cl::{Context, Device, Program},
    embedder::{Activity, Embedder, SharedEmbedder, Task, Watch},
    media::Pace,
    run::{self, Examiner, Feeding, Reflection, Runner},
    sketch::{Picture, Revision},
};

/// The way back to the loader.
struct Connection {
    pipe: Mutex<File>,
    watchdog: Watchdog,
}

impl Connection {
    fn answer(&self, answer: &Answer) {
        if let Ok(mut pipe) = self.pipe.lock() {
            // If the loader has gone, this process is about to end.
            let _ = wire::send(&mut *pipe, answer);
        }
    }
}

impl Embedder for Connection {
    fn begin(&self, task: Task) {
        self.watchdog.begin(task);
    }

    fn end(&self) {
        self.watchdog.end();
    }

    fn set_activity(&self, activity: Activity) {
        if let Activity::Running(launches) = activity {
            self.answer(&Answer::Launching(launches));
        }
    }
}

struct Workbench {
    embedder: SharedEmbedder,
    context: Option<Context>,
    /// The last build, if it succeeded. An edit to a comment or a pragma needs no compiler.
    built: Option<(Revision, Arc<Program>, Reflection)>,
    /// The last trial's pictures, which the next may leave out.
    pictures: Vec<Picture>,
    /// The last trial, whose unchanging resources serve the next.
    tried: Option<Frames>,
}

/// The helper's whole life.
pub fn serve() -> Result<()> {
    let connection = Arc::new(Connection { pipe: Mutex::new(child::take_output()?), watchdog: Watchdog::default() });
    let jobs = child::listen::<Job>(|| {})?;
    let last_words = connection.clone();
    connection.watchdog.start(move |reason| {
        last_words.answer(&Answer::Failed(reason));
        crate::system::exit(1)
    });
    // The likely device is opened, and its compiler loaded, before the first job is there.
    let context = Device::choose(None, |_| false).and_then(|device| Context::new(&device)).ok();
    if let Some(context) = &context
        && jobs.is_empty()
    {
        let _ = Program::own(context, "kernel void warm(global int *p) { *p = 0; }");
    }
    let mut bench = Workbench { embedder: connection.clone(), context, built: None, pictures: Vec::new(), tried: None };
    for job in jobs {
        let outcome = match job {
            Job::Build { revision, device, timeout } => bench.build(*revision, device, timeout),
            Job::Try(trial) => bench.try_frame(*trial),
        };
        connection.answer(&match outcome {
            Ok(answer) => answer,
            Err(Error::Sketch(diagnostics)) => Answer::Mistakes(diagnostics),
            Err(error) => Answer::Failed(error.to_string()),
        });
    }
    Ok(())
}

impl Workbench {
    fn build(&mut self, revision: Revision, device: usize, timeout: Duration) -> Result<Answer> {
        let _watch = Watch::new(&self.embedder, Task::Build(timeout));
        let context = match self.context.take() {
            Some(context) if context.device.index == device => context,
            _ => Context::new(&Device::choose(Some(&device.to_string()), |_| false)?)?,
        };
        let context = self.context.insert(context);
        let (program, reflection) = match self.built.take() {
            Some((earlier, program, mut reflection)) if earlier.compiles_like(&revision) => {
                log::debug!("the code is as it was, so nothing is compiled");
                for warning in &mut reflection.warnings {
                    warning.place = earlier.source.carry(&warning.place, &revision.source);
                }
                (program, reflection)
            }
            _ => {
                let (program, reflection) = run::build(context, &revision)?;
                (Arc::new(program), reflection)
            }
        };
        self.built = Some((revision, program, reflection.clone()));
        Ok(Answer::Built(reflection))
    }

    fn try_frame(&mut self, mut trial: Trial) -> Result<Answer> {
        let _watch = Watch::new(&self.embedder, Task::Build(trial.timeout));
        let (Some(context), Some((_, program, _))) = (&self.context, &self.built) else {
            unreachable!("a trial follows a build that has succeeded")
        };
        for picture in trial.plan.pictures_mut() {
            picture.adopt(&self.pictures);
        }
        self.pictures = trial.plan.pictures_mut().map(|picture| picture.clone()).collect();
        let earlier = self.tried.take();
        let plan = Arc::new(trial.plan);
        let mut runner =
            Runner::new(&context.timed(), program.clone(), plan, trial.canvas, earlier.as_ref().map(Frames::runner))?;
        runner.set_values(&trial.values);
        // The viewer has the inputs open already, and a live one would give each candidate of a study something else.
        let is_repeatable = trial.study.is_some() && !runner.plan.has_live_input();
        runner.feeds.feeding = if is_repeatable { Feeding::From(Pace::Exact) } else { Feeding::StandIn };
        if earlier.is_some() {
            runner.restart()?;
        }
        let seed = trial.moment.seed;
        let frames = self.tried.insert(Frames::of(runner, trial.moment, trial.timeout, self.embedder.clone())?);
        let start = Instant::now();
        frames.next().transpose()?;
        let took = start.elapsed();
        if let Some(study) = trial.study {
            let patience = frames.patience().clone();
            return Examiner::new(frames.runner_mut(), seed, patience)?.make(study).map(Answer::Studied);
        }
        let binary = if trial.wants_binary { Some(program.binary()?) } else { None };
        Ok(Answer::Passed { binary, took, warnings: frames.take_warnings() })
    }
}
