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
    /// Without timestamps, its frames can only be counted from the first.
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
        let start = self.streams[&index].number("start_time").unwrap_or(0.0);
        let length = self.format.number("duration").unwrap_or(0.0);
        if length > 2.0 * TAIL_SECONDS {
            let tail = format!("-read_intervals {}%", start + length - TAIL_SECONDS);
            if let Ok(Some(span @ Span { has_timestamps: true, .. })) = scan(path, index, start, usual_duration, &tail)
            {
                return Ok(span);
            }
        }
        scan(path, index, start, usual_duration, "")?.ok_or_else(|| io::Error::other("it is empty, or cut short"))
    }
}

/// Goes through the packets of a stream without decoding them. It gives `None` if there are none.
fn scan(path: &Path, index: usize, start: f64, usual_duration: f64, options: &str) -> io::Result<Option<Span>> {
    let job = Job::new("ffprobe").options(options).options(&format!("-select_streams {index}"));
    let mut ffprobe =
        job.options("-show_entries packet=pts_time,duration_time,flags -of csv=p=0").input(path).start()?;
    let mut count = 0u64;
    let mut stamped = 0;
    let mut end = start;
    for line in ffprobe.output().lines() {
        let line = line?;
        let [time, duration, flags, ..] = line.split(',').collect::<Vec<_>>()[..] else { continue };
        // An edit list has cut this packet out.
        if flags.contains('D') {
            continue;
        }
        count += 1;
        if let Ok(time) = time.parse::<f64>() {
            stamped += 1;
            end = end.max(time + duration.parse().ok().filter(|&it| it > 0.0).unwrap_or(usual_duration));
        }
    }
    let complaints = ffprobe.finish()?;
    if complaints.contains("partial file") || complaints.contains("ended prematurely") {
        return Err(io::Error::other("the file is cut short"));
    }
    let has_timestamps = stamped == count;
    if !has_timestamps {
        end = end.max(start + count as f64 * usual_duration);
    }
    Ok((end > start).then_some(Span { start, end, has_timestamps }))
}
