//! Playing a track in step with a clock, through ffplay.
//!
//! ffplay gets one endless stream, with silence for a pause. It reports how much of that it has played, so each sample
//! can be chosen for the time at which it will be heard.

use std::{
    io,
    sync::{Arc, Mutex, PoisonError},
    thread,
    time::{Duration, Instant},
};

use super::track::{Sample, Track};
use crate::media::{
    ffmpeg::Job,
    newest::{Newest, Publisher},
};

/// How many seconds of sound ffplay is given in advance.
const LEAD: f64 = 0.15;
/// The sound jumps only when it is further than this many seconds from the clock.
const TOLERANCE: f64 = 0.06;
const SAMPLES_IN_BLOCK: usize = 512;

/// What is to be heard.
#[derive(Clone)]
pub struct Cue {
    pub track: Track,
    /// The clock showed these seconds at this instant.
    pub seconds: f64,
    pub at: Instant,
    pub speed: f64,
}

/// It plays until it is dropped.
pub struct Speaker(Arc<Newest<Option<Cue>>>);

impl Speaker {
    pub fn start(rate: u32) -> Self {
        Self(Newest::kept_by(None, move |cue| play(rate, cue)))
    }

    /// With no `cue` it is silent. The error says why nothing can be played.
    pub fn follow(&self, cue: Option<Cue>) -> io::Result<()> {
        self.0.read(|newest| *newest = cue)
    }
}

/// The header of a Sun audio stream of unknown length, in 16 bits and two channels.
fn header(rate: u32) -> Vec<u8> {
    [u32::from_be_bytes(*b".snd"), 24, u32::MAX, 3, rate, 2].map(u32::to_be_bytes).concat()
}

fn play(rate: u32, cue: &Publisher<Option<Cue>>) -> io::Result<()> {
    let played = Arc::new(Mutex::new(None));
    let reported = played.clone();
    let mut ffplay = Job::new("ffplay")
        .options("-nodisp -autoexit -stats -probesize 32 -analyzeduration 0 -f au -i pipe:0")
        .fed()
        .tied_to_thread()
        .start_listening(move |line| {
            let clock = line.split(' ').next().and_then(|word| word.parse::<f64>().ok());
            if let Some(seconds) = clock.filter(|seconds| seconds.is_finite()) {
                *reported.lock().unwrap_or_else(PoisonError::into_inner) = Some((seconds, Instant::now()));
            }
            clock.is_some()
        })?;
    let began = Instant::now();
    let mut written = 0.0;
    let mut cursor = 0.0;
    let mut bytes = header(rate);
    while ffplay.write(&bytes).is_ok() {
        bytes.clear();
        let cue = cue.update(|cue| cue.clone())?;
        let report = *played.lock().unwrap_or_else(PoisonError::into_inner);
        let heard = report.map_or(0.0, |(seconds, at)| seconds + at.elapsed().as_secs_f64());
        // A virtual device may take sound faster than a real one plays it.
        let queued = written - heard.min(1.005 * began.elapsed().as_secs_f64());
        if queued > LEAD {
            thread::sleep(Duration::from_millis(5));
            if ffplay.has_ended() {
                break;
            }
            continue;
        }
        let block = match cue {
            Some(cue) => next_block(&cue, queued, &mut cursor)?,
            None => vec![Sample::default(); SAMPLES_IN_BLOCK],
        };
        bytes.extend(block.as_flattened().iter().flat_map(|channel| channel.to_be_bytes()));
        written += SAMPLES_IN_BLOCK as f64 / f64::from(rate);
    }
    Err(ffplay.loss())
}

/// The block that will be heard in `delay` seconds. It goes on from the sample at `cursor`, unless that is too far off.
fn next_block(cue: &Cue, delay: f64, cursor: &mut f64) -> io::Result<Vec<Sample>> {
    let rate = f64::from(cue.track.rate);
    let due = (cue.seconds + (cue.at.elapsed().as_secs_f64() + delay) * cue.speed) * rate;
    if (due - *cursor).abs() > TOLERANCE * rate * cue.speed.max(1.0) {
        *cursor = due;
    }
    let span = SAMPLES_IN_BLOCK as f64 * cue.speed;
    let samples = cue.track.read(*cursor as i64, span as usize + 1)?;
    *cursor += span;
    Ok((0..SAMPLES_IN_BLOCK).map(|index| samples[(index as f64 * cue.speed) as usize]).collect())
}
