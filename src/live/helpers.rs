//! Helper processes: the one in use, a spare, and what an answer or a sudden end means.

use std::{sync::Arc, time::Duration};

use crossbeam_channel::Receiver;

use super::{
    process::Process,
    protocol::{Answer, Job, Trial},
};
use crate::{
    Error, FaultError, Result,
    sketch::{Picture, Revision},
};

/// Compilers keep a little memory from every build, so a helper is replaced after this many.
const MOST_BUILDS: u32 = 40;

#[derive(Default)]
pub struct Helpers {
    active: Option<Helper>,
    /// It is started ahead of need, so that replacing the active one costs no time.
    spare: Option<Process<Answer>>,
}

struct Helper {
    process: Process<Answer>,
    builds: u32,
    /// The pictures of its last trial, which it still has.
    pictures: Vec<Picture>,
    job: Option<JobUnderWay>,
}

/// What a crash of a helper would be caused by.
enum JobUnderWay {
    Build(Arc<Revision>),
    /// The passes that this describes may be running.
    Trial(String),
}

/// What a helper's message, or its end, means.
pub enum Heard {
    /// It is still at its job.
    Progress,
    /// It has done its job.
    Answer(Answer),
    /// The sketch has a mistake.
    Refused(Error),
    /// It has crashed or given up, and can't be used again.
    Broke(Error),
    /// It has ended through no fault of the sketch.
    Killed,
}

impl Helper {
    fn new(process: Process<Answer>) -> Self {
        Self { process, builds: 0, pictures: Vec::new(), job: None }
    }
}

fn start_process() -> Result<Process<Answer>> {
    log::debug!("starting a helper");
    Process::start("helper", &[])
}

impl Helpers {
    pub fn start() -> Result<Self> {
        Ok(Self { active: Some(Helper::new(start_process()?)), spare: None })
    }

    /// The active helper's answers. They end when it does.
    pub fn answers(&self) -> Receiver<Answer> {
        self.active.as_ref().map_or_else(crossbeam_channel::never, |helper| helper.process.answers.clone())
    }

    pub fn has_spare(&self) -> bool {
        self.spare.is_some()
    }

    /// If a spare can't start now, [`Self::build`] reports why when one is needed.
    pub fn start_spare(&mut self) {
        self.spare = start_process().ok();
    }

    pub fn end_active(&mut self) {
        self.active = None;
    }

    /// Takes in the next of [`Self::answers`], which is `None` if they have ended.
    pub fn hear(&mut self, answer: Option<Answer>) -> Heard {
        let Some(helper) = &mut self.active else { return Heard::Killed };
        match (answer, helper.job.take()) {
            (Some(Answer::Launching(launches)), _) => {
                helper.job = Some(JobUnderWay::Trial(launches));
                Heard::Progress
            }
            (Some(Answer::Mistakes(diagnostics)), _) => Heard::Refused(Error::Sketch(diagnostics)),
            (Some(Answer::Failed(reason)), _) => Heard::Broke(FaultError::Relayed(reason).into()),
            (Some(answer), _) => Heard::Answer(answer),
            (None, job) => match (helper.process.crash(), job) {
                (Some(how), Some(JobUnderWay::Build(revision))) => {
                    Heard::Broke(Error::Sketch(revision.explain_crash(&how)))
                }
                (Some(how), Some(JobUnderWay::Trial(launches))) => {
                    Heard::Broke(FaultError::TrialCrash { launches, how }.into())
                }
                _ => Heard::Killed,
            },
        }
    }

    /// Whether a job would begin at once, with no process to start.
    pub fn is_ready(&self) -> bool {
        self.spare.is_some() || self.active.as_ref().is_some_and(|helper| helper.builds < MOST_BUILDS)
    }

    /// Begins to build `revision` on the device with this index, for frames that have this `timeout`.
    pub fn build(&mut self, revision: &Arc<Revision>, device: usize, timeout: Duration) -> Result<()> {
        self.active.take_if(|helper| helper.builds >= MOST_BUILDS || !helper.process.is_alive());
        self.spare.take_if(|spare| !spare.is_alive());
        let mut helper = match self.active.take() {
            Some(helper) => helper,
            None => Helper::new(self.spare.take().map_or_else(start_process, Ok)?),
        };
        helper.builds += 1;
        helper.job = Some(JobUnderWay::Build(revision.clone()));
        helper.process.send(&Job::Build { revision: revision.without_pictures().into(), device, timeout });
        self.active = Some(helper);
        Ok(())
    }

    pub fn try_frame(&mut self, mut trial: Trial) {
        let Some(helper) = &mut self.active else { return };
        let pictures = trial.plan.pictures_mut().map(|picture| picture.clone()).collect();
        // A large picture is slow to send.
        for picture in trial.plan.pictures_mut().filter(|picture| helper.pictures.contains(picture)) {
            picture.empty();
        }
        helper.pictures = pictures;
        helper.job = Some(JobUnderWay::Trial("the kernel".into()));
        helper.process.send(&Job::Try(trial.into()));
    }
}
