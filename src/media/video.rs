//! Video files, decoded by ffmpeg.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
};

use image::RgbaImage;
use serde::{Deserialize, Serialize};

use super::{
    PATIENCE,
    clip::{Clip, Decoder, Kind, Timed},
    ffmpeg::{Job, Running},
    probe::{Description, Section, Span},
    rate,
    sound::Recording,
    stalled, still,
};
use crate::Size;

/// How far before the wanted time a seek first aims, so as to get the frame that is showing then.
const FIRST_LEAD: f64 = 0.25;
/// How many seconds sooner than its header says a file may end.
const MOST_SHORTFALL: f64 = 0.5;
/// Each frame's own timestamp is printed, in microseconds.
const PRINT_TIMES: &str =
    r"settb=1/1000000,metadata=add:key=pixcl:value=1,metadata=print:key=pixcl:file='pipe\:2':direct=1";
/// With steady timestamps, no version of ffmpeg drops or repeats a frame.
const KEEP_EVERY_FRAME: &str = "settb=1,setpts=N -r 1";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Video {
    path: PathBuf,
    stream: usize,
    /// The timestamp of its first frame.
    start: f64,
    /// How long after the start of the file that is, which is what a seek counts from.
    delay: f64,
    rate: f64,
    /// When each frame begins, if their own timestamps are of no use.
    counted: Option<Vec<f64>>,
    /// Whether it may be several files end to end. ffmpeg takes each join for damage.
    is_joined: bool,
    /// The option that chooses a decoder other than the usual one.
    decoder: String,
}

/// The size that `stream` is shown at, with square pixels and the right way up.
fn shown_size(stream: &Section) -> Size {
    let aspect = stream.number("sample_aspect_ratio").filter(|&aspect| aspect > 0.0).unwrap_or(1.0);
    let width = (stream.number("width").unwrap_or(0.0) * aspect).round() as u32;
    let height = stream.number("height").unwrap_or(0.0) as u32;
    let is_on_its_side = stream.number("rotation").is_some_and(|degrees| (degrees.abs() % 180.0 - 90.0).abs() < 1.0);
    if is_on_its_side { Size::new(height, width) } else { Size::new(width, height) }
}

/// The rates that the header of `stream` gives: the one that it is meant to have, and its mean.
fn stated_rates(stream: &Section) -> Vec<f64> {
    let rates = ["r_frame_rate", "avg_frame_rate"].into_iter().filter_map(|key| stream.number(key));
    rates.filter(|rate| (0.001..=1000.0).contains(rate)).collect()
}

/// Whether the file ends before its header says, in the formats where ffmpeg doesn't mind. Its picture has this `span`.
fn is_cut_short(path: &Path, description: &Description, span: &Span) -> io::Result<bool> {
    let format = &description.format;
    match format.text("format_name") {
        "flv" => {
            let is_short = |span: &Span| span.end + MOST_SHORTFALL < format.number("duration").unwrap_or(0.0);
            let sound = || description.span(path, description.stream("audio")?.0, 0.0).ok();
            Ok(is_short(span) && sound().is_none_or(|sound| is_short(&sound)))
        }
        "avi" => {
            let mut header = [[0; 4]; 2];
            File::open(path)?.read_exact(header.as_flattened_mut())?;
            // One that was written to a pipe has all ones for its length.
            let length = u32::from_le_bytes(header[1]);
            Ok(length != u32::MAX && u64::from(length) > path.metadata()?.len())
        }
        _ => Ok(false),
    }
}

impl Video {
    pub(super) fn open(path: &Path) -> io::Result<Clip> {
        let description = Description::of(path).map_err(|error| {
            let known = "a PNG, a JPEG, a GIF or a NumPy array";
            io::Error::other(match error.kind() {
                io::ErrorKind::NotFound => format!("it is not {known}, and if it is a video, {error}"),
                _ => format!("it is not {known}, and is no video or a damaged one ({error})"),
            })
        })?;
        let Some((index, stream)) = description.stream("video") else {
            return Err(io::Error::other(match description.stream("audio") {
                Some(_) => "it has no picture: a sound goes to --audio",
                None => "it has neither picture nor sound, so it may be cut short",
            }));
        };
        if shown_size(stream).area() == 0 {
            return Err(io::Error::other("ffmpeg finds no picture in it that it can decode"));
        }
        let size = still::check_size(shown_size(stream))?;
        let stated = stated_rates(stream);
        let span = description.span(path, index, 1.0 / stated.first().unwrap_or(&rate::USUAL))?;
        if is_cut_short(path, &description, &span)? {
            return Err(io::Error::other("the file is cut short"));
        }
        let Span { start, end, .. } = span;
        let rate = rate::choose(&span.packet_starts, end - start, &stated);
        // Matroska rounds its times to milliseconds, and that error would grow with each loop.
        let tick = stream.number("time_base").filter(|&tick| tick <= 0.001).unwrap_or(0.0);
        let in_whole_frames = ((end - start) * rate).round().max(1.0) / rate;
        let length = if (in_whole_frames - (end - start)).abs() < 0.002 { in_whole_frames } else { end - start };
        // ffmpeg's own decoders ignore the alpha of a WebM.
        let decoder = match (stream.text("codec_name"), stream.text("tags.alpha_mode")) {
            ("vp8", "1") => "-c:v libvpx",
            ("vp9", "1") => "-c:v libvpx-vp9",
            _ => "",
        };
        let video = Self {
            path: path.into(),
            stream: index,
            start,
            delay: start - description.format.number("start_time").unwrap_or(0.0),
            rate,
            counted: span.is_counted.then(|| span.packet_starts.clone()),
            is_joined: span.is_counted && description.may_be_joined(),
            decoder: decoder.into(),
        };
        Ok(Clip {
            size,
            is_deep: false,
            rate: Some(rate),
            length,
            slack: Clip::LEAST_SLACK + tick / 2.0,
            sound: Recording::beside_video(path, &description, Span { end: start + length, ..span }),
            kind: Kind::Video(video),
        })
    }

