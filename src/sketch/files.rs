//! Reading a sketch's files, and remembering what each held so that a change can be told from a touch.

use std::{
    collections::BTreeMap,
    fs::File,
    hash::BuildHasher,
    io::{self, Read},
    path::{Path, PathBuf},
};

use super::gallery;

/// Every path that a load looked at, with its limit and a hash of its content, if it could be read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Files(BTreeMap<PathBuf, (u64, Option<u64>)>);

impl Files {
    pub const MAX_TEXT: u64 = 16 << 20;
    pub const MAX_PICTURE: u64 = 512 << 20;

    /// Reads a file of at most `limit` bytes. A name in angle brackets is one of the built-in files.
    pub fn read(&mut self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        if let Some(bytes) = gallery::built_in(path) {
            return Ok(bytes.to_vec());
        }
        let bytes = read_within(path, limit);
        self.0.insert(path.into(), (limit, bytes.as_deref().ok().map(fingerprint)));
        bytes
    }

    pub fn read_text(&mut self, path: &Path) -> io::Result<String> {
        self.read(path, Self::MAX_TEXT).map(|bytes| text(&bytes))
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    /// A number that stands for all their contents.
    pub fn fingerprint(&self) -> u64 {
        rustc_hash::FxBuildHasher.hash_one(&self.0)
    }

    /// Whether any of them holds something else now.
    pub fn changed(&self) -> bool {
        // A pipe gives its content once.
        self.0
            .iter()
            .filter(|(path, _)| path.is_file() || !path.exists())
            .any(|(path, &(limit, then))| read_within(path, limit).as_deref().ok().map(fingerprint) != then)
    }
}

fn read_within(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let too_large =
        || io::Error::new(io::ErrorKind::FileTooLarge, format!("it is past the limit of {} MiB", limit >> 20));
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    if length > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(length as usize);
    if file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

pub fn fingerprint(bytes: &[u8]) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(bytes)
}

/// UTF-8, or UTF-16 with a byte-order mark, with `\n` for every kind of line ending.
pub fn text(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

/// Where `written`, a path in a file in `folder`, leads. A sketch written on Windows has backslashes.
pub fn resolve(folder: &Path, written: &str) -> PathBuf {
    if gallery::built_in(Path::new(written)).is_some() {
        written.into()
    } else {
        folder.join(written.replace('\\', "/"))
    }
}
