//! The thread that keeps a sketch built. It turns files and answers into events, and carries out their effects.

use std::{
    sync::{Arc, Mutex, PoisonError},
    thread::{self, JoinHandle},
    time::Duration,
};

use crossbeam_channel::{Receiver, Sender, never, select_biased};

use super::{
    drafter::Drafter,
    helpers::{Heard, Helpers},
    protocol::{Answer, Trial},
    reload::{Effect, Purpose, Reload, ReloadEvent},
    watch::WatchedFiles,
};
use crate::{
    Diagnostic, Error, Result, Size, Sketch,
    cl::{Binary, Context, Program},
    run::{self, Moment, Reflection},
    sketch::{
        Files, Revision,
        plan::{Plan, Tuning},
    },
};

/// A spare helper starts after this long with nothing to do, since opening a driver holds up other processes.
const IDLE: Duration = Duration::from_millis(500);

/// A sketch to follow.
pub struct Opening {
    pub sketch: Sketch,
    /// A number that the viewer knows this visit to the sketch by.
    pub visit: u32,
    /// While the files have this fingerprint, the sketch is planned but not run.
    pub stopped: Option<u64>,
    /// What the caller has read of it already.
    pub read: Option<(Files, Result<Revision>)>,
}

/// The viewer's state, as far as a trial frame depends on it.
#[derive(Clone)]
pub struct Conditions {
    pub moment: Moment,
    pub tuning: Tuning,
    /// The canvas of a sketch that follows the window.
    pub window: Size,
}

enum Request {
    /// It comes first, and says where programs are to run.
    Context(Context),
    Open(Box<Opening>),
    Changed,
}

pub enum Update {
    /// The system can watch no more files.
    Unwatched(String),
    /// A build has begun. [`Self::Held`], [`Self::Ready`] or [`Self::Failed`] ends it.
    Building,
    Planned {
        plan: Arc<Plan>,
        visit: u32,
        fingerprint: u64,
    },
    Held,
    /// The build goes on, and this can be shown meanwhile.
    Draft(Built),
    Ready(Built),
    Failed(Error),
}

#[derive(Clone)]
pub struct Built {
    pub program: Arc<Program>,
    pub plan: Arc<Plan>,
    pub warnings: Vec<Diagnostic>,
    /// A hash of every file that the sketch read.
    pub fingerprint: u64,
    pub visit: u32,
    /// Whether it was built without optimisation, to stand in until the real build is ready.
    pub is_draft: bool,
}

pub struct Loader {
    requests: Option<Sender<Request>>,
    conditions: Arc<Mutex<Conditions>>,
    thread: Option<JoinHandle<()>>,
}

impl Loader {
    /// With `has_helpers`, builds and trials run in helper processes, which only the `pixcl` program can start.
    /// Otherwise builds run on the loader's thread, and there is no trial.
    pub fn start(has_helpers: bool, conditions: Conditions, publish: impl Fn(Update) + Send + 'static) -> Result<Self> {
        let (sender, requests) = crossbeam_channel::unbounded();
        let files = WatchedFiles::new()?;
        let helpers = has_helpers.then(Helpers::start).transpose()?;
        let conditions = Arc::new(Mutex::new(conditions));
        let shared = conditions.clone();
        let thread = thread::spawn(move || {
            let Ok(Request::Context(context)) = requests.recv() else { return };
            let opening = Opening { sketch: Sketch::default(), visit: 0, stopped: None, read: None };
            let mut work = LoaderThread {
                state: Reload::Settled,
                drafter: Drafter::new(has_helpers && context.device.is_gpu()),
                context,
                opening,
                files,
                newest: None,
                loaded: None,
                helpers,
                conditions: shared,
                publish: Box::new(publish),
            };
            work.run(&requests);
        });
        Ok(Self { requests: Some(sender), conditions, thread: Some(thread) })
    }

    fn send(&self, request: Request) {
        if let Some(requests) = &self.requests {
            let _ = requests.send(request);
        }
    }

    /// Call this once, before any other request.
    pub fn use_context(&self, context: Context) {
        self.send(Request::Context(context));
    }

    pub fn open(&self, opening: Opening) {
        self.send(Request::Open(opening.into()));
    }

    pub fn set_conditions(&self, conditions: Conditions) {
        *self.conditions.lock().unwrap_or_else(PoisonError::into_inner) = conditions;
    }

    /// Says that the user has changed the conditions, so that a sketch which faulted deserves another trial.
    pub fn note_change(&self) {
        self.send(Request::Changed);
    }
}

impl Drop for Loader {
    /// The thread holds the CL context, which must go before GL does.
    fn drop(&mut self) {
        self.requests = None;
        self.thread.take().map(JoinHandle::join);
    }
}

/// The newest revision, and what has been found out about it so far.
struct Newest {
    revision: Arc<Revision>,
    plan: Option<Arc<Plan>>,
    warnings: Vec<Diagnostic>,
}

