//! A sprite sheet, with the JSON that Aseprite writes for one ("array" form).

use std::{
    fs,
    path::{Path, PathBuf},
    thread::{self, JoinHandle},
};

use crossbeam_channel::{Receiver, Sender};
use serde_json::{Value, json};

use super::{Clip, Encoder, failed, png::Storage};
use crate::{LimitError, Pixels, Result, Size, UsageError};

const APP: &str = "pixcl";
/// The key in `meta` by which an edit is noticed.
const CHECKSUM: &str = "checksum";

pub struct Sheet {
    path: PathBuf,
    clip: Clip,
    grid: Size,
    /// They go to the writer, which has a thread of its own because a streamed PNG borrows its file.
    frames: Option<Sender<Pixels>>,
    writer: Option<JoinHandle<Result<()>>>,
}

/// The columns and rows for the frames of `clip`.
pub fn grid(clip: &Clip, columns: Option<u32>) -> Result<Size> {
    let count = clip.frames.unwrap_or(1);
    let most_columns = u64::from(Size::MAX_SIDE / clip.size.width);
    let squarest = ((count as f64).sqrt().ceil() as u64).min(most_columns);
    let columns = columns.map_or(squarest, u64::from);
    let rows = count.div_ceil(columns);
    if columns > most_columns || rows > (Size::MAX_SIDE / clip.size.height).into() {
        return Err(LimitError::Sheet { frames: count, size: clip.size }.into());
    }
    Ok(Size::new(columns as u32, rows as u32))
}

impl Sheet {
    pub fn new(path: PathBuf, clip: Clip, grid: Size, storage: Storage) -> Self {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        let file = path.clone();
        let writer = thread::spawn(move || write(&file, clip.size, grid, &storage, &receiver));
        Self { path, clip, grid, frames: Some(sender), writer: Some(writer) }
    }

    fn join(&mut self) -> Result<()> {
        self.frames = None;
        self.writer.take().map_or(Ok(()), super::join)
    }
}

/// A sum of all that `sheet` says, however it is spaced.
fn checksum(sheet: &Value) -> u32 {
    crc32fast::hash(sheet.to_string().as_bytes())
}

/// Whether pixcl wrote `sheet`, and nothing shows that it has been edited since. A sheet of 0.1.0 has no checksum.
fn is_as_written(mut sheet: Value) -> bool {
    let stated = sheet.get_mut("meta").and_then(|meta| meta.as_object_mut()?.remove(CHECKSUM));
    sheet["meta"]["app"] == APP && stated.is_none_or(|stated| stated == checksum(&sheet))
}

/// Whether a sheet's JSON lies beside `picture`, as pixcl wrote it.
pub fn has_own_json(picture: &Path) -> bool {
    let path = picture.with_extension("json");
    path.is_file() && fs::read(&path).is_ok_and(|bytes| serde_json::from_slice(&bytes).is_ok_and(is_as_written))
}

/// The user names only the `picture`, so the JSON beside it may replace nothing but pixcl's own work.
pub fn check_json(picture: &Path) -> Result<()> {
    let path = picture.with_extension("json");
    let is_free = path.symlink_metadata().is_err();
    if is_free || has_own_json(picture) { Ok(()) } else { Err(UsageError::WouldReplaceJson(path).into()) }
}

/// Writes the picture, holding one row of frames at a time.
fn write(path: &Path, frame: Size, grid: Size, storage: &Storage, frames: &Receiver<Pixels>) -> Result<()> {
    let size = Size::new(grid.width * frame.width, grid.height * frame.height);
    let mut writer = storage.start(path, size)?.write_header().map_err(failed)?;
    let mut stream = writer.stream_writer_with_size(1 << 16).map_err(failed)?;
    let width = frame.width as usize;
    for _ in 0..grid.height {
        let row: Vec<_> = frames.iter().take(grid.width as usize).collect();
        for y in 0..frame.height as usize {
            let mut line: Vec<_> =
                row.iter().flat_map(|pixels| &pixels.rgba()[y * width..][..width]).copied().collect();
            line.resize(size.width as usize, [0; 4]);
            std::io::Write::write_all(&mut stream, &storage.bytes(&line)).map_err(failed)?;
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
        let count = frames.unwrap_or(1) as u32;
        let columns = self.grid.width;
        let [image, stem] =
            [self.path.file_name(), self.path.file_stem()].map(|name| name.unwrap_or_default().to_string_lossy());
        let milliseconds = |frame: u32| (f64::from(frame) * 1000.0 / fps).round() as u64;
        let entry = |frame: u32| {
            json!({
                // Phaser finds a tag's frames by these names.
                "filename": frame.to_string(),
                "frame": { "x": frame % columns * width, "y": frame / columns * height, "w": width, "h": height },
                "rotated": false,
                "trimmed": false,
                "spriteSourceSize": { "x": 0, "y": 0, "w": width, "h": height },
                "sourceSize": { "w": width, "h": height },
                "duration": milliseconds(frame + 1) - milliseconds(frame),
            })
        };
        let mut sheet = json!({
            "frames": (0..count).map(entry).collect::<Vec<_>>(),
            "meta": {
                "app": APP, "version": env!("CARGO_PKG_VERSION"), "image": image, "format": "RGBA8888",
                "size": { "w": columns * width, "h": self.grid.height * height }, "scale": "1",
                "frameTags": [{ "name": stem, "from": 0, "to": count - 1, "direction": "forward" }],
                "layers": [], "slices": [],
            },
        });
        sheet["meta"][CHECKSUM] = checksum(&sheet).into();
        fs::write(self.path.with_extension("json"), format!("{sheet:#}\n")).map_err(failed).map(|()| None)
    }
}