    pub(super) fn decode(&self, position: f64, size: Size) -> io::Result<Decoder> {
        // A frame can show for any length of time, so a seek that lands too late is made again from further back.
        let mut lead = FIRST_LEAD;
        while self.counted.is_none() && lead < position {
            let mut frames = self.frames_from(Some(position - lead), size)?.peekable();
            if matches!(frames.peek(), Some(Ok(first)) if first.start <= position) {
                return Ok(Box::new(frames));
            }
            lead *= 8.0;
        }
        Ok(Box::new(self.frames_from(None, size)?))
    }

    fn frames_from(&self, seek: Option<f64>, size: Size) -> io::Result<Frames> {
        let seek = seek.map(|seconds| format!("-ss {:.6}", self.delay + seconds)).unwrap_or_default();
        let scale = format!("scale={}:{}:flags=area+accurate_rnd+full_chroma_int", size.width, size.height);
        let (sender, timestamps) = mpsc::channel();
        let needs_timestamps = self.counted.is_none();
        let ffmpeg = Job::new("ffmpeg")
            .options(if self.is_joined { "" } else { "-xerror" })
            .options(if needs_timestamps { "-copyts" } else { "" })
            .options(&format!("-reinit_filter 0 {seek} {}", self.decoder))
            .input(&self.path)
            .options(&format!("-map 0:{} -vf {scale},format=rgba,{PRINT_TIMES},{KEEP_EVERY_FRAME}", self.stream))
            .options("-f rawvideo pipe:1")
            .tied_to_thread()
            .start_listening(move |line| {
                if let Some(fields) = line.strip_prefix("frame:")
                    && needs_timestamps
                {
                    let timestamp = fields.split_whitespace().find_map(|field| field.strip_prefix("pts:"));
                    let _ = sender.send(timestamp.and_then(|text| text.parse::<i64>().ok()));
                }
                line.starts_with("frame:") || line == "pixcl=1"
            })?;
        Ok(Frames { ffmpeg, timestamps, video: self.clone(), size, count: 0 })
    }
}

struct Frames {
    ffmpeg: Running,
    timestamps: Receiver<Option<i64>>,
    video: Video,
    size: Size,
    count: usize,
}

impl Frames {
    /// In seconds.
    fn next_timestamp(&self) -> io::Result<f64> {
        match self.timestamps.recv_timeout(PATIENCE) {
            Ok(Some(microseconds)) => Ok(microseconds as f64 / 1e6),
            Ok(None) | Err(RecvTimeoutError::Disconnected) => Err(io::Error::other("one of its frames has no time")),
            Err(RecvTimeoutError::Timeout) => Err(stalled()),
        }
    }

    /// A join may cost a few pictures, but ffmpeg skips without failing a whole part that has another codec.
    fn finish(&mut self) -> io::Result<()> {
        self.ffmpeg.finish()?;
        let count = self.count;
        let packets = self.video.counted.as_ref().map_or(0, Vec::len);
        if 10 * count < 9 * packets {
            return Err(io::Error::other(format!("only {count} of its {packets} pictures can be decoded")));
        }
        Ok(())
    }

    fn read(&mut self) -> io::Result<Option<Timed>> {
        let Some(bytes) = self.ffmpeg.read_block(4 * self.size.area())? else {
            return self.finish().map(|()| None);
        };
        let start = match &self.video.counted {
            Some(starts) => starts.get(self.count).copied().unwrap_or(f64::INFINITY),
            None => self.next_timestamp()? - self.video.start,
        };
        self.ffmpeg.check_input()?;
        let start = rate::without_jitter(start, self.video.rate);
        self.count += 1;
        let picture = RgbaImage::from_raw(self.size.width, self.size.height, bytes).expect("it is a whole frame");
        Ok(Some(Timed { start, picture: picture.into() }))
    }
}

impl Iterator for Frames {
    type Item = io::Result<Timed>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}
