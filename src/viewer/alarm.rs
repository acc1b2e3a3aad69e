//! A timer that goes off on another thread. Its events reach a window that is being dragged, unlike winit's own timer.

use std::{
    thread,
    time::{Duration, Instant},
};

use crossbeam_channel::{RecvTimeoutError, Sender};

/// The event loop's own timer gets this long to come first.
const GRACE: Duration = Duration::from_millis(2);

pub struct Alarm(Sender<Option<Instant>>);

impl Alarm {
    pub fn new(ring: impl Fn() + Send + 'static) -> Self {
        let (sender, times) = crossbeam_channel::unbounded::<Option<Instant>>();
        thread::spawn(move || {
            while let Ok(mut due) = times.recv() {
                while let Some(time) = due.take() {
                    match times.recv_deadline(time + GRACE) {
                        Ok(newer) => due = newer,
                        Err(RecvTimeoutError::Timeout) => ring(),
                        Err(RecvTimeoutError::Disconnected) => {}
                    }
                }
            }
        });
        Self(sender)
    }

    /// It takes the place of any earlier `time`.
    pub fn set(&self, time: Option<Instant>) {
        let _ = self.0.send(time);
    }
}
