//! Frames in one PNG file, which is animated unless it is a still.

use std::path::Path;

use super::{
    Clip, Encoder, failed,
    png::{PngFile, channels, start},
};
use crate::{LimitError, Pixels, Result};

pub struct Png {
    writer: png::Writer<PngFile>,
    alpha: bool,
}

impl Png {
    pub fn still(path: &Path, clip: &Clip) -> Result<Self> {
        Ok(Self { writer: start(path, clip.size, clip.alpha)?.write_header().map_err(failed)?, alpha: clip.alpha })
    }

    pub fn animated(path: &Path, clip: &Clip) -> Result<Self> {
        let frames = clip.frames.unwrap_or(1);
        let (numerator, denominator) = delay(clip.fps);
        let mut encoder = start(path, clip.size, clip.alpha)?;
        encoder.set_animated(frames.try_into().map_err(|_| LimitError::ApngFrames(frames))?, 0).map_err(failed)?;
        encoder.set_frame_delay(numerator, denominator).map_err(failed)?;
        Ok(Self { writer: encoder.write_header().map_err(failed)?, alpha: clip.alpha })
    }
}

/// The fraction of 16-bit numbers that is nearest to `1 / fps`.
fn delay(fps: f64) -> (u16, u16) {
    let fractions = (1..=1001u16).map(|numerator| (numerator, (f64::from(numerator) * fps).round().max(1.0) as u16));
    let error = |(numerator, denominator): (u16, u16)| (f64::from(denominator) / f64::from(numerator) - fps).abs();
    fractions.min_by(|&a, &b| error(a).total_cmp(&error(b))).expect("there are fractions")
}

impl Encoder for Png {
    fn frame(&mut self, pixels: Pixels) -> Result<()> {
        self.writer.write_image_data(&channels(pixels.rgba(), self.alpha)).map_err(failed)
    }

    fn finish(self: Box<Self>) -> Result<Option<String>> {
        self.writer.finish().map_err(failed).map(|()| None)
    }
}
