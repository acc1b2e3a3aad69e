//! Video files, decoded by ffmpeg.

use std::{
    io,
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver},
};

use image::RgbaImage;
use serde::{Deserialize, Serialize};

use super::{
    PATIENCE,
    clip::{Clip, Decoder, Kind, Timed},
    ffmpeg::{Job, Running},
    probe::{Description, Section, Span},
    sound::Recording,
    stalled, still,
};
use crate::Size;

/// How far before the wanted time a seek first aims, so as to get the frame that is showing then.
const FIRST_LEAD: f64 = 0.25;
/// What ffmpeg takes a stream to have if nothing says otherwise.
const USUAL_RATE: f64 = 25.0;
/// How many seconds late a frame's stamp can be, and still count as on time.
const MOST_JITTER: f64 = 0.003;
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
fn stated_rates(stream: &Section) -> impl Iterator<Item = f64> {
    let rates = ["r_frame_rate", "avg_frame_rate"].into_iter().filter_map(|key| stream.number(key));
    rates.filter(|rate| (0.001..=1000.0).contains(rate))
}

/// A rate that keeps the pictures of `stream` where they come with this `spacing`. A header's is the more exact, but
/// may be that of the fields, or a mean over a screen recording's long pauses.
fn rate(stream: &Section, spacing: Option<f64>) -> f64 {
    let fits = |rate: &f64| spacing.is_none_or(|spacing| (1.0 / rate - spacing).abs() <= (0.15 * spacing).max(0.0011));
    let measured = || spacing.map_or(USUAL_RATE, |spacing| ((100.0 / spacing).round() / 100.0).clamp(0.01, 240.0));
    stated_rates(stream).find(fits).unwrap_or_else(measured)
}

/// The time of a frame that is stamped with these `seconds`. Stamps are rounded, and a camera's are a little unsteady.
/// One that is just after a beat of the `rate` is moved onto it, or an export at that rate would miss the frame.
fn without_jitter(seconds: f64, rate: f64) -> f64 {
    let beat = (seconds * rate).floor() / rate;
    if seconds - beat < MOST_JITTER.min(0.125 / rate) { beat } else { seconds }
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
        let (index, stream) = description.stream("video").ok_or_else(|| io::Error::other("it has no picture"))?;
        if shown_size(stream).area() == 0 {
            return Err(io::Error::other("ffmpeg finds no picture in it that it can decode"));
        }
        let size = still::check_size(shown_size(stream))?;
        let span = description.span(path, index, 1.0 / stated_rates(stream).next().unwrap_or(USUAL_RATE))?;
        let Span { start, end, spacing, .. } = span;
        let rate = rate(stream, spacing);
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
            counted: span.counted.clone(),
            is_joined: span.counted.is_some() && description.may_be_joined(),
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
        let ffmpeg = Job::new("ffmpeg")
            .options(if self.is_joined { "" } else { "-xerror" })
            .options(if self.counted.is_none() { "-copyts" } else { "" })
            .options(&format!("-reinit_filter 0 {seek} {}", self.decoder))
            .input(&self.path)
            .options(&format!("-map 0:{} -vf {scale},format=rgba,{PRINT_TIMES},{KEEP_EVERY_FRAME}", self.stream))
            .options("-f rawvideo pipe:1")
            .tied_to_thread()
            .start_listening(move |line| {
                if let Some(fields) = line.strip_prefix("frame:") {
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
    fn read(&mut self) -> io::Result<Option<Timed>> {
        let Some(bytes) = self.ffmpeg.read_block(4 * self.size.area())? else {
            return self.ffmpeg.finish().map(|_| None);
        };
        let timestamp = self.timestamps.recv_timeout(PATIENCE).map_err(|_| stalled())?;
        self.ffmpeg.check_input()?;
        let start = match (&self.video.counted, timestamp) {
            (Some(starts), _) => starts.get(self.count).copied().unwrap_or(f64::INFINITY),
            (None, Some(microseconds)) => microseconds as f64 / 1e6 - self.video.start,
            (None, None) => return Err(io::Error::other("one of its frames has no time")),
        };
        let start = without_jitter(start, self.video.rate);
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
