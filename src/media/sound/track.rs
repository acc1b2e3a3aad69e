//! A recording's samples, in a loop. They are decoded once into a temporary file, so that memory stays flat.

use std::{
    fs::File,
    io::{self, BufRead, Read, Seek, SeekFrom, Write},
    sync::Arc,
};

use super::{Recording, analysis::Signal};
use crate::media::{
    Pace,
    ffmpeg::Job,
    newest::{Newest, Publisher},
};

/// The left and the right channel.
pub type Sample = [i16; 2];
const SAMPLE_BYTES: u64 = size_of::<Sample>() as u64;

/// How many seconds after the time that its header gives a stream's first samples may come.
const MOST_LEAD_IN: f64 = 0.25;

struct Store {
    file: File,
    bytes: u64,
    is_complete: bool,
}

#[derive(Clone)]
pub struct Track {
    store: Arc<Newest<Store>>,
    /// Samples a second.
    pub rate: u32,
    /// The samples in one loop. It needn't be whole, since a video's sound must stay with its picture.
    length: f64,
}

fn fill(recording: &Recording, rate: u32, store: &Publisher<Store>) -> io::Result<()> {
    let Recording { stream, start, first, seconds, .. } = recording;
    // ffmpeg's own way from one channel to two makes the sound quieter.
    let spread = if recording.is_mono { "pan=stereo|c0=c0|c1=c0," } else { "" };
    // Silence fills what the timestamps leave open, before the first sample too.
    // ffmpeg starts its filters afresh where the rate or the channels change, and no silence may come before that part.
    let since = |start: f64| format!("'if(gt(STARTT,{:.6}),PTS-STARTPTS,PTS-({start:.6})/TB)'", first + MOST_LEAD_IN);
    let time = start.map_or("N/SR/TB".into(), since);
    let filter = format!("asetpts={time},{spread}aresample={rate}:async=1:first_pts=0");
    let mut ffmpeg = Job::new("ffmpeg")
        .options("-copyts")
        .input(&recording.path)
        .options(&format!("-map 0:{stream} -af {filter} -t {seconds:.6} -ac 2 -f s16le pipe:1"))
        .tied_to_thread()
        .start()?;
    loop {
        let block = ffmpeg.output().fill_buf()?;
        let length = block.len();
        if length == 0 {
            break;
        }
        store.update(|store| {
            store.file.seek(SeekFrom::End(0))?;
            store.bytes += length as u64;
            store.file.write_all(block)
        })??;
        ffmpeg.output().consume(length);
    }
    ffmpeg.finish()?;
    store.update(|store| store.is_complete = true)
}

impl Track {
    pub fn decode(recording: &Recording, rate: u32) -> io::Result<Self> {
        let own = recording.clone();
        let store = Store { file: tempfile::tempfile()?, bytes: 0, is_complete: false };
        let length = (recording.seconds * f64::from(rate)).max(1.0);
        Ok(Self { store: Newest::kept_by(store, move |store| fill(&own, rate, store)), rate, length })
    }

    /// Whether the samples before the one with the number `end` have been decoded.
    pub fn reaches(&self, end: i64, pace: Pace) -> io::Result<bool> {
        let has_them = |store: &Store| store.is_complete || (store.bytes / SAMPLE_BYTES) as i64 >= end;
        match pace {
            Pace::Exact => self.store.wait_for(|store| has_them(store).then_some(true)),
            Pace::Live => self.store.read(|store| has_them(store)),
        }
    }

    /// `count` samples from the one with the number `first` on. Those that haven't been decoded are silent.
    pub fn read(&self, first: i64, count: usize) -> io::Result<Vec<Sample>> {
        let mut samples = vec![Sample::default(); count];
        let mut done = (-first).clamp(0, count as i64) as usize;
        while done < count {
            let place = ((first + done as i64) as f64 % self.length) as u64;
            let in_this_loop = ((self.length - place as f64).ceil() as usize).clamp(1, count - done);
            let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut samples[done..][..in_this_loop]);
            self.store.read(|store| {
                let there = store.bytes.saturating_sub(place * SAMPLE_BYTES).min(bytes.len() as u64);
                store.file.seek(SeekFrom::Start(place * SAMPLE_BYTES))?;
                store.file.read_exact(&mut bytes[..there as usize])
            })??;
            done += in_this_loop;
        }
        Ok(samples)
    }
}

impl Signal for Track {
    fn position(&mut self, seconds: f64, pace: Pace) -> io::Result<Option<i64>> {
        let position = (seconds * f64::from(self.rate)).round() as i64;
        Ok(self.reaches(position, pace)?.then_some(position))
    }

    fn samples(&mut self, end: i64, count: usize) -> io::Result<Vec<f32>> {
        let mean = |[left, right]: Sample| (f32::from(left) + f32::from(right)) / 65536.0;
        Ok(self.read(end - count as i64, count)?.into_iter().map(mean).collect())
    }
}
