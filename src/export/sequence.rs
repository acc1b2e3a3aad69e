//! A numbered sequence of PNG files.

use std::{path::PathBuf, sync::Arc};

use super::{Clip, Encoder, ordered::Ordered, write_still};
use crate::{Pixels, Result};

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
}

pub struct Sequence {
    folder: PathBuf,
    pattern: Pattern,
    number: u64,
    clip: Arc<Clip>,
    jobs: Ordered<Result<()>>,
}

impl Sequence {
    pub fn new(folder: PathBuf, pattern: Pattern, clip: &Clip) -> Self {
        Self { folder, pattern, number: clip.start, clip: Arc::new(clip.clone()), jobs: Ordered::new(clip.size) }
    }
}

impl Encoder for Sequence {
    fn frame(&mut self, pixels: Pixels) -> Result<()> {
        let path = self.folder.join(self.pattern.name(self.number));
        let clip = self.clip.clone();
        self.number += 1;
        self.jobs.push(move || write_still(&path, &pixels, &clip)).unwrap_or(Ok(()))
    }

    fn finish(mut self: Box<Self>) -> Result<Option<String>> {
        while let Some(written) = self.jobs.pop() {
            written?;
        }
        Ok(None)
    }
}
