//! Buffers on a device.

use std::{ops::Range, ptr};

use ocl::{
    core::{self, Mem},
    ffi,
};

use super::{Context, Handle, NO_EVENT, NO_WAIT, call, check};
use crate::Result;

pub struct Buffer {
    mem: Handle<Mem>,
    pub bytes: usize,
}

impl Buffer {
    pub fn new(context: &Context, bytes: usize) -> Result<Self> {
        // SAFETY: no host memory is passed.
        let mem = call("clCreateBuffer", || unsafe {
            core::create_buffer::<_, u8>(context.ocl(), core::MEM_READ_WRITE, bytes, None)
        })?;
        Ok(Self { mem: mem.into(), bytes })
    }

    pub fn mem(&self) -> &Mem {
        &self.mem
    }

    /// Repeats `pattern`, whose length is a power of two up to 128, over `length` bytes from `offset`.
    fn fill(&self, queue: &ocl::Queue, pattern: &[u8], offset: usize, length: usize) -> Result<()> {
        // SAFETY: the driver copies the pattern before it returns, and checks the range.
        check("clEnqueueFillBuffer", unsafe {
            let queue = queue.as_ptr();
            let mem = self.mem.as_ptr();
            let start = pattern.as_ptr().cast();
            ffi::clEnqueueFillBuffer(queue, mem, start, pattern.len(), offset, length, 0, ptr::null(), ptr::null_mut())
        })
    }

    /// Zeroes the first `length` bytes.
    pub fn clear(&self, queue: &ocl::Queue, length: usize) -> Result<()> {
        // PoCL copies the pattern one at a time, so the widest is the quickest.
        self.fill(queue, &[0; 128][..1 << length.trailing_zeros().min(7)], 0, length)
    }

    /// Stores a few bytes, a power of two in number, without waiting for the queue as a write would.
    pub fn store(&self, queue: &ocl::Queue, bytes: &[u8]) -> Result<()> {
        for (index, chunk) in bytes.chunks(128).enumerate() {
            self.fill(queue, chunk, index * 128, chunk.len())?;
        }
        Ok(())
    }

    /// Copies the first `length` bytes.
    pub fn copy_to(&self, queue: &ocl::Queue, other: &Self, length: usize) -> Result<()> {
        call("clEnqueueCopyBuffer", || {
            core::enqueue_copy_buffer::<u8, _, _, _>(queue, self.mem(), other.mem(), 0, 0, length, NO_WAIT, NO_EVENT)
        })
    }

    /// Copies `count` lines that are `pitch` bytes long to lines of `other_pitch` bytes, as far as they fit.
    pub fn copy_lines_to(
        &self,
        queue: &ocl::Queue,
        pitch: usize,
        other: &Self,
        other_pitch: usize,
        count: usize,
    ) -> Result<()> {
        let region = [pitch.min(other_pitch), count, 1];
        call("clEnqueueCopyBufferRect", || {
            let origin = [0; 3];
            core::enqueue_copy_buffer_rect::<u8, _, _, _>(
                queue,
                self.mem(),
                other.mem(),
                origin,
                origin,
                region,
                pitch,
                0,
                other_pitch,
                0,
                NO_WAIT,
                NO_EVENT,
            )
        })
    }

    pub fn write(&self, queue: &ocl::Queue, bytes: &[u8]) -> Result<()> {
        // SAFETY: the call blocks until the slice has been read.
        call("clEnqueueWriteBuffer", || unsafe {
            core::enqueue_write_buffer(queue, self.mem(), true, 0, bytes, NO_WAIT, NO_EVENT)
        })
    }

    /// Blocks until the bytes in `range` are there.
    pub fn read(&self, queue: &ocl::Queue, range: Range<usize>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; range.len()];
        // SAFETY: the call blocks until the vector has been written.
        call("clEnqueueReadBuffer", || unsafe {
            core::enqueue_read_buffer(queue, self.mem(), true, range.start, &mut bytes, NO_WAIT, NO_EVENT)
        })?;
        Ok(bytes)
    }
}
