//! Screenshots and recordings. They are encoded on other threads, into the working directory, and never overwrite.

use std::{
    path::{Path, PathBuf},
    thread::{self, JoinHandle},
    time::Duration,
};

use crossbeam_channel::{Receiver, Sender, TrySendError};
use serde::{Deserialize, Serialize};

use super::clock::{Cadence, Clock};
use crate::{
    Pixels, Result, Severity, Size,
    embedder::SharedEmbedder,
    export::{self, Clip, Container, Encoder, Gif, Staging, Video},
    run::Time,
    sketch::plan::Plan,
};

/// How the user wants captures.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaptureChoice {
    /// Each pixel becomes a square with this side.
    pub scale: u32,
    pub format: RecordingFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "UPPERCASE")]
pub enum RecordingFormat {
    Gif,
    Mp4,
}

impl Default for CaptureChoice {
    fn default() -> Self {
        Self { scale: 1, format: RecordingFormat::Gif }
    }
}

impl CaptureChoice {
    /// What frames of `plan` on this `canvas` come to.
    fn clip(self, plan: &Plan, canvas: Size, fps: f64) -> Clip {
        Clip::of(plan, Size::new(canvas.width * self.scale, canvas.height * self.scale), fps)
    }
}

/// Each one ends with the file's name, and anything else to tell the user.
type Encoding = JoinHandle<Result<(PathBuf, Vec<String>)>>;

pub struct Captures {
    embedder: SharedEmbedder,
    encodings: Vec<Encoding>,
    recording: Option<Recording>,
    /// The name of the last file that was saved.
    pub last_saved: Option<String>,
}

struct Recording {
    frames: Sender<RecordedFrame>,
    cadence: Cadence,
    /// How many frames it is to have, if it ends by itself.
    length: Option<u64>,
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

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

/// `pixels` as a frame of `clip`. The canvas may have been resized since the clip began.
fn prepare(pixels: Pixels, scale: u32, clip: &Clip) -> Pixels {
    let mut pixels = pixels.framed(Size::new(clip.size.width / scale, clip.size.height / scale));
    if !clip.alpha {
        pixels.make_opaque();
    }
    pixels.scaled(scale)
}

/// Saves what there is of a recording in `folder`, which a viewer left when it crashed.
#[cfg(feature = "cli")]
pub fn salvage(folder: &Path, embedder: &dyn crate::embedder::Embedder) {
    let save = |cut: &Path| -> Result<Option<PathBuf>> {
        let staging = Staging::here(embedder)?;
        let name = Path::new(cut.file_name().unwrap_or_default());
        let has_frames = match cut.extension().and_then(|extension| extension.to_str()) {
            Some("gif") => Gif::mend(cut, &staging.path(name))?,
            // ffmpeg outlives the viewer, and ends the file wherever that is moved to.
            Some("mp4") => std::fs::rename(cut, staging.path(name)).is_ok(),
            _ => false,
        };
        if has_frames { staging.commit_numbered(name).map(Some) } else { Ok(None) }
    };
    for cut in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        match save(&cut) {
            Ok(Some(path)) => {
                embedder.say(Severity::Note, format!("saved {}, as far as it had been recorded", file_name(&path)));
            }
            Ok(None) => {}
            Err(error) => embedder.say_error(&error),
        }
    }
}

/// Encodes `frames` into a file called `name`.
fn encode_recording(
    staging: Staging,
    name: &Path,
    clip: &Clip,
    choice: CaptureChoice,
    frames: Receiver<RecordedFrame>,
) -> Result<(PathBuf, Vec<String>)> {
    clip.size.checked()?;
    let path = staging.path(name);
    let mut encoder: Box<dyn Encoder> = match choice.format {
        RecordingFormat::Gif => Box::new(Gif::new(&path, clip)?),
        RecordingFormat::Mp4 => Box::new(Video::new(&path, clip, Container::LiveMp4)?),
    };
    let mut dropped = 0;
    for RecordedFrame { gap, pixels } in frames {
        dropped += gap;
        encoder.linger(gap)?;
        encoder.frame(prepare(pixels, choice.scale, clip))?;
    }
    let mut remarks = Vec::from_iter(encoder.finish()?);
    if dropped > 0 {
        remarks.push(format!("the encoder missed {dropped} frames: `pixcl render` misses none"));
    }
    Ok((staging.commit_numbered(name)?, remarks))
}

impl Captures {
    pub fn new(embedder: SharedEmbedder) -> Self {
        Self { embedder, encodings: Vec::new(), recording: None, last_saved: None }
    }

