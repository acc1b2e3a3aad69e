//! The thread that keeps a sketch built: it watches, reads, has the helper build and try, and hands over programs.

use std::{
    sync::Arc,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, Sender, never, select_biased};

use super::{
    Process,
    helper::{Answer, Job, Trial},
    watch::Watcher,
};
use crate::{
    Diagnostic, Error, Result, Sketch,
    cl::{self, Context, Program, Reflection},
    sketch::{Files, Revision, plan::Plan},
};

/// How long the files must be left alone before they are read. An editor's save is several steps.
const QUIET: Duration = Duration::from_millis(6);
/// How long a file that is missing or empty is taken to be half-way through a save.
const HALF_SAVED: Duration = Duration::from_millis(150);
/// Compilers keep a little memory from every build, so a helper is replaced after this many.
const HELPER_JOBS: u32 = 40;

pub enum Request {
    /// Comes first: where programs are to run.
    Context(Context),
    /// Follows this sketch from now on. While its files have the fingerprint `stopped`, it is planned but not run.
    Open { sketch: Sketch, stopped: Option<u64> },
}

pub enum Update {
    /// The system can watch no more files.
    Unwatched(String),
    /// A build has begun.
    Building,
    /// It builds and binds. Unless it is stopped, its trial is still to come.
    Planned {
        plan: Arc<Plan>,
        is_stopped: bool,
    },
    Ready(Built),
    Failed(Error),
}

pub struct Built {
    pub program: Arc<Program>,
    pub plan: Arc<Plan>,
    pub warnings: Vec<Diagnostic>,
    /// Of its files.
    pub fingerprint: u64,
}

pub struct Loader {
    requests: Option<Sender<Request>>,
    thread: Option<JoinHandle<()>>,
}

impl Loader {
    /// With `isolated`, builds and trials run in helper processes, which only the `pixcl` program can start.
    /// Otherwise builds run on the loader's thread, and there is no trial.
    pub fn start(
        isolated: bool,
        trial: impl Fn() -> Trial + Send + 'static,
        publish: impl Fn(Update) + Send + 'static,
    ) -> Result<Self> {
        let ((sender, requests), watcher) = (crossbeam_channel::unbounded(), Watcher::new()?);
        let helpers = Helpers {
            isolated,
            active: isolated.then(|| Process::start("helper", &[])).transpose()?,
            spare: None,
            jobs: 0,
        };
        let thread = thread::spawn(move || {
            let Ok(Request::Context(context)) = requests.recv() else { return };
            let (sketch, stopped, files, last, underway) = <_>::default();
            let (trial, publish) = (Box::new(trial), Box::new(publish));
            Work { context, sketch, stopped, files, last, underway, watcher, helpers, trial, publish }.run(&requests);
        });
        Ok(Self { requests: Some(sender), thread: Some(thread) })
    }

    pub fn send(&self, request: Request) {
        if let Some(requests) = &self.requests {
            let _ = requests.send(request);
        }
    }
}

impl Drop for Loader {
    /// The thread holds the CL context, which must go before GL does.
    fn drop(&mut self) {
        self.requests = None;
        self.thread.take().map(JoinHandle::join);
    }
}

struct Helpers {
    isolated: bool,
    active: Option<Process<Answer>>,
    /// Started ahead of need, so that replacing the active one costs no time.
    spare: Option<Process<Answer>>,
    jobs: u32,
}

impl Helpers {
    fn give(&mut self, mut job: Job, earlier: Option<&Revision>) -> Result<()> {
        if self.jobs >= HELPER_JOBS || !self.active.as_mut().is_some_and(Process::is_alive) {
            let spare = self.spare.take_if(Process::is_alive);
            (self.active, self.jobs) = (Some(spare.map_or_else(|| Process::start("helper", &[]), Ok)?), 0);
        }
        // Only a new helper lacks the last job's pictures, and a large one is slow to send.
        earlier.filter(|_| self.jobs > 0).into_iter().for_each(|earlier| job.revision.leave_out_pictures(earlier));
        self.jobs += 1;
        self.active.iter_mut().for_each(|helper| helper.send(&job));
        Ok(())
    }
}

/// The job that the helper has.
struct Underway {
    wants_trial: bool,
    /// From the helper's first answer on.
    planned: Option<(Arc<Plan>, Vec<Diagnostic>)>,
    /// The passes that the trial may be running.
    launches: Option<String>,
    /// Whether a helper was killed over it before.
    is_retry: bool,
}

struct Work {
    context: Context,
    sketch: Sketch,
    stopped: Option<u64>,
    files: Files,
    last: Option<Revision>,
    underway: Option<Underway>,
    watcher: Watcher,
    helpers: Helpers,
    trial: Box<dyn Fn() -> Trial>,
    publish: Box<dyn Fn(Update)>,
}

impl Work {
    fn run(mut self, requests: &Receiver<Request>) {
        loop {
            let answers = self.helpers.active.as_ref().map_or_else(never, |helper| helper.answers.clone());
            // A spare starts when nothing else is going on, since opening a driver holds up other processes.
            let idle = if self.underway.is_none() && self.helpers.isolated && self.helpers.spare.is_none() {
                crossbeam_channel::after(Duration::from_millis(500))
            } else {
                never()
            };
            let outcome = select_biased! {
                recv(requests) -> request => match request {
                    Ok(Request::Open { sketch, stopped }) => {
                        (self.sketch, self.stopped) = (sketch, stopped);
                        self.load(false)
                    }
                    Ok(Request::Context(_)) | Err(_) => return,
                },
                recv(self.watcher.touched) -> _ => {
                    self.settle();
                    self.watch();
                    if self.files.changed() { self.load(false) } else { Ok(()) }
                }
                recv(answers) -> answer => self.hear(answer.ok()),
                recv(idle) -> _ => {
                    // If it can't start now, `give` reports why when one is needed.
                    self.helpers.spare = Process::start("helper", &[]).ok();
                    Ok(())
                }
            };
            if let Err(error) = outcome {
                self.underway = None;
                (self.publish)(Update::Failed(error));
            }
        }
    }

