//! The helper: a process that builds a revision and tries one frame of it, so that the window needn't.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{child, wire};
use crate::{
    Diagnostic, Error, Frames, Result, Size,
    cl::{self, Context, Device, Inputs, Program, Reflection, Runner},
    sketch::{Revision, plan::Tuning},
    watchdog,
};

/// The viewer's state, for a trial frame like the one that it would compute next.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub inputs: Inputs,
    pub tuning: Tuning,
    /// The canvas of a sketch that follows the window.
    pub window: Size,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub revision: Revision,
    pub device: usize,
    pub timeout: Duration,
    /// `None` asks for [`Answer::Reflected`] alone.
    pub trial: Option<Trial>,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    /// It builds. The trial comes next.
    Reflected(Reflection),
    /// The trial is about to run the passes that this describes.
    Launching(String),
    Passed {
        binary: ByteBuf,
        warnings: Vec<Diagnostic>,
    },
    Mistakes(Vec<Diagnostic>),
    Failed(String),
}

#[derive(Default)]
struct Helper {
    context: Option<Context>,
    /// The last job's, whose pictures the next may leave out.
    last: Option<Revision>,
    /// The program of the last job, if it built. An edit to a comment or a pragma needs no compiler.
    built: Option<(Arc<Program>, Reflection)>,
    /// The last trial, whose unchanging resources serve the next.
    tried: Option<Frames>,
}

/// The helper's whole life.
pub fn serve() -> Result<u8> {
    let (pipe, jobs) = (Arc::new(Mutex::new(child::take_output()?)), child::listen::<Job>());
    let answer = move |answer: Answer| drop(pipe.lock().map(|mut pipe| wire::send(&mut *pipe, &answer)));
    let last_words = answer.clone();
    watchdog::start(move |reason| {
        last_words(Answer::Failed(reason));
        child::exit(1)
    });
    // The likely device is opened, and its compiler loaded, before the first job is there.
    let mut helper =
        Helper { context: Device::choose(None, |_| false).and_then(|it| Context::new(&it)).ok(), ..<_>::default() };
    if let Some(context) = helper.context.as_ref().filter(|_| jobs.is_empty()) {
        let _ = Program::own(context, "kernel void warm(global int *p) { *p = 0; }");
    }
    for job in jobs {
        match helper.run(job, &answer) {
            Ok(()) => {}
            Err(Error::Sketch(diagnostics)) => answer(Answer::Mistakes(diagnostics)),
            Err(error) => answer(Answer::Failed(error.to_string())),
        }
    }
    Ok(0)
}

impl Helper {
    fn run(&mut self, mut job: Job, answer: &(impl Fn(Answer) + Clone + 'static)) -> Result<()> {
        if let Some(earlier) = &self.last {
            job.revision.adopt_pictures(earlier);
        }
        let earlier = self.last.replace(job.revision.clone());
        let is_same = earlier.is_some_and(|earlier| earlier.compiles_like(&job.revision));
        // Warnings carry places, which a comment can move.
        let same = self.built.take().filter(|(_, reflection)| is_same && reflection.warnings.is_empty());
        let _watch = watchdog::build(job.timeout);
        let context = match self.context.take().filter(|context| context.device.index == job.device) {
            Some(context) => context,
            None => Context::new(&Device::choose(Some(&job.device.to_string()), |_| false)?)?,
        };
        let context = self.context.insert(context);
        let (program, reflection) = match same {
            Some(built) => built,
            None => cl::build(context, &job.revision).map(|(program, reflection)| (Arc::new(program), reflection))?,
        };
        answer(Answer::Reflected(reflection.clone()));
        let (program, reflection) = self.built.insert((program, reflection));
        // The viewer makes the same plan, and finds any mistake in it itself.
        let (Some(mut trial), Ok(plan)) = (job.trial, job.revision.plan(&reflection.signatures)) else { return Ok(()) };
        trial.tuning.follow(&plan);
        let (canvas, earlier) = (plan.size.unwrap_or(trial.window), self.tried.take());
        let mut runner =
            Runner::new(context, program.clone(), Arc::new(plan), canvas, earlier.as_ref().map(Frames::runner))?;
        runner.set_values(&trial.tuning.values);
        if earlier.is_some() {
            runner.restart()?;
        }
        let frames = self.tried.insert(Frames::of(runner, trial.inputs, job.timeout)?);
        let announce = answer.clone();
        frames.announce_launches(move |launches| announce(Answer::Launching(launches)));
        frames.next().transpose()?;
        answer(Answer::Passed { binary: program.binary()?.into(), warnings: frames.take_warnings() });
        Ok(())
    }
}
