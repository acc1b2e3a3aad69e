//! A sprite sheet, with the JSON that Aseprite writes for one ("array" form).

use std::{
    fs,
    path::{Path, PathBuf},
    thread::{self, JoinHandle},
};

use crossbeam_channel::{Receiver, Sender};
use serde_json::{Value, json};

use super::{Clip, Encoder, failed, png};
use crate::{LimitError, Pixels, Result, Size, UsageError};

pub struct Sheet {
    path: PathBuf,
    clip: Clip,
    grid: Size,
    /// They go to the writer, which has a thread of its own because a streamed PNG borrows its file.
    frames: Option<Sender<Pixels>>,
    writer: Option<JoinHandle<Result<()>>>,
}

impl Sheet {
    pub fn new(path: &Path, clip: &Clip) -> Result<Self> {
        let count = clip.frames.unwrap_or(1);
        let frame = clip.size;
        // As near to a square of frames as the limit on the width allows.
        let columns = ((count as f64).sqrt().ceil() as u64).min((Size::MAX_SIDE / frame.width).into());
        let rows = count.div_ceil(columns);
        if rows > (Size::MAX_SIDE / frame.height).into() {
            return Err(LimitError::Sheet { frames: count, size: frame }.into());
        }
        let grid = Size::new(columns as u32, rows as u32);
        let (sender, receiver) = crossbeam_channel::bounded(1);
        let file = path.to_owned();
        let alpha = clip.alpha;
        let writer = thread::spawn(move || write(&file, frame, grid, alpha, &receiver));
        Ok(Self { path: path.into(), clip: clip.clone(), grid, frames: Some(sender), writer: Some(writer) })
    }

    fn join(&mut self) -> Result<()> {
        self.frames = None;
        self.writer.take().map_or(Ok(()), super::join)
    }
}

/// The user names only the `picture`, so the JSON beside it may replace nothing but an earlier sheet's.
pub fn check_json(picture: &Path) -> Result<()> {
    let path = picture.with_extension("json");
    let is_sheet =
        |bytes: Vec<u8>| serde_json::from_slice(&bytes).is_ok_and(|it: Value| it["meta"]["image"].is_string());
    if fs::read(&path).map_or(true, is_sheet) {
        return Ok(());
    }
    Err(UsageError::WouldReplaceJson(path).into())
}

/// Holds one row of frames at a time.
fn write(path: &Path, frame: Size, grid: Size, alpha: bool, frames: &Receiver<Pixels>) -> Result<()> {
    let size = Size::new(grid.width * frame.width, grid.height * frame.height);
    let mut writer = png::start(path, size, alpha)?.write_header().map_err(failed)?;
    let mut stream = writer.stream_writer_with_size(1 << 16).map_err(failed)?;
    let width = frame.width as usize;
    for _ in 0..grid.height {
        let row: Vec<_> = frames.iter().take(grid.width as usize).collect();
        for y in 0..frame.height as usize {
            let mut line: Vec<_> =
                row.iter().flat_map(|pixels| &pixels.rgba()[y * width..][..width]).copied().collect();
            line.resize(size.width as usize, [0; 4]);
            std::io::Write::write_all(&mut stream, &png::channels(&line, alpha)).map_err(failed)?;
        }
    }
    stream.finish().map_err(failed)?;
    writer.finish().map_err(failed)
}

impl Encoder for Sheet {
    fn frame(&mut self, pixels: Pixels) -> Result<()> {
        if self.frames.as_ref().is_some_and(|frames| frames.send(pixels).is_ok()) { Ok(()) } else { self.join() }
    }

    fn finish(mut self: Box<Self>) -> Result<Option<String>> {
        self.join()?;
        let Clip { size: Size { width, height }, fps, frames, .. } = self.clip.clone();
        let columns = self.grid.width;
        let [image, stem] =
            [self.path.file_name(), self.path.file_stem()].map(|name| name.unwrap_or_default().to_string_lossy());
        let milliseconds = |frame: u32| (f64::from(frame) * 1000.0 / fps).round() as u64;
        let entry = |frame: u32| {
            json!({
                "filename": format!("{stem} {frame}"),
                "frame": { "x": frame % columns * width, "y": frame / columns * height, "w": width, "h": height },
                "rotated": false,
                "trimmed": false,
                "spriteSourceSize": { "x": 0, "y": 0, "w": width, "h": height },
                "sourceSize": { "w": width, "h": height },
                "duration": milliseconds(frame + 1) - milliseconds(frame),
            })
        };
        let sheet = json!({
            "frames": (0..frames.unwrap_or(1) as u32).map(entry).collect::<Vec<_>>(),
            "meta": {
                "app": "pixcl", "version": env!("CARGO_PKG_VERSION"), "image": image, "format": "RGBA8888",
                "size": { "w": columns * width, "h": self.grid.height * height }, "scale": "1",
                "frameTags": [], "layers": [], "slices": [],
            },
        });
        fs::write(self.path.with_extension("json"), format!("{sheet:#}\n")).map_err(failed).map(|()| None)
    }
}
