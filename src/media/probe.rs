//! What ffprobe says of a file: its streams, and exactly how long each lasts.

use std::{
    collections::BTreeMap,
    io::{self, BufRead, Read},
    path::Path,
};

use super::{ffmpeg::Job, rate};

/// A file that is longer than twice this has only its first and last seconds read.
const TAIL_SECONDS: f64 = 10.0;

/// The entries of one section of ffprobe's flat output.
#[derive(Debug, Default)]
pub struct Section(BTreeMap<String, String>);

impl Section {
    pub fn text(&self, key: &str) -> &str {
        self.0.get(key).map_or("", String::as_str)
    }

    /// A number, a fraction such as `30000/1001`, or a ratio such as `4:3`.
    pub fn number(&self, key: &str) -> Option<f64> {
        let text = self.text(key);
        let (above, below) = text.split_once(['/', ':']).unwrap_or((text, "1"));
        Some(above.parse::<f64>().ok()? / below.parse::<f64>().ok()?).filter(|number| number.is_finite())
    }
}

#[derive(Debug, Default)]
pub struct Description {
    pub format: Section,
    streams: BTreeMap<usize, Section>,
}

/// When a stream begins and ends, in the seconds of its own timestamps.
#[derive(Clone, Debug)]
pub struct Span {
    pub start: f64,
    pub end: f64,
    /// When each packet begins, in order and from 0. A long file's middle is left out, unless they are counted.
    pub packet_starts: Vec<f64>,
    /// Whether the packets' own timestamps are missing, as in an AVI, or start again, as in two joined files. The frames
    /// must then be counted from the first.
    pub is_counted: bool,
}

impl Description {
    pub fn of(path: &Path) -> io::Result<Self> {
        let mut ffprobe = Job::new("ffprobe").options("-show_streams -show_format -of flat").input(path).start()?;
        let mut output = Vec::new();
        ffprobe.output().read_to_end(&mut output)?;
        ffprobe.finish()?;
        Ok(Self::parse(&String::from_utf8_lossy(&output)))
    }

    pub fn parse(text: &str) -> Self {
        let mut description = Self::default();
        for (path, value) in text.lines().filter_map(|line| line.split_once('=')) {
            let stream = path.strip_prefix("streams.stream.").and_then(|rest| rest.split_once('.'));
            let (section, key) = match stream.and_then(|(index, key)| Some((index.parse().ok()?, key))) {
                Some((index, key)) => (description.streams.entry(index).or_default(), key),
                None => (&mut description.format, path.trim_start_matches("format.")),
            };
            let key = if key.starts_with("side_data_list.") && key.ends_with(".rotation") { "rotation" } else { key };
            section.0.insert(key.to_lowercase(), value.trim_matches('"').into());
        }
        description
    }

    /// The default stream of this `kind` or else the first, with its index. The cover of an album is no video.
    pub fn stream(&self, kind: &str) -> Option<(usize, &Section)> {
        let is_wanted = |it: &Section| it.text("codec_type") == kind && it.text("disposition.attached_pic") != "1";
        let streams = self.streams.iter().map(|(&index, stream)| (index, stream));
        streams
            .filter(|(_, stream)| is_wanted(stream))
            .min_by_key(|(_, stream)| stream.text("disposition.default") != "1")
    }

    /// Whether its format lets files be joined end to end, so that its timestamps may start again.
    pub fn may_be_joined(&self) -> bool {
        self.format.text("format_name").starts_with("mpeg")
    }

    /// The span of the stream with this `index`. A header's own figure is often missing, rounded or another stream's.
    /// `usual_duration` is that of a packet that gives none.
    pub fn span(&self, path: &Path, index: usize, usual_duration: f64) -> io::Result<Span> {
        let stream = &self.streams[&index];
        let scan = Scan {
            path,
            index,
            start: stream.number("start_time").unwrap_or(0.0),
            usual_duration,
            reordering: stream.number("has_b_frames").unwrap_or(0.0).min(16.0) as usize,
            is_video: stream.text("codec_type") == "video",
            may_be_joined: self.may_be_joined(),
            padding_rate: stream.number("sample_rate").filter(|_| self.format.text("format_name") == "mp3"),
        };
        let length = self.format.number("duration").unwrap_or(0.0);
        if length > 2.0 * TAIL_SECONDS && !scan.may_be_joined {
            let tail = format!("-read_intervals %+{TAIL_SECONDS},{}%", scan.start + length - TAIL_SECONDS);
            if let Ok(Some(span @ Span { is_counted: false, .. })) = scan.run(&tail) {
                return Ok(span);
            }
        }
        scan.run("")?.ok_or_else(|| io::Error::other("it is empty, or cut short"))
    }
}

