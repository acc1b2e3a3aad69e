//! What fills a resource from outside: a picture, a NumPy array, a clip or a camera.
//! The header is read with the sketch, and the pixels only when they are needed.

mod resample;

use std::{
    hash::BuildHasher,
    io,
    path::Path,
    sync::{Arc, OnceLock},
};

use image::DynamicImage;
pub use resample::resample;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{
    Files,
    array::{ArrayType, npy},
    plan::Plan,
};
use crate::{
    Error, Place, Result, Size,
    media::{Camera, Clip, still},
};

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
    Clip(Arc<Clip>),
    /// Only the process that opened it has it.
    Camera(#[serde(skip)] Option<Camera>),
}

impl PartialEq for Picture {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl Picture {
    /// Opens the file at `path`, which a pragma names at `place`.
    pub fn open(path: &Path, place: &Place, files: &mut Files) -> Result<Self> {
        if path.is_dir() || (path.to_string_lossy().contains('*') && !path.exists()) {
            let advice = "it is not a file: numbered pictures are given as in frames/%04d.png";
            return Err(Error::file("read", path)(io::Error::other(advice)));
        }
        let open_clip = |stamp| {
            let Some(clip) = Clip::open(path, npy::MAGIC)? else { return Ok(None) };
            let name = path.display().to_string();
            Ok(Some(Self { deep: clip.is_deep, ..Self::new(name, clip.size, Content::Clip(clip.into()), stamp) }))
        };
        match files.open_clip(path, open_clip).map_err(Error::file("read", path))? {
            Some(picture) => Ok(Self { place: place.clone(), ..picture }),
            None => Self::open_still(path, place, files),
        }
    }

    /// [`Self::open`] for a picture or an array. An animation gives its first frame.
    pub fn open_still(path: &Path, place: &Place, files: &mut Files) -> Result<Self> {
        let parse = |encoded, hash| Self::parse(path, encoded, hash).map_err(Error::file("read", path));
        Ok(Self { place: place.clone(), ..files.read_picture(path, parse)? })
    }

    /// Opens the camera with this `name`, which is empty for the first.
    pub fn open_camera(name: &str, place: &Place) -> Result<Self> {
        let camera = Camera::open(name).map_err(Error::io("open the camera"))?;
        let fingerprint = rustc_hash::FxBuildHasher.hash_one(("camera", name));
        let picture = Self::new("the camera".into(), camera.size, Content::Camera(Some(camera)), fingerprint);
        Ok(Self { place: place.clone(), ..picture })
    }

    /// One white pixel, which fills whatever it is resampled to.
    pub fn white() -> Self {
        let pixel = image::RgbaImage::from_pixel(1, 1, [u8::MAX; 4].into());
        let decoded = Arc::new(Ok(pixel.into()).into());
        Self { decoded, ..Self::new("white".into(), Size::new(1, 1), Content::Still, 0) }
    }

    fn new(name: String, size: Size, content: Content, fingerprint: u64) -> Self {
        let place = Place::default();
        Self { name, size, deep: false, content, place, fingerprint, encoded: Arc::default(), decoded: Arc::default() }
    }

    fn parse(path: &Path, encoded: Vec<u8>, fingerprint: u64) -> io::Result<Self> {
        let (size, deep, content) = if encoded.starts_with(npy::MAGIC) {
            let header = npy::Header::parse(&encoded).map_err(io::Error::other)?;
            (header.size().unwrap_or(Plan::DEFAULT_SIZE), !header.has_bytes(), Content::Array(header))
        } else {
            let header = still::Header::of(&encoded)?;
            (header.size, header.is_deep, Content::Still)
        };
        let picture = Self::new(path.display().to_string(), size, content, fingerprint);
        Ok(Self { deep, encoded: Arc::new(encoded.into()), ..picture })
    }

    /// Whether it fills its resource afresh for each frame.
    pub fn moves(&self) -> bool {
        matches!(self.content, Content::Clip(_) | Content::Camera(_))
    }

    pub fn clip(&self) -> Option<&Clip> {
        if let Content::Clip(clip) = &self.content { Some(clip) } else { None }
    }

    pub fn array(&self) -> Option<&npy::Header> {
        if let Content::Array(header) = &self.content { Some(header) } else { None }
    }

    pub fn is_array(&self) -> bool {
        self.array().is_some()
    }

    /// If it is an array, its bytes for the resource called `name`, which has the `wanted` type.
    /// The error for an array that doesn't fit ends with the `advice`.
    pub fn array_bytes(&self, name: &str, wanted: &ArrayType, advice: &str) -> Option<Result<Vec<u8>>> {
        let header = self.array()?;
        let misfit =
            |needed| self.place.error(format!("{} holds {header}, but `{name}` needs {needed}{advice}", self.name));
        Some(header.convert(&self.encoded, wanted).map_err(|needed| misfit(needed).into()))
    }

    /// Does now what would otherwise hold up its first use.
    pub fn prepare(&self) -> Result<()> {
        if let Content::Still = self.content { self.pixels().map(drop) } else { Ok(()) }
    }

    /// The pixels in sRGB, as 8-bit RGBA or, if it is [`Self::deep`], 16-bit RGBA.
    pub fn pixels(&self) -> Result<&DynamicImage> {
        let decoded = self.decoded.get_or_init(|| still::decode(&self.encoded).map_err(|error| error.to_string()));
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
