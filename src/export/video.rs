//! MP4 and WebM, through the user's ffmpeg.

use std::{
    io::{self, BufWriter, Write},
    path::Path,
};

use tempfile::NamedTempFile;

use super::{Clip, Encoder, failed};
use crate::{
    Error, ExportError, Pixels, Result, Size,
    media::{
        Pace,
        ffmpeg::{Job, Running},
        sound::{Recording, Track},
    },
};

/// The samples a second of a video's sound.
const SOUND_RATE: u32 = 48_000;

/// Browsers guess the colours of a video that isn't tagged. ffmpeg 7 takes the tags from the frames alone.
const COLOURS: &str = "scale=out_color_matrix=bt709:out_range=tv:flags=area+accurate_rnd+full_chroma_inp,\
    setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1:range=tv";

/// Browsers play 4:2:0 only, which needs even sides, so an odd side gets its last line twice.
fn filter(size: Size) -> String {
    match [size.width % 2, size.height % 2] {
        [0, 0] => COLOURS.into(),
        [right, bottom] => {
            format!("pad=iw+{right}:ih+{bottom},fillborders=right={right}:bottom={bottom}:mode=smear,{COLOURS}")
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Container {
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    Mp4,
    /// It is encoded in haste, and in one pass over the file, so that it is whole even if pixcl crashes.
    LiveMp4,
    WebM,
}

pub struct Video {
    ffmpeg: Running,
    /// The samples that ffmpeg reads beside the frames.
    _sound: Option<NamedTempFile>,
    note: Option<String>,
    last: Option<Pixels>,
}

/// Writes what is heard of `recording` during `clip` into a file in `folder`.
fn cut_sound(recording: &Recording, clip: &Clip, folder: &Path) -> Result<NamedTempFile> {
    const SAMPLES_IN_BLOCK: i64 = 1 << 16;
    let unreadable = || Error::file("read the sound of", &recording.path);
    let sample_of = |frame: u64| (frame as f64 / clip.fps * f64::from(SOUND_RATE)).round() as i64;
    let end = sample_of(clip.start + clip.frames.unwrap_or(1));
    let track = Track::decode(recording, SOUND_RATE).map_err(unreadable())?;
    track.reaches(end, Pace::Exact).map_err(unreadable())?;
    let mut file = BufWriter::new(NamedTempFile::new_in(folder).map_err(failed)?);
    for first in (sample_of(clip.start)..end).step_by(SAMPLES_IN_BLOCK as usize) {
        let samples = track.read(first, SAMPLES_IN_BLOCK.min(end - first) as usize).map_err(unreadable())?;
        file.write_all(bytemuck::cast_slice(&samples)).map_err(failed)?;
    }
    file.into_inner().map_err(failed)
}

impl Video {
    pub fn new(path: &Path, clip: &Clip, container: Container) -> Result<Self> {
        let codec = match (container, clip.alpha) {
            (Container::Mp4, _) => "-c:v libx264 -crf 16 -tune animation -pix_fmt yuv420p -movflags +faststart -f mp4",
            (Container::LiveMp4, _) => "-c:v libx264 -crf 16 -tune animation -preset veryfast -pix_fmt yuv420p -f mp4",
            (Container::WebM, false) => "-c:v libvpx-vp9 -crf 20 -b:v 0 -cpu-used 4 -row-mt 1 -pix_fmt yuv420p -f webm",
            (Container::WebM, true) => "-c:v libvpx-vp9 -crf 20 -b:v 0 -cpu-used 4 -row-mt 1 -pix_fmt yuva420p -f webm",
        };
        let frames = format!("-f rawvideo -pix_fmt rgba -video_size {} -framerate {} -i pipe:0", clip.size, clip.fps);
        let mut job = Job::new("ffmpeg").fed().options(&frames);
        let folder = path.parent().unwrap_or(path);
        let sound = clip.sound.as_ref().map(|recording| cut_sound(recording, clip, folder)).transpose()?;
        if let Some(samples) = &sound {
            job = job.options(&format!("-f s16le -ar {SOUND_RATE} -ac 2 -i")).file(samples.path());
            job =
                job.options(if container == Container::WebM { "-c:a libopus -b:a 160k" } else { "-c:a aac -b:a 192k" });
        }
        job = job.options(&format!("-vf {} -fflags +bitexact {codec}", filter(clip.size))).file(path);
        // A recording outlives a crash of the viewer, so that ffmpeg can end the file.
        if container != Container::LiveMp4 {
            job = job.tied_to_thread();
        }
        let ffmpeg = job.start().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => ExportError::NoFfmpeg.into(),
            _ => Error::io("encode the video")(error),
        })?;
        Ok(Self {
            ffmpeg,
            _sound: sound,
            last: None,
            note: (clip.alpha && container != Container::WebM)
                .then(|| "MP4 has no alpha: WebM, APNG and GIF keep it".into()),
        })
    }

    fn end(&mut self) -> Result<()> {
        match self.ffmpeg.finish() {
            // It can fail to write the end of a file and still exit with 0.
            Ok(complaints) if complaints.contains("Error") => {
                Err(ExportError::Ffmpeg { reason: format!("ffmpeg failed: {complaints}") }.into())
            }
            Ok(_) => Ok(()),
            Err(error) => Err(ExportError::Ffmpeg { reason: error.to_string() }.into()),
        }
    }
}

impl Encoder for Video {
    fn frame(&mut self, pixels: Pixels) -> Result<()> {
        let written = self.ffmpeg.write(pixels.bytes());
        self.last = Some(pixels);
        let Err(error) = written else { return Ok(()) };
        self.end()?;
        Err(ExportError::FfmpegStopped { reason: error.to_string() }.into())
    }

    fn linger(&mut self, frames: u64) -> Result<()> {
        for _ in 0..frames {
            let Some(last) = self.last.take() else { break };
            self.frame(last)?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<Option<String>> {
        self.end().map(|()| self.note.take())
    }
}
