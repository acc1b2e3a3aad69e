//! Outputs appear whole or not at all: they are written in a hidden folder beside their place, then moved there.

use std::{
    ffi::OsStr,
    fs, io,
    path::{Path, PathBuf},
};

use crate::{Error, Result, embedder::Embedder};

#[cfg(feature = "cli")]
const SOURCE_EXTENSIONS: [&str; 7] = ["cl", "ocl", "opencl", "clh", "h", "c", "clcpp"];

pub struct Staging {
    /// It is removed on drop, with whatever is still in it.
    folder: PathBuf,
    destination: PathBuf,
}

/// Where `path` leads, or will once its missing folders have been made.
#[cfg(feature = "cli")]
fn real(path: &Path) -> io::Result<PathBuf> {
    let mut so_far = PathBuf::new();
    for step in std::path::absolute(path)?.components() {
        if step == std::path::Component::ParentDir {
            so_far.pop();
        } else {
            so_far.push(step);
            so_far = so_far.canonicalize().unwrap_or(so_far);
        }
    }
    Ok(so_far)
}

impl Staging {
    /// A place to write the output `path`, and any files that go beside it. Also gives the name to write it under.
    #[cfg(feature = "cli")]
    pub fn beside(path: &Path, embedder: &dyn Embedder) -> Result<(Self, PathBuf)> {
        // An option that is mistaken for a switch takes the sketch after it for its file.
        let is_called = |extension: &&str| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
        if SOURCE_EXTENSIONS.iter().any(is_called) && path.exists() {
            return Err(crate::UsageError::WouldReplaceSource(path.into()).into());
        }
        let failed = || Error::file("write", path);
        // Writing through a symbolic link keeps the link.
        let real = real(path).map_err(failed())?;
        let (Some(destination), Some(name), false) =
            (real.parent(), real.file_name(), real.exists() && !real.is_file())
        else {
            return Err(failed()(io::Error::other("it is not a file")));
        };
        Ok((Self::within(destination, embedder).map_err(failed())?, name.into()))
    }

    /// A place to write a file for the working directory.
    pub fn here(embedder: &dyn Embedder) -> Result<Self> {
        Self::within(&std::env::current_dir().map_err(super::failed)?, embedder).map_err(super::failed)
    }

    fn within(destination: &Path, embedder: &dyn Embedder) -> io::Result<Self> {
        // Missing folders are made only when there is something to put in them.
        let existing = destination.ancestors().find(|folder| folder.exists()).unwrap_or(destination);
        let make = |folder: &Path| {
            if let Some(supervisor) = embedder.supervisor() {
                supervisor.clean_up_later(folder);
            }
            fs::create_dir(folder)
        };
        let made = tempfile::Builder::new().prefix(".pixcl-").disable_cleanup(true).make_in(existing, make)?;
        Ok(Self { folder: made.path().into(), destination: destination.into() })
    }

    pub fn path(&self, name: &Path) -> PathBuf {
        self.folder.join(name)
    }

    /// Where the file called `name` will end up.
    #[cfg(feature = "cli")]
    pub fn target(&self, name: &Path) -> PathBuf {
        self.destination.join(name)
    }

    /// Refuses to go on if the files called `names` would replace one of `others`, however either is reached.
    #[cfg(feature = "cli")]
    pub fn spare(&self, others: &[&Path], names: impl Iterator<Item = PathBuf>) -> Result<()> {
        let mut targets = names.map(|name| self.target(&name)).peekable();
        let Some(first) = targets.peek() else { return Ok(()) };
        let refuse = |other: &Path| Err(crate::UsageError::WouldReplaceInput(other.into()).into());
        // Another output isn't there yet, so it is known by its path.
        if let Some(other) = others.iter().find(|other| real(other).is_ok_and(|path| path == *first)) {
            return refuse(other);
        }
        // There may be thousands of them, and only one of the same length can be the same file.
        let length = |path: &Path| path.metadata().ok().filter(fs::Metadata::is_file).map(|it| it.len());
        let mut by_length = std::collections::HashMap::<_, Vec<_>>::new();
        for &other in others {
            by_length.entry(length(other)).or_default().push(other);
        }
        let same_as = |path: &Path| {
            let alike = by_length.get(&Some(length(path)?))?;
            alike.iter().find(|other| same_file::is_same_file(other, path).unwrap_or(false))
        };
        // A sequence may have very many names, which matter only if one of the others is in its folder.
        let kind = |path: &Path| path.extension().map(OsStr::to_ascii_lowercase);
        let mut neighbours = self.destination.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        if !neighbours.any(|path| kind(&path) == kind(first) && same_as(&path).is_some()) {
            return Ok(());
        }
        targets.find_map(|target| same_as(&target)).map_or(Ok(()), |other| refuse(other))
    }

    /// Moves every file into place, over any that is there. One that can't go there is kept under a numbered name.
    #[cfg(feature = "cli")]
    pub fn commit(self) -> Result<()> {
        fs::create_dir_all(&self.destination).map_err(Error::file("create", &self.destination))?;
        let mut outcome = Ok(());
        for entry in
            fs::read_dir(&self.folder).and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(super::failed)?
        {
            let name = PathBuf::from(entry.file_name());
            let target = self.target(&name);
            if let Ok(old) = target.metadata()
                && old.is_file()
            {
                fs::set_permissions(entry.path(), old.permissions()).map_err(Error::file("write", &target))?;
            }
            // Windows refuses to replace a file that a player has open.
            if let Err(error) = fs::rename(entry.path(), &target) {
                let kept = self.commit_numbered(&name)?;
                outcome = Err(crate::ExportError::KeptAside { target, kept, reason: error.to_string() }.into());
            }
        }
        outcome
    }

    /// Moves the file `name` into place under the first free name like `STEM-001.EXT`, and gives that.
    pub fn commit_numbered(&self, name: &Path) -> Result<PathBuf> {
        let [stem, extension] =
            [name.file_stem(), name.extension()].map(|part| part.unwrap_or(OsStr::new("")).to_string_lossy());
        let mut file = tempfile::TempPath::try_from_path(self.path(name)).map_err(super::failed)?;
        for number in 1u32.. {
            let target = self.destination.join(format!("{stem}-{number:03}.{extension}"));
            match file.persist_noclobber(&target) {
                Ok(()) => return Ok(target),
                Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => file = taken.path,
                Err(other) => return Err(Error::file("write", &target)(other.error)),
            }
        }
        unreachable!("no folder holds four billion files")
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}
