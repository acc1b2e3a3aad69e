//! Noticing that a sketch's files may have changed, however an editor saves them.
//!
//! Folders are watched, not files: saving often replaces the file, and a missing file has nothing to watch.

use std::{
    collections::HashSet,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use crossbeam_channel::Receiver;
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::{
    Error, Result, Sketch,
    sketch::{Files, Revision},
};

/// How long the files must be left alone before they are read. An editor's save is several steps.
const QUIET: Duration = Duration::from_millis(6);
/// How long a file that is missing or empty is taken to be half-way through a save.
const HALF_SAVED: Duration = Duration::from_millis(150);

/// The files that a sketch has read, and a watch on them.
pub struct WatchedFiles {
    files: Files,
    watcher: RecommendedWatcher,
    folders: HashSet<PathBuf>,
    /// The names, of files and of folders on the way to them, that an event must have to count.
    names: Arc<Mutex<HashSet<OsString>>>,
    touched: Receiver<()>,
    /// Why saves may go unnoticed, until that is taken.
    complaint: Option<String>,
}

impl WatchedFiles {
    pub fn new() -> Result<Self> {
        let (sender, touched) = crossbeam_channel::bounded(1);
        let names = Arc::new(Mutex::new(HashSet::<OsString>::new()));
        let wanted = names.clone();
        let handler = move |event: notify::Result<notify::Event>| {
            let is_wanted = |path: &PathBuf| match (path.file_name(), wanted.lock()) {
                (Some(name), Ok(wanted)) => wanted.iter().any(|wanted| crate::system::same_name(wanted, name)),
                _ => true,
            };
            // An error or an event with no path may stand for events that were lost.
            if event.ok().is_none_or(|event| event.paths.is_empty() || event.paths.iter().any(is_wanted)) {
                let _ = sender.try_send(());
            }
        };
        // The default mask includes opening a file, so each reload would set off the next.
        let watcher = RecommendedWatcher::new(handler, Config::default().with_event_kinds(EventKindMask::CORE));
        let watcher = watcher.map_err(|error| Error::io("watch files")(std::io::Error::other(error)))?;
        Ok(Self { files: Files::default(), watcher, folders: HashSet::new(), names, touched, complaint: None })
    }

    /// It gets a message when any of the files may have changed.
    pub fn touched(&self) -> &Receiver<()> {
        &self.touched
    }

    pub fn fingerprint(&self) -> u64 {
        self.files.fingerprint()
    }

    pub fn take_complaint(&mut self) -> Option<String> {
        self.complaint.take()
    }

    /// Whether any file holds something else, once the touches that have begun are over.
    pub fn have_changed(&mut self) -> bool {
        self.settle();
        self.watch();
        let have_changed = self.files.changed();
        log::debug!("the files were touched, and have {}changed", if have_changed { "" } else { "not " });
        have_changed
    }

    /// Reads `sketch`, unless it has been `read` already, and watches its files from now on.
    pub fn read(&mut self, sketch: &Sketch, read: Option<(Files, Result<Revision>)>) -> Result<Revision> {
        if let Some((files, revision)) = read {
            self.files = files;
            self.watch();
            if !self.files.changed() {
                return revision;
            }
        }
        let mut is_patient = true;
        loop {
            let watched = self.files.begin_again();
            let revision = sketch.load(&mut self.files);
            self.watch();
            let is_whole = match &revision {
                Ok(revision) => !revision.source.text.trim().is_empty(),
                Err(error) => !matches!(error, Error::Io { .. }),
            };
            if !is_whole && is_patient && self.touched.recv_timeout(HALF_SAVED).is_ok() {
                is_patient = false;
                self.settle();
            } else if self.files.paths().eq(&watched) || !self.files.changed() {
                // No change can have fallen between the reading and the watching.
                return revision;
            }
        }
    }

    /// Waits until the files have been left alone for [`QUIET`], but not for ever.
    fn settle(&self) {
        let start = Instant::now();
        while self.touched.recv_timeout(QUIET).is_ok() && start.elapsed() < HALF_SAVED {}
    }

    /// Watches the files and nothing else. This is done again after any event, since folders come and go.
    fn watch(&mut self) {
        let mut folders = HashSet::new();
        let mut names = HashSet::new();
        for path in self.files.paths().filter_map(|path| std::path::absolute(path).ok()) {
            trace(&path, 8, &mut folders, &mut names);
        }
        if let Ok(mut wanted) = self.names.lock() {
            *wanted = names;
        }
        // A folder can vanish at any moment. The event for that brings the loader back here.
        for folder in self.folders.difference(&folders) {
            let _ = self.watcher.unwatch(folder);
        }
        for folder in &folders {
            if let Err(error) = self.watcher.watch(folder, RecursiveMode::NonRecursive)
                && matches!(error.kind, notify::ErrorKind::MaxFilesWatch)
            {
                self.complaint = Some(format!("saves will go unnoticed: {error}"));
            }
        }
        self.folders = folders;
    }
}

/// Finds the folders in which a change can alter what `path` leads to, through up to `links` symbolic links.
fn trace(path: &Path, links: usize, folders: &mut HashSet<PathBuf>, names: &mut HashSet<OsString>) {
    // The nearest folder that exists, and the one that it could be replaced in.
    folders.extend(path.ancestors().skip(1).filter_map(|folder| folder.canonicalize().ok()).take(2));
    for step in path.ancestors() {
        names.extend(step.file_name().map(OsString::from));
        if links > 0
            && let Ok(target) = fs::read_link(step)
            && let Some(parent) = step.parent()
            && let Ok(rest) = path.strip_prefix(step)
        {
            folders.extend(parent.canonicalize());
            trace(&parent.join(target).join(rest).components().collect::<PathBuf>(), links - 1, folders, names);
        }
    }
}
