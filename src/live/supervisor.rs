//! The process that the user starts. It runs the command in a worker, and is left standing if a kernel kills that.

use std::{
    env, fs,
    io::{self, Read, Write},
    path::Path,
    process::{Child, ExitStatus, Stdio},
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use super::{
    child::{Activity, Order, Report, Resume},
    wire,
};
use crate::{Error, Result, wait};

/// How long a worker's teardown may take.
const TEARDOWN: Duration = Duration::from_secs(1);
/// How long an interrupted window has to finish a recording.
const CLOSING: Duration = Duration::from_secs(10);
const INTERRUPTED: u8 = 130;

#[derive(Default)]
struct Shared {
    worker: Mutex<Option<Child>>,
    interrupted: AtomicBool,
}

impl Shared {
    fn with_worker<T>(&self, action: impl FnOnce(&mut Option<Child>) -> T) -> T {
        action(&mut self.worker.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Says whether there was a worker to tell.
    fn order(&self, order: &Order) -> bool {
        self.with_worker(|worker| {
            worker.as_mut().and_then(|it| it.stdin.as_mut()).is_some_and(|pipe| wire::send(pipe, order).is_ok())
        })
    }

    /// The worker's exit status, if it ends within `patience`.
    fn wait(&self, patience: Duration) -> Option<ExitStatus> {
        let mut status = None;
        let _ = wait::until(patience, || {
            status = self.with_worker(|worker| worker.as_mut()?.try_wait().ok()?);
            Ok(status.is_some())
        });
        status
    }

    fn kill(&self) {
        self.with_worker(|worker| worker.as_mut().map(Child::kill));
    }
}

#[derive(Clone, Copy)]
pub enum Work {
    /// With what to do, before it is removed, with a folder that a worker leaves.
    Window(fn(&Path)),
    Command,
    /// The worker writes to standard output itself.
    Stream,
}

/// Runs this program's own command line in a worker, and gives the exit status.
/// `compiler_crashed` makes the error for that, from how it did.
pub fn run(work: Work, environment: &[(&str, &str)], compiler_crashed: impl FnOnce(&str) -> Error) -> Result<u8> {
    let shared = Arc::new(Shared::default());
    let handler = shared.clone();
    let interrupt = move || {
        let is_first = !handler.interrupted.swap(true, Ordering::SeqCst);
        let asked = is_first && matches!(work, Work::Window(_)) && handler.order(&Order::Close);
        let handler = handler.clone();
        std::thread::spawn(move || {
            std::thread::sleep(if asked { CLOSING } else { Duration::ZERO });
            handler.kill();
        });
    };
    ctrlc::set_handler(interrupt).map_err(|error| Error::io("handle Ctrl-C")(io::Error::other(error)))?;
    let mut resume = None;
    loop {
        match run_worker(&shared, work, environment, resume).map_err(Error::io("run pixcl's worker process"))? {
            _ if shared.interrupted.load(Ordering::SeqCst) => return Ok(INTERRUPTED),
            End::Status(status) => return Ok(status),
            // A viewer offers a state only while it tries something that it won't try again unasked.
            End::Fault(reason, Some(state)) => resume = Some(Resume { state, reason }),
            End::Compiler(how) => return Err(compiler_crashed(&how)),
            End::Fault(reason, None) => return Err(Error::Fault(reason)),
        }
    }
}

enum End {
    Status(u8),
    Compiler(String),
    Fault(String, Option<Vec<u8>>),
}

fn run_worker(shared: &Shared, work: Work, environment: &[(&str, &str)], resume: Option<Resume>) -> io::Result<End> {
    let (mut command, streams) = (wire::command("worker")?, matches!(work, Work::Stream));
    command
        .args(env::args_os().skip(1))
        .envs(environment.iter().copied().filter(|(name, _)| env::var_os(name).is_none()));
    if streams {
        command.stdout(Stdio::inherit());
    }
    let report_file = streams.then(tempfile::NamedTempFile::new).transpose()?;
    let mut worker = command.spawn()?;
    let pipe = worker.stdout.take();
    shared.with_worker(|slot| *slot = Some(worker));
    if shared.interrupted.load(Ordering::SeqCst) {
        shared.kill();
    }
    // A worker that has died already is dealt with below.
    shared.order(&Order::Begin { resume, report_file: report_file.as_ref().map(|file| file.path().into()) });
    let mut reports: Box<dyn Read> = match report_file {
        None => Box::new(pipe.expect("it is piped")),
        // The end of a file says nothing about its writer, so these reports are read once the worker has gone.
        Some(file) => {
            shared.wait(Duration::MAX);
            Box::new(file)
        }
    };

    let (mut temporaries, mut state, mut end, mut printed) = (Vec::new(), None, None, Ok(()));
    let mut activity = Activity::Other;
    while end.is_none()
        && let Some(report) = wire::receive(&mut reports)
    {
        match report {
            Report::Output(text) => printed = printed.and_then(|()| io::stdout().write_all(text.as_bytes())),
            Report::Temporary(path) => temporaries.push(path),
            Report::Doing(now) => activity = now,
            Report::State(latest) => state = latest,
            Report::Fault(reason) => end = Some(End::Fault(reason, state.take())),
            Report::Done(status) => end = Some(End::Status(status)),
        }
    }
    let status = shared.wait(TEARDOWN);
    shared.kill();
    for folder in &temporaries {
        if let Work::Window(salvage) = work {
            salvage(folder);
        }
        let _ = fs::remove_dir_all(folder);
    }
    // A closed pipe only means that the reader has seen enough.
    printed.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })?;
    Ok(end.unwrap_or_else(|| match (status.and_then(wire::crash), status.and_then(|status| status.code())) {
        (Some(how), _) => match activity {
            Activity::Compiling => End::Compiler(how),
            Activity::Running(launches) => End::Fault(crash_message(&how, &format!(" in {launches}")), state),
            Activity::Other => End::Fault(crash_message(&how, ""), state),
        },
        // Compilers exit like this when they can't write their cache, and Xlib when the display goes.
        (None, Some(_)) => {
            End::Fault("a driver ended the process: is the disk full, or the display gone?".into(), None)
        }
        (None, None) => End::Fault("the worker process was killed".into(), None),
    }))
}

fn crash_message(how: &str, whereabouts: &str) -> String {
    format!(
        "the kernel or the driver crashed ({how}){whereabouts}: look for an access out of bounds, or run `pixcl doctor`"
    )
}
