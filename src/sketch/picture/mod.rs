//! Input files: images and NumPy arrays. The header is read with the sketch, and the pixels only when they are needed.

mod profile;
mod resample;

use std::{
    io::Cursor,
    path::Path,
    sync::{Arc, OnceLock},
};

use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, metadata::Orientation};
pub use resample::resample;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{
    Files,
    array::{ArrayType, npy},
    plan::Plan,
};
use crate::{Place, Result, Size};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Picture {
    pub name: String,
    /// Its size after any EXIF rotation.
    pub size: Size,
    /// Whether it has more than 8 bits a channel.
    pub deep: bool,
    pub content: Content,
    place: Place,
    pub(super) fingerprint: u64,
    encoded: Arc<ByteBuf>,
    #[serde(skip)]
    decoded: Arc<OnceLock<Result<DynamicImage, String>>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Content {
    Still,
    /// Numbers that go into a resource as they are.
    Array(npy::Header),
}

impl PartialEq for Picture {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

fn decoder(bytes: &[u8]) -> Result<impl ImageDecoder, ImageError> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    // The size is checked against pixcl's own limit before anything is decoded.
    reader.no_limits();
    reader.into_decoder()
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

/// What is known of a file before it is decoded.
struct Header {
    size: Size,
    deep: bool,
    content: Content,
}

fn array_header(encoded: &[u8]) -> Result<Header, String> {
    let header = npy::Header::parse(encoded)?;
    Ok(Header {
        size: header.size().unwrap_or(Plan::DEFAULT_SIZE),
        deep: !header.has_bytes(),
        content: Content::Array(header),
    })
}

fn image_header(encoded: &[u8]) -> Result<Header, String> {
    const MAX_PIXELS: usize = 8192 * 8192;
    let mut header = decoder(encoded).map_err(|error| match error {
        ImageError::Unsupported(_) => "it is not a PNG, a JPEG or a NumPy array".into(),
        other => other.to_string(),
    })?;
    if is_cut_short(encoded) {
        return Err("the file is cut short".into());
    }
    use Orientation::*;
    let size = match (header.dimensions(), header.orientation()) {
        ((across, down), Ok(Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH)) => Size::new(down, across),
        ((across, down), _) => Size::new(across, down),
    };
    if size.checked().is_err() || size.area() > MAX_PIXELS {
        return Err(format!("{size} is past the limit of {} a side and 8192x8192 in all", Size::MAX_SIDE));
    }
    let deep = header.color_type().bytes_per_pixel() > header.color_type().channel_count();
    Ok(Header { size, deep, content: Content::Still })
}

impl Picture {
    /// Opens the file at `path`, which a pragma names at `place`.
    pub fn open(path: &Path, place: &Place, files: &mut Files) -> Result<Self> {
        Ok(Self { place: place.clone(), ..files.read_picture(path, |encoded, hash| Self::parse(path, encoded, hash))? })
    }

    /// One white pixel, which fills whatever it is resampled to.
    pub fn white() -> Self {
        let pixel = image::RgbaImage::from_pixel(1, 1, [u8::MAX; 4].into());
        Self {
            name: "white".into(),
            size: Size::new(1, 1),
            deep: false,
            content: Content::Still,
            place: Place::default(),
            fingerprint: 0,
            encoded: Arc::default(),
            decoded: Arc::new(Ok(pixel.into()).into()),
        }
    }

    fn parse(path: &Path, encoded: Vec<u8>, fingerprint: u64) -> Result<Self> {
        let name = path.display().to_string();
        let header = if encoded.starts_with(npy::MAGIC) { array_header(&encoded) } else { image_header(&encoded) };
        let Header { size, deep, content } =
            header.map_err(|reason| crate::Error::file("read", path)(std::io::Error::other(reason)))?;
        let encoded = Arc::new(encoded.into());
        Ok(Self { name, size, deep, content, place: Place::default(), fingerprint, encoded, decoded: Arc::default() })
    }

    pub fn array(&self) -> Option<&npy::Header> {
        if let Content::Array(header) = &self.content { Some(header) } else { None }
    }

    /// If it is an array, its bytes for the resource called `name`, which has the `wanted` type.
    pub fn array_bytes(&self, name: &str, wanted: &ArrayType) -> Option<Result<Vec<u8>>> {
        let header = self.array()?;
        let misfit = |needed| self.place.error(format!("{} holds {header}, but `{name}` needs {needed}", self.name));
        Some(header.convert(&self.encoded, wanted).map_err(|needed| misfit(needed).into()))
    }

    /// Does now what would otherwise hold up its first use.
    pub fn prepare(&self) -> Result<()> {
        if let Content::Still = self.content { self.pixels().map(drop) } else { Ok(()) }
    }

    /// The pixels in sRGB, as 8-bit RGBA or, if it is [`Self::deep`], 16-bit RGBA.
    pub fn pixels(&self) -> Result<&DynamicImage> {
        let decode = || {
            let mut decoder = decoder(&self.encoded)?;
            let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
            let icc = decoder.icc_profile()?;
            let mut image = DynamicImage::from_decoder(decoder)?;
            image.apply_orientation(orientation);
            let mut image = if self.deep { image.into_rgba16().into() } else { image.into_rgba8().into() };
            // Browsers and editors show a picture whose profile is damaged as if it had none.
            if let Some(Err(error)) = icc.map(|icc| profile::convert_to_srgb(&mut image, &icc)) {
                log::warn!("the colour profile of {} is ignored: {error}", self.name);
            }
            Ok(image)
        };
        let decoded = self.decoded.get_or_init(|| decode().map_err(|error: ImageError| error.to_string()));
        decoded.as_ref().map_err(|reason| self.place.error(format!("cannot read {}: {reason}", self.name)).into())
    }

    /// Shares the bytes and the pixels of the same picture among `others`, if it is there.
    pub fn adopt<'a>(&mut self, others: impl IntoIterator<Item = &'a Self>) {
        if let Some(same) = others.into_iter().find(|other| *other == self) {
            self.encoded = same.encoded.clone();
            self.decoded = same.decoded.clone();
        }
    }

    /// Keeps only what [`Self::adopt`] needs to know it by.
    pub fn empty(&mut self) {
        self.encoded = Arc::default();
        self.decoded = Arc::default();
    }
}
