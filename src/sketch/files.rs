//! Reading a sketch's files, and remembering what each held so that a change can be told from a touch.

use std::{
    collections::BTreeMap,
    fs::File,
    hash::BuildHasher,
    io::{self, Read},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use super::{Picture, gallery};
use crate::{
    Error, Result,
    media::{self, sound::Recording},
};

/// What a load looked at.
#[derive(Debug, Default)]
pub struct Files {
    /// Each path, with how it was looked at and the hash that this gave, if it could be read.
    seen: BTreeMap<PathBuf, (Look, Option<u64>)>,
    /// The clips and the sounds of this load and the one before, each with its stamp. Opening one takes a process.
    clips: BTreeMap<PathBuf, Picture>,
    recordings: BTreeMap<PathBuf, (u64, Recording)>,
    /// The pictures of this load and the one before. They are too large to read again at each save.
    pictures: BTreeMap<PathBuf, (Stamp, Picture)>,
    /// How far the clock that files are aged by is ahead of the system's. Only tests move it.
    clock_lead: Duration,
}

#[derive(Clone, Copy, Debug, Hash)]
enum Look {
    /// All its bytes, up to this limit.
    Content(u64),
    /// Only its length and its time, since a clip may be of any length.
    Stamp,
}

/// A file's identity, length and times. Any write changes it, even one that puts the modification time back.
#[derive(Debug, PartialEq)]
struct Stamp([u64; 3], [i64; 4]);

impl Stamp {
    /// FAT keeps times to 2 s, so a write may leave the stamp of a younger file as it is.
    #[cfg(unix)]
    const SETTLED_SECONDS: i64 = 2;

    #[cfg(unix)]
    fn of(path: &Path, now: SystemTime) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let now = now.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs() as i64;
        let it = path.metadata().ok()?;
        (it.is_file() && now - it.ctime() > Self::SETTLED_SECONDS)
            .then(|| Self([it.dev(), it.ino(), it.len()], [it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec()]))
    }

    /// Without a time of last change, only the content can tell.
    #[cfg(not(unix))]
    fn of(_: &Path, _: SystemTime) -> Option<Self> {
        None
    }
}

impl Files {
    pub const MAX_TEXT: u64 = 16 << 20;
    const MAX_PICTURE: u64 = 512 << 20;

    /// Reads a file of at most `limit` bytes. A name in angle brackets is one of the built-in files.
    pub fn read(&mut self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        self.read_hashed(path, limit).map(|(bytes, _)| bytes)
    }

    fn read_hashed(&mut self, path: &Path, limit: u64) -> io::Result<(Vec<u8>, u64)> {
        if let Some(bytes) = gallery::built_in(path) {
            return Ok((bytes.to_vec(), fingerprint(bytes)));
        }
        let read = read_within(path, limit);
        self.seen.insert(path.into(), (Look::Content(limit), read.as_ref().ok().map(|&(_, hash)| hash)));
        read
    }

    pub fn read_text(&mut self, path: &Path) -> io::Result<String> {
        self.read(path, Self::MAX_TEXT).map(|bytes| text(&bytes))
    }

    /// The picture that `parse` makes of the file's bytes and their hash, or that it made before if it is untouched.
    pub(super) fn read_picture(
        &mut self,
        path: &Path,
        parse: impl FnOnce(Vec<u8>, u64) -> Result<Picture>,
    ) -> Result<Picture> {
        if let Some(picture) = self.untouched(path).cloned() {
            self.seen.insert(path.into(), (Look::Content(Self::MAX_PICTURE), Some(picture.fingerprint)));
            return Ok(picture);
        }
        self.pictures.remove(path);
        // The stamp comes first, so that a write during the read outdates it.
        let stamp = self.stamp(path);
        let (bytes, hash) = self.read_hashed(path, Self::MAX_PICTURE).map_err(Error::file("read", path))?;
        let picture = parse(bytes, hash)?;
        self.pictures.extend(stamp.map(|stamp| (path.into(), (stamp, picture.clone()))));
        Ok(picture)
    }

    /// What `open` makes of the clip at `path` and its stamp, or made of it before. It is `None` if that is no clip.
    pub(super) fn open_clip(
        &mut self,
        path: &Path,
        open: impl FnOnce(u64) -> io::Result<Option<Picture>>,
    ) -> io::Result<Option<Picture>> {
        if gallery::built_in(path).is_some() || self.untouched(path).is_some() {
            return Ok(None);
        }
        let stamp = match self.note_stamp(path) {
            // Reading it says more exactly what is wrong with a single file.
            Err(_) if path.exists() => return Ok(None),
            stamp => stamp?,
        };
        if self.clips.get(path).is_none_or(|clip| clip.fingerprint != stamp) {
            self.clips.remove(path);
            self.clips.extend(open(stamp)?.map(|clip| (path.into(), clip)));
        }
        Ok(self.clips.get(path).cloned())
    }

    pub(super) fn open_recording(&mut self, path: &Path) -> io::Result<Recording> {
        let stamp = self.note_stamp(path)?;
        if self.recordings.get(path).is_none_or(|&(earlier, _)| earlier != stamp) {
            self.recordings.insert(path.into(), (stamp, Recording::open(path)?));
        }
        Ok(self.recordings[path].1.clone())
    }

