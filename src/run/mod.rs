//! Running a plan on a device: its build, its memory, its launches and its frames.

mod build;
mod convert;
mod examine;
mod feeds;
mod frames;
mod groups;
mod guard;
mod launch;
mod limits;
mod memory;
mod moment;
mod probe;
mod runner;
mod signatures;
mod state;
#[cfg(feature = "window")]
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the program's helpers make a study"))]
mod study;
mod survival;
mod symptoms;

use std::time::Duration;

#[cfg(feature = "window")]
pub use build::{Reflection, build};
pub use frames::Frames;
#[cfg(feature = "cli")]
pub use frames::{NanSearch, prepare};
pub use moment::{Moment, Time};
pub use runner::Runner;
#[cfg(feature = "cli")]
pub use study::{Examiner, Output, Write};
#[cfg(feature = "window")]
pub use study::{Findings, Study};
#[cfg(feature = "window")]
pub use {
    examine::{Patience, Scrutiny},
    feeds::Feeding,
    runner::Inspection,
};

/// Whether a program has computed a frame before.
#[derive(Clone, Copy, PartialEq)]
pub enum Warmth {
    First,
    Warm,
}

/// How long a frame may take under this `timeout`. The first gets longer, because PoCL finishes compiling then.
pub fn time_limit(timeout: Duration, warmth: Warmth) -> Duration {
    match warmth {
        Warmth::First => timeout.saturating_add(Duration::from_secs(2)),
        Warmth::Warm => timeout,
    }
}
