//! Noticing that a sketch's files may have changed, however an editor saves them.
//!
//! Folders are watched, not files: saving often replaces the file, and a missing file has nothing to watch.

use std::{
    collections::HashSet,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use crossbeam_channel::Receiver;
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::{Error, Result};

pub struct Watcher {
    inner: RecommendedWatcher,
    folders: HashSet<PathBuf>,
    /// The names, of files and of folders on the way to them, that an event must have to count.
    names: Arc<Mutex<HashSet<OsString>>>,
    pub touched: Receiver<()>,
}

impl Watcher {
    pub fn new() -> Result<Self> {
        let ((sender, touched), names) = (crossbeam_channel::bounded(1), Arc::<Mutex<HashSet<OsString>>>::default());
        let wanted = names.clone();
        let handler = move |event: notify::Result<notify::Event>| {
            let is_wanted = |path: &PathBuf| {
                path.file_name().zip(wanted.lock().ok()).is_none_or(|(name, wanted)| wanted.contains(name))
            };
            // An error or an event with no path may stand for events that were lost.
            if event.ok().is_none_or(|event| event.paths.is_empty() || event.paths.iter().any(is_wanted)) {
                let _ = sender.try_send(());
            }
        };
        // The default mask includes opening a file, so each reload would set off the next.
        let inner = RecommendedWatcher::new(handler, Config::default().with_event_kinds(EventKindMask::CORE));
        let inner = inner.map_err(|error| Error::io("watch files")(std::io::Error::other(error)))?;
        Ok(Self { inner, folders: HashSet::new(), names, touched })
    }

    /// Watches `paths` and nothing else. Call it again after any event, since folders come and go.
    pub fn follow<'a>(&mut self, paths: impl Iterator<Item = &'a Path>) -> Result<(), String> {
        let (mut folders, mut names) = (HashSet::new(), HashSet::new());
        for path in paths.filter_map(|path| std::path::absolute(path).ok()) {
            trace(&path, 8, &mut folders, &mut names);
        }
        if let Ok(mut wanted) = self.names.lock() {
            *wanted = names;
        }
        // A folder can vanish at any moment. The event for that brings the caller back here.
        self.folders.difference(&folders).for_each(|folder| drop(self.inner.unwatch(folder)));
        let errors: Vec<_> =
            folders.iter().filter_map(|folder| self.inner.watch(folder, RecursiveMode::NonRecursive).err()).collect();
        self.folders = folders;
        let limit = errors.iter().find(|error| matches!(error.kind, notify::ErrorKind::MaxFilesWatch));
        limit.map_or(Ok(()), |error| Err(format!("saves will go unnoticed: {error}")))
    }
}

/// Finds the folders in which a change can alter what `path` leads to, through up to `links` symbolic links.
fn trace(path: &Path, links: usize, folders: &mut HashSet<PathBuf>, names: &mut HashSet<OsString>) {
    // The nearest folder that exists, and the one that it could be replaced in.
    folders.extend(path.ancestors().skip(1).filter_map(|folder| folder.canonicalize().ok()).take(2));
    for step in path.ancestors() {
        names.extend(step.file_name().map(OsString::from));
        if let (Ok(target), Some(parent), Ok(rest), 1..) =
            (fs::read_link(step), step.parent(), path.strip_prefix(step), links)
        {
            folders.extend(parent.canonicalize());
            trace(&parent.join(target).join(rest).components().collect::<PathBuf>(), links - 1, folders, names);
        }
    }
}
