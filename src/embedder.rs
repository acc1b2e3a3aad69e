//! What the code that runs a sketch asks of the program around it.
//!
//! In a user's program, messages go to the log and nothing can be done about a call that never returns. The `pixcl`
//! program has a terminal, a watchdog and other processes.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

#[cfg(feature = "window")]
use crate::{Diagnostic, Error, Severity};

/// What a crash would now be caused by.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Activity {
    Compiling,
    /// The passes that this describes may be running.
    Running(String),
    Other,
}

/// A call into a driver that may never return, with the time that it is given.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the program has a watchdog to read these"))]
pub enum Task {
    /// A frame with this time-out.
    Frame(Duration),
    /// A build, for a sketch whose frames have this time-out.
    Build(Duration),
    /// Opening a driver, or testing a route.
    Driver,
}

pub trait Embedder: Send + Sync {
    /// Tells the user something. `text` already has its severity in it.
    #[cfg(feature = "window")]
    fn tell(&self, severity: Severity, text: &str) {
        let level = match severity {
            Severity::Error => log::Level::Error,
            Severity::Warning => log::Level::Warn,
            Severity::Note => log::Level::Info,
        };
        log::log!(level, "{text}");
    }

    /// Prints a result that the caller has asked for on standard output.
    #[cfg(feature = "window")]
    fn print(&self, text: String) {
        // A closed pipe means that nobody wants it.
        let _ = std::io::Write::write_all(&mut std::io::stdout(), text.as_bytes());
    }

    /// Says that `task` begins. The embedder may end the process if the matching [`Self::end`] doesn't come in time.
    fn begin(&self, _task: Task) {}

    fn end(&self) {}

    fn set_activity(&self, _activity: Activity) {}

    /// The supervisor, if there is one that outlives a crash of this process.
    #[cfg(feature = "window")]
    fn supervisor(&self) -> Option<&dyn Supervisor> {
        None
    }
}

/// A process that started this one, and that is left standing if a kernel kills this one.
#[cfg(feature = "window")]
pub trait Supervisor {
    /// Has `folder` removed even if this process doesn't get to.
    fn clean_up_later(&self, folder: &std::path::Path);

    /// Leaves what to start the viewer again with after a fault. With `None`, it is not started again.
    fn keep_session(&self, session: Option<Vec<u8>>);

    /// Leaves a note for the user, to be shown however the work ends. It takes the place of any earlier one.
    fn keep_farewell(&self, text: Option<String>);

    /// Gives `listener` what the kernels print in each marked frame from now on, in place of the terminal.
    fn listen_to_kernels(&self, listener: Listener) -> crate::Result<()>;

    /// Passes on what drivers have printed so far.
    fn flush_kernel_output(&self);

    /// Has the next line of the program's standard input passed on, when there is one.
    fn ask_for_line(&self);

    /// Says that the work is over, with this exit status. The supervisor won't wait long for a driver's teardown.
    fn finish(&self, status: u8);

    /// Ends this process, whose device can't be used any more, and leaves the rest to the supervisor.
    fn give_up(&self, reason: String) -> !;
}

#[cfg(feature = "window")]
pub type Listener = Box<dyn Fn(crate::sketch::debug::Transcript) + Send>;

/// How a viewer that is started again carries on.
#[cfg(feature = "window")]
#[derive(Debug, Serialize, Deserialize)]
pub struct Resume {
    pub session: Vec<u8>,
    /// What ended the last viewer.
    pub reason: String,
}

/// A user's program.
pub struct Library;

impl Embedder for Library {}

pub type SharedEmbedder = Arc<dyn Embedder>;

/// Ends a [`Task`] when it is dropped.
#[must_use]
pub struct Watch(SharedEmbedder);

impl Watch {
    pub fn new(embedder: &SharedEmbedder, task: Task) -> Self {
        embedder.begin(task);
        Self(embedder.clone())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.0.end();
    }
}

#[cfg(feature = "window")]
impl dyn Embedder + '_ {
    pub fn say(&self, severity: Severity, message: impl std::fmt::Display) {
        self.tell(severity, &format!("{severity}: {message}"));
    }

    pub fn say_diagnostics(&self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            self.tell(diagnostic.severity, &diagnostic.to_string());
        }
    }

    pub fn say_error(&self, error: &Error) {
        match error {
            Error::Sketch(diagnostics) => self.say_diagnostics(diagnostics),
            other => self.say(Severity::Error, other),
        }
    }
}
