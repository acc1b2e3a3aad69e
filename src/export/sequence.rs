//! A numbered sequence of PNG files.

use std::{path::PathBuf, sync::Arc};

use super::{Clip, Encoder, ordered::Ordered, write_still};
use crate::{Pixels, Result, media::Pattern};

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
