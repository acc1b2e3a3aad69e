//! A deadline for calls into a driver that may never return.
//!
//! Code says what it is about to do and how long that may take. Only a process that has called [`start`] acts on it,
//! since the one cure is to exit.

use std::{
    sync::{Mutex, PoisonError},
    thread,
    time::{Duration, Instant},
};

type Deadline = Option<(Instant, Overdue)>;

static DEADLINE: Mutex<Deadline> = Mutex::new(None);

#[derive(Clone, Copy)]
enum Overdue {
    Frame(Duration),
    Other(&'static str, Duration),
}

/// Holds a deadline until it is dropped.
#[must_use]
pub struct Watch(Deadline);

fn replace(deadline: Deadline) -> Deadline {
    std::mem::replace(&mut DEADLINE.lock().unwrap_or_else(PoisonError::into_inner), deadline)
}

fn watch(limit: Duration, overdue: Overdue) -> Watch {
    Watch(replace(Instant::now().checked_add(limit).map(|at| (at, overdue))))
}

impl Drop for Watch {
    fn drop(&mut self) {
        replace(self.0);
    }
}

/// Added to the time-out of a program's first frame, because PoCL finishes compiling then.
pub const FIRST_FRAME: Duration = Duration::from_secs(2);

/// For a frame that blocks inside a call. A frame that can be polled is given up on sooner.
pub fn frame(limit: Duration) -> Watch {
    watch(limit.saturating_add(FIRST_FRAME), Overdue::Frame(limit))
}

/// A short time-out for frames is not meant for the compiler.
pub fn build(frame_limit: Duration) -> Watch {
    let limit = frame_limit.max(Duration::from_secs(120));
    watch(limit, Overdue::Other("the compiler did not finish", limit))
}

/// For opening a driver, or testing a route.
pub fn driver() -> Watch {
    let limit = Duration::from_secs(15);
    watch(limit, Overdue::Other("the driver did not answer", limit))
}

/// Calls `expire` with the reason, from another thread, when a deadline passes.
pub fn start(expire: impl FnOnce(String) + Send + 'static) {
    thread::spawn(|| {
        loop {
            let start = Instant::now();
            thread::sleep(Duration::from_millis(200));
            let deadline = {
                let mut deadline = DEADLINE.lock().unwrap_or_else(PoisonError::into_inner);
                deadline.iter_mut().for_each(|(at, _)| *at += start.elapsed().saturating_sub(crate::wait::SUSPENDED));
                *deadline
            };
            match deadline.filter(|&(at, _)| at <= Instant::now()) {
                Some((_, Overdue::Frame(limit))) => return expire(crate::Error::Timeout(limit).to_string()),
                Some((_, Overdue::Other(what, limit))) => {
                    return expire(format!("{what} within {} s", limit.as_secs()));
                }
                None => {}
            }
        }
    });
}
