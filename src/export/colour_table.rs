//! The colour table of an indexed PNG. It starts as the sketch's palette, in that order.

use rustc_hash::FxHashMap;

use super::Clip;
use crate::Pixels;

const MOST: usize = 256;
/// What every pixel with no alpha at all is filed under.
const CLEAR: [u8; 4] = [0; 4];

pub struct ColourTable {
    pub entries: Vec<[u8; 4]>,
    indices: FxHashMap<[u8; 4], u8>,
}

fn key(colour: [u8; 4]) -> [u8; 4] {
    if colour[3] == 0 { CLEAR } else { colour }
}

impl ColourTable {
    /// The table for `clip`, if it has a palette that fits in one.
    pub fn of(clip: &Clip) -> Option<Self> {
        if clip.palette.is_empty() || clip.palette.len() > MOST {
            return None;
        }
        let mut table = Self { entries: Vec::new(), indices: FxHashMap::default() };
        // A pixel's alpha is the kernel's, so an entry's own matters only when it is zero.
        for &[r, g, b, alpha] in &clip.palette {
            table.push([r, g, b, if alpha == 0 { 0 } else { 255 }]);
        }
        if clip.alpha { table.with(CLEAR) } else { Some(table) }
    }

    fn push(&mut self, colour: [u8; 4]) {
        self.indices.entry(key(colour)).or_insert(self.entries.len() as u8);
        self.entries.push(colour);
    }

    fn with(mut self, colour: [u8; 4]) -> Option<Self> {
        if !self.indices.contains_key(&key(colour)) {
            if self.entries.len() == MOST {
                return None;
            }
            self.push(colour);
        }
        Some(self)
    }

    /// The same with an entry for each other colour of `pixels`, such as a half-clear one, unless they are too many.
    pub fn admitting(self, pixels: &Pixels) -> Option<Self> {
        pixels.rgba().chunk_by(PartialEq::eq).try_fold(self, |table, run| table.with(run[0]))
    }

    /// The index of each of `pixels`. A colour that the table lacks, as in a sheet's spare cell, gets the first entry.
    pub fn indices(&self, pixels: &[[u8; 4]]) -> Vec<u8> {
        let mut indices = Vec::with_capacity(pixels.len());
        for run in pixels.chunk_by(PartialEq::eq) {
            let index = self.indices.get(&key(run[0])).copied().unwrap_or(0);
            indices.resize(indices.len() + run.len(), index);
        }
        indices
    }
}
