//! Playing a clip in a loop. A thread decodes a few frames ahead of the one that is asked for.
//!
//! A position here counts on through the loops, in the clip's own unit of time.

use std::{
    io,
    sync::{
        Arc,
        mpsc::{self, Receiver, RecvTimeoutError, SyncSender},
    },
    thread,
    time::{Duration, Instant},
};

use super::{Clip, Conversion, FrameBytes, PATIENCE, Pace, Source, clip::Timed, stalled};

/// The memory for frames that wait to be shown. They bridge the start of a new decoder at the end of each loop.
const QUEUE_BYTES: usize = 96 << 20;
/// A clip whose frames take no more than this is decoded only once, since a loop may be shorter than a decoder's start.
const KEPT_BYTES: usize = 16 << 20;

/// A frame, and the positions from which and until which it shows.
#[derive(Clone)]
struct Showing {
    from: f64,
    until: f64,
    bytes: Arc<FrameBytes>,
}

/// The frames from one position on. Dropping it ends its thread.
struct Run {
    frames: Receiver<io::Result<Showing>>,
    /// The start of the last frame that was taken or, before the first, the position that it began at.
    position: f64,
    began: Instant,
    /// How long its first frame took to come, once it has.
    seek_took: Option<Duration>,
}

pub struct Player {
    clip: Arc<Clip>,
    /// The clip's units in one second.
    speed: f64,
    conversion: Conversion,
    run: Option<Run>,
    current: Option<Showing>,
    is_behind: bool,
}

impl Player {
    pub fn new(clip: Clip, speed: f64, conversion: Conversion) -> Self {
        Self { clip: Arc::new(clip), speed, conversion, run: None, current: None, is_behind: false }
    }

    fn has(&self, position: f64) -> bool {
        self.current.as_ref().is_some_and(|frame| (frame.from..frame.until).contains(&position))
    }

    /// Whether a new run would get to `position` sooner than the present one.
    fn should_seek(&self, position: f64) -> bool {
        let Some(run) = &self.run else { return true };
        // A scrubber asks for many places, and each seek must be allowed to end.
        let Some(took) = run.seek_took else { return false };
        let reached = self.current.as_ref().map_or(run.position, |frame| frame.until);
        position < run.position || (position - reached) / self.speed > 1.0 + 3.0 * took.as_secs_f64()
    }

    fn seek(&mut self, position: f64) {
        let depth = (QUEUE_BYTES / (4 * self.conversion.size.area())).clamp(3, 16);
        let (sender, frames) = mpsc::sync_channel(depth);
        let reader = Reader { clip: self.clip.clone(), conversion: self.conversion.clone(), frames: sender };
        thread::spawn(move || {
            if let Err(error) = reader.read_from(position) {
                let _ = reader.frames.send(Err(error));
            }
        });
        self.run = Some(Run { frames, position, began: Instant::now(), seek_took: None });
    }
}

impl Source<FrameBytes> for Player {
    fn at(&mut self, seconds: f64, pace: Pace) -> io::Result<Option<Arc<FrameBytes>>> {
        let position = seconds * self.speed + self.clip.slack;
        let patience = if pace == Pace::Exact { PATIENCE } else { Duration::ZERO };
        while !self.has(position) {
            if self.should_seek(position) {
                self.seek(position);
            }
            let run = self.run.as_mut().expect("a player with no run seeks");
            let frame = match run.frames.recv_timeout(patience) {
                Ok(frame) => frame?,
                Err(RecvTimeoutError::Timeout) if pace == Pace::Live => break,
                Err(_) => return Err(stalled()),
            };
            run.seek_took.get_or_insert_with(|| run.began.elapsed());
            run.position = frame.from;
            self.current = Some(frame);
        }
        self.is_behind = !self.has(position);
        Ok(self.current.as_ref().map(|frame| frame.bytes.clone()))
    }

    fn is_behind(&self) -> bool {
        self.is_behind
    }
}

/// The decoding thread's side of a [`Run`].
struct Reader {
    clip: Arc<Clip>,
    conversion: Conversion,
    frames: SyncSender<io::Result<Showing>>,
}

impl Reader {
    /// It returns only with an error, which may be that nobody is listening any more.
    fn read_from(&self, position: f64) -> io::Result<()> {
        let mut lap = (position / self.clip.length).floor();
        if self.lap_start(lap) > position {
            lap -= 1.0;
        }
        let mut kept = self.read_lap(lap, position)?;
        loop {
            lap += 1.0;
            let Some(frames) = &kept else {
                kept = self.read_lap(lap, self.lap_start(lap))?;
                continue;
            };
            for frame in frames {
                self.send(lap, frame)?;
            }
        }
    }

    fn lap_start(&self, lap: f64) -> f64 {
        lap * self.clip.length
    }

    /// Where `time` of this `lap` is. The end of a lap is exactly the start of the next, so no position falls between.
    fn position(&self, lap: f64, time: f64) -> f64 {
        if time < self.clip.length { self.lap_start(lap) + time } else { self.lap_start(lap + 1.0) }
    }

    /// Sends `frame`, whose times are within the clip, as a frame of this `lap`.
    fn send(&self, lap: f64, frame: &Showing) -> io::Result<()> {
        let placed =
            Showing { from: self.position(lap, frame.from), until: self.position(lap, frame.until), ..frame.clone() };
        self.frames.send(Ok(placed)).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    /// Sends the frames of one `lap` that end after `position`. It gives them, if they are all and few enough to keep.
    fn read_lap(&self, lap: f64, position: f64) -> io::Result<Option<Vec<Showing>>> {
        let length = self.clip.length;
        let mut decoder = self.clip.decode(position - self.lap_start(lap), self.conversion.size)?;
        let Timed { start, mut picture } = decoder.next().ok_or_else(|| io::Error::other("it has no frame"))??;
        // The clip's first frame shows from 0, whatever its own time.
        let mut from = if self.position(lap, start) > position { 0.0 } else { start.max(0.0) };
        let mut kept = (from == 0.0).then(Vec::new);
        loop {
            let next = decoder.next().transpose()?;
            let until = next.as_ref().map_or(length, |next| next.start.clamp(from, length));
            if self.position(lap, until) <= position {
                kept = None;
            } else if until > from {
                let frame = Showing { from, until, bytes: Arc::new((self.conversion.apply)(picture)) };
                self.send(lap, &frame)?;
                kept.take_if(|frames| (frames.len() + 1) * frame.bytes.len() > KEPT_BYTES);
                if let Some(frames) = &mut kept {
                    frames.push(frame);
                }
            }
            let Some(next) = next else { return Ok(kept) };
            picture = next.picture;
            from = until;
        }
    }
}
