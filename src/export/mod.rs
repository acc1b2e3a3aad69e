//! Frames to files: PNG, sequences, sheets, GIF, APNG and video.

#[cfg(feature = "cli")]
mod apng;
mod colour_table;
#[cfg(feature = "cli")]
mod file_format;
mod gif;
mod ordered;
mod png;
#[cfg(feature = "cli")]
mod sequence;
#[cfg(feature = "cli")]
mod sheet;
#[cfg(feature = "cli")]
mod spool;
mod staging;
#[cfg(feature = "cli")]
mod stream;
mod video;

use std::thread::JoinHandle;

pub use self::{
    gif::Gif,
    png::write_still,
    video::{Container, Video},
};
pub use staging::Staging;
#[cfg(feature = "cli")]
pub use {
    file_format::FileFormat,
    stream::{Raw, encode},
};

use crate::{Error, Pixels, Result, Size, media::sound::Recording, sketch::plan::Plan};

/// What an encoder knows before the first frame.
#[derive(Clone, Debug)]
pub struct Clip {
    pub size: Size,
    pub fps: f64,
    /// The number of the first frame.
    pub start: u64,
    /// It is `None` for a recording that goes on until it is stopped.
    pub frames: Option<u64>,
    pub alpha: bool,
    /// The sketch's palette, or nothing.
    pub palette: Vec<[u8; 4]>,
    /// What a video is to carry.
    pub sound: Option<Recording>,
}

impl Clip {
    /// Frames of `plan` from the first on, for as long as they come.
    pub fn of(plan: &Plan, size: Size, fps: f64) -> Self {
        let palette = plan.palette.as_ref().map(|palette| palette.colours.clone()).unwrap_or_default();
        Self { size, fps, start: 0, frames: None, alpha: plan.alpha, palette, sound: None }
    }
}

pub trait Encoder: Send {
    fn frame(&mut self, pixels: Pixels) -> Result<()>;

    /// Lets the time of this many frames pass with no new picture. Only what the window records to needs it.
    fn linger(&mut self, _frames: u64) -> Result<()> {
        Ok(())
    }

    /// Completes the files, and gives what the user should know about them.
    fn finish(self: Box<Self>) -> Result<Option<String>>;
}

/// Waits for `thread`. If it has panicked, so does this one.
pub fn join<T>(thread: JoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn failed(source: impl Into<std::io::Error>) -> Error {
    Error::io("write the output")(source.into())
}
