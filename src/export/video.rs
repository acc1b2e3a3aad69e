//! MP4 and WebM, through the user's ffmpeg.

use std::{
    ffi::OsString,
    fs::File,
    io::{self, Read, Seek, Write},
    path::Path,
    process::{Child, Command, Stdio},
};

use super::{Clip, Encoder, failed};
use crate::{Error, ExportError, Pixels, Result, Size};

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
    ffmpeg: Child,
    /// It is a file, because a pipe that nobody reads would fill and stall ffmpeg.
    log: File,
    note: Option<String>,
    last: Option<Pixels>,
}

impl Video {
    pub fn new(path: &Path, clip: &Clip, container: Container) -> Result<Self> {
        let codec = match (container, clip.alpha) {
            (Container::Mp4, _) => "-c:v libx264 -crf 16 -tune animation -pix_fmt yuv420p -movflags +faststart -f mp4",
            (Container::LiveMp4, _) => "-c:v libx264 -crf 16 -tune animation -preset veryfast -pix_fmt yuv420p -f mp4",
            (Container::WebM, false) => "-c:v libvpx-vp9 -crf 20 -b:v 0 -cpu-used 4 -row-mt 1 -pix_fmt yuv420p -f webm",
            (Container::WebM, true) => "-c:v libvpx-vp9 -crf 20 -b:v 0 -cpu-used 4 -row-mt 1 -pix_fmt yuva420p -f webm",
        };
        let input =
            format!("-v error -f rawvideo -pix_fmt rgba -video_size {} -framerate {} -i pipe:0", clip.size, clip.fps);
        let options = format!("{input} -vf {} -fflags +bitexact {codec}", filter(clip.size));
        // The prefix keeps any name from being read as an option or a protocol.
        let output = OsString::from_iter([std::ffi::OsStr::new("file:"), path.as_os_str()]);
        let log = tempfile::tempfile().map_err(failed)?;
        let mut command = Command::new("ffmpeg");
        command
            .args(options.split(' '))
            .arg(output)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(log.try_clone().map_err(failed)?);
        // Ctrl-C is for pixcl, which then ends a recording in good order.
        #[cfg(unix)]
        if container == Container::LiveMp4 {
            std::os::unix::process::CommandExt::process_group(&mut command, 0);
        }
        let ffmpeg = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => ExportError::NoFfmpeg.into(),
            _ => Error::io("start ffmpeg")(error),
        })?;
        Ok(Self {
            ffmpeg,
            log,
            last: None,
            note: (clip.alpha && container != Container::WebM)
                .then(|| "MP4 has no alpha: WebM, APNG and GIF keep it".into()),
        })
    }

    fn end(&mut self) -> Result<()> {
        // Waiting closes its input first.
        let status = self.ffmpeg.wait().map_err(Error::io("wait for ffmpeg"))?;
        let mut said = Vec::new();
        self.log.rewind().and_then(|()| self.log.read_to_end(&mut said)).map_err(failed)?;
        let said = String::from_utf8_lossy(&said);
        // It can fail to write the end of a file and still exit with 0.
        if status.success() && !said.contains("Error") {
            return Ok(());
        }
        Err(ExportError::Ffmpeg { status, log: said.trim().into() }.into())
    }
}

impl Encoder for Video {
    fn frame(&mut self, pixels: Pixels) -> Result<()> {
        let written = self.ffmpeg.stdin.as_mut().map_or(Ok(()), |input| input.write_all(pixels.bytes()));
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

impl Drop for Video {
    fn drop(&mut self) {
        let _ = self.ffmpeg.kill().and_then(|()| self.ffmpeg.wait());
    }
}
