//! Screenshots and recordings. They are encoded on other threads, into the working directory, and never overwrite.

use std::{
    path::{Path, PathBuf},
    thread::{self, JoinHandle},
    time::Duration,
};

use crossbeam_channel::{Sender, TrySendError};

use crate::{
    Pixels, Result, Severity, Size,
    export::{self, Clip, Encoder, Gif, Staging},
    sketch::plan::Plan,
    terminal,
};

/// Each job ends with what to tell the user.
type Job = JoinHandle<Result<String>>;

#[derive(Default)]
pub struct Captures {
    jobs: Vec<Job>,
    recording: Option<Recording>,
}

struct Recording {
    /// Each frame, with how many were dropped before it.
    frames: Sender<(u64, Pixels)>,
    clip: Clip,
    count: u64,
    dropped: u64,
    job: Job,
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
pub fn salvage(folder: &Path) {
    let save = |cut: PathBuf| -> Result<Option<PathBuf>> {
        let (staging, name) = (Staging::here()?, Path::new(cut.file_name().unwrap_or_default()));
        Gif::mend(&cut, &staging.path(name))?.then(|| staging.commit_numbered(name)).transpose()
    };
    let files = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    for outcome in files.filter(|path| path.extension() == Some("gif".as_ref())).filter_map(|cut| save(cut).transpose())
    {
        match outcome {
            Ok(path) => terminal::say(Severity::Note, saved(&path) + ", as far as it had been recorded"),
            Err(error) => terminal::say(Severity::Error, error),
        }
    }
}

impl Captures {
    pub fn screenshot(&mut self, name: &str, pixels: Pixels, alpha: bool) {
        let name = PathBuf::from(format!("{name}.png"));
        self.jobs.push(thread::spawn(move || {
            let staging = Staging::here()?;
            export::write_still(&staging.path(&name), &opaque_unless(alpha, pixels), alpha)?;
            staging.commit_numbered(&name).map(|path| saved(&path))
        }));
    }

    /// Records one loop of `plan` or, if it has none, until [`Self::stop`].
    pub fn record(&mut self, name: &str, plan: &Plan, canvas: Size, speed: f64) {
        // A whole number of frames to the loop, at the highest rate that a GIF can play.
        let seconds = plan.loop_seconds.map(|seconds| seconds / speed);
        let count = seconds.map(|seconds| (seconds * Gif::MAX_FPS + 1e-6).floor().max(1.0));
        let fps = count.zip(seconds).map_or(Gif::MAX_FPS, |(count, seconds)| (count / seconds).min(Gif::MAX_FPS));
        let clip = Clip { frames: count.map(|count| count as u64), ..Clip::of(plan, canvas, fps) };
        // Up to 256 MiB of frames wait for the encoder.
        let (frames, receiver) =
            crossbeam_channel::bounded::<(u64, Pixels)>(((64 << 20) / canvas.area()).clamp(2, 500));
        let (name, own) = (PathBuf::from(format!("{name}.gif")), clip.clone());
        let job = thread::spawn(move || {
            let staging = Staging::here()?;
            let (mut gif, mut dropped) = (Box::new(Gif::new(&staging.path(&name), &own)?), 0);
            for (gap, pixels) in receiver {
                dropped += gap;
                gif.linger(gap);
                gif.frame(opaque_unless(own.alpha, pixels))?;
            }
            let notes = gif.finish()?.into_iter().chain(
                (dropped > 0).then(|| format!("the encoder missed {dropped} frames: `pixcl render` misses none")),
            );
            Ok([saved(&staging.commit_numbered(&name)?)].into_iter().chain(notes).collect::<Vec<_>>().join("; "))
        });
        self.recording = Some(Recording { frames, clip, count: 0, dropped: 0, job });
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
        match recording.frames.try_send((recording.dropped, pixels)) {
            Ok(()) => recording.dropped = 0,
            Err(TrySendError::Full(_)) => recording.dropped += 1,
            Err(TrySendError::Disconnected(_)) => return self.stop(),
        }
        if recording.clip.frames == Some(recording.count) {
            self.stop();
        }
    }

    pub fn stop(&mut self) {
        self.jobs.extend(self.recording.take().map(|recording| recording.job));
    }

    pub fn is_busy(&self) -> bool {
        !self.jobs.is_empty()
    }

    /// The outcomes of the jobs that have ended or, with `wait`, of all of them.
    pub fn outcomes(&mut self, wait: bool) -> Vec<Result<String>> {
        let ended = self.jobs.extract_if(.., |job| wait || job.is_finished());
        ended.map(|job| job.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    }
}
