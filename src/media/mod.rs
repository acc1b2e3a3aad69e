//! Pictures and sounds from files and devices. It knows no sketch, and touches no OpenCL device.
//!
//! Whatever changes with time is a [`Source`].

mod animation;
mod camera;
mod clip;
pub mod ffmpeg;
mod newest;
mod player;
pub mod probe;
mod profile;
mod rate;
mod sequence;
pub mod sound;
pub mod still;
mod video;

use std::{io, sync::Arc, time::Duration};

pub use camera::Camera;
pub use clip::{Clip, stamp};
use image::DynamicImage;
#[cfg(feature = "cli")]
pub use sequence::Pattern;

use crate::Size;

/// How long a decoder or a device may give nothing before it counts as lost.
const PATIENCE: Duration = Duration::from_secs(30);

/// Something that a sketch sees, and that changes with its time.
pub trait Source<T> {
    /// What there is to see `seconds` after the start. It is `None` while nothing has arrived yet.
    fn at(&mut self, seconds: f64, pace: Pace) -> io::Result<Option<Arc<T>>>;

    /// Whether the last answer was only the best that there was so far.
    #[cfg_attr(not(feature = "window"), expect(dead_code, reason = "only the window asks"))]
    fn is_behind(&self) -> bool {
        false
    }
}

/// What a source does when it hasn't yet got what it is asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    /// It waits.
    Exact,
    /// It gives the latest that it has.
    Live,
}

/// The bytes that a resource gets for one frame.
pub type FrameBytes = Vec<u8>;

/// How the pictures of a source become a resource's bytes. This is done on the source's own thread.
#[derive(Clone)]
pub struct Conversion {
    /// The size that is wanted in the end. A decoder that can scale cheaply does so.
    pub size: Size,
    pub apply: Arc<dyn Fn(DynamicImage) -> FrameBytes + Send + Sync>,
}

/// The device in `text`, which is `KIND` or `KIND:DEVICE`. It is empty for the default one.
pub fn device_name<'a>(text: &'a str, kind: &str) -> Option<&'a str> {
    let rest = text.strip_prefix(kind)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(':') }
}

fn stalled() -> io::Error {
    io::Error::other(format!("it has given nothing for {} s", PATIENCE.as_secs()))
}
