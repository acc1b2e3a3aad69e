//! The `readback` route: the image is read into host memory and uploaded.

use std::ptr::NonNull;

use super::Slot;
use crate::{
    Pixels, Result, Size,
    cl::{Context, Event, Image},
    gl::{Gl, PixelBuffer, Texture},
    pixels::Format,
};

pub struct ReadbackSlot {
    image: Image,
    staging: Staging,
    texture: Texture,
}

enum Staging {
    Mapped(PixelBuffer),
    /// Before OpenGL 4.4, and so on macOS.
    Heap(Pixels),
}

impl ReadbackSlot {
    pub fn new(gl: &Gl, cl: &Context, size: Size) -> Result<Self> {
        let texture = Texture::new(gl, size)?;
        let staging = PixelBuffer::new(gl, size)?.map_or_else(|| Staging::Heap(Pixels::black(size)), Staging::Mapped);
        Ok(Self { image: Image::new(cl, size, Format::Rgba8)?, staging, texture })
    }
}

impl Slot for ReadbackSlot {
    fn acquire(&mut self, _: &ocl::Queue) -> Result<()> {
        Ok(())
    }

    fn image(&self) -> &Image {
        &self.image
    }

    fn release(&mut self, queue: &ocl::Queue) -> Result<Event> {
        let memory = match &mut self.staging {
            Staging::Mapped(buffer) => buffer.memory(),
            Staging::Heap(pixels) => NonNull::from(pixels.rgba_mut().as_flattened_mut()),
        };
        // SAFETY: the slot outlives the event, its last upload has finished, and the next waits for the event.
        unsafe { self.image.start_read(queue, memory) }
    }

    fn receive(&mut self, released: &Event) -> Result<()> {
        released.wait()?;
        match &self.staging {
            Staging::Mapped(buffer) => self.texture.upload_from(buffer),
            Staging::Heap(pixels) => self.texture.upload(pixels),
        }
        Ok(())
    }

    fn texture(&self) -> &Texture {
        &self.texture
    }
}
