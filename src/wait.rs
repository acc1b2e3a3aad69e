//! Waiting with a deadline and without spinning, which NVIDIA's own waits can't do.

use std::{
    thread,
    time::{Duration, Instant},
};

use crate::Result;

/// A nap that lasts longer than this was the process being suspended, as by Ctrl-Z, and that is nobody's fault.
pub const SUSPENDED: Duration = Duration::from_millis(500);

/// Polls `done` until it holds or `limit` has passed, and says which.
///
/// Naps grow with the time waited, so the answer is at most a sixteenth late and a long wait costs nothing.
pub fn until(limit: Duration, mut done: impl FnMut() -> Result<bool>) -> Result<bool> {
    let mut waited = Duration::ZERO;
    while !done()? {
        if waited >= limit {
            return Ok(false);
        }
        let start = Instant::now();
        thread::sleep((waited / 16).clamp(Duration::from_micros(20), Duration::from_millis(4)));
        waited += start.elapsed().min(SUSPENDED);
    }
    Ok(true)
}
