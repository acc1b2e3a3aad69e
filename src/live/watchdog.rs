//! Deadlines for calls into a driver that may never return. The one cure for such a call is to end the process.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

use crate::{Error, embedder::Task, run, wait};

const CHECK_EVERY: Duration = Duration::from_millis(200);

/// The tasks that are under way, each with its deadline. Only the last one's counts, since it runs inside the others.
type Deadlines = Vec<(Task, Option<Instant>)>;

#[derive(Clone, Default)]
pub struct Watchdog(Arc<Mutex<Deadlines>>);

fn limit(task: Task) -> Duration {
    match task {
        // A frame that can be polled is given up on sooner.
        Task::Frame(timeout) => run::time_limit(timeout, run::Warmth::First),
        // A short time-out for frames is not meant for the compiler.
        Task::Build(timeout) => timeout.max(Duration::from_secs(120)),
        Task::Driver => Duration::from_secs(15),
    }
}

fn complaint(task: Task) -> String {
    let seconds = limit(task).as_secs();
    match task {
        Task::Frame(timeout) => Error::Timeout(timeout).to_string(),
        Task::Build(_) => format!("the compiler did not finish within {seconds} s"),
        Task::Driver => format!("the driver did not answer within {seconds} s"),
    }
}

impl Watchdog {
    fn deadlines(&self) -> MutexGuard<'_, Deadlines> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn begin(&self, task: Task) {
        self.deadlines().push((task, Instant::now().checked_add(limit(task))));
    }

    pub fn end(&self) {
        self.deadlines().pop();
    }

    /// Calls `expire` with the reason, from another thread, when a deadline passes.
    pub fn start(&self, expire: impl FnOnce(String) + Send + 'static) {
        let watchdog = self.clone();
        thread::spawn(move || expire(complaint(watchdog.wait_for_overdue())));
    }

    fn wait_for_overdue(&self) -> Task {
        loop {
            let before = Instant::now();
            thread::sleep(CHECK_EVERY);
            let suspended = before.elapsed().saturating_sub(wait::SUSPENDED);
            let mut deadlines = self.deadlines();
            for deadline in deadlines.iter_mut().filter_map(|(_, deadline)| deadline.as_mut()) {
                *deadline += suspended;
            }
            if let Some(&(task, Some(deadline))) = deadlines.last()
                && deadline <= Instant::now()
            {
                return task;
            }
        }
    }
}
