//! The formats that frames can be written in, by the output's name.

use std::path::Path;

use super::{
    Clip, Encoder, Gif, Staging,
    apng::Png,
    sequence::{Pattern, Sequence},
    sheet, video,
};
use crate::Result;

#[derive(Clone, Debug, PartialEq)]
pub enum FileFormat {
    /// It is animated if there are several frames.
    Png,
    Apng,
    Sequence(Pattern),
    Sheet,
    Gif,
    Video(video::Container),
}

impl FileFormat {
    pub fn of(path: &Path) -> Option<Self> {
        let pattern = Pattern::of(&path.file_name()?.to_string_lossy());
        match path.extension()?.to_string_lossy().to_lowercase().as_str() {
            "png" => Some(pattern.map_or(Self::Png, Self::Sequence)),
            "apng" => Some(Self::Apng),
            "gif" => Some(Self::Gif),
            "mp4" => Some(Self::Video(video::Container::Mp4)),
            "webm" => Some(Self::Video(video::Container::WebM)),
            _ => None,
        }
    }

    /// Whether the output called `name` includes a file called `other`.
    pub fn writes(&self, name: &Path, clip: &Clip, other: &Path) -> bool {
        let Self::Sequence(pattern) = self else { return name == other };
        let number = pattern.number(&other.to_string_lossy()).and_then(|number| number.checked_sub(clip.start));
        number.is_some_and(|number| clip.frames.is_none_or(|frames| number < frames))
    }

    /// An encoder that writes into `staging` the file or files called `name`.
    pub fn encoder(&self, staging: &Staging, name: &Path, clip: &Clip) -> Result<Box<dyn Encoder>> {
        let path = staging.path(name);
        Ok(match self {
            Self::Png if clip.frames == Some(1) => Box::new(Png::still(&path, clip)?),
            Self::Png | Self::Apng => Box::new(Png::animated(&path, clip)?),
            Self::Sequence(pattern) => Box::new(Sequence::new(staging.path(Path::new("")), pattern.clone(), clip)),
            Self::Sheet => {
                sheet::check_json(&staging.target(name))?;
                Box::new(sheet::Sheet::new(&path, clip)?)
            }
            Self::Gif => Box::new(Gif::new(&path, clip)?),
            Self::Video(container) => Box::new(video::Video::new(&path, clip, *container)?),
        })
    }
}
