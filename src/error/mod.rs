//! Everything that can go wrong, by what the caller can do about it.

mod reasons;

use std::{io, time::Duration};

use num_traits::FromPrimitive;
use ocl::core::Status;

pub use reasons::{DeviceError, ExportError, FaultError, GlError, LimitError, RouteError, UsageError};

use crate::Diagnostic;

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option or a call that makes no sense.
    #[error(transparent)]
    Usage(#[from] UsageError),
    /// The sketch has mistakes.
    #[error("{}", .0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))]
    Sketch(Vec<Diagnostic>),
    /// A file or a process failed.
    #[error("cannot {action}: {source}")]
    Io {
        /// What was being done, such as `read waves.cl`.
        action: String,
        /// The system's reason.
        source: io::Error,
    },
    /// There is no OpenCL device that can be used.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// An OpenCL call failed.
    #[error("{call} failed with {}", describe(call, *status))]
    Cl {
        /// The function's name.
        call: &'static str,
        /// Its error code.
        status: i32,
    },
    /// There is no display or no OpenGL 3.3, or an OpenGL call failed.
    #[error(transparent)]
    Gl(#[from] GlError),
    /// A route can't work on this machine.
    #[error(transparent)]
    Route(#[from] RouteError),
    /// A size or a count is past a limit of pixcl or of the device.
    #[error(transparent)]
    Limit(#[from] LimitError),
    /// A frame took longer than its time-out.
    #[error("the frame did not finish within {} s: look for an endless loop, or allow a longer time-out", .0.as_secs_f64())]
    Timeout(Duration),
    /// A kernel or a driver misbehaved.
    #[error(transparent)]
    Fault(#[from] FaultError),
    /// An encoder failed.
    #[error(transparent)]
    Export(#[from] ExportError),
}

impl Error {
    /// For `map_err`: an I/O error met while trying to `verb` the file at `path`.
    #[cfg(feature = "sketch")]
    pub(crate) fn file(verb: &str, path: &std::path::Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action: format!("{verb} {}", path.display()), source }
    }

    /// For `map_err`: an I/O error met while trying to do `action`.
    pub(crate) fn io(action: &str) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action: action.into(), source }
    }

    /// For `map_err`: a failure of OpenGL or of the window system, met while trying to do `action`.
    pub(crate) fn gl<E: ToString>(action: &'static str) -> impl FnOnce(E) -> Self {
        move |reason| GlError::Failed { action, reason: reason.to_string() }.into()
    }

    /// Whether the mistake is in the options rather than in a file or the machine.
    #[cfg(feature = "window")]
    pub(crate) fn is_usage(&self) -> bool {
        match self {
            Self::Sketch(diagnostics) => diagnostics.first().is_some_and(|first| first.place.is_command_line()),
            other => matches!(other, Self::Usage(_)),
        }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Sketch(vec![diagnostic])
    }
}

fn describe(call: &str, status: i32) -> String {
    let name = Status::from_i32(status).map_or("error".into(), |known| format!("{known:?}"));
    let hint = match status {
        -4 | -6 => ": out of memory",
        // No kernel has run in a context that doesn't exist yet.
        _ if call == "clCreateContext" => "",
        // NVIDIA reports a kernel's bad access with one of these, at some later call.
        -5 | -36 | -9999 => ": a kernel may have gone out of bounds",
        _ => "",
    };
    format!("{name} ({status}){hint}")
}
