//! Giving a picture another size.

use image::{
    DynamicImage,
    imageops::{self, FilterType},
};

use crate::Size;

/// `image`, which is 8-bit or 16-bit RGBA, at `size`. A pixel's colour counts as much as the pixel is opaque.
pub fn resample(image: &DynamicImage, Size { width, height }: Size) -> DynamicImage {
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
