//! PNG: one picture, an animation, or a numbered sequence.

use std::{
    borrow::Cow,
    fs::File,
    io::BufWriter,
    path::{Path, PathBuf},
};

use super::{Clip, Encoder, failed, ordered::Ordered};
use crate::{Error, Pixels, Result, Size};

type Output = BufWriter<File>;

pub(super) fn start(path: &Path, size: Size, alpha: bool) -> Result<png::Encoder<'static, Output>> {
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(path).map_err(failed)?), size.width, size.height);
    encoder.set_color(if alpha { png::ColorType::Rgba } else { png::ColorType::Rgb });
    // Pixel art is runs and repeats, which a quick search finds and which most filters break up.
    encoder.set_deflate_compression(png::DeflateCompression::Level(3));
    encoder.set_filter(png::Filter::Up);
    Ok(encoder)
}

/// The bytes of `pixels` in a PNG with or without alpha.
pub(super) fn channels(pixels: &[[u8; 4]], alpha: bool) -> Cow<'_, [u8]> {
    if alpha {
        pixels.as_flattened().into()
    } else {
        pixels.iter().map(|&[r, g, b, _]| [r, g, b]).collect::<Vec<_>>().into_flattened().into()
    }
}

pub fn write_still(path: &Path, pixels: &Pixels, alpha: bool) -> Result<()> {
    let mut writer = start(path, pixels.size(), alpha)?.write_header().map_err(failed)?;
    writer.write_image_data(&channels(pixels.rgba(), alpha)).and_then(|()| writer.finish()).map_err(failed)
}

pub struct Png {
    writer: png::Writer<Output>,
    alpha: bool,
}

impl Png {
    pub fn new(path: &Path, clip: &Clip, always_animated: bool) -> Result<Self> {
        let mut encoder = start(path, clip.size, clip.alpha)?;
        let frames = clip.frames.unwrap_or(1);
        if always_animated || frames > 1 {
            let frames = frames.try_into().map_err(|_| Error::Limit(format!("an APNG can't hold {frames} frames")))?;
            let (numerator, denominator) = delay(clip.fps);
            encoder
                .set_animated(frames, 0)
                .and_then(|()| encoder.set_frame_delay(numerator, denominator))
                .map_err(failed)?;
        }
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

/// A file name with `%d` or `%04d` in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    before: String,
    digits: usize,
    after: String,
}

impl Pattern {
    pub fn of(name: &str) -> Option<Self> {
        name.match_indices('%').find_map(|(at, _)| {
            let (width, after) = name[at + 1..].split_once('d')?;
            let digits = if width.is_empty() { 0 } else { width.parse().ok().filter(|&digits| digits <= 20)? };
            // The `d` of `50%discount` and `my%20dog` starts a word.
            let is_word = !width.starts_with('0') && after.starts_with(char::is_alphabetic);
            (!is_word).then(|| Self { before: name[..at].into(), digits, after: after.into() })
        })
    }

    fn name(&self, number: u64) -> String {
        let Self { before, digits, after } = self;
        format!("{before}{number:0digits$}{after}")
    }

    /// The frame whose file is called `name`.
    pub fn number(&self, name: &str) -> Option<u64> {
        let number = name.strip_prefix(&self.before)?.strip_suffix(&self.after)?.parse().ok()?;
        (self.name(number) == name).then_some(number)
    }
}

pub struct Sequence {
    folder: PathBuf,
    pattern: Pattern,
    number: u64,
    alpha: bool,
    jobs: Ordered<Result<()>>,
}

impl Sequence {
    pub fn new(folder: PathBuf, pattern: Pattern, clip: &Clip) -> Self {
        Self { folder, pattern, number: clip.start, alpha: clip.alpha, jobs: Ordered::new(clip.size) }
    }
}

impl Encoder for Sequence {
    fn frame(&mut self, pixels: Pixels) -> Result<()> {
        let (path, alpha) = (self.folder.join(self.pattern.name(self.number)), self.alpha);
        self.number += 1;
        self.jobs.push(move || write_still(&path, &pixels, alpha)).unwrap_or(Ok(()))
    }

    fn finish(mut self: Box<Self>) -> Result<Option<String>> {
        std::iter::from_fn(|| self.jobs.pop()).try_for_each(|written| written).map(|()| None)
    }
}
