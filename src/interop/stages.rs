//! Where a frame's time went, from marks in the CL queue and GL timestamps.

use std::collections::BTreeMap;

use super::Route;
use crate::{cl::Event, gl::Timestamp};

/// A part of a frame's way to the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    Acquire,
    /// The clear, every pass, and the palette or conversion.
    Kernel,
    Release,
    Read,
    Upload,
    Draw,
}

/// Milliseconds on the device. A time that the driver doesn't really give is left out.
#[derive(Clone, Debug, Default)]
#[cfg_attr(not(feature = "window"), expect(dead_code))]
pub struct StageTimes {
    pub stages: BTreeMap<Stage, f64>,
    pub passes: Vec<Option<f64>>,
}

impl Stage {
    /// Its colour in graphs.
    #[cfg(feature = "window")]
    pub fn colour(self) -> [u8; 3] {
        match self {
            Self::Acquire => [0xef, 0x7d, 0x57],
            Self::Kernel => [0x41, 0xa6, 0xf6],
            Self::Release => [0xff, 0xcd, 0x75],
            Self::Read => [0xd9, 0x57, 0x83],
            Self::Upload => [0xa9, 0x84, 0xe0],
            Self::Draw => [0x5f, 0xc9, 0x80],
        }
    }
}

impl StageTimes {
    pub fn of(stages: impl IntoIterator<Item = (Stage, Option<f64>)>) -> Self {
        let stages = stages.into_iter().filter_map(|(stage, time)| Some((stage, time?))).collect();
        Self { stages, passes: Vec::new() }
    }
}

/// The milliseconds between two readings of a device's clock.
pub fn span(start: Option<u64>, end: Option<u64>) -> Option<f64> {
    let start = start?;
    let nanoseconds = end?.checked_sub(start)?;
    // Drivers with no clock give zeros or count up by one, as rusticl does.
    (start > 100 && nanoseconds > 100).then(|| nanoseconds as f64 / 1e6)
}

/// The marks of one frame.
#[derive(Default)]
pub struct Marks {
    /// They come before and after the acquire, after each pass, and before the release.
    pub cl: Vec<Event>,
    /// The release, for the frame that ended its batch.
    pub released: Option<Event>,
    /// They come before and after the upload, and after the draw.
    pub gl: Vec<Timestamp>,
}

impl Marks {
    /// The times of a frame that went over `route`, and that has been drawn.
    pub fn times(&self, route: Route) -> StageTimes {
        let cl: Vec<_> = self.cl.iter().map(Event::time).collect();
        let gl: Vec<_> = self.gl.iter().map(Timestamp::read).collect();
        let [start, acquired, .., computed] = cl[..] else { return StageTimes::default() };
        let handover = span(computed, self.released.as_ref().and_then(Event::time));
        let on_gl = |index: usize| span(gl.get(index).copied(), gl.get(index + 1).copied());
        let crossing = if route.copies() {
            [(Stage::Read, handover), (Stage::Upload, on_gl(0))]
        } else {
            [(Stage::Acquire, span(start, acquired)), (Stage::Release, handover)]
        };
        let own = [(Stage::Kernel, span(acquired, computed)), (Stage::Draw, on_gl(1))];
        let passes = cl[1..cl.len() - 1].windows(2).map(|pair| span(pair[0], pair[1])).collect();
        StageTimes { passes, ..StageTimes::of(crossing.into_iter().chain(own)) }
    }
}
