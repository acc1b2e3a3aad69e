//! Frames to files: PNG, sequences, sheets, GIF, APNG and video.

mod gif;
mod ordered;
mod png;
mod sheet;
mod staging;
mod video;

use std::{
    io::Write,
    path::{Path, PathBuf},
    thread,
};

pub use self::{gif::Gif, png::write_still};
pub use staging::Staging;

use crate::{Error, Pixels, Result, Size, sketch::plan::Plan};

/// What an encoder knows before the first frame.
#[derive(Clone, Debug)]
pub struct Clip {
    pub size: Size,
    pub fps: f64,
    /// The number of the first frame.
    pub start: u64,
    /// `None` for a recording that goes on until it is stopped.
    pub frames: Option<u64>,
    pub alpha: bool,
    /// The sketch's palette, or nothing.
    pub palette: Vec<[u8; 4]>,
}

impl Clip {
    /// Frames of `plan` from the first on, for as long as they come.
    pub fn of(plan: &Plan, size: Size, fps: f64) -> Self {
        let palette = plan.palette.as_ref().map(|palette| palette.colours.clone()).unwrap_or_default();
        Self { size, fps, start: 0, frames: None, alpha: plan.alpha, palette }
    }
}

pub trait Encoder: Send {
    fn frame(&mut self, pixels: Pixels) -> Result<()>;

    /// Completes the files, and gives what the user should know about them.
    fn finish(self: Box<Self>) -> Result<Option<String>>;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// Animated, if there are several frames.
    Png,
    Apng,
    Sequence(png::Pattern),
    Sheet,
    Gif,
    Mp4,
    WebM,
    /// RGBA bytes on standard output.
    Raw,
}

impl Kind {
    pub fn of(path: &Path, sheet: bool) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let pattern = png::Pattern::of(&path.file_name().unwrap_or_default().to_string_lossy());
        Ok(match (extension.as_str(), pattern, sheet) {
            ("png", None, true) => Self::Sheet,
            (.., true) => return Err(Error::Usage("--sheet writes one PNG: name the output NAME.png".into())),
            ("png", None, _) => Self::Png,
            ("png", Some(pattern), _) => Self::Sequence(pattern),
            ("apng", ..) => Self::Apng,
            ("gif", ..) => Self::Gif,
            ("mp4", ..) => Self::Mp4,
            ("webm", ..) => Self::WebM,
            _ if path == Path::new("-") => Self::Raw,
            _ => {
                let known = "end it in .png, %04d.png, .apng, .gif, .mp4 or .webm, or use - for raw frames";
                return Err(Error::Usage(format!("{} names no format: {known}", path.display())));
            }
        })
    }

    /// Whether the output called `name` includes a file called `other`.
    pub fn writes(&self, name: &Path, clip: &Clip, other: &Path) -> bool {
        let Self::Sequence(pattern) = self else { return name == other };
        let number = pattern.number(&other.to_string_lossy()).and_then(|number| number.checked_sub(clip.start));
        number.is_some_and(|number| clip.frames.is_none_or(|frames| number < frames))
    }

    /// An encoder that writes into `staging` the file or files called `name`.
    pub fn encoder(&self, staging: &Staging, name: &Path, clip: &Clip) -> Result<Box<dyn Encoder>> {
        let path: PathBuf = staging.path(name);
        Ok(match self {
            Self::Png | Self::Apng => Box::new(png::Png::new(&path, clip, *self == Self::Apng)?),
            Self::Sequence(pattern) => Box::new(png::Sequence::new(staging.path(Path::new("")), pattern.clone(), clip)),
            Self::Sheet => {
                sheet::check_json(&staging.target(name))?;
                Box::new(sheet::Sheet::new(&path, clip)?)
            }
            Self::Gif => Box::new(Gif::new(&path, clip)?),
            Self::Mp4 | Self::WebM => Box::new(video::Video::new(&path, clip, *self == Self::WebM)?),
            Self::Raw => unreachable!("raw frames go to no file"),
        })
    }
}

/// Frames as they are, one after another.
pub struct Raw<W>(pub W);

impl<W: Write + Send> Encoder for Raw<W> {
    fn frame(&mut self, pixels: Pixels) -> Result<()> {
        self.0.write_all(pixels.bytes()).map_err(failed)
    }

    fn finish(self: Box<Self>) -> Result<Option<String>> {
        Ok(None)
    }
}

/// Encodes `frames`, each scaled by `scale`, on another thread while this one gets the next.
pub fn encode(
    frames: impl Iterator<Item = Result<Pixels>>,
    scale: u32,
    mut encoder: Box<dyn Encoder>,
) -> Result<Option<String>> {
    let (sender, receiver) = crossbeam_channel::bounded::<Pixels>(2);
    thread::scope(|scope| {
        let encoding = scope.spawn(move || {
            receiver.into_iter().try_for_each(|pixels| encoder.frame(pixels.scaled(scale))).map(|()| encoder)
        });
        // An encoder that fails hangs up, and its error is the one to give.
        let computed = frames
            .map(|pixels| pixels.map(|pixels| sender.send(pixels).is_ok()))
            .find(|sent| !matches!(sent, Ok(true)));
        drop(sender);
        let encoder = encoding.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        computed.transpose()?;
        encoder.finish()
    })
}

fn failed(source: impl Into<std::io::Error>) -> Error {
    Error::io("write the output")(source.into())
}
