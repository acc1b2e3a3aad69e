//! Pictures in host memory, and the formats of images on a device.

use std::sync::{Mutex, Weak};

use serde::{Deserialize, Serialize};

use crate::Size;

/// A pool keeps the memory of no more pictures than this.
const MOST_POOLED: usize = 4;

/// A picture in host memory: 8-bit RGBA, in rows from the top left.
#[derive(Clone, Debug)]
pub struct Pixels {
    size: Size,
    bytes: Vec<u8>,
    /// Where its memory goes when it is dropped, if that is still there.
    home: Weak<Mutex<Vec<Vec<u8>>>>,
}

/// The memory of dropped pictures, for the next ones. Fresh memory costs a large frame more than its transfer does.
#[cfg(feature = "sketch")]
#[derive(Default)]
pub struct Pool(std::sync::Arc<Mutex<Vec<Vec<u8>>>>);

#[cfg(feature = "sketch")]
impl Pool {
    /// A picture of `size` that holds anything.
    pub fn take(&self, size: Size) -> Pixels {
        let used = self.0.lock().ok().and_then(|mut free| free.pop()).filter(|bytes| bytes.len() == size.area() * 4);
        Pixels {
            size,
            bytes: used.unwrap_or_else(|| vec![0; size.area() * 4]),
            home: std::sync::Arc::downgrade(&self.0),
        }
    }
}

impl Drop for Pixels {
    fn drop(&mut self) {
        if let Some(home) = self.home.upgrade()
            && let Ok(mut free) = home.lock()
            && free.len() < MOST_POOLED
        {
            free.push(std::mem::take(&mut self.bytes));
        }
    }
}

impl PartialEq for Pixels {
    fn eq(&self, other: &Self) -> bool {
        (self.size, &self.bytes) == (other.size, &other.bytes)
    }
}

impl Eq for Pixels {}

#[cfg(feature = "sketch")]
fn opaque(pixel: [u8; 4]) -> [u8; 4] {
    (u32::from_le_bytes(pixel) | 0xff00_0000).to_le_bytes()
}

impl Pixels {
    pub(crate) fn black(size: Size) -> Self {
        Self { size, bytes: vec![0; size.area() * 4], home: Weak::new() }
    }

    /// The width and height.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Four bytes a pixel, with no padding between rows.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The same memory as [`Self::bytes`], a pixel at a time.
    pub fn rgba(&self) -> &[[u8; 4]] {
        self.bytes.as_chunks().0
    }

    /// The pixel in column `x` of row `y`, if the picture has one.
    pub fn get(&self, x: u32, y: u32) -> Option<[u8; 4]> {
        (x < self.size.width && y < self.size.height)
            .then(|| self.rgba()[y as usize * self.size.width as usize + x as usize])
    }

    pub(crate) fn rgba_mut(&mut self) -> &mut [[u8; 4]] {
        self.bytes.as_chunks_mut().0
    }

    /// Many kernels write a meaningless alpha, so it counts only where the sketch asks for it.
    #[cfg(feature = "sketch")]
    pub(crate) fn make_opaque(&mut self) {
        for pixel in self.rgba_mut() {
            *pixel = opaque(*pixel);
        }
    }

    /// Takes a whole picture's `bytes`. Making them opaque on the way costs no second pass.
    #[cfg(feature = "sketch")]
    pub(crate) fn copy_from(&mut self, bytes: &[u8], make_opaque: bool) {
        let copy = |(to, from): (&mut [[u8; 4]], &[[u8; 4]])| {
            if make_opaque {
                for (to, &from) in to.iter_mut().zip(from) {
                    *to = opaque(from);
                }
            } else {
                to.copy_from_slice(from);
            }
        };
        // One core copies several times slower than a GPU sends, so a large picture gets up to six.
        let length = self.size.area().div_ceil(6).max(1 << 19);
        let mut parts = self.rgba_mut().chunks_mut(length).zip(bytes.as_chunks().0.chunks(length));
        std::thread::scope(|scope| {
            let own = parts.next();
            for part in parts {
                scope.spawn(move || copy(part));
            }
            if let Some(own) = own {
                copy(own);
            }
        });
    }

    /// The same picture at the top left of one of this `size`, cut off or filled up with zeros.
    #[cfg(feature = "window")]
    pub(crate) fn framed(self, size: Size) -> Self {
        if size == self.size {
            return self;
        }
        let mut framed = Self::black(size);
        let shared = size.width.min(self.size.width) as usize;
        let rows = self.rgba().chunks_exact(self.size.width as usize);
        for (to, from) in framed.rgba_mut().chunks_exact_mut(size.width as usize).zip(rows) {
            to[..shared].copy_from_slice(&from[..shared]);
        }
        framed
    }

    /// Each pixel as a square of `factor` by `factor`.
    #[cfg(feature = "window")]
    pub(crate) fn scaled(self, factor: u32) -> Self {
        if factor == 1 {
            return self;
        }
        let mut scaled = Self::black(Size::new(self.size.width * factor, self.size.height * factor));
        let factor = factor as usize;
        let width = scaled.size.width as usize;
        let bands = scaled.rgba_mut().chunks_exact_mut(width * factor);
        for (band, row) in bands.zip(self.rgba().chunks_exact(self.size.width as usize)) {
            for (run, &pixel) in band.chunks_exact_mut(factor).zip(row) {
                run.fill(pixel);
            }
            for line in 1..factor {
                band.copy_within(..width, line * width);
            }
        }
        scaled
    }
}

/// How an image on a device stores its four channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    Rgba8,
    Rgba16F,
    Rgba32F,
    Rgba8Ui,
    Rgba32Ui,
    Rgba32I,
}

/// What a kernel sees a channel as. It prints as the end of `read_image` and `write_image` in the calls that suit it.
#[cfg(feature = "sketch")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
pub enum Channel {
    #[strum(to_string = "f")]
    Float,
    #[strum(to_string = "ui")]
    Unsigned,
    #[strum(to_string = "i")]
    Signed,
}

impl Format {
    pub fn pixel_bytes(self) -> usize {
        match self {
            Self::Rgba8 | Self::Rgba8Ui => 4,
            Self::Rgba16F => 8,
            Self::Rgba32F | Self::Rgba32Ui | Self::Rgba32I => 16,
        }
    }

    #[cfg(feature = "sketch")]
    pub fn channel(self) -> Channel {
        match self {
            Self::Rgba8 | Self::Rgba16F | Self::Rgba32F => Channel::Float,
            Self::Rgba8Ui | Self::Rgba32Ui => Channel::Unsigned,
            Self::Rgba32I => Channel::Signed,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_in_parts_is_whole() {
        let mut pixels = Pixels::black(Size::new(1201, 1000));
        let bytes: Vec<_> = (0..pixels.bytes().len()).map(|at| (at % 251) as u8).collect();
        pixels.copy_from(&bytes, false);
        assert!(pixels.bytes() == bytes);
        pixels.copy_from(&bytes, true);
        assert!(pixels.rgba().iter().zip(bytes.chunks(4)).all(|(to, from)| to[..3] == from[..3] && to[3] == 255));
    }
}
