//! Decoding one picture: a PNG, a JPEG or a GIF.

use std::io::{self, Cursor};

use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, metadata::Orientation};

use super::profile;
use crate::Size;

/// What is known of a picture before it is decoded.
pub struct Header {
    /// Its size after any EXIF rotation.
    pub size: Size,
    /// Whether it has more than 8 bits a channel.
    pub is_deep: bool,
}

fn decoder(bytes: &[u8]) -> io::Result<impl ImageDecoder> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    // The size is checked against pixcl's own limit before anything is decoded.
    reader.no_limits();
    reader.into_decoder().map_err(|error| match error {
        ImageError::Unsupported(_) => io::Error::other("it is not a PNG, a JPEG or a GIF"),
        other => io::Error::other(other),
    })
}

/// Whether `bytes` are a JPEG that has no end, for which the decoder would make up grey.
fn is_cut_short(bytes: &[u8]) -> bool {
    let Some(mut rest) = bytes.strip_prefix(b"\xff\xd8") else { return false };
    // A thumbnail in one of the segments before the scan has an end of its own.
    while let &[0xff, ..=0xd9 | 0xdb..=0xfe, high, low, ..] = rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).rev().any(|pair| pair == b"\xff\xd9")
}

pub(super) fn check_size(size: Size) -> io::Result<Size> {
    const MAX_PIXELS: usize = 8192 * 8192;
    if size.checked().is_err() || size.area() > MAX_PIXELS {
        let limit = format!("{} a side and 8192x8192 in all", Size::MAX_SIDE);
        return Err(io::Error::other(format!("{size} is past the limit of {limit}")));
    }
    Ok(size)
}

impl Header {
    pub fn of(encoded: &[u8]) -> io::Result<Self> {
        use Orientation::*;
        let mut header = decoder(encoded)?;
        if is_cut_short(encoded) {
            return Err(io::Error::other("the file is cut short"));
        }
        let size = match (header.dimensions(), header.orientation()) {
            ((across, down), Ok(Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH)) => Size::new(down, across),
            ((across, down), _) => Size::new(across, down),
        };
        let is_deep = header.color_type().bytes_per_pixel() > header.color_type().channel_count();
        Ok(Self { size: check_size(size)?, is_deep })
    }
}

/// The pixels in sRGB, as 8-bit RGBA or, if the picture is deep, 16-bit RGBA.
pub fn decode(encoded: &[u8]) -> io::Result<DynamicImage> {
    let header = Header::of(encoded)?;
    let mut decoder = decoder(encoded)?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let icc = decoder.icc_profile().map_err(io::Error::other)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(io::Error::other)?;
    image.apply_orientation(orientation);
    let mut image = if header.is_deep { image.into_rgba16().into() } else { image.into_rgba8().into() };
    // Browsers and editors show a picture whose profile is damaged as if it had none.
    if let Some(Err(error)) = icc.map(|icc| profile::convert_to_srgb(&mut image, &icc)) {
        log::warn!("a picture's colour profile is ignored: {error}");
    }
    Ok(image)
}
