//! A GIF frame's colours: exact while there are at most 256, and quantised without flicker when there are more.

use quantette::{
    PaletteSize,
    deps::palette::Srgb,
    wu::{BinnerU8x3, WuU8x3},
};

use crate::{Pixels, export::Clip};

type Colour = [u8; 4];

/// In a cell: the screen shows the right colour here already.
pub const SAME: u16 = 0x100;
/// In a cell: what the screen shows must stay, and the index is of no use.
pub const KEEP: u16 = 0x200;

const CLEAR: Colour = [0; 4];

pub struct Indexed {
    /// For each pixel, its index and the flags above.
    pub cells: Vec<u16>,
    pub table: Vec<Colour>,
}

pub struct Indexer {
    alpha: bool,
    /// The sketch's palette, whose order is kept.
    palette: Vec<Colour>,
    exact: Table,
    /// Kept from frame to frame for as long as it fits, so that colours don't shimmer.
    quantiser: Option<Quantiser>,
    previous: Option<Pixels>,
    /// What a viewer shows after the previous frame.
    shown: Vec<Colour>,
    /// How many frames were not exact.
    pub quantised: u64,
}

impl Indexer {
    pub fn new(clip: &Clip) -> Self {
        let entries =
            clip.palette.iter().map(|&[r, g, b, a]| if clip.alpha && a == 0 { CLEAR } else { [r, g, b, 255] });
        let palette: Vec<_> = if clip.palette.len() <= 256 { entries.collect() } else { Vec::new() };
        let exact = Table::new(palette.clone());
        let shown = vec![CLEAR; clip.size.area()];
        Self { alpha: clip.alpha, palette, exact, quantiser: None, previous: None, shown, quantised: 0 }
    }

    pub fn index(&mut self, mut pixels: Pixels) -> Indexed {
        if self.alpha {
            for pixel in pixels.rgba_mut() {
                *pixel = if pixel[3] < 128 { CLEAR } else { [pixel[0], pixel[1], pixel[2], 255] };
            }
        }
        let indexed = self.exactly(pixels.rgba()).unwrap_or_else(|| self.approximately(pixels.rgba()));
        self.previous = Some(pixels);
        indexed
    }

    fn exactly(&mut self, pixels: &[Colour]) -> Option<Indexed> {
        // The table that is in use, then without the colours of earlier frames, then without the palette's.
        let mut starts = [self.palette.clone(), Vec::new()].into_iter();
        let mut cells = loop {
            match self.exact.index_all(pixels) {
                Some(cells) => break cells,
                None => self.exact = Table::new(starts.next()?),
            }
        };
        for ((cell, pixel), shown) in cells.iter_mut().zip(pixels).zip(&self.shown) {
            *cell |= if pixel == shown { SAME } else { 0 };
        }
        self.shown.copy_from_slice(pixels);
        self.quantiser = None;
        Some(Indexed { cells, table: self.exact.colours.clone() })
    }

    fn approximately(&mut self, pixels: &[Colour]) -> Indexed {
        self.quantised += 1;
        let before = self.previous.as_ref().map_or(&[][..], Pixels::rgba);
        let is_still = |at: usize| before.get(at) == Some(&pixels[at]);
        let moving = |step: usize| -> Vec<_> {
            (0..pixels.len())
                .step_by(step)
                .filter(|&at| !is_still(at) && pixels[at] != CLEAR)
                .map(|at| pixels[at])
                .collect()
        };
        // An odd step doesn't fall in with the rows or with a dither.
        let sample =
            Some(moving(pixels.len() >> 15 | 1)).filter(|sample| sample.len() >= 1024).unwrap_or_else(|| moving(1));
        let mut quantiser =
            self.quantiser.take().and_then(|quantiser| quantiser.if_fit_for(&sample)).unwrap_or_else(|| {
                // A frame with alpha is drawn whole, so the colours of its still pixels must stay in the table.
                let still = (0..pixels.len()).filter(|&at| self.alpha && is_still(at)).map(|at| self.shown[at]);
                let mut kept = Table::new(if self.alpha { vec![CLEAR] } else { Vec::new() });
                for colour in still {
                    if kept.colours.len() < 224 {
                        kept.index(colour);
                    }
                }
                let room = 255 - kept.colours.len();
                Quantiser::new(&sample, kept, if self.alpha { room * 3 / 4 } else { room })
            });
        let mut cell = |(at, shown): (usize, &mut Colour)| {
            let pixel = pixels[at];
            let is_still = is_still(at);
            if is_still && !self.alpha {
                return SAME | KEEP;
            }
            let kept =
                (is_still || pixel == CLEAR).then(|| quantiser.table.find(if is_still { *shown } else { CLEAR }));
            let index = kept.flatten().unwrap_or_else(|| quantiser.nearest(pixel));
            let colour = quantiser.table.colours[usize::from(index)];
            u16::from(index) | if std::mem::replace(shown, colour) == colour { SAME } else { 0 }
        };
        let cells = self.shown.iter_mut().enumerate().map(&mut cell).collect();
        Indexed { cells, table: self.quantiser.insert(quantiser).table.colours.clone() }
    }
}

