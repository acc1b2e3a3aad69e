//! The worker: the process that runs a command or the window, and reports to the supervisor.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use crossbeam_channel::Receiver;
use serde::{Deserialize, Serialize};

use super::{child, console, watchdog::Watchdog, wire};
use crate::{
    Error, Result, Severity,
    embedder::{Activity, Embedder, Listener, Resume, Supervisor, Task},
    system, terminal,
};

/// What a worker tells the supervisor.
#[derive(Debug, Serialize, Deserialize)]
pub enum Report {
    /// Text for standard output.
    Output(String),
    /// A folder to remove if the worker doesn't get to.
    Temporary(PathBuf),
    /// What to start the worker again with after a fault, or `None` for not starting it again.
    Session(Option<Vec<u8>>),
    /// A note for the user at the very end.
    Farewell(Option<String>),
    Doing(Activity),
    /// It is ready for the next line of standard input.
    WantsLine,
    /// The worker is about to exit, because it can't use the device any more.
    Fault(String),
    /// The work is over, with this exit status. Only teardown is left.
    Done(u8),
}

/// What the supervisor tells a worker.
#[derive(Debug, Serialize, Deserialize)]
pub enum Instruction {
    /// It comes first.
    Begin {
        resume: Option<Resume>,
        /// The file to report to, if standard output is taken by frames.
        report_file: Option<PathBuf>,
    },
    /// A line of standard input, which the worker has asked for.
    Line(String),
    /// The user has interrupted: save what is under way, and exit.
    Close,
}

pub struct Worker {
    reports: Mutex<File>,
    temporaries: Arc<Mutex<Vec<PathBuf>>>,
    watchdog: Watchdog,
}

/// What a worker starts with.
pub struct Briefing {
    pub worker: Arc<Worker>,
    pub resume: Option<Resume>,
    /// Standard output, if frames are to go there.
    pub stream: Option<File>,
    /// The orders that follow.
    pub orders: Receiver<Instruction>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Worker {
    /// Connects this process to the supervisor that started it.
    pub fn connect() -> Result<Briefing> {
        let output = child::take_output()?;
        let temporaries = Arc::new(Mutex::new(Vec::new()));
        let left_behind = temporaries.clone();
        let orders = child::listen(move || {
            for folder in lock(&left_behind).iter() {
                let _ = fs::remove_dir_all(folder);
            }
        })?;
        let Ok(Instruction::Begin { resume, report_file }) = orders.recv() else { system::exit(1) };
        let (reports, stream) = match report_file {
            Some(path) => (File::create(&path).map_err(Error::file("write", &path))?, Some(output)),
            None => (output, None),
        };
        let worker = Arc::new(Self { reports: Mutex::new(reports), temporaries, watchdog: Watchdog::default() });
        let watched = worker.clone();
        worker.watchdog.start(move |reason| watched.give_up(reason));
        Ok(Briefing { worker, resume, stream, orders })
    }

    fn report(&self, report: &Report) {
        // If the supervisor has gone, this process is about to end.
        let _ = wire::send(&mut *lock(&self.reports), report);
    }
}

impl Embedder for Worker {
    fn tell(&self, severity: Severity, text: &str) {
        terminal::paint(severity, text);
    }

    fn print(&self, text: String) {
        self.report(&Report::Output(text));
    }

    fn begin(&self, task: Task) {
        self.watchdog.begin(task);
    }

    fn end(&self) {
        self.watchdog.end();
    }

    fn set_activity(&self, activity: Activity) {
        self.report(&Report::Doing(activity));
    }

    fn supervisor(&self) -> Option<&dyn Supervisor> {
        Some(self)
    }
}

impl Supervisor for Worker {
    fn clean_up_later(&self, folder: &Path) {
        let mut temporaries = lock(&self.temporaries);
        temporaries.retain(|path| path.exists());
        temporaries.push(folder.into());
        self.report(&Report::Temporary(folder.into()));
    }

    fn keep_session(&self, session: Option<Vec<u8>>) {
        self.report(&Report::Session(session));
    }

    fn keep_farewell(&self, text: Option<String>) {
        self.report(&Report::Farewell(text));
    }

    fn listen_to_kernels(&self, listener: Listener) -> Result<()> {
        console::listen(listener)
    }

    fn flush_kernel_output(&self) {
        system::flush_c_output();
    }

    fn ask_for_line(&self) {
        self.report(&Report::WantsLine);
    }

    fn finish(&self, status: u8) {
        self.report(&Report::Done(status));
    }

    fn give_up(&self, reason: String) -> ! {
        self.report(&Report::Fault(reason));
        system::exit(1)
    }
}
