//! A moving picture in a file or in several, and the decoder that each kind has.

use std::{
    fs::File,
    hash::BuildHasher,
    io::{self, Read},
    path::{Path, PathBuf},
};

use image::DynamicImage;
use serde::{Deserialize, Serialize};

use super::{
    Conversion, FrameBytes, Source,
    animation::Animation,
    player::Player,
    sequence::{self, Sequence},
    sound::Recording,
    video::Video,
};
use crate::Size;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Clip {
    /// Its size as it is shown.
    pub size: Size,
    /// Whether it has more than 8 bits a channel.
    pub is_deep: bool,
    /// Its frames a second. A sequence has no rate, and takes that of whatever shows it.
    pub rate: Option<f64>,
    /// In seconds, or in frames if it has no rate.
    pub(super) length: f64,
    /// How much later than their true times its frames may be stamped.
    pub(super) slack: f64,
    pub sound: Option<Recording>,
    pub(super) kind: Kind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Kind {
    Video(Video),
    Animation(Animation),
    Sequence(Sequence),
}

/// One frame, and when it begins to show.
pub(super) struct Timed {
    pub start: f64,
    pub picture: DynamicImage,
}

/// Frames in order, up to the end of the clip.
pub(super) type Decoder = Box<dyn Iterator<Item = io::Result<Timed>>>;

/// A number that changes when the file at `path` does, or any of the sequence that it names. Nothing is read.
pub fn stamp(path: &Path) -> io::Result<u64> {
    let describe = |file: PathBuf| {
        let metadata = file.metadata()?;
        // Only the command line may open a device, and opening a pipe can wait for ever.
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        Ok((file, metadata.len(), metadata.modified().ok()))
    };
    let files = sequence::files(path)?.unwrap_or_else(|| vec![path.into()]);
    Ok(rustc_hash::FxBuildHasher.hash_one(files.into_iter().map(describe).collect::<io::Result<Vec<_>>>()?))
}

impl Clip {
    /// Rounding in a frame's time must not show the frame before it.
    pub(super) const LEAST_SLACK: f64 = 2e-6;

    /// The clip at `path`. It is `None` for a still picture, and for a file that starts with one of the `others`.
    pub fn open(path: &Path, others: &[u8]) -> io::Result<Option<Self>> {
        if let Some(files) = sequence::files(path)? {
            return Sequence::open(files).map(Some);
        }
        if !path.is_file() {
            return Ok(None);
        }
        let mut start = Vec::new();
        File::open(path)?.take(16).read_to_end(&mut start)?;
        match image::guess_format(&start) {
            Ok(format) if format.reading_enabled() => Animation::open(path, format),
            _ if start.starts_with(others) || start.is_empty() => Ok(None),
            _ => Video::open(path).map(Some),
        }
    }

    /// How many seconds it lasts, if a sequence is shown at `fps`.
    pub fn seconds(&self, fps: f64) -> f64 {
        if self.rate.is_some() { self.length } else { self.length / fps }
    }

    /// Every file of it, if it is a sequence.
    pub fn sequence_files(&self) -> &[PathBuf] {
        if let Kind::Sequence(sequence) = &self.kind { &sequence.files } else { &[] }
    }

    /// Its frames, over and over. A sequence is shown at `fps`.
    pub fn play(&self, fps: f64, conversion: Conversion) -> Box<dyn Source<FrameBytes>> {
        Box::new(Player::new(self.clone(), if self.rate.is_some() { 1.0 } else { fps }, conversion))
    }

    /// Decodes from a frame that begins no later than `position`. The frames may be of this `size`, or of their own.
    pub(super) fn decode(&self, position: f64, size: Size) -> io::Result<Decoder> {
        match &self.kind {
            Kind::Video(video) => video.decode(position, size),
            Kind::Animation(animation) => animation.decode(),
            Kind::Sequence(sequence) => Ok(sequence.decode(position as usize, self.size)),
        }
    }
}