/// Up to 256 colours, and a cache of where recent ones are.
struct Table {
    colours: Vec<Colour>,
    recent: Box<[Option<(Colour, u8)>; 4096]>,
}

impl Table {
    fn new(colours: Vec<Colour>) -> Self {
        Self { colours, recent: Box::new([None; 4096]) }
    }

    #[inline]
    fn find(&mut self, colour: Colour) -> Option<u8> {
        let entry = &mut self.recent[(u32::from_le_bytes(colour).wrapping_mul(0x9e37_79b1) >> 20) as usize];
        if entry.is_none_or(|(cached, _)| cached != colour) {
            *entry = Some((colour, self.colours.iter().position(|&known| known == colour)? as u8));
        }
        entry.map(|(_, index)| index)
    }

    /// Adds the colour if it is new. `None` means that the table is full.
    #[inline]
    fn index(&mut self, colour: Colour) -> Option<u8> {
        self.find(colour).or_else(|| u8::try_from(self.colours.len()).ok().inspect(|_| self.colours.push(colour)))
    }

    fn index_all(&mut self, pixels: &[Colour]) -> Option<Vec<u16>> {
        let mut cells = Vec::with_capacity(pixels.len());
        for &pixel in pixels {
            cells.push(self.index(pixel)?.into());
        }
        Some(cells)
    }
}

struct Quantiser {
    table: Table,
    /// For each colour of 6 bits a channel, 1 plus the nearest index, or 0 until it is needed.
    nearest: Vec<u8>,
    /// The error on the frame that it was made for.
    error: f64,
}

fn distance(a: Colour, b: Colour) -> i32 {
    [2, 4, 1].iter().zip(a.iter().zip(b)).map(|(weight, (&a, b))| weight * (i32::from(a) - i32::from(b)).pow(2)).sum()
}

impl Quantiser {
    /// Adds up to `count` colours that suit `sample` to `table`.
    fn new(sample: &[Colour], mut table: Table, count: usize) -> Self {
        let colours: Vec<_> = sample.iter().map(|&[r, g, b, _]| Srgb::new(r, g, b)).collect();
        let chosen = WuU8x3::run_slice(&colours, BinnerU8x3::<64, 64, 64>::new())
            .map(|wu| wu.palette(PaletteSize::from_u8_clamped(count as u8)));
        table.colours.extend(
            chosen.iter().flat_map(|palette| palette.iter()).map(|colour| [colour.red, colour.green, colour.blue, 255]),
        );
        let mut quantiser = Self { table, nearest: vec![0; 1 << 18], error: 0.0 };
        quantiser.error = quantiser.error_on(sample);
        quantiser
    }

    fn error_on(&mut self, sample: &[Colour]) -> f64 {
        let mut error = |&colour: &Colour| {
            let index = usize::from(self.nearest(colour));
            self.table.colours.get(index).map_or(f64::MAX, |&entry| distance(colour, entry).into())
        };
        sample.iter().step_by(7).map(&mut error).sum::<f64>() / sample.len().div_ceil(7).max(1) as f64
    }

    fn if_fit_for(mut self, sample: &[Colour]) -> Option<Self> {
        (self.error_on(sample) <= 1.5 * self.error + 20.0).then_some(self)
    }

    #[inline]
    fn nearest(&mut self, colour: Colour) -> u8 {
        let entry = &mut self.nearest[colour[..3].iter().fold(0, |key, &channel| key << 6 | usize::from(channel >> 2))];
        if *entry == 0 {
            let middle = colour.map(|channel| channel & 0xfc | 2);
            let opaque = (1..=u8::MAX).zip(&self.table.colours).filter(|(_, entry)| **entry != CLEAR);
            *entry = opaque.min_by_key(|(_, entry)| distance(middle, **entry)).map_or(1, |(number, _)| number);
        }
        *entry - 1
    }
}
