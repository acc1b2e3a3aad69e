//! How a command fails, and what the program then says and exits with.

use crate::{Error, GlError, LimitError, Severity, UsageError, embedder::Embedder};

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    Library(Error),
    /// The command line makes no sense, in the way that this says.
    Usage(String),
    /// The command has run, and its result is a failure that this describes.
    Result(String),
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Library(error.into())
    }
}

/// What to do about `error` with the program's options, which the library knows nothing of.
fn advice(error: &Error) -> Option<&'static str> {
    match error {
        Error::Timeout(_) => Some("--timeout SECONDS gives a frame longer"),
        Error::Gl(GlError::NoDisplay { .. }) => Some("`pixcl render` needs no display"),
        Error::Usage(UsageError::NoSuchGlApi(_)) => Some("leave --gl-api out"),
        Error::Limit(LimitError::GifDelay) => Some("raise --fps"),
        _ => None,
    }
}

impl Failure {
    /// Tells the user, and gives the exit status.
    pub fn report(&self, embedder: &dyn Embedder) -> u8 {
        let is_usage = match self {
            Self::Library(error) => {
                embedder.say_error(error);
                if let Some(advice) = advice(error) {
                    embedder.say(Severity::Note, advice);
                }
                error.is_usage()
            }
            Self::Usage(message) | Self::Result(message) => {
                embedder.say(Severity::Error, message);
                matches!(self, Self::Usage(_))
            }
        };
        if is_usage { 2 } else { 1 }
    }
}
