//! The loader's helper processes: the one in use, and a spare.

use crossbeam_channel::Receiver;

use super::{
    process::Process,
    protocol::{Answer, Job, Trial},
};
use crate::{Result, sketch::Picture};

/// Compilers keep a little memory from every build, so a helper is replaced after this many.
const MOST_BUILDS: u32 = 40;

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
}

impl Helper {
    fn new(process: Process<Answer>) -> Self {
        Self { process, builds: 0, pictures: Vec::new() }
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

    /// How the active helper crashed, if it did. Call this once its answers have ended.
    pub fn crash(&mut self) -> Option<String> {
        self.active.as_mut()?.process.crash()
    }

    pub fn build(&mut self, job: &Job) -> Result<()> {
        self.active.take_if(|helper| helper.builds >= MOST_BUILDS || !helper.process.is_alive());
        self.spare.take_if(|spare| !spare.is_alive());
        let mut helper = match self.active.take() {
            Some(helper) => helper,
            None => Helper::new(self.spare.take().map_or_else(start_process, Ok)?),
        };
        helper.builds += 1;
        helper.process.send(job);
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
        helper.process.send(&Job::Try(trial.into()));
    }
}
