//! Frames in one PNG file.

use std::path::{Path, PathBuf};

use super::{
    Clip, Encoder, failed,
    png::{PngFile, Storage},
    write_still,
};
use crate::{LimitError, Pixels, Result};

/// A PNG of one frame.
pub struct Still {
    pub path: PathBuf,
    pub clip: Clip,
}

impl Encoder for Still {
    fn frame(&mut self, pixels: Pixels) -> Result<()> {
        write_still(&self.path, &pixels, &self.clip)
    }

    fn finish(self: Box<Self>) -> Result<Option<String>> {
        Ok(None)
    }
}

pub struct Apng {
    writer: png::Writer<PngFile>,
    storage: Storage,
}

impl Apng {
    pub fn new(path: &Path, clip: &Clip, storage: Storage) -> Result<Self> {
        let frames = clip.frames.unwrap_or(1);
        let (numerator, denominator) = delay(clip.fps);
        let mut encoder = storage.start(path, clip.size)?;
        encoder.set_animated(frames.try_into().map_err(|_| LimitError::ApngFrames(frames))?, 0).map_err(failed)?;
        encoder.set_frame_delay(numerator, denominator).map_err(failed)?;
        Ok(Self { writer: encoder.write_header().map_err(failed)?, storage })
    }
}

/// The fraction of 16-bit numbers that is nearest to `1 / fps`.
fn delay(fps: f64) -> (u16, u16) {
    let fractions = (1..=1001u16).map(|numerator| (numerator, (f64::from(numerator) * fps).round().max(1.0) as u16));
    let error = |(numerator, denominator): (u16, u16)| (f64::from(denominator) / f64::from(numerator) - fps).abs();
    fractions.min_by(|&a, &b| error(a).total_cmp(&error(b))).expect("there are fractions")
}

impl Encoder for Apng {
    fn frame(&mut self, pixels: Pixels) -> Result<()> {
        self.writer.write_image_data(&self.storage.bytes(pixels.rgba())).map_err(failed)
    }

    fn finish(self: Box<Self>) -> Result<Option<String>> {
        self.writer.finish().map_err(failed).map(|()| None)
    }
}
