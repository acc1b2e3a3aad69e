//! Work on several frames at once, with the results in order and a bound on how many are held.

use std::{
    collections::VecDeque,
    thread::{self, JoinHandle},
};

use crate::Size;

pub struct Ordered<T> {
    jobs: VecDeque<JoinHandle<T>>,
    limit: usize,
}

impl<T: Send + 'static> Ordered<T> {
    /// Room for jobs that each hold a frame of `size`: one for each core, within about 256 MiB.
    pub fn new(size: Size) -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        Self { jobs: VecDeque::new(), limit: ((64 << 20) / size.area()).clamp(1, cores) }
    }

    /// Starts `job`. If there was no room for it, gives the result of the oldest, which made room.
    pub fn push(&mut self, job: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        let oldest = if self.jobs.len() == self.limit { self.pop() } else { None };
        self.jobs.push_back(thread::spawn(job));
        oldest
    }

    /// Waits for the oldest job.
    pub fn pop(&mut self) -> Option<T> {
        self.jobs.pop_front().map(super::join)
    }
}

impl<T> Drop for Ordered<T> {
    /// A job that went on would write into a folder that is being removed.
    fn drop(&mut self) {
        for job in self.jobs.drain(..) {
            let _ = job.join();
        }
    }
}