    fn watch(&mut self) {
        self.watcher.follow(self.files.paths()).unwrap_or_else(|reason| (self.publish)(Update::Unwatched(reason)));
    }

    /// Waits until the files have been left alone for [`QUIET`], but not for ever.
    fn settle(&self) {
        let start = Instant::now();
        while self.watcher.touched.recv_timeout(QUIET).is_ok() && start.elapsed() < HALF_SAVED {}
    }

    fn read(&mut self) -> Result<Revision> {
        let mut is_patient = self.last.is_some();
        loop {
            let watched = self.files.begin_again();
            let revision = self.sketch.load(&mut self.files);
            self.watch();
            let is_whole = match &revision {
                Ok(revision) => !revision.source.text.trim().is_empty(),
                Err(error) => !matches!(error, Error::Io { .. }),
            };
            if !is_whole && std::mem::take(&mut is_patient) && self.watcher.touched.recv_timeout(HALF_SAVED).is_ok() {
                self.settle();
            } else if self.files.paths().eq(&watched) || !self.files.changed() {
                // No change can have fallen between the reading and the watching.
                return revision;
            }
        }
    }

    fn load(&mut self, is_retry: bool) -> Result<()> {
        if self.underway.take().is_some() {
            self.helpers.active = None;
        }
        let mut revision = self.read()?;
        let earlier = self.last.take().inspect(|earlier| revision.adopt_pictures(earlier));
        (self.publish)(Update::Building);
        let wants_trial = self.stopped != Some(self.files.fingerprint());
        self.stopped = self.stopped.filter(|_| !wants_trial);
        let revision = self.last.insert(revision);
        if !self.helpers.isolated {
            let (program, reflection) = cl::build(&self.context, revision)?;
            let (plan, warnings) = self.plan(reflection)?;
            return self.ready(program, plan, warnings);
        }
        let (device, timeout, trial) = (self.context.device.index, self.sketch.timeout, wants_trial.then(&self.trial));
        self.helpers.give(Job { revision: revision.clone(), device, timeout, trial }, earlier.as_ref())?;
        self.underway = Some(Underway { wants_trial, planned: None, launches: None, is_retry });
        Ok(())
    }

    fn plan(&self, reflection: Reflection) -> Result<(Arc<Plan>, Vec<Diagnostic>)> {
        let revision = self.last.as_ref().expect("a job has a revision");
        let plan = Arc::new(revision.plan(&reflection.signatures)?);
        (self.publish)(Update::Planned { plan: plan.clone(), is_stopped: self.stopped.is_some() });
        let warnings = [reflection.warnings, plan.warnings()].concat();
        Ok((plan, warnings))
    }

    fn ready(&self, program: Program, plan: Arc<Plan>, warnings: Vec<Diagnostic>) -> Result<()> {
        plan.resources
            .iter()
            .filter_map(|resource| resource.picture.as_ref())
            .try_for_each(|picture| picture.pixels().map(drop))?;
        (self.publish)(Update::Ready(Built {
            program: Arc::new(program),
            plan,
            warnings,
            fingerprint: self.files.fingerprint(),
        }));
        Ok(())
    }

    /// Takes in the helper's next answer, or its end.
    fn hear(&mut self, answer: Option<Answer>) -> Result<()> {
        let Some(mut job) = self.underway.take() else {
            self.helpers.active = None;
            return Ok(());
        };
        let is_trial = job.planned.is_some();
        let failure = match (answer, job.planned.take()) {
            (Some(Answer::Reflected(reflection)), _) => {
                job.planned = Some(self.plan(reflection)?);
                self.underway = Some(job).filter(|job| job.wants_trial);
                return Ok(());
            }
            (Some(Answer::Launching(launches)), planned) => {
                self.underway = Some(Underway { planned, launches: Some(launches), ..job });
                return Ok(());
            }
            // What the trial has found says more than the guesses that led to it, and the window has room for few.
            (Some(Answer::Passed { binary, warnings }), Some((plan, earlier))) => {
                return self.ready(Program::load(&self.context, &binary)?, plan, [warnings, earlier].concat());
            }
            (Some(Answer::Mistakes(diagnostics)), _) if !is_trial => return Err(Error::Sketch(diagnostics)),
            (Some(Answer::Mistakes(diagnostics)), _) => Error::Sketch(diagnostics),
            (Some(Answer::Failed(reason)), _) => Error::Fault(reason),
            (_, _) => match self.helpers.active.as_mut().and_then(Process::crash) {
                Some(how) if is_trial => {
                    let culprit = job.launches.as_deref().unwrap_or("the kernel");
                    Error::Fault(format!(
                        "{culprit} crashed at its trial frame ({how}): look for an access out of bounds"
                    ))
                }
                Some(how) => {
                    Error::Sketch(self.last.iter().flat_map(|revision| revision.explain_crash(&how)).collect())
                }
                None if job.is_retry => Error::Fault("the build was killed: is the machine out of memory?".into()),
                None => return self.load(true),
            },
        };
        // A kernel that went wrong may have damaged the process, and NVIDIA's OpenCL doesn't recover.
        self.helpers.active = None;
        Err(failure)
    }
}
