//! Writing one PNG.

use std::{borrow::Cow, fs::File, io::BufWriter, path::Path};

use super::failed;
use crate::{Pixels, Result, Size};

pub type PngFile = BufWriter<File>;

pub(super) fn start(path: &Path, size: Size, alpha: bool) -> Result<png::Encoder<'static, PngFile>> {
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