type LoaderEvent = ReloadEvent<Arc<Program>>;

struct LoaderThread {
    state: Reload,
    context: Context,
    opening: Opening,
    files: WatchedFiles,
    newest: Option<Newest>,
    /// The last program that this process has built or loaded, and the revision that it is of.
    loaded: Option<(Arc<Revision>, Arc<Program>)>,
    helpers: Option<Helpers>,
    drafter: Drafter,
    conditions: Arc<Mutex<Conditions>>,
    publish: Box<dyn Fn(Update)>,
}

impl LoaderThread {
    fn run(&mut self, requests: &Receiver<Request>) {
        loop {
            let answers = self.helpers.as_ref().map_or_else(never, Helpers::answers);
            let lacks_spare = self.helpers.as_ref().is_some_and(|it| !it.has_spare());
            let needs_helper = !self.state.is_busy() && (lacks_spare || self.drafter.lacks_helper());
            let idle = if needs_helper { crossbeam_channel::after(IDLE) } else { never() };
            let event = select_biased! {
                recv(requests) -> request => match request {
                    Ok(Request::Open(opening)) => {
                        self.opening = *opening;
                        Some(self.read())
                    }
                    Ok(Request::Changed) => Some(ReloadEvent::Changed),
                    Ok(Request::Context(_)) | Err(_) => return,
                },
                recv(self.files.touched()) -> _ => self.files.have_changed().then(|| self.read()),
                recv(answers) -> answer => self.hear(answer.ok()),
                recv(self.drafter.answers()) -> answer => {
                    if let Err(error) = self.hear_draft(answer.ok()) {
                        log::debug!("the draft is dropped: {error}");
                        self.drafter.stop();
                    }
                    None
                }
                recv(idle) -> _ => {
                    match &mut self.helpers {
                        Some(helpers) if lacks_spare && !self.drafter.lacks_helper() => helpers.start_spare(),
                        _ => self.drafter.start_helper(),
                    }
                    None
                }
            };
            if let Some(reason) = self.files.take_complaint() {
                (self.publish)(Update::Unwatched(reason));
            }
            if let Some(event) = event {
                self.handle(event);
            }
        }
    }

    fn handle(&mut self, event: LoaderEvent) {
        let (state, effects) = self.state.step(event);
        self.state = state;
        if !state.is_busy() {
            self.drafter.stop();
        }
        for effect in effects {
            log::debug!("reload: {}, and then {state:?}", <&str>::from(&effect));
            if let Some(next) = self.carry_out(effect).unwrap_or_else(|error| Some(ReloadEvent::Refused(error))) {
                self.handle(next);
            }
        }
    }

    /// Carries out `effect`, and gives the event that it leads to at once, if there is one.
    fn carry_out(&mut self, effect: Effect<Arc<Program>>) -> Result<Option<LoaderEvent>> {
        match effect {
            Effect::EndHelper => drop(self.helpers.as_mut().map(Helpers::end_active)),
            Effect::Build => return self.build(),
            Effect::Try => return self.try_frame(),
            Effect::HandOver(program) => self.hand_over(program),
            Effect::Hold => (self.publish)(Update::Held),
            Effect::Show(error) => (self.publish)(Update::Failed(error)),
        }
        Ok(None)
    }

    fn newest(&mut self) -> &mut Newest {
        self.newest.as_mut().expect("a revision is read before it is built")
    }

    fn read(&mut self) -> LoaderEvent {
        self.drafter.stop();
        let mut revision = match self.files.read(&self.opening.sketch, self.opening.read.take()) {
            Ok(revision) => revision,
            Err(error) => return ReloadEvent::Unreadable(error),
        };
        if let Some(earlier) = &self.newest {
            revision.adopt_pictures(&earlier.revision);
        }
        self.newest = Some(Newest { revision: revision.into(), plan: None, warnings: Vec::new() });
        self.opening.stopped.take_if(|stopped| *stopped != self.files.fingerprint());
        ReloadEvent::Saved(if self.opening.stopped.is_some() { Purpose::Hold } else { Purpose::Run })
    }

    fn build(&mut self) -> Result<Option<LoaderEvent>> {
        (self.publish)(Update::Building);
        let revision = self.newest().revision.clone();
        let needs_compiler = self.loaded_program().is_none();
        let Some(helpers) = &mut self.helpers else {
            let (program, reflection) = run::build(&self.context, &revision)?;
            self.loaded = Some((revision, program.into()));
            return self.plan(reflection).map(Some);
        };
        let device = self.context.device.index;
        let timeout = self.opening.sketch.timeout;
        helpers.build(&revision, device, timeout)?;
        if needs_compiler && self.opening.stopped.is_none() {
            self.drafter.begin(&revision, device, timeout);
        }
        Ok(None)
    }

