//! The `readback` route: the image is read into host memory and uploaded.

use std::ptr::NonNull;

use super::{Batching, Ring};
use crate::{
    Pixels, Result, Size,
    cl::{Context, Event, Image, Pinned},
    gl::{Gl, PixelBuffer, Texture},
    pixels::Format,
};

/// A read into ordinary memory holds up NVIDIA's queue for 0.1 ms, and one into pinned memory costs a copy on the
/// CPU. Up to this many pixels the copy is cheaper.
const PINNED_UP_TO: usize = 1 << 20;

pub struct ReadbackRing(Vec<ReadbackSlot>);

struct ReadbackSlot {
    image: Image,
    pinned: Option<Pinned>,
    upload: UploadMemory,
    texture: Texture,
}

enum UploadMemory {
    Mapped(PixelBuffer),
    /// OpenGL before 4.4, as on macOS, can keep no buffer mapped.
    Heap(Pixels),
}

impl ReadbackRing {
    pub fn new(gl: &Gl, cl: &Context, size: Size, slots: usize) -> Result<Self> {
        // Intel's driver pins whatever it reads into, which a GL mapping may not allow.
        let is_pinned = cl.device.is_gpu() && (size.area() <= PINNED_UP_TO || !cl.device.is_from("NVIDIA"));
        let slot = |_| {
            let texture = Texture::new(gl, size)?;
            let upload = PixelBuffer::new(gl, size)?
                .map_or_else(|| UploadMemory::Heap(Pixels::black(size)), UploadMemory::Mapped);
            let pinned = is_pinned.then(|| Pinned::new(cl, 4 * size.area())).transpose()?;
            Ok(ReadbackSlot { image: Image::new(cl, size, Format::Rgba8)?, pinned, upload, texture })
        };
        (0..slots).map(slot).collect::<Result<_>>().map(Self)
    }
}

impl UploadMemory {
    fn memory(&mut self) -> NonNull<[u8]> {
        match self {
            Self::Mapped(buffer) => buffer.memory(),
            Self::Heap(pixels) => NonNull::from(pixels.rgba_mut().as_flattened_mut()),
        }
    }
}

impl Ring for ReadbackRing {
    fn batching(&self) -> Batching {
        Batching::Single
    }

    fn image(&self, slot: usize) -> &Image {
        &self.0[slot].image
    }

    fn texture(&self, slot: usize) -> &Texture {
        &self.0[slot].texture
    }

    fn acquire(&mut self, _: &ocl::Queue, _: &[usize]) -> Result<()> {
        Ok(())
    }

    fn release(&mut self, queue: &ocl::Queue, slots: &[usize]) -> Result<Event> {
        let mut read = |&slot: &usize| {
            let ReadbackSlot { image, pinned, upload, .. } = &mut self.0[slot];
            // SAFETY: the ring outlives the event, the slot's last upload has finished, and its next waits for the event.
            unsafe { image.start_read(queue, pinned.as_ref().map_or_else(|| upload.memory(), Pinned::memory)) }
        };
        let mut last = read(&slots[0])?;
        for slot in &slots[1..] {
            last = read(slot)?;
        }
        Ok(last)
    }

    fn receive(&mut self, slots: &[usize], released: &Event) -> Result<()> {
        released.wait()?;
        for &slot in slots {
            let ReadbackSlot { pinned, upload, texture, .. } = &mut self.0[slot];
            if let Some(pinned) = pinned {
                // SAFETY: the read into the one has finished, and so has the last upload from the other.
                unsafe { upload.memory().as_mut().copy_from_slice(pinned.memory().as_ref()) };
            }
            match upload {
                UploadMemory::Mapped(buffer) => texture.upload_from(buffer),
                UploadMemory::Heap(pixels) => texture.upload(pixels),
            }
        }
        Ok(())
    }
}
