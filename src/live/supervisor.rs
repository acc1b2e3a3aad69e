//! The process that the user starts. It runs the command in a worker, and is left standing if a kernel kills that.

use std::{
    env, fs,
    io::{self, BufRead, Read, Write},
    path::{Path, PathBuf},
    process::{Child, ExitStatus, Stdio},
    sync::{
        Arc, Mutex, MutexGuard, OnceLock, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Sender},
    },
    thread,
    time::Duration,
};

use super::{
    wire,
    worker::{Instruction, Report},
};
use crate::{
    Error, FaultError, Result, Severity,
    embedder::{Activity, Embedder, Resume},
    system,
    terminal::Terminal,
    wait,
};

/// How long a worker's teardown may take.
const TEARDOWN: Duration = Duration::from_secs(1);
/// How long an interrupted window has to finish a recording.
const CLOSING: Duration = Duration::from_secs(10);
const INTERRUPTED: u8 = 130;

/// The worker, as the main thread and the handler of Ctrl-C share it.
#[derive(Default)]
struct WorkerHandle {
    process: Mutex<Option<Child>>,
    is_interrupted: AtomicBool,
    /// Each message on it has one line of standard input passed on.
    line_requests: OnceLock<Sender<()>>,
}

impl WorkerHandle {
    fn process(&self) -> MutexGuard<'_, Option<Child>> {
        self.process.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sends `order`, and says whether there was a worker to take it.
    fn order(&self, order: &Instruction) -> bool {
        let mut process = self.process();
        let pipe = process.as_mut().and_then(|process| process.stdin.as_mut());
        pipe.is_some_and(|pipe| wire::send(pipe, order).is_ok())
    }

    /// The worker's exit status, if it ends within `patience`.
    fn wait(&self, patience: Duration) -> Option<ExitStatus> {
        let status = || self.process().as_mut()?.try_wait().ok()?;
        let _ = wait::until(patience, || Ok(status().is_some()));
        status()
    }

    fn kill(&self) {
        self.process().as_mut().map(Child::kill);
    }

    /// Standard input is read only as fast as the worker obeys it, so a long script waits in its pipe and is never cut.
    fn pass_on_line(self: &Arc<Self>) {
        let start = || {
            let (sender, requests) = mpsc::channel();
            let worker = self.clone();
            thread::spawn(move || {
                for line in requests.iter().map_while(|()| read_line()) {
                    worker.order(&Instruction::Line(line));
                }
            });
            sender
        };
        let _ = self.line_requests.get_or_init(start).send(());
    }

    /// The first interrupt asks a window to close. Any other ends the worker at once.
    fn interrupt(self: Arc<Self>, duty: Duty) {
        let is_first = !self.is_interrupted.swap(true, Ordering::SeqCst);
        let is_closing = is_first && matches!(duty, Duty::Window { .. }) && self.order(&Instruction::Close);
        thread::spawn(move || {
            thread::sleep(if is_closing { CLOSING } else { Duration::ZERO });
            self.kill();
        });
    }
}

/// The next line of standard input, of which only the start counts if it is very long.
fn read_line() -> Option<String> {
    const LONGEST: u64 = 4096;
    let mut input = io::stdin().lock();
    let mut line = Vec::new();
    input.by_ref().take(LONGEST).read_until(b'\n', &mut line).ok()?;
    if *line.last()? != b'\n' {
        input.skip_until(b'\n').ok()?;
    }
    Some(String::from_utf8_lossy(&line).into())
}

/// What the worker does.
#[derive(Clone, Copy)]
pub enum Duty {
    /// `salvage` gets each folder that a worker leaves, before it is removed.
    Window {
        salvage: fn(&Path),
    },
    Command,
    /// It writes frames to standard output itself.
    Stream,
}

/// Runs this program's own command line in a worker, and gives the exit status.
/// `compiler_crashed` makes the error for that, from how it did.
pub fn run(duty: Duty, environment: &[(&str, &str)], compiler_crashed: impl FnOnce(&str) -> Error) -> Result<u8> {
    let worker = Arc::new(WorkerHandle::default());
    let interrupted = worker.clone();
    system::on_interrupt(move || interrupted.clone().interrupt(duty)).map_err(Error::io("handle Ctrl-C"))?;
    let mut farewell = None;
    let outcome = run_workers(&worker, duty, environment, compiler_crashed, &mut farewell);
    if let Some(text) = farewell {
        (&Terminal as &dyn Embedder).say(Severity::Note, text);
    }
    outcome
}

