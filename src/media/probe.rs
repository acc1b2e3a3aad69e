//! What ffprobe says of a file: its streams, and exactly how long each lasts.

use std::{
    collections::BTreeMap,
    io::{self, BufRead, Read},
    path::Path,
};

use super::ffmpeg::Job;

/// A file that is longer than twice this has only its last seconds read to find its end.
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
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: f64,
    pub end: f64,
    /// Without timestamps, or with ones that start again as in two joined files, its frames can only be counted from the first.
    pub has_timestamps: bool,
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

    /// The first stream of this `kind`, with its index. The cover of an album is no video.
    pub fn stream(&self, kind: &str) -> Option<(usize, &Section)> {
        let is_wanted = |it: &Section| it.text("codec_type") == kind && it.text("disposition.attached_pic") != "1";
        self.streams.iter().find(|(_, stream)| is_wanted(stream)).map(|(&index, stream)| (index, stream))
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
            is_video: stream.text("codec_type") == "video",
            may_be_joined: self.format.text("format_name").starts_with("mpeg"),
        };
        let length = self.format.number("duration").unwrap_or(0.0);
        if length > 2.0 * TAIL_SECONDS && !scan.may_be_joined {
            let tail = format!("-read_intervals {}%", scan.start + length - TAIL_SECONDS);
            if let Ok(Some(span @ Span { has_timestamps: true, .. })) = scan.run(&tail) {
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
    is_video: bool,
    /// Whether its format lets files be joined end to end, so that its timestamps may start again.
    may_be_joined: bool,
}

impl Scan<'_> {
    /// It gives `None` if there is no packet.
    fn run(&self, options: &str) -> io::Result<Option<Span>> {
        let &Self { start, usual_duration, .. } = self;
        // A video's broken packet is only a warning. Sound files give that warning for a short last block too.
        let level = if self.is_video { "warning" } else { "error" };
        let mut ffprobe = Job::new("ffprobe")
            .options(&format!("-v {level} {options} -select_streams {}", self.index))
            .options("-show_entries packet=pts_time,dts_time,duration_time,flags -of csv=p=0")
            .input(self.path)
            .start()?;
        let mut count = 0u64;
        let mut has_timestamps = true;
        let mut last_decoded = f64::NEG_INFINITY;
        let mut end = start;
        for line in ffprobe.output().lines() {
            let line = line?;
            let [shown, decoded, duration, flags, ..] = line.split(',').collect::<Vec<_>>()[..] else { continue };
            // An edit list has cut this packet out.
            if flags.contains('D') {
                continue;
            }
            count += 1;
            match shown.parse::<f64>() {
                Ok(time) => {
                    end = end.max(time + duration.parse().ok().filter(|&it| it > 0.0).unwrap_or(usual_duration));
                }
                Err(_) => has_timestamps = false,
            }
            if let (Ok(time), true) = (decoded.parse(), self.may_be_joined) {
                has_timestamps &= time >= last_decoded;
                last_decoded = time;
            }
        }
        // The place where two files are joined counts as a broken packet.
        let outcome = ffprobe.finish();
        if has_timestamps || !self.may_be_joined {
            outcome?;
        }
        if !has_timestamps {
            end = end.max(start + count as f64 * usual_duration);
        }
        Ok((end > start).then_some(Span { start, end, has_timestamps }))
    }
}
