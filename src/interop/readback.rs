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

pub struct ReadbackRing(Vec<Slot>);

struct Slot {
    image: Image,
    pinned: Option<Pinned>,
    staging: Staging,
    texture: Texture,
}

enum Staging {
    Mapped(PixelBuffer),
    /// Before OpenGL 4.4, and so on macOS.
    Heap(Pixels),
}

impl ReadbackRing {
    pub fn new(gl: &Gl, cl: &Context, size: Size, slots: usize) -> Result<Self> {
        // Intel's driver pins whatever it reads into, which a GL mapping may not allow.
        let is_pinned =
            cl.device.is_gpu() && (size.area() <= PINNED_UP_TO || !cl.device.platform_name.contains("NVIDIA"));
        let slot = |_| {
            let texture = Texture::new(gl, size)?;
            let staging =
                PixelBuffer::new(gl, size)?.map_or_else(|| Staging::Heap(Pixels::black(size)), Staging::Mapped);
            let pinned = is_pinned.then(|| Pinned::new(cl, 4 * size.area())).transpose()?;
            Ok(Slot { image: Image::new(cl, size, Format::Rgba8)?, pinned, staging, texture })
        };
        (0..slots).map(slot).collect::<Result<_>>().map(Self)
    }
}

impl Staging {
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
            let Slot { image, pinned, staging, .. } = &mut self.0[slot];
            // SAFETY: the ring outlives the event, the slot's last upload has finished, and its next waits for the event.
            unsafe { image.start_read(queue, pinned.as_ref().map_or_else(|| staging.memory(), Pinned::memory)) }
        };
        slots[1..].iter().try_fold(read(&slots[0])?, |_, slot| read(slot))
    }

    fn receive(&mut self, slots: &[usize], released: &Event) -> Result<()> {
        released.wait()?;
        for &slot in slots {
            let Slot { pinned, staging, texture, .. } = &mut self.0[slot];
            if let Some(pinned) = pinned {
                // SAFETY: the read into the one has finished, and so has the last upload from the other.
                unsafe { staging.memory().as_mut().copy_from_slice(pinned.memory().as_ref()) };
            }
            match staging {
                Staging::Mapped(buffer) => texture.upload_from(buffer),
                Staging::Heap(pixels) => texture.upload(pixels),
            }
        }
        Ok(())
    }
}
