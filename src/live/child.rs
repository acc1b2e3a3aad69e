//! A child process's side of the pipes: it reports to its parent, and doesn't outlive it.

use std::{
    fs::{self, File},
    io,
    path::PathBuf,
    sync::{Mutex, OnceLock},
    thread,
};

use filedescriptor::{FileDescriptor, StdioDescriptor};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::wire;
use crate::{Error, Result};

/// What a worker tells the supervisor.
#[derive(Debug, Serialize, Deserialize)]
pub enum Report {
    /// Text for standard output.
    Output(String),
    /// A folder to remove if the worker doesn't get to.
    Temporary(PathBuf),
    /// What to start the worker again with after a fault, or `None` for not starting it again.
    State(Option<Vec<u8>>),
    /// What a crash from now on would be caused by.
    Doing(Activity),
    /// The worker is about to exit, because it can't use the device any more.
    Fault(String),
    /// The work is over, with this exit status. Only teardown is left.
    Done(u8),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Activity {
    Compiling,
    /// The passes that this describes may be running.
    Running(String),
    Other,
}

/// What the supervisor tells a worker.
#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    /// Comes first.
    Begin {
        resume: Option<Resume>,
        /// The file to report to, if standard output is taken by frames.
        report_file: Option<PathBuf>,
    },
    /// The user has interrupted: save what is under way, and exit.
    Close,
}

/// How a worker that is started again carries on.
#[derive(Debug, Serialize, Deserialize)]
pub struct Resume {
    pub state: Vec<u8>,
    pub reason: String,
}

static SUPERVISOR: OnceLock<Mutex<File>> = OnceLock::new();
static TEMPORARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Takes standard output for the caller alone. What kernels and drivers print goes to standard error from now on.
pub fn take_output() -> Result<File> {
    let output = FileDescriptor::redirect_stdio(&io::stderr(), StdioDescriptor::Stdout).and_then(|old| old.as_file());
    output.map_err(|error| Error::io("redirect standard output")(io::Error::other(error)))
}

/// Makes `pipe` the way to the supervisor.
pub fn connect(pipe: File) {
    let _ = SUPERVISOR.set(Mutex::new(pipe));
}

pub fn is_supervised() -> bool {
    SUPERVISOR.get().is_some()
}

/// Tells the supervisor, if there is one.
pub fn report(report: &Report) {
    if let Some(Ok(mut pipe)) = SUPERVISOR.get().map(Mutex::lock) {
        if let (Report::Temporary(path), Ok(mut list)) = (report, TEMPORARIES.lock()) {
            list.retain(|path| path.exists());
            list.push(path.clone());
        }
        // If the supervisor has gone, `listen` is about to end this process.
        let _ = wire::send(&mut *pipe, report);
    }
}

/// Prints a result on standard output.
pub fn print(text: String) {
    if is_supervised() {
        report(&Report::Output(text));
    } else {
        // A closed pipe means that nobody wants it.
        let _ = io::Write::write_all(&mut io::stdout(), text.as_bytes());
    }
}

/// The parent's messages. The pipe closes however the parent ends, and this process then ends too.
pub fn listen<T: DeserializeOwned + Send + 'static>() -> crossbeam_channel::Receiver<T> {
    let (sender, receiver) = crossbeam_channel::unbounded();
    thread::spawn(move || {
        while let Some(message) = wire::receive(&mut io::stdin()) {
            let _ = sender.send(message);
        }
        TEMPORARIES.lock().iter().flat_map(|list| list.iter()).for_each(|path| drop(fs::remove_dir_all(path)));
        exit(1)
    });
    receiver
}

/// Ends the process without running exit handlers, in which a driver with a stuck kernel would hang.
pub fn exit(status: u8) -> ! {
    signal_hook::low_level::exit(status.into())
}

/// Gives up on this process, and leaves the rest to the supervisor.
pub fn fault(reason: String) -> ! {
    if is_supervised() {
        report(&Report::Fault(reason));
    } else {
        eprintln!("error: {reason}");
    }
    exit(1)
}
