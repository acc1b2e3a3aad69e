//! A microphone, captured by ffmpeg. Only its last few seconds are kept.

use std::{
    collections::VecDeque,
    io,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use super::analysis::{RATE, REACH, Signal};
use crate::{
    media::{
        Pace,
        ffmpeg::Job,
        newest::{Newest, Publisher},
    },
    system::capture,
};

const SAMPLES_IN_BLOCK: usize = 256;

#[derive(Default)]
struct Heard {
    recent: VecDeque<i16>,
    /// How many samples there have been.
    count: i64,
}

pub struct Microphone {
    heard: Arc<Newest<Heard>>,
    /// The first second that it was asked for exactly.
    origin: Option<f64>,
}

fn capture_samples(name: &str, heard: &Publisher<Heard>) -> io::Result<()> {
    let mut ffmpeg = Job::new("ffmpeg")
        .options("-fflags nobuffer -probesize 32 -analyzeduration 0")
        .capture(&capture::microphone(name)?)
        .options(&format!("-ac 1 -ar {RATE} -af asetpts=N/SR/TB -flush_packets 1 -f s16le pipe:1"))
        .tied_to_thread()
        .start()?;
    let began = Instant::now();
    while let Some(block) = ffmpeg.read_block(2 * SAMPLES_IN_BLOCK)? {
        let count = heard.update(|Heard { recent, count }| {
            recent.extend(block.as_chunks().0.iter().copied().map(i16::from_le_bytes));
            recent.drain(..recent.len().saturating_sub(2 * REACH as usize));
            *count += SAMPLES_IN_BLOCK as i64;
            *count
        })?;
        // A virtual device may give samples as fast as they are taken. A real one's clock is never this far ahead.
        let due = Duration::from_secs_f64(0.995 * count as f64 / f64::from(RATE));
        thread::sleep(due.saturating_sub(began.elapsed()));
    }
    Err(ffmpeg.loss())
}

impl Microphone {
    pub fn open(name: &str) -> Self {
        let name = name.to_owned();
        Self { heard: Newest::kept_by(Heard::default(), move |heard| capture_samples(&name, heard)), origin: None }
    }
}

impl Signal for Microphone {
    fn position(&mut self, seconds: f64, pace: Pace) -> io::Result<Option<i64>> {
        // An export must wait for the time that it is about to show.
        if pace == Pace::Exact {
            let due = ((seconds - *self.origin.get_or_insert(seconds)) * f64::from(RATE)) as i64;
            self.heard.wait_for(|heard| (heard.count > due).then_some(()))?;
        }
        self.heard.read(|heard| Some(heard.count))
    }

    fn samples(&mut self, end: i64, count: usize) -> io::Result<Vec<f32>> {
        self.heard.read(|heard| {
            let oldest = heard.count - heard.recent.len() as i64;
            let kept = |number: i64| heard.recent.get(usize::try_from(number - oldest).ok()?).copied();
            (end - count as i64..end).map(|number| f32::from(kept(number).unwrap_or(0)) / 32768.0).collect()
        })
    }
}
