//! Screenshots and recordings. They are encoded on other threads, into the working directory, and never overwrite.

use std::{
    path::{Path, PathBuf},
    thread::{self, JoinHandle},
    time::Duration,
};

use crossbeam_channel::{Receiver, Sender, TrySendError};

use crate::{
    Pixels, Result, Severity, Size,
    embedder::SharedEmbedder,
    export::{self, Clip, Encoder, Gif, Staging},
    sketch::plan::Plan,
};

/// Each one ends with what to tell the user.
type Encoding = JoinHandle<Result<String>>;

pub struct Captures {
    embedder: SharedEmbedder,
    encodings: Vec<Encoding>,
    recording: Option<Recording>,
}

struct Recording {
    frames: Sender<RecordedFrame>,
    clip: Clip,
    count: u64,
    /// How many frames have been dropped since the last one that was sent.
    dropped: u64,
    encoding: Encoding,
}

struct RecordedFrame {
    /// How many frames were dropped before this one.
    gap: u64,
    pixels: Pixels,
}

fn saved(path: &Path) -> String {
    format!("saved {}", path.file_name().unwrap_or_default().display())
}

fn opaque_unless(alpha: bool, mut pixels: Pixels) -> Pixels {
    if !alpha {
        pixels.make_opaque();
    }
    pixels
}

/// Saves what there is of a recording in `folder`, which a viewer left when it crashed.
#[cfg(feature = "cli")]
pub fn salvage(folder: &Path, embedder: &dyn crate::embedder::Embedder) {
    let save = |cut: &Path| -> Result<Option<PathBuf>> {
        let staging = Staging::here(embedder)?;
        let name = Path::new(cut.file_name().unwrap_or_default());
        if Gif::mend(cut, &staging.path(name))? { staging.commit_numbered(name).map(Some) } else { Ok(None) }
    };
    let files = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    for cut in files.filter(|path| path.extension() == Some("gif".as_ref())) {
        match save(&cut) {
            Ok(Some(path)) => embedder.say(Severity::Note, saved(&path) + ", as far as it had been recorded"),
            Ok(None) => {}
            Err(error) => embedder.say_error(&error),
        }
    }
}

/// Encodes `frames` as a GIF called `name`, and gives what to tell the user.
fn encode_recording(staging: Staging, name: &Path, clip: &Clip, frames: Receiver<RecordedFrame>) -> Result<String> {
    let mut gif = Box::new(Gif::new(&staging.path(name), clip)?);
    let mut dropped = 0;
    for RecordedFrame { gap, pixels } in frames {
        dropped += gap;
        gif.linger(gap);
        gif.frame(opaque_unless(clip.alpha, pixels))?;
    }
    let note = gif.finish()?;
    let mut remarks = vec![saved(&staging.commit_numbered(name)?)];
    remarks.extend(note);
    if dropped > 0 {
        remarks.push(format!("the encoder missed {dropped} frames: `pixcl render` misses none"));
    }
    Ok(remarks.join("; "))
}

/// Waits for `encoding`, and gives what to tell the user.
fn outcome(encoding: Encoding) -> (Severity, String) {
    match export::join(encoding) {
        Ok(text) => (Severity::Note, text),
        Err(error) => (Severity::Error, error.to_string()),
    }
}

impl Captures {
    pub fn new(embedder: SharedEmbedder) -> Self {
        Self { embedder, encodings: Vec::new(), recording: None }
    }

    pub fn screenshot(&mut self, name: &str, pixels: Pixels, alpha: bool) {
        let name = PathBuf::from(format!("{name}.png"));
        let embedder = self.embedder.clone();
        self.encodings.push(thread::spawn(move || {
            let staging = Staging::here(&*embedder)?;
            export::write_still(&staging.path(&name), &opaque_unless(alpha, pixels), alpha)?;
            Ok(saved(&staging.commit_numbered(&name)?))
        }));
    }

    /// Records one loop of `plan` or, if it has none, until [`Self::stop`].
    pub fn record(&mut self, name: &str, plan: &Plan, canvas: Size, speed: f64) {
        let mut clip = Clip::of(plan, canvas, Gif::MAX_FPS);
        // A loop gets a whole number of frames, at the highest rate that a GIF can play.
        if let Some(seconds) = plan.loop_seconds.map(|seconds| seconds / speed) {
            let count = (seconds * Gif::MAX_FPS + 1e-6).floor().max(1.0);
            clip.frames = Some(count as u64);
            clip.fps = (count / seconds).min(Gif::MAX_FPS);
        }
        // Up to 256 MiB of frames wait for the encoder.
        let (frames, receiver) = crossbeam_channel::bounded(((64 << 20) / canvas.area()).clamp(2, 500));
        let name = PathBuf::from(format!("{name}.gif"));
        let own_clip = clip.clone();
        let embedder = self.embedder.clone();
        let encoding = thread::spawn(move || encode_recording(Staging::here(&*embedder)?, &name, &own_clip, receiver));
        self.recording = Some(Recording { frames, clip, count: 0, dropped: 0, encoding });
    }

    pub fn is_recording(&self) -> bool {
        self.recording.is_some()
    }

    /// The time from one frame to the next, while recording.
    pub fn period(&self) -> Option<Duration> {
        self.recording.as_ref().map(|recording| Duration::from_secs_f64(1.0 / recording.clip.fps))
    }

    /// Adds a frame to the recording, without ever waiting. A change of size ends it.
    pub fn add(&mut self, pixels: Pixels) {
        let Some(recording) = self.recording.as_mut().filter(|it| it.clip.size == pixels.size()) else {
            return self.stop();
        };
        recording.count += 1;
        match recording.frames.try_send(RecordedFrame { gap: recording.dropped, pixels }) {
            Ok(()) => recording.dropped = 0,
            Err(TrySendError::Full(_)) => recording.dropped += 1,
            Err(TrySendError::Disconnected(_)) => return self.stop(),
        }
        if recording.clip.frames == Some(recording.count) {
            self.stop();
        }
    }

    pub fn stop(&mut self) {
        if let Some(recording) = self.recording.take() {
            self.encodings.push(recording.encoding);
        }
    }

    pub fn is_busy(&self) -> bool {
        !self.encodings.is_empty()
    }

    /// What to say of the captures that have ended since the last call.
    pub fn take_outcomes(&mut self) -> Vec<(Severity, String)> {
        self.encodings.extract_if(.., |encoding| encoding.is_finished()).map(outcome).collect()
    }

    /// Ends the recording, waits for every capture, and gives what to say of them.
    pub fn finish(&mut self) -> Vec<(Severity, String)> {
        self.stop();
        self.encodings.drain(..).map(outcome).collect()
    }
}
