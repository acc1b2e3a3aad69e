//! A value that a device's thread keeps up to date, and that other threads read or wait for.

use std::{
    io,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak},
    thread,
};

use super::{PATIENCE, stalled};

pub struct Newest<T> {
    /// The value, and why its thread has ended if that has failed.
    state: Mutex<(T, Option<String>)>,
    changed: Condvar,
}

/// The thread's side. It doesn't keep the value alive.
pub struct Publisher<T>(Weak<Newest<T>>);

impl<T> Publisher<T> {
    /// Changes the value. It fails once nobody is left to read it.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> io::Result<R> {
        let newest = self.0.upgrade().ok_or(io::ErrorKind::BrokenPipe)?;
        let outcome = change(&mut newest.lock().0);
        newest.changed.notify_all();
        Ok(outcome)
    }
}

impl<T: Send + 'static> Newest<T> {
    /// Starts a thread that does `work` on a value that is `first` to begin with.
    pub fn kept_by(first: T, work: impl FnOnce(&Publisher<T>) -> io::Result<()> + Send + 'static) -> Arc<Self> {
        let newest = Arc::new(Self { state: Mutex::new((first, None)), changed: Condvar::new() });
        let publisher = Publisher(Arc::downgrade(&newest));
        thread::spawn(move || {
            if let (Err(error), Some(newest)) = (work(&publisher), publisher.0.upgrade()) {
                newest.lock().1 = Some(error.to_string());
                newest.changed.notify_all();
            }
        });
        newest
    }
}

impl<T> Newest<T> {
    fn lock(&self) -> MutexGuard<'_, (T, Option<String>)> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What `look` makes of the value as it is now.
    pub fn read<R>(&self, look: impl FnOnce(&mut T) -> R) -> io::Result<R> {
        match &mut *self.lock() {
            (_, Some(failure)) => Err(io::Error::other(failure.clone())),
            (value, None) => Ok(look(value)),
        }
    }

    /// Waits until `look` makes something of the value.
    pub fn wait_for<R>(&self, mut look: impl FnMut(&T) -> Option<R>) -> io::Result<R> {
        let mut state = self.lock();
        loop {
            if let Some(found) = look(&state.0) {
                return Ok(found);
            }
            if let Some(failure) = &state.1 {
                return Err(io::Error::other(failure.clone()));
            }
            let (woken, wait) = self.changed.wait_timeout(state, PATIENCE).unwrap_or_else(PoisonError::into_inner);
            if wait.timed_out() {
                return Err(stalled());
            }
            state = woken;
        }
    }
}
