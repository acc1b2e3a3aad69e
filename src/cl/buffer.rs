//! Buffers on a device.

use std::{ops::Range, ptr};

use ocl::{
    core::{self, Mem},
    ffi,
};

use super::{Context, Handle, Image, NO_EVENT, NO_WAIT, call, check};
use crate::Result;

pub struct Buffer {
    mem: Handle<Mem>,
    pub bytes: usize,
    /// The buffer that this is the tail of, and where in it this starts.
    parent: Option<(Handle<Mem>, usize)>,
    context: Context,
}

impl Buffer {
    pub fn new(context: &Context, bytes: usize) -> Result<Self> {
        // SAFETY: no host memory is passed.
        let mem = call("clCreateBuffer", || unsafe {
            core::create_buffer::<_, u8>(context.ocl(), core::MEM_READ_WRITE, bytes, None)
        })?;
        Ok(Self { mem: mem.into(), bytes, parent: None, context: context.clone() })
    }

    /// A buffer that has a copy of `bytes`. Unlike a write, this doesn't wait for a queue.
    pub fn holding(context: &Context, bytes: &[u8]) -> Result<Self> {
        let flags = core::MEM_READ_WRITE | core::MEM_COPY_HOST_PTR;
        // SAFETY: the driver copies the slice before the call returns.
        let mem =
            call("clCreateBuffer", || unsafe { core::create_buffer(context.ocl(), flags, bytes.len(), Some(bytes)) })?;
        Ok(Self { mem: mem.into(), bytes: bytes.len(), parent: None, context: context.clone() })
    }

    /// The same memory, from `offset` on.
    pub fn tail(&self, offset: usize) -> Result<Self> {
        let bytes = self.bytes - offset;
        let mem = call("clCreateSubBuffer", || match offset {
            0 => Ok(self.mem().clone()),
            _ => {
                core::create_sub_buffer::<u8>(self.mem(), core::MEM_READ_WRITE, &core::BufferRegion::new(offset, bytes))
            }
        })?;
        let parent = Some((self.mem().clone().into(), offset));
        Ok(Self { mem: mem.into(), bytes, parent, context: self.context.clone() })
    }

    /// The whole allocation, and where in it this starts. PoCL 3.1 crashes if it copies lines between sub-buffers.
    fn allocation(&self) -> (&Mem, usize) {
        match &self.parent {
            Some((parent, offset)) => (parent, *offset),
            None => (self.mem(), 0),
        }
    }

    pub fn mem(&self) -> &Mem {
        &self.mem
    }

    /// Sets each byte of `range` to `value`.
    pub fn fill(&self, queue: &ocl::Queue, value: u8, range: Range<usize>) -> Result<()> {
        let device = &self.context.device;
        // Apple's fills are reported to be unreliable.
        if device.is_from("Apple") && !range.is_empty() {
            return Self::holding(&self.context, &vec![value; range.len()])?.copy(queue, self, range);
        }
        // PoCL copies a pattern one at a time, so a wide one is quickest. rusticl on radeonsi has room for 16 bytes.
        let width = if device.is_pocl() { 128 } else { 16 };
        let start = range.start.next_multiple_of(width).min(range.end);
        let end = (range.end / width * width).max(start);
        for (part, width) in [(range.start..start, 1), (start..end, width), (end..range.end, 1)] {
            if !part.is_empty() {
                self.repeat(queue, &[value; 128][..width], part)?;
            }
        }
        Ok(())
    }

    fn repeat(&self, queue: &ocl::Queue, pattern: &[u8], range: Range<usize>) -> Result<()> {
        // SAFETY: the driver copies the pattern before it returns, and checks the range.
        check("clEnqueueFillBuffer", unsafe {
            let queue = queue.as_ptr();
            let mem = self.mem.as_ptr();
            let start = pattern.as_ptr().cast();
            ffi::clEnqueueFillBuffer(
                queue,
                mem,
                start,
                pattern.len(),
                range.start,
                range.len(),
                0,
                ptr::null(),
                ptr::null_mut(),
            )
        })
    }

    /// Copies its first bytes to `range` of `other`.
    fn copy(&self, queue: &ocl::Queue, other: &Self, range: Range<usize>) -> Result<()> {
        call("clEnqueueCopyBuffer", || {
            core::enqueue_copy_buffer::<u8, _, _, _>(
                queue,
                self.mem(),
                other.mem(),
                0,
                range.start,
                range.len(),
                NO_WAIT,
                NO_EVENT,
            )
        })
    }

    /// Copies the first `length` bytes.
    pub fn copy_to(&self, queue: &ocl::Queue, other: &Self, length: usize) -> Result<()> {
        self.copy(queue, other, 0..length)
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
            let (source, source_start) = self.allocation();
            let (target, target_start) = other.allocation();
            core::enqueue_copy_buffer_rect::<u8, _, _, _>(
                queue,
                source,
                target,
                [source_start, 0, 0],
                [target_start, 0, 0],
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

    pub fn copy_from_image(&self, queue: &ocl::Queue, image: &Image) -> Result<()> {
        call("clEnqueueCopyImageToBuffer", || {
            let region = image.region();
            core::enqueue_copy_image_to_buffer::<u8, _, _, _>(
                queue,
                image.mem(),
                self.mem(),
                [0; 3],
                region,
                0,
                NO_WAIT,
                NO_EVENT,
            )
        })
    }

    pub fn copy_to_image(&self, queue: &ocl::Queue, image: &Image) -> Result<()> {
        call("clEnqueueCopyBufferToImage", || {
            let region = image.region();
            core::enqueue_copy_buffer_to_image::<u8, _, _, _>(
                queue,
                self.mem(),
                image.mem(),
                0,
                [0; 3],
                region,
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