/// Runs a worker, and another for as long as one ends at a fault and leaves a session.
fn run_workers(
    worker: &Arc<WorkerHandle>,
    duty: Duty,
    environment: &[(&str, &str)],
    compiler_crashed: impl FnOnce(&str) -> Error,
    farewell: &mut Option<String>,
) -> Result<u8> {
    let mut resume = None;
    loop {
        let account = Account { farewell: farewell.clone(), ..Account::default() };
        let (mut account, status) =
            run_worker(worker, duty, environment, resume, account).map_err(Error::io("run pixcl's worker process"))?;
        *farewell = account.farewell.take();
        if worker.is_interrupted.load(Ordering::SeqCst) {
            return Ok(INTERRUPTED);
        }
        match account.conclude(status) {
            End::Status(status) => return Ok(status),
            // A viewer leaves a session only while it tries something that it won't try again unasked.
            End::Fault { reason, session: Some(session) } => resume = Some(Resume { session, reason }),
            End::Fault { reason, session: None } => return Err(FaultError::Relayed(reason).into()),
            End::CompilerCrash(how) => return Err(compiler_crashed(&how)),
        }
    }
}

enum End {
    Status(u8),
    CompilerCrash(String),
    Fault { reason: String, session: Option<Vec<u8>> },
}

/// What a worker has reported.
#[derive(Default)]
struct Account {
    temporaries: Vec<PathBuf>,
    session: Option<Vec<u8>>,
    farewell: Option<String>,
    activity: Option<Activity>,
    end: Option<End>,
    print_error: Option<io::Error>,
}

impl Account {
    fn add(&mut self, report: Report, worker: &Arc<WorkerHandle>) {
        match report {
            Report::WantsLine => worker.pass_on_line(),
            Report::Output(_) if self.print_error.is_some() => {}
            Report::Output(text) => self.print_error = io::stdout().write_all(text.as_bytes()).err(),
            Report::Temporary(path) => self.temporaries.push(path),
            Report::Farewell(text) => self.farewell = text,
            Report::Doing(activity) => self.activity = Some(activity),
            Report::Session(session) => self.session = session,
            Report::Fault(reason) => self.end = Some(End::Fault { reason, session: self.session.take() }),
            Report::Done(status) => self.end = Some(End::Status(status)),
        }
    }

    /// How the worker ended, given the `status` that it exited with, if it exited by itself.
    fn conclude(self, status: Option<ExitStatus>) -> End {
        if let Some(end) = self.end {
            return end;
        }
        let Some(how) = status.and_then(system::crash) else {
            let reason = match status.and_then(|status| status.code()) {
                // Compilers exit like this when they can't write their cache, and Xlib when the display goes.
                Some(_) => "a driver ended the process: is the disk full, or the display gone?",
                None => "the worker process was killed",
            };
            return End::Fault { reason: reason.into(), session: None };
        };
        let whereabouts = match self.activity {
            Some(Activity::Compiling) => return End::CompilerCrash(how),
            Some(Activity::Running(launches)) => format!(" in {launches}"),
            Some(Activity::Other) | None => String::new(),
        };
        let remedy = "look for an access out of bounds, or run `pixcl doctor`";
        End::Fault {
            reason: format!("the kernel or the driver crashed ({how}){whereabouts}: {remedy}"),
            session: self.session,
        }
    }
}

fn run_worker(
    worker: &Arc<WorkerHandle>,
    duty: Duty,
    environment: &[(&str, &str)],
    resume: Option<Resume>,
    mut account: Account,
) -> io::Result<(Account, Option<ExitStatus>)> {
    let mut reports = start_worker(worker, duty, environment, resume)?;
    while account.end.is_none()
        && let Some(report) = wire::receive(&mut reports)
    {
        account.add(report, worker);
    }
    let status = worker.wait(TEARDOWN);
    worker.kill();
    for folder in &account.temporaries {
        if let Duty::Window { salvage } = duty {
            salvage(folder);
        }
        let _ = fs::remove_dir_all(folder);
    }
    match account.print_error.take() {
        // A closed pipe only means that the reader has seen enough.
        Some(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ => Ok((account, status)),
    }
}

/// Starts a worker, and gives its reports.
fn start_worker(
    worker: &WorkerHandle,
    duty: Duty,
    environment: &[(&str, &str)],
    resume: Option<Resume>,
) -> io::Result<Box<dyn Read>> {
    let mut command = wire::command("worker")?;
    command.args(env::args_os().skip(1));
    command.envs(environment.iter().copied().filter(|(name, _)| env::var_os(name).is_none()));
    let mut report_file = None;
    if let Duty::Stream = duty {
        command.stdout(Stdio::inherit());
        report_file = Some(tempfile::NamedTempFile::new()?);
    }
    let mut process = command.spawn()?;
    let pipe = process.stdout.take();
    *worker.process() = Some(process);
    if worker.is_interrupted.load(Ordering::SeqCst) {
        worker.kill();
    }
    // A worker that has died already shows as the end of its reports.
    worker.order(&Instruction::Begin { resume, report_file: report_file.as_ref().map(|file| file.path().into()) });
    let Some(file) = report_file else { return Ok(Box::new(pipe.expect("it is piped"))) };
    // The end of a file says nothing about its writer, so these reports are read once the worker has gone.
    worker.wait(Duration::MAX);
    Ok(Box::new(file))
}
