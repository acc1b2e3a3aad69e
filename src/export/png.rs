//! Writing one PNG.

use std::{borrow::Cow, fs::File, io::BufWriter, path::Path};

use super::{Clip, colour_table::ColourTable, failed};
use crate::{Pixels, Result, Size};

pub type PngFile = BufWriter<File>;

/// How a PNG stores its pixels.
pub struct Storage {
    /// With no table, each pixel has its own channels.
    pub table: Option<ColourTable>,
    pub alpha: bool,
}

impl Storage {
    pub fn start(&self, path: &Path, size: Size) -> Result<png::Encoder<'static, PngFile>> {
        let file = BufWriter::new(File::create(path).map_err(failed)?);
        let mut encoder = png::Encoder::new(file, size.width, size.height);
        // Pixel art is runs and repeats, which a quick search finds and which most filters break up.
        encoder.set_deflate_compression(png::DeflateCompression::Level(3));
        encoder.set_filter(png::Filter::Up);
        encoder.set_color(if self.alpha { png::ColorType::Rgba } else { png::ColorType::Rgb });
        if let Some(table) = &self.table {
            encoder.set_color(png::ColorType::Indexed);
            encoder.set_filter(png::Filter::NoFilter);
            encoder.set_palette(without_alpha(&table.entries));
            if self.alpha {
                encoder.set_trns(table.entries.iter().map(|entry| entry[3]).collect::<Vec<_>>());
            }
        }
        Ok(encoder)
    }

    pub fn bytes<'a>(&self, pixels: &'a [[u8; 4]]) -> Cow<'a, [u8]> {
        match &self.table {
            Some(table) => table.indices(pixels).into(),
            None if self.alpha => pixels.as_flattened().into(),
            None => without_alpha(pixels).into(),
        }
    }
}

fn without_alpha(pixels: &[[u8; 4]]) -> Vec<u8> {
    pixels.iter().map(|&[r, g, b, _]| [r, g, b]).collect::<Vec<_>>().into_flattened()
}

/// Writes `pixels`, which are a frame of `clip`.
pub fn write_still(path: &Path, pixels: &Pixels, clip: &Clip) -> Result<()> {
    let table = ColourTable::of(clip).and_then(|table| table.admitting(pixels));
    let storage = Storage { table, alpha: clip.alpha };
    let mut writer = storage.start(path, pixels.size())?.write_header().map_err(failed)?;
    writer.write_image_data(&storage.bytes(pixels.rgba())).and_then(|()| writer.finish()).map_err(failed)
}
