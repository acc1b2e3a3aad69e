//! The formats that frames can be written in, by the output's name.

use std::path::{Path, PathBuf};

use super::{
    Clip, Encoder, Gif, Staging,
    apng::{Apng, Still},
    sequence::Sequence,
    sheet::{self, Sheet},
    spool, video,
};
use crate::{Result, media::Pattern};

#[derive(Clone, Debug, PartialEq)]
pub enum FileFormat {
    /// It is animated if there are several frames.
    Png,
    Apng,
    Sequence(Pattern),
    /// With no number of columns, the grid is as near to a square as it can be.
    Sheet {
        columns: Option<u32>,
    },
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

    /// The names of the files that make up the output called `name`.
    pub fn names<'a>(&'a self, name: &Path, clip: &Clip) -> Box<dyn Iterator<Item = PathBuf> + 'a> {
        match self {
            Self::Sequence(pattern) => {
                let numbers = clip.start..clip.start + clip.frames.unwrap_or(1);
                Box::new(numbers.map(|number| pattern.name(number).into()))
            }
            Self::Sheet { .. } => Box::new([name.into(), name.with_extension("json")].into_iter()),
            Self::Png | Self::Apng | Self::Gif | Self::Video(_) => Box::new([name.into()].into_iter()),
        }
    }

    /// What to say of an earlier export's files that stay beside the one called `name`, and would pass for a part of it.
    pub fn leftovers(&self, staging: &Staging, name: &Path, clip: &Clip) -> Option<String> {
        match self {
            Self::Sequence(pattern) => {
                let next = pattern.name(clip.start + clip.frames.unwrap_or(1));
                let note = format!("{next} and any after it were there before, and are no part of this export");
                staging.target(Path::new(&next)).exists().then_some(note)
            }
            Self::Png => {
                let note = format!(
                    "{} describes a sheet, but this export had no --sheet",
                    name.with_extension("json").display()
                );
                sheet::has_own_json(&staging.target(name)).then_some(note)
            }
            _ => None,
        }
    }

    /// An encoder that writes into `staging` the file or files called `name`.
    pub fn encoder(&self, staging: &Staging, name: &Path, clip: &Clip) -> Result<Box<dyn Encoder>> {
        let path = staging.path(name);
        let folder = staging.path(Path::new(""));
        let own_clip = clip.clone();
        match self {
            Self::Png if clip.frames == Some(1) => Ok(Box::new(Still { path, clip: own_clip })),
            Self::Png | Self::Apng => spool::with_storage(
                clip,
                &folder,
                Box::new(move |storage| Ok(Box::new(Apng::new(&path, &own_clip, storage)?))),
            ),
            Self::Sequence(pattern) => Ok(Box::new(Sequence::new(folder, pattern.clone(), clip))),
            &Self::Sheet { columns } => {
                sheet::check_json(&staging.target(name))?;
                let grid = sheet::grid(clip, columns)?;
                let start = move |storage| Ok(Box::new(Sheet::new(path, own_clip, grid, storage)) as _);
                spool::with_storage(clip, &folder, Box::new(start))
            }
            Self::Gif => Ok(Box::new(Gif::new(&path, clip)?)),
            Self::Video(container) => Ok(Box::new(video::Video::new(&path, clip, *container)?)),
        }
    }
}