    fn note_stamp(&mut self, path: &Path) -> io::Result<u64> {
        let stamp = media::stamp(path);
        self.seen.entry(path.into()).or_insert((Look::Stamp, stamp.as_ref().ok().copied()));
        stamp
    }

    fn stamp(&self, path: &Path) -> Option<Stamp> {
        Stamp::of(path, SystemTime::now() + self.clock_lead)
    }

    fn untouched(&self, path: &Path) -> Option<&Picture> {
        let (stamp, picture) = self.pictures.get(path)?;
        (self.stamp(path)? == *stamp).then_some(picture)
    }

    /// Gets ready for another load, and gives the paths of the last.
    pub fn begin_again(&mut self) -> Vec<PathBuf> {
        self.pictures.retain(|path, _| self.seen.contains_key(path));
        self.clips.retain(|path, _| self.seen.contains_key(path));
        self.recordings.retain(|path, _| self.seen.contains_key(path));
        std::mem::take(&mut self.seen).into_keys().collect()
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.seen.keys().map(PathBuf::as_path)
    }

    /// [`Self::paths`], and each file of each sequence.
    pub fn every_file(&self) -> impl Iterator<Item = &Path> {
        let sequences = self.clips.values().filter_map(Picture::clip).flat_map(|clip| clip.sequence_files());
        self.paths().chain(sequences.map(PathBuf::as_path))
    }

    /// A number that stands for all their contents.
    pub fn fingerprint(&self) -> u64 {
        rustc_hash::FxBuildHasher.hash_one(&self.seen)
    }

    /// Whether any of them holds something else now.
    pub fn changed(&self) -> bool {
        self.seen.iter().any(|(path, &(look, then))| {
            let Look::Content(limit) = look else { return media::stamp(path).ok() != then };
            let kept = self.untouched(path).map(|picture| picture.fingerprint);
            kept.or_else(|| read_within(path, limit).ok().map(|(_, hash)| hash)) != then
        })
    }
}

/// The file's bytes, and their hash.
fn read_within(path: &Path, limit: u64) -> io::Result<(Vec<u8>, u64)> {
    let too_large =
        || io::Error::new(io::ErrorKind::FileTooLarge, format!("it is past the limit of {} MiB", limit >> 20));
    // A sketch's files are read again at each save, which a pipe doesn't allow. Even opening one can wait for ever.
    let metadata = path.metadata()?;
    if !metadata.is_file() && !metadata.is_dir() {
        return Err(io::Error::other("it is a pipe, a device or standard input: save it as a file first"));
    }
    let file = File::open(path)?;
    let length = metadata.len();
    if length > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(length as usize);
    if file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(too_large());
    }
    let hash = fingerprint(&bytes);
    Ok((bytes, hash))
}

fn fingerprint(bytes: &[u8]) -> u64 {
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

#[cfg(all(test, unix))]
mod tests {
    use std::{fs, os::unix::fs::MetadataExt};

    use super::*;
    use crate::Place;

    #[test]
    fn a_picture_is_read_again_only_when_it_may_have_changed() {
        let folder = tempfile::tempdir().unwrap();
        let [here, away] = ["here", "away"].map(|name| folder.path().join(name));
        let path = here.join("a.png");
        let mut files = Files::default();
        fs::create_dir(&here).unwrap();
        let save = |grey: u8| image::GrayImage::from_pixel(1, 1, [grey].into()).save(&path).unwrap();
        let load = |files: &mut Files| {
            files.begin_again();
            Picture::open(&path, &Place::default(), files).unwrap()
        };
        let later = Duration::from_secs(Stamp::SETTLED_SECONDS as u64 + 1);
        save(10);
        files.clock_lead = later;
        let first = load(&mut files);
        let fingerprint = files.fingerprint();
        assert!(std::ptr::eq(first.pixels().unwrap(), load(&mut files).pixels().unwrap()), "it was read again");
        assert_eq!((files.changed(), files.fingerprint()), (false, fingerprint));

        // A folder that goes and comes back leaves the stamp as it was.
        fs::rename(&here, &away).unwrap();
        files.read_text(&path).unwrap_err();
        fs::rename(&away, &here).unwrap();
        assert!(files.changed());
        load(&mut files);

        // As `cp -p` leaves it: the same file, length and modification time.
        let before = fs::metadata(&path).unwrap();
        // The system's time of change moves in ticks.
        while fs::metadata(&path).unwrap().ctime_nsec() == before.ctime_nsec() {
            save(20);
            File::open(&path).unwrap().set_modified(before.modified().unwrap()).unwrap();
        }
        assert_eq!(fs::metadata(&path).unwrap().len(), before.len());
        for lead in [Duration::ZERO, later] {
            files.clock_lead = lead;
            assert!(files.changed());
        }
        assert_eq!(load(&mut files).pixels().unwrap().as_bytes()[0], 20);

        // A load that doesn't name it lets it go.
        files.begin_again();
        files.begin_again();
        assert!(files.pictures.is_empty());
    }
}
