//! Pictures in host memory, and the formats of images on a device.

use std::sync::{Arc, Mutex, Weak};

use serde::{Deserialize, Serialize};

use crate::Size;

/// A picture in host memory: 8-bit RGBA, in rows from the top left.
#[derive(Clone, Debug)]
pub struct Pixels {
    size: Size,
    bytes: Vec<u8>,
    /// Where its memory goes when it is dropped, if that is still there.
    home: Weak<Mutex<Vec<Vec<u8>>>>,
}

/// The memory of dropped pictures, for the next ones. Fresh memory costs a large frame more than its transfer does.
#[derive(Default)]
pub struct Pool(Arc<Mutex<Vec<Vec<u8>>>>);

impl Pool {
    const MOST: usize = 4;

    /// A picture of `size` that holds anything.
    pub fn take(&self, size: Size) -> Pixels {
        let used = self.0.lock().ok().and_then(|mut free| free.pop()).filter(|bytes| bytes.len() == size.area() * 4);
        Pixels { size, bytes: used.unwrap_or_else(|| vec![0; size.area() * 4]), home: Arc::downgrade(&self.0) }
    }
}

impl Drop for Pixels {
    fn drop(&mut self) {
        if let Some(home) = self.home.upgrade()
            && let Ok(mut free) = home.lock()
            && free.len() < Pool::MOST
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
    pub(crate) fn make_opaque(&mut self) {
        for pixel in self.rgba_mut() {
            *pixel = opaque(*pixel);
        }
    }

    /// Takes a whole picture's `bytes`. Making them opaque on the way costs no second pass.
    pub(crate) fn copy_from(&mut self, bytes: &[u8], make_opaque: bool) {
        let copy = |(to, from): (&mut [[u8; 4]], &[[u8; 4]])| match make_opaque {
            true => to.iter_mut().zip(from).for_each(|(to, &from)| *to = opaque(from)),
            false => to.copy_from_slice(from),
        };
        // One core copies several times slower than a GPU sends, so a large picture gets up to six.
        let length = self.size.area().div_ceil(6).max(1 << 19);
        let mut parts = self.rgba_mut().chunks_mut(length).zip(bytes.as_chunks().0.chunks(length));
        std::thread::scope(|scope| {
            let own = parts.next();
            parts.for_each(|part| drop(scope.spawn(move || copy(part))));
            own.into_iter().for_each(copy);
        });
    }

    /// Each pixel as a square of `factor` by `factor`.
    pub(crate) fn scaled(self, factor: u32) -> Self {
        if factor == 1 {
            return self;
        }
        let mut scaled = Self::black(Size::new(self.size.width * factor, self.size.height * factor));
        let (factor, width) = (factor as usize, scaled.size.width as usize);
        let bands = scaled.rgba_mut().chunks_exact_mut(width * factor);
        for (band, row) in bands.zip(self.rgba().chunks_exact(self.size.width as usize)) {
            band.chunks_exact_mut(factor).zip(row).for_each(|(run, &pixel)| run.fill(pixel));
            (1..factor).for_each(|line| band.copy_within(..width, line * width));
        }
        scaled
    }
}

/// How an image on a device stores its four channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    Rgba8,
    Rgba16F,
    Rgba32F,
    Rgba8Ui,
    Rgba32Ui,
    Rgba32I,
}

impl Format {
    pub const NAMES: [(&str, Self); 6] = [
        ("rgba8", Self::Rgba8),
        ("rgba16f", Self::Rgba16F),
        ("rgba32f", Self::Rgba32F),
        ("rgba8ui", Self::Rgba8Ui),
        ("rgba32ui", Self::Rgba32Ui),
        ("rgba32i", Self::Rgba32I),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    pub fn pixel_bytes(self) -> usize {
        match self {
            Self::Rgba8 | Self::Rgba8Ui => 4,
            Self::Rgba16F => 8,
            Self::Rgba32F | Self::Rgba32Ui | Self::Rgba32I => 16,
        }
    }

    /// What follows `read_image` and `write_image` in the calls that suit this format.
    pub fn call_suffix(self) -> &'static str {
        match self {
            Self::Rgba8 | Self::Rgba16F | Self::Rgba32F => "f",
            Self::Rgba8Ui | Self::Rgba32Ui => "ui",
            Self::Rgba32I => "i",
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
