//! Reading an image into host memory while the caller does something else.

use std::{mem, ptr::NonNull, time::Duration};

use super::{Event, Image, Pinned};
use crate::{Pixels, Result};

/// A read that is under way. Its memory is out of reach until the device has finished with it.
pub struct Download {
    done: Event,
    /// `None` once they have been handed over.
    memory: Option<(Pixels, Option<Pinned>)>,
}

impl Download {
    /// Starts reading `image` into `pixels`, by way of `pinned` memory if there is any.
    pub fn start(queue: &ocl::Queue, image: &Image, mut pixels: Pixels, pinned: Option<Pinned>) -> Result<Self> {
        let memory = match &pinned {
            Some(pinned) => pinned.memory(),
            None => NonNull::from(pixels.rgba_mut().as_flattened_mut()),
        };
        // SAFETY: the download holds the memory until the event is done, or else leaks it.
        let done = unsafe { image.start_read(queue, memory) }?;
        Ok(Self { done, memory: Some((pixels, pinned)) })
    }

    pub fn done(&self) -> &Event {
        &self.done
    }

    /// Waits for the picture, and gives it with the pinned memory, which can be used again.
    pub fn finish(mut self, make_opaque: bool) -> Result<(Pixels, Option<Pinned>)> {
        self.done.wait()?;
        let (mut pixels, pinned) = self.memory.take().expect("only this takes the memory");
        match &pinned {
            // SAFETY: the read into it has finished, and nothing else has it.
            Some(pinned) => pixels.copy_from(unsafe { pinned.memory().as_ref() }, make_opaque),
            None if make_opaque => pixels.make_opaque(),
            None => {}
        }
        Ok((pixels, pinned))
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        if self.memory.is_some() && self.done.wait_within(Duration::ZERO).is_err() {
            // The device may yet write to it.
            mem::forget(self.memory.take());
        }
    }
}
