//! Numbered pictures, such as `in/%04d.png`.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    clip::{Clip, Decoder, Kind, Timed},
    still,
};
use crate::Size;

/// A file name with `%d` or `%04d` in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    before: String,
    digits: usize,
    after: String,
}

impl Pattern {
    pub fn of(name: &str) -> Option<Self> {
        name.match_indices('%').find_map(|(at, _)| {
            let (width, after) = name[at + 1..].split_once('d')?;
            let digits = if width.is_empty() { 0 } else { width.parse().ok().filter(|&digits| digits <= 20)? };
            // The `d` of `50%discount` and `my%20dog` starts a word.
            let is_word = !width.starts_with('0') && after.starts_with(char::is_alphabetic);
            (!is_word).then(|| Self { before: name[..at].into(), digits, after: after.into() })
        })
    }

    pub fn name(&self, number: u64) -> String {
        let Self { before, digits, after } = self;
        format!("{before}{number:0digits$}{after}")
    }

    /// The number that gives this `name`, if one does.
    fn number(&self, name: &str) -> Option<u64> {
        let number = name.strip_prefix(&self.before)?.strip_suffix(&self.after)?.parse().ok()?;
        (self.name(number) == name).then_some(number)
    }
}

/// The files that `path` stands for, in the order of their numbers. It is `None` if that is no pattern, or is a file.
pub(super) fn files(path: &Path) -> io::Result<Option<Vec<PathBuf>>> {
    let pattern = path.file_name().and_then(|name| Pattern::of(name.to_str()?));
    let Some(pattern) = pattern.filter(|_| !path.exists()) else { return Ok(None) };
    let mut numbers = Vec::new();
    for entry in fs::read_dir(path.with_file_name("."))? {
        numbers.extend(entry?.file_name().to_str().and_then(|name| pattern.number(name)));
    }
    if numbers.is_empty() {
        return Err(io::Error::new(io::ErrorKind::NotFound, format!("no file has a name like {}", pattern.name(1))));
    }
    numbers.sort_unstable();
    Ok(Some(numbers.into_iter().map(|number| path.with_file_name(pattern.name(number))).collect()))
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sequence {
    pub(super) files: Vec<PathBuf>,
}

/// What `interpret` makes of the bytes of `file`. An error names the file.
fn read<T>(file: &Path, interpret: impl FnOnce(&[u8]) -> io::Result<T>) -> io::Result<T> {
    let outcome = fs::read(file).and_then(|bytes| interpret(&bytes));
    outcome.map_err(|error| io::Error::other(format!("{}: {error}", file.display())))
}

impl Sequence {
    pub(super) fn open(files: Vec<PathBuf>) -> io::Result<Clip> {
        let still::Header { size, is_deep } = read(&files[0], still::Header::of)?;
        let length = files.len() as f64;
        let kind = Kind::Sequence(Self { files });
        Ok(Clip { size, is_deep, rate: None, length, slack: Clip::LEAST_SLACK, sound: None, kind })
    }

    /// The pictures from the one with the index `first`. Each must have this `size`.
    pub(super) fn decode(&self, first: usize, size: Size) -> Decoder {
        let numbered = self.files.clone().into_iter().enumerate().skip(first.min(self.files.len() - 1));
        let decode = move |bytes: &[u8]| {
            let picture = still::decode(bytes)?;
            let own = Size::new(picture.width(), picture.height());
            if own != size {
                return Err(io::Error::other(format!("it is {own}, but the first picture is {size}")));
            }
            Ok(picture)
        };
        Box::new(numbered.map(move |(index, file)| Ok(Timed { start: index as f64, picture: read(&file, decode)? })))
    }
}
