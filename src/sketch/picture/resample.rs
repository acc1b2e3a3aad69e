//! Giving a picture another size.

use std::collections::HashSet;

use image::{
    DynamicImage, RgbaImage,
    imageops::{self, FilterType},
};

use crate::Size;

/// Whether `image` is pixel art that keeps all its pixels at `size`, as whole blocks.
fn stays_crisp(image: &RgbaImage, size: Size) -> bool {
    const MOST_COLOURS: usize = 256;
    let own = Size::new(image.width(), image.height());
    let factor = |large: Size, small: Size| {
        let factor = large.width / small.width;
        (large == Size::new(factor * small.width, factor * small.height)).then_some(factor)
    };
    if let Some(side) = factor(own, size) {
        return image.enumerate_pixels().all(|(x, y, pixel)| *pixel == image[(x - x % side, y - y % side)]);
    }
    let mut colours = HashSet::new();
    factor(size, own).is_some() && image.pixels().all(|pixel| !colours.insert(pixel.0) || colours.len() <= MOST_COLOURS)
}

/// `image`, which is 8-bit or 16-bit RGBA, at `size`. A pixel's colour counts as much as the pixel is opaque.
pub fn resample(image: &DynamicImage, Size { width, height }: Size) -> DynamicImage {
    if image.as_rgba8().is_some_and(|pixels| stays_crisp(pixels, Size::new(width, height))) {
        return image.resize_exact(width, height, FilterType::Nearest);
    }
    let is_opaque = match image {
        DynamicImage::ImageRgba16(pixels) => pixels.pixels().all(|pixel| pixel[3] == u16::MAX),
        other => other.as_bytes().as_chunks().0.iter().all(|&[.., alpha]: &[u8; 4]| alpha == u8::MAX),
    };
    if is_opaque {
        return image.resize_exact(width, height, FilterType::Triangle);
    }
    let mut weighted = image.to_rgba32f();
    for [r, g, b, alpha] in weighted.as_chunks_mut().0 {
        for channel in [r, g, b] {
            *channel *= *alpha;
        }
    }
    let mut resized = imageops::resize(&weighted, width, height, FilterType::Triangle);
    for [r, g, b, alpha] in resized.as_chunks_mut().0 {
        for channel in [r, g, b] {
            *channel /= alpha.max(f32::MIN_POSITIVE);
        }
    }
    let resized = DynamicImage::from(resized);
    match image {
        DynamicImage::ImageRgba16(_) => resized.into_rgba16().into(),
        _ => resized.into_rgba8().into(),
    }
}
