//! GIF: the timing, and the cutting of each frame down to what changed.

mod colours;

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use colours::{Indexed, Indexer, KEEP, SAME};

use super::{Clip, Encoder, failed, ordered::Ordered};
use crate::{Error, ExportError, LimitError, Pixels, Result};

type Writer = gif::Encoder<BufWriter<File>>;

pub struct Gif {
    clip: Clip,
    file: Option<BufWriter<File>>,
    /// It is made at the first frame, whose colours are the global table.
    writer: Option<Writer>,
    global: Vec<u8>,
    indexer: Indexer,
    /// Frames being compressed, each with its start in hundredths of a second.
    jobs: Ordered<(gif::Frame<'static>, u64)>,
    /// A frame is written when the next one's start gives its delay.
    held: Option<(gif::Frame<'static>, u64)>,
    last_start: Option<u64>,
    count: u64,
}

fn write_failed(error: gif::EncodingError) -> Error {
    match error {
        gif::EncodingError::Io(error) => failed(error),
        other => ExportError::Gif { reason: other.to_string() }.into(),
    }
}

fn begin(file: BufWriter<File>, [width, height]: [u16; 2], table: &[u8]) -> Result<Writer> {
    let mut writer = gif::Encoder::new(file, width, height, table).map_err(write_failed)?;
    writer.set_repeat(gif::Repeat::Infinite).map_err(write_failed)?;
    Ok(writer)
}

fn end(writer: Writer) -> Result<()> {
    writer.into_inner().map_err(write_failed)?.flush().map_err(failed)
}

/// Browsers slow down any shorter delay, in hundredths of a second.
const SHORTEST: u64 = 2;

/// When frame `number` is due, in hundredths of a second. Rounding the time, not the delay, spreads the error.
fn due(number: u64, fps: f64) -> u64 {
    (number as f64 * 100.0 / fps).round() as u64
}

impl Gif {
    pub const MAX_FPS: f64 = 50.0;

    pub fn new(path: &Path, clip: &Clip) -> Result<Self> {
        if due(1, clip.fps) >= u16::MAX.into() {
            return Err(LimitError::GifDelay.into());
        }
        let file = Some(BufWriter::new(File::create(path).map_err(failed)?));
        let indexer = Indexer::new(clip);
        let jobs = Ordered::new(clip.size);
        Ok(Self {
            clip: clip.clone(),
            file,
            writer: None,
            global: Vec::new(),
            indexer,
            jobs,
            held: None,
            last_start: None,
            count: 0,
        })
    }

    #[cfg(feature = "cli")]
    /// Makes the GIF `path` from the whole frames of one that was `cut` short, and says whether there were any.
    pub fn mend(cut: &Path, path: &Path) -> Result<bool> {
        let mut options = gif::DecodeOptions::new();
        options.skip_frame_decoding(true);
        options.set_memory_limit(gif::MemoryLimit::Unlimited);
        let Ok(decoder) = options.read_info(File::open(cut).map_err(failed)?) else { return Ok(false) };
        let file = BufWriter::new(File::create(path).map_err(failed)?);
        let mut writer =
            begin(file, [decoder.width(), decoder.height()], decoder.global_palette().unwrap_or_default())?;
        let mut has_frames = false;
        for frame in decoder.into_iter().map_while(Result::ok) {
            writer.write_lzw_pre_encoded_frame(&frame).map_err(write_failed)?;
            has_frames = true;
        }
        end(writer)?;
        Ok(has_frames)
    }

    /// Writes the held frame, which lasts until `until`.
    fn write_held(&mut self, until: u64) -> Result<()> {
        let (Some((mut frame, start)), Some(writer)) = (self.held.take(), &mut self.writer) else { return Ok(()) };
        frame.delay = until.saturating_sub(start).clamp(SHORTEST, u16::MAX.into()) as u16;
        writer.write_lzw_pre_encoded_frame(&frame).map_err(write_failed)?;
        // After a crash, `mend` can then save every frame so far.
        writer.get_mut().flush().map_err(failed)
    }

    fn hold(&mut self, next: (gif::Frame<'static>, u64)) -> Result<()> {
        self.write_held(next.1)?;
        self.held = Some(next);
        Ok(())
    }
}

impl Encoder for Gif {
    fn frame(&mut self, pixels: Pixels) -> Result<()> {
        let fps = self.clip.fps;
        let number = self.count;
        self.count += 1;
        let start = if fps > Self::MAX_FPS {
            SHORTEST * (number as f64 * Self::MAX_FPS / fps) as u64
        } else {
            due(number, fps)
        };
        let end = self.clip.frames.map_or(u64::MAX, |frames| due(frames, fps));
        if self.last_start.is_some_and(|last| start < last + SHORTEST || end < start + SHORTEST) {
            return Ok(());
        }
        self.last_start = Some(start);
        let indexed = self.indexer.index(pixels);
        let mut table: Vec<_> = indexed.table.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect();
        // One spare entry, for pixels that don't change.
        table.resize((table.len() + 3).min(768), 0);
        let size = self.clip.size;
        let alpha = self.clip.alpha;
        if let Some(file) = self.file.take() {
            let writer = begin(file, [size.width as u16, size.height as u16], &table)?;
            self.writer = Some(writer);
            self.global = table.clone();
        }
        let palette = (table != self.global).then_some(table);
        let done = self.jobs.push(move || {
            let mut frame =
                gif::Frame { palette, ..if alpha { whole(&indexed, size) } else { changes(&indexed, size) } };
            frame.make_lzw_pre_encoded();
            (frame, start)
        });
        done.map_or(Ok(()), |frame| self.hold(frame))
    }

    fn linger(&mut self, frames: u64) -> Result<()> {
        self.count += frames;
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<Option<String>> {
        while let Some(frame) = self.jobs.pop() {
            self.hold(frame)?;
        }
        self.write_held(due(self.count, self.clip.fps))?;
        end(self.writer.take().ok_or(ExportError::NoFrames)?)?;
        let count = self.indexer.quantised;
        Ok((count > 0).then(|| {
            format!("{count} frames had more than 256 colours, and were quantised: a palette keeps a GIF exact")
        }))
    }
}

/// All of a frame with alpha, wiped before the next so that it leaves no trail.
fn whole(indexed: &Indexed, size: crate::Size) -> gif::Frame<'static> {
    gif::Frame {
        width: size.width as u16,
        height: size.height as u16,
        buffer: indexed.cells.iter().map(|&cell| cell as u8).collect(),
        // With no transparent index, some viewers wipe to the background colour instead.
        transparent: indexed
            .table
            .iter()
            .position(|colour| colour[3] == 0)
            .or(Some(indexed.table.len()))
            .and_then(|at| at.try_into().ok()),
        dispose: gif::DisposalMethod::Background,
        ..gif::Frame::default()
    }
}

/// The rectangle in which an opaque frame differs from the one before.
fn changes(indexed: &Indexed, size: crate::Size) -> gif::Frame<'static> {
    let is_new = |cell: &u16| cell & SAME == 0;
    let rows: Vec<_> = indexed.cells.chunks_exact(size.width as usize).collect();
    let spans: Vec<_> = rows
        .iter()
        .enumerate()
        .filter_map(|(y, row)| Some((y, row.iter().position(is_new)?, row.iter().rposition(is_new)?)))
        .collect();
    let (top, bottom) = spans.first().zip(spans.last()).map_or((0, 0), |(first, last)| (first.0, last.0));
    let left = spans.iter().map(|span| span.1).min().unwrap_or(0);
    let right = spans.iter().map(|span| span.2).max().unwrap_or(0);
    let cells: Vec<_> = rows[top..=bottom].iter().flat_map(|row| &row[left..=right]).copied().collect();

    // Leaving out the pixels that stay helps over a still background, and hurts where everything moves.
    let spare = u8::try_from(indexed.table.len()).ok();
    let masked = |mask: u16| -> Vec<u8> {
        cells.iter().map(|&cell| if cell & mask == 0 { cell as u8 } else { spare.unwrap_or(cell as u8) }).collect()
    };
    let buffer = [masked(SAME), masked(KEEP)].into_iter().min_by_key(|bytes| roughness(bytes)).expect("there are two");
    gif::Frame {
        left: left as u16,
        top: top as u16,
        width: (right - left + 1) as u16,
        height: (bottom - top + 1) as u16,
        transparent: spare.filter(|spare| buffer.contains(spare)),
        buffer: buffer.into(),
        dispose: gif::DisposalMethod::Keep,
        ..gif::Frame::default()
    }
}

/// An estimate of the compressed size. Comparing four pixels apart lets dither patterns count as smooth.
fn roughness(bytes: &[u8]) -> usize {
    bytes.iter().zip(bytes.iter().skip(4)).filter(|(a, b)| a != b).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Size;

    #[test]
    fn a_gif_cut_anywhere_is_mended_to_its_whole_frames() {
        let folder = tempfile::tempdir().unwrap();
        let [cut, mended] = ["cut", "mended"].map(|name| folder.path().join(name));
        let size = Size::new(4, 3);
        let clip = Clip { size, fps: 10.0, start: 0, frames: None, alpha: false, palette: Vec::new(), sound: None };
        let mut gif = Box::new(Gif::new(&cut, &clip).unwrap());
        for number in 0..3 {
            let mut pixels = Pixels::black(size);
            pixels.rgba_mut()[number] = [50 * number as u8, 9, 9, 255];
            gif.frame(pixels).unwrap();
        }
        gif.finish().unwrap();
        let whole = std::fs::read(&cut).unwrap();
        let mut lengths = Vec::new();
        for length in 0..=whole.len() {
            std::fs::write(&cut, &whole[..length]).unwrap();
            if Gif::mend(&cut, &mended).unwrap() {
                let bytes = std::fs::read(&mended).unwrap();
                assert!(whole.starts_with(bytes.strip_suffix(b";").unwrap()), "cut at {length}");
                lengths.push(bytes.len());
            }
        }
        lengths.dedup();
        assert_eq!((lengths.len(), lengths.last()), (3, Some(&whole.len())));
    }
}
