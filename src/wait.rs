//! Waiting with a deadline and without spinning, which NVIDIA's own waits can't do.

use std::{
    thread,
    time::{Duration, Instant},
};

use crate::Result;

/// Polls `done` until it holds or `limit` has passed, and says which.
///
/// Naps grow with the time waited, so the answer is at most a sixteenth late and a long wait costs nothing.
pub fn until(limit: Duration, mut done: impl FnMut() -> Result<bool>) -> Result<bool> {
    let start = Instant::now();
    while !done()? {
        let waited = start.elapsed();
        if waited >= limit {
            return Ok(false);
        }
        thread::sleep((waited / 16).clamp(Duration::from_micros(20), Duration::from_millis(4)));
    }
    Ok(true)
}
