//! Starting a PNG of many frames, whose colour table must be written before the first of them.

use std::{
    fs::File,
    io::{Read, Seek, Write},
    path::Path,
};

use super::{Clip, Encoder, colour_table::ColourTable, failed, png::Storage};
use crate::{Pixels, Result, Size};

type Start = Box<dyn FnOnce(Storage) -> Result<Box<dyn Encoder>> + Send>;

/// Gives the encoder that `start` makes for the storage which suits `clip`. Frames may wait in a file in `folder`.
pub fn with_storage(clip: &Clip, folder: &Path, start: Start) -> Result<Box<dyn Encoder>> {
    let table = ColourTable::of(clip);
    // With alpha, any frame may bring a half-clear colour that the palette lacks.
    if table.is_none() || !clip.alpha {
        return start(Storage { table, alpha: clip.alpha });
    }
    let file = tempfile::tempfile_in(folder).map_err(failed)?;
    Ok(Box::new(Spool { file, size: clip.size, count: 0, table, start }))
}

/// It keeps the frames in a file until their colours are all known.
struct Spool {
    file: File,
    size: Size,
    count: u64,
    table: Option<ColourTable>,
    start: Start,
}

impl Encoder for Spool {
    fn frame(&mut self, pixels: Pixels) -> Result<()> {
        self.table = self.table.take().and_then(|table| table.admitting(&pixels));
        self.count += 1;
        self.file.write_all(pixels.bytes()).map_err(failed)
    }

    fn finish(mut self: Box<Self>) -> Result<Option<String>> {
        let mut encoder = (self.start)(Storage { table: self.table, alpha: true })?;
        self.file.rewind().map_err(failed)?;
        for _ in 0..self.count {
            let mut pixels = Pixels::black(self.size);
            self.file.read_exact(pixels.rgba_mut().as_flattened_mut()).map_err(failed)?;
            encoder.frame(pixels)?;
        }
        encoder.finish()
    }
}
