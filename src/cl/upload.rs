//! Writing host memory to a device while the caller does something else.

use std::{mem, sync::Arc};

use ocl::core;

use super::{Buffer, Event, Image, NO_WAIT};
use crate::Result;

/// A write that is under way. It holds its bytes until the device has finished with them.
pub struct Upload {
    done: Event,
    bytes: Arc<Vec<u8>>,
}

impl Upload {
    pub fn to_image(queue: &ocl::Queue, image: &Image, bytes: Arc<Vec<u8>>) -> Result<Self> {
        assert_eq!(bytes.len(), image.bytes());
        // SAFETY: the bytes are a whole image, and the upload holds them until the event is done, or else leaks them.
        let done = Event::of("clEnqueueWriteImage", |event| unsafe {
            let region = image.region();
            core::enqueue_write_image(queue, image.mem(), false, [0; 3], region, 0, 0, &bytes, NO_WAIT, Some(event))
        })?;
        Ok(Self { done, bytes })
    }

    pub fn to_buffer(queue: &ocl::Queue, buffer: &Buffer, bytes: Arc<Vec<u8>>) -> Result<Self> {
        // SAFETY: the upload holds the bytes until the event is done, or else leaks them.
        let done = Event::of("clEnqueueWriteBuffer", |event| unsafe {
            core::enqueue_write_buffer(queue, buffer.mem(), false, 0, &bytes, NO_WAIT, Some(event))
        })?;
        Ok(Self { done, bytes })
    }

    pub fn is_done(&self) -> bool {
        self.done.is_done().unwrap_or(false)
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        if !self.is_done() {
            // The device may yet read them.
            mem::forget(self.bytes.clone());
        }
    }
}