    fn plan(&mut self, reflection: Reflection) -> Result<LoaderEvent> {
        let newest = self.newest();
        // A revision that is built again, for another trial, keeps its plan.
        let plan = match newest.plan.take() {
            Some(plan) => plan,
            None => Arc::new(newest.revision.plan(&reflection.signatures)?),
        };
        newest.warnings = [reflection.warnings, plan.warnings()].concat();
        newest.plan = Some(plan.clone());
        (self.publish)(Update::Planned { plan, visit: self.opening.visit, fingerprint: self.files.fingerprint() });
        Ok(ReloadEvent::Planned)
    }

    /// The program that this process has already, if it serves for the newest.
    fn loaded_program(&self) -> Option<Arc<Program>> {
        let (revision, program) = self.loaded.as_ref()?;
        revision.compiles_like(&self.newest.as_ref()?.revision).then(|| program.clone())
    }

    /// A frame of the newest revision, like the one that the viewer would compute next.
    fn trial(&mut self, wants_binary: bool) -> Trial {
        let plan = self.newest().plan.clone().expect("a trial follows a plan");
        let Conditions { moment, mut tuning, window } =
            self.conditions.lock().unwrap_or_else(PoisonError::into_inner).clone();
        tuning.follow(&plan);
        Trial {
            canvas: plan.size.unwrap_or(window),
            plan: Plan::clone(&plan),
            moment,
            values: tuning.values,
            timeout: self.opening.sketch.timeout,
            wants_binary,
            study: None,
        }
    }

    fn try_frame(&mut self) -> Result<Option<LoaderEvent>> {
        self.opening.stopped = None;
        let loaded = self.loaded_program();
        let trial = self.trial(loaded.is_none());
        let pictures: Vec<_> = trial.plan.resources.iter().filter_map(|resource| resource.picture.clone()).collect();
        if let Some(helpers) = &mut self.helpers {
            helpers.try_frame(trial);
        }
        // The viewer would otherwise stall to decode them.
        for picture in pictures {
            picture.prepare()?;
        }
        Ok(if self.helpers.is_some() { None } else { loaded.map(ReloadEvent::Passed) })
    }

    /// The newest revision, as `program`.
    fn built(&mut self, program: Arc<Program>) -> Built {
        let newest = self.newest();
        let plan = newest.plan.clone().expect("a trial follows a plan");
        let warnings = newest.warnings.clone();
        Built {
            program,
            plan,
            warnings,
            fingerprint: self.files.fingerprint(),
            visit: self.opening.visit,
            is_draft: false,
        }
    }

    fn hand_over(&mut self, program: Arc<Program>) {
        let built = self.built(program);
        (self.publish)(Update::Ready(built));
    }

    /// The event that the helper's next answer means, or that its end does.
    fn hear(&mut self, answer: Option<Answer>) -> Option<LoaderEvent> {
        let outcome = match self.helpers.as_mut()?.hear(answer) {
            Heard::Progress => return None,
            Heard::Answer(Answer::Built(reflection)) => self.plan(reflection),
            Heard::Answer(Answer::Passed { binary, took, warnings }) => {
                self.drafter.note_real_frame(took);
                // What the trial has found says more than the guesses that led to it, and the window has room for few.
                self.newest().warnings.splice(..0, warnings);
                self.load(binary).map(ReloadEvent::Passed)
            }
            Heard::Answer(_) => unreachable!("the loader asks for no study"),
            Heard::Refused(error) => Err(error),
            Heard::Broke(error) => Ok(ReloadEvent::Broke(error)),
            Heard::Killed => Ok(ReloadEvent::Killed),
        };
        Some(outcome.unwrap_or_else(ReloadEvent::Refused))
    }

    /// Takes the draft a step further. What is wrong with a sketch is left for its real build to tell.
    fn hear_draft(&mut self, answer: Option<Answer>) -> Result<()> {
        let is_ahead = matches!(self.state, Reload::Building { .. });
        match self.drafter.hear(answer, is_ahead) {
            Some(Answer::Built(reflection)) => {
                self.plan(reflection)?;
                let trial = self.trial(true);
                self.drafter.try_frame(Trial { plan: trial.plan.without_guesses(), ..trial });
            }
            Some(Answer::Passed { binary: Some(binary), .. }) => {
                let built = self.built(Program::load(&self.context, &binary)?.into());
                (self.publish)(Update::Draft(Built { is_draft: true, ..built }));
            }
            _ => {}
        }
        Ok(())
    }

    fn load(&mut self, binary: Option<Binary>) -> Result<Arc<Program>> {
        let Some(binary) = binary else { return Ok(self.loaded_program().expect("a binary is sent if none serves")) };
        let revision = self.newest().revision.clone();
        let program = Arc::new(match Program::load(&self.context, &binary) {
            Ok(program) => program,
            // The helper has shown that the compiler survives this source.
            Err(error) => {
                log::debug!("the source is built again here, because {error}");
                run::build(&self.context, &revision)?.0
            }
        });
        self.loaded = Some((revision, program.clone()));
        Ok(program)
    }
}
