//! Bringing a picture that has a colour profile into sRGB.

use std::sync::Arc;

use image::DynamicImage;
use moxcms::{CmsError, ColorProfile, DataColorSpace, Layout, TransformExecutor, TransformOptions};

type Transform<Channel> = Arc<dyn TransformExecutor<Channel> + Send + Sync>;

/// Converts `image`, which is 8-bit or 16-bit RGBA, from the profile in `icc`. One that is in sRGB keeps its bytes.
pub fn convert_to_srgb(image: &mut DynamicImage, icc: &[u8]) -> Result<(), CmsError> {
    let profile = ColorProfile::new_from_slice(icc)?;
    let layout = match profile.color_space {
        DataColorSpace::Rgb => Layout::Rgb,
        DataColorSpace::Gray => Layout::Gray,
        // The decoder has already made RGB of any other model, so the profile no longer applies.
        _ => return Ok(()),
    };
    let srgb = ColorProfile::new_srgb();
    let options = TransformOptions::default();
    let of_bytes = profile.create_transform_8bit(layout, &srgb, Layout::Rgb, options)?;
    if is_srgb(&of_bytes, layout)? {
        return Ok(());
    }
    match image {
        DynamicImage::ImageRgba8(pixels) => apply(&of_bytes, layout, pixels.as_chunks_mut().0),
        DynamicImage::ImageRgba16(pixels) => {
            let of_shorts = profile.create_transform_16bit(layout, &srgb, Layout::Rgb, options)?;
            apply(&of_shorts, layout, pixels.as_chunks_mut().0)
        }
        _ => unreachable!("a picture is decoded to RGBA"),
    }
}

/// There are many sRGB profiles, under many names, so one is known by moving no colour further than rounding does.
fn is_srgb(transform: &Transform<u8>, layout: Layout) -> Result<bool, CmsError> {
    let level = |step: u16| (step % 6 * 39 + 30) as u8;
    let probe = |index: u16| match layout {
        Layout::Gray => [index as u8; 4],
        _ => [level(index), level(index / 6), level(index / 36), 255],
    };
    let before: Vec<_> = (0..216).map(probe).collect();
    let mut after = before.clone();
    apply(transform, layout, &mut after)?;
    Ok(before.as_flattened().iter().zip(after.as_flattened()).all(|(old, new)| old.abs_diff(*new) <= 1))
}

/// Converts the colours of `pixels`, and leaves their alpha.
fn apply<Channel: Copy + Default>(
    transform: &Transform<Channel>,
    layout: Layout,
    pixels: &mut [[Channel; 4]],
) -> Result<(), CmsError> {
    for chunk in pixels.chunks_mut(4096) {
        let source: Vec<_> = match layout {
            Layout::Gray => chunk.iter().map(|pixel| pixel[0]).collect(),
            _ => chunk.iter().map(|&[r, g, b, _]| [r, g, b]).collect::<Vec<_>>().into_flattened(),
        };
        let mut converted = vec![[Channel::default(); 3]; chunk.len()];
        transform.transform(&source, converted.as_flattened_mut())?;
        for (pixel, rgb) in chunk.iter_mut().zip(converted) {
            pixel[..3].copy_from_slice(&rgb);
        }
    }
    Ok(())
}
