//! Sound from a file or a microphone: its analysis for a sketch, and its playing.

mod analysis;
mod microphone;
#[cfg(feature = "window")]
mod speaker;
mod track;

use std::{
    io,
    path::{Path, PathBuf},
};

use analysis::{Analyser, RATE};
pub use analysis::{Analysis, BINS};
use microphone::Microphone;
use serde::{Deserialize, Serialize};
#[cfg(feature = "window")]
pub use speaker::{Cue, Speaker};
pub use track::Track;

use super::{
    Clip, Source,
    probe::{Description, Section, Span},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Sound {
    File(Recording),
    /// The name is empty for the default one.
    Microphone(String),
}

/// The sound in a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    pub path: PathBuf,
    /// The length of one loop of it.
    pub seconds: f64,
    stream: usize,
    is_mono: bool,
    /// The timestamp that is the sketch's time 0, unless the file's timestamps are of no use.
    start: Option<f64>,
    /// The timestamp of its first sample.
    first: f64,
    /// It tells one content of the file from another.
    stamp: u64,
}

impl Recording {
    pub fn open(path: &Path) -> io::Result<Self> {
        let stamp = super::stamp(path)?;
        let description = Description::of(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => error,
            _ => io::Error::other(format!("it is no sound file, or a damaged one ({error})")),
        })?;
        let (index, stream) = description.stream("audio").ok_or_else(|| io::Error::other("it has no sound"))?;
        let mut span = description.span(path, index, 0.0)?;
        // These store no timestamps, and those that ffmpeg makes up jump where two files are joined.
        span.is_counted |= matches!(description.format.text("format_name"), "mp3" | "aac" | "ac3");
        Ok(Self { stamp, ..Self::of(path, (index, stream), span) })
    }

    /// Makes it start and loop with the picture of `clip`, if the two are one file.
    pub fn follow(&mut self, clip: &Clip) {
        if let Some(own) = &clip.sound
            && own.path.canonicalize().is_ok_and(|path| self.path.canonicalize().is_ok_and(|it| it == path))
        {
            self.start = own.start;
            self.seconds = own.seconds;
        }
    }

    /// The sound of a video whose picture has this `span`, if it has any.
    pub(super) fn beside_video(path: &Path, description: &Description, span: Span) -> Option<Self> {
        Some(Self::of(path, description.stream("audio")?, span))
    }

    fn of(path: &Path, (stream, section): (usize, &Section), span: Span) -> Self {
        let seconds = span.end - span.start;
        let start = (!span.is_counted).then_some(span.start);
        let first = section.number("start_time").unwrap_or(0.0);
        Self { path: path.into(), seconds, stream, is_mono: section.text("channels") == "1", start, first, stamp: 0 }
    }
}

/// A sound that is being decoded or captured.
pub struct Listening {
    pub analysis: Box<dyn Source<Analysis>>,
    /// Its samples, if it is a file.
    pub track: Option<Track>,
}

impl Sound {
    pub fn name(&self) -> String {
        match self {
            Self::File(recording) => recording.path.display().to_string(),
            Self::Microphone(_) => "the microphone".into(),
        }
    }

    pub fn listen(&self) -> io::Result<Listening> {
        Ok(match self {
            Self::File(recording) => {
                let track = Track::decode(recording, RATE)?;
                Listening { analysis: Box::new(Analyser::new(track.clone())), track: Some(track) }
            }
            Self::Microphone(name) => {
                Listening { analysis: Box::new(Analyser::new(Microphone::open(name))), track: None }
            }
        })
    }
}