    pub fn screenshot(&mut self, name: &str, pixels: Pixels, plan: &Plan, choice: CaptureChoice) {
        let name = PathBuf::from(format!("{name}.png"));
        let clip = choice.clip(plan, pixels.size(), 1.0);
        let embedder = self.embedder.clone();
        self.encodings.push(thread::spawn(move || {
            clip.size.checked()?;
            let staging = Staging::here(&*embedder)?;
            export::write_still(&staging.path(&name), &prepare(pixels, choice.scale, &clip), &clip)?;
            Ok((staging.commit_numbered(&name)?, Vec::new()))
        }));
    }

    /// Records one loop of `plan` or, if it has none, until [`Self::stop`].
    pub fn record(&mut self, name: &str, plan: &Plan, canvas: Size, clock: &Clock, choice: CaptureChoice) {
        let usual_fps = match choice.format {
            RecordingFormat::Gif => Gif::MAX_FPS,
            RecordingFormat::Mp4 => Time::DEFAULT_FPS,
        };
        let period = clock.cadence(plan, Duration::from_secs_f64(1.0 / usual_fps)).period.as_secs_f64();
        let mut fps = plan.fps.map_or((1000.0 / period).round() / 1000.0, |fps| fps * clock.speed);
        let mut length = plan.fps.and_then(|fps| plan.loop_frames(fps));
        // A loop gets a whole number of frames, at no higher a rate than the format can play.
        if let (None, Some(seconds)) = (plan.fps, plan.loop_seconds.map(|seconds| seconds / clock.speed)) {
            let count = (seconds * fps + 1e-6).floor().max(1.0);
            length = Some(count as u64);
            fps = (count / seconds).min(fps);
        }
        let clip = Clip { frames: length, ..choice.clip(plan, canvas, fps) };
        // A recording's frames are evenly spaced, however long they take.
        let cadence = Cadence {
            period: Duration::from_secs_f64(1.0 / fps),
            fixed_dt: Some(Duration::from_secs_f64(clock.speed / fps)),
        };
        // Up to 256 MiB of frames wait for the encoder.
        let (frames, receiver) = crossbeam_channel::bounded(((64 << 20) / canvas.area()).clamp(2, 500));
        let name = PathBuf::from(format!("{name}.{}", choice.format.to_string().to_lowercase()));
        let embedder = self.embedder.clone();
        let encoding =
            thread::spawn(move || encode_recording(Staging::here(&*embedder)?, &name, &clip, choice, receiver));
        self.recording = Some(Recording { frames, cadence, length, count: 0, dropped: 0, encoding });
    }

    pub fn is_recording(&self) -> bool {
        self.recording.is_some()
    }

    /// How long the recording is so far, if there is one.
    pub fn recorded(&self) -> Option<Duration> {
        self.recording.as_ref().map(|recording| recording.cadence.period.mul_f64(recording.count as f64))
    }

    pub fn cadence(&self) -> Option<Cadence> {
        self.recording.as_ref().map(|recording| recording.cadence)
    }

    /// Adds a frame to the recording, without ever waiting.
    pub fn add(&mut self, pixels: Pixels) {
        let Some(recording) = &mut self.recording else { return };
        recording.count += 1;
        match recording.frames.try_send(RecordedFrame { gap: recording.dropped, pixels }) {
            Ok(()) => recording.dropped = 0,
            Err(TrySendError::Full(_)) => recording.dropped += 1,
            Err(TrySendError::Disconnected(_)) => return self.stop(),
        }
        if recording.length == Some(recording.count) {
            self.stop();
        }
    }

    pub fn stop(&mut self) {
        if let Some(recording) = self.recording.take() {
            self.encodings.push(recording.encoding);
        }
    }

    pub fn is_encoding(&self) -> bool {
        self.encodings.iter().any(|encoding| !encoding.is_finished())
    }

    /// Whether a capture has yet to be reported.
    pub fn is_busy(&self) -> bool {
        !self.encodings.is_empty()
    }

    /// What to say of the captures that have ended since the last call.
    pub fn take_outcomes(&mut self) -> Vec<(Severity, String)> {
        let ended: Vec<_> = self.encodings.extract_if(.., |encoding| encoding.is_finished()).collect();
        ended.into_iter().map(|encoding| self.conclude(encoding)).collect()
    }

    /// Ends the recording, waits for every capture, and gives what to say of them.
    pub fn finish(&mut self) -> Vec<(Severity, String)> {
        self.stop();
        std::mem::take(&mut self.encodings).into_iter().map(|encoding| self.conclude(encoding)).collect()
    }

    /// Waits for `encoding`, and gives what to tell the user.
    fn conclude(&mut self, encoding: Encoding) -> (Severity, String) {
        match export::join(encoding) {
            Ok((path, mut remarks)) => {
                remarks.insert(0, format!("saved {}", self.last_saved.insert(file_name(&path))));
                (Severity::Note, remarks.join("; "))
            }
            Err(error) => (Severity::Error, error.to_string()),
        }
    }
}