/// A walk through the packets of one stream, which decodes none of them.
struct Scan<'a> {
    path: &'a Path,
    index: usize,
    start: f64,
    usual_duration: f64,
    /// By how many packets the times of decoding lag behind those of showing.
    reordering: usize,
    is_video: bool,
    may_be_joined: bool,
    /// The samples a second of an MP3, whose last packet counts the encoder's padding in its duration.
    padding_rate: Option<f64>,
}

/// The times of a stream's packets, in the order of the file.
struct Packets {
    /// When each is shown, for those that say.
    shown: Vec<f64>,
    /// When each is decoded, from 0 and without any jump back.
    counted: Vec<f64>,
    /// When the last of those that say has been shown.
    end: f64,
    /// Whether each says when it is shown, and the times never start again.
    has_timestamps: bool,
}

impl Scan<'_> {
    /// It gives `None` if there is no packet.
    fn run(&self, options: &str) -> io::Result<Option<Span>> {
        Ok(Some(self.span_of(self.packets(options)?)).filter(|span| span.end > span.start))
    }

    fn packets(&self, options: &str) -> io::Result<Packets> {
        // A video's broken packet is only a warning. Sound files give that warning for a short last block too.
        let level = if self.is_video { "warning" } else { "error" };
        let mut ffprobe = Job::new("ffprobe")
            .options(&format!("-v {level} {options} -select_streams {}", self.index))
            .options("-show_entries packet=pts_time,dts_time,duration_time,flags:packet_side_data=discard_padding -of csv=p=0")
            .input(self.path)
            .start()?;
        let or_usual = |seconds: Option<f64>| seconds.filter(|&it| it > 0.0).unwrap_or(self.usual_duration);
        let mut packets = Packets { shown: Vec::new(), counted: Vec::new(), end: self.start, has_timestamps: true };
        let mut last_decoded = None;
        let mut discarded = 0.0;
        for line in ffprobe.output().lines() {
            let line = line?;
            let [shown, decoded, duration, flags, ref side_data @ ..] = line.split(',').collect::<Vec<_>>()[..] else {
                continue;
            };
            // An edit list has cut this packet out.
            if flags.contains('D') {
                continue;
            }
            match shown.parse::<f64>() {
                Ok(time) => {
                    packets.shown.push(time);
                    packets.end = packets.end.max(time + or_usual(duration.parse().ok()));
                    let padding = side_data.first().and_then(|samples| samples.parse::<f64>().ok());
                    if let (Some(samples), Some(rate)) = (padding, self.padding_rate) {
                        discarded += samples / rate;
                    }
                }
                Err(_) => packets.has_timestamps = false,
            }
            let decoded = decoded.parse::<f64>().ok();
            let step = decoded.zip(last_decoded).map(|(now, before)| now - before);
            last_decoded = decoded;
            if self.may_be_joined && step.is_some_and(|step| step < 0.0) {
                packets.has_timestamps = false;
            }
            packets.counted.push(packets.counted.last().map_or(0.0, |last| last + or_usual(step)));
        }
        packets.end -= discarded;
        // The place where two files are joined counts as a broken packet.
        let outcome = ffprobe.finish();
        if packets.has_timestamps || !self.may_be_joined {
            outcome?;
        }
        Ok(packets)
    }

    fn span_of(&self, Packets { mut shown, mut counted, end, has_timestamps }: Packets) -> Span {
        let start = self.start;
        if has_timestamps {
            shown.sort_by(f64::total_cmp);
            let packet_starts = shown.iter().map(|time| time - start).collect();
            return Span { start, end, packet_starts, is_counted: false };
        }
        // Each picture shows when a packet so many places later is decoded.
        let period = rate::spacing(&counted).unwrap_or(self.usual_duration);
        let last = counted[counted.len() - 1];
        counted.extend((1..=self.reordering).map(|later| last + later as f64 * period));
        let first = counted[self.reordering];
        let packet_starts: Vec<_> = counted[self.reordering..].iter().map(|time| time - first).collect();
        Span { start, end: start + packet_starts[packet_starts.len() - 1] + period, packet_starts, is_counted: true }
    }
}
