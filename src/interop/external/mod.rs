//! The `external` route: one piece of memory is both a texture and an image, ordered by GPU semaphores.
//!
//! OpenGL and OpenCL can only import memory, so Vulkan allocates it, and does nothing else.

mod cl_import;
mod gl_import;
mod vulkan;

use std::rc::Rc;

use super::Slot;
use crate::{
    Error, Result, Size,
    cl::{Context, Device, Event, Image},
    gl::{Gl, Texture},
};

/// Whether OpenGL says that it runs on `device`.
pub fn same_gpu(gl: &Gl, device: &Device) -> bool {
    device.uuid().is_some_and(|uuid| gl_import::Api::load(gl).is_ok_and(|api| api.device_uuid() == uuid))
}

/// Starts Vulkan ahead of need, if any of `devices` could use it.
pub fn warm_up(devices: &[Device]) {
    if devices.iter().any(|device| cl_import::missing_extension(device).is_none()) {
        let _ = vulkan::instance();
    }
}

/// The three APIs, on one GPU.
pub struct Link {
    cl: cl_import::Api,
    gl: gl_import::Api,
    vulkan: Rc<vulkan::Allocator>,
}

impl Link {
    pub fn new(gl: &Gl, cl: &Context) -> Result<Self> {
        let (cl_api, gl_api) = (cl_import::Api::load(cl)?, gl_import::Api::load(gl)?);
        let uuid = gl_api.device_uuid();
        if cl.device.uuid() != Some(uuid) {
            return Err(Error::Route(format!("OpenGL runs on {}, not on {}", gl.renderer(), cl.device.name)));
        }
        Ok(Self { cl: cl_api, gl: gl_api, vulkan: Rc::new(vulkan::Allocator::new(uuid)?) })
    }
}

/// One semaphore, in all three APIs.
struct Semaphore {
    cl: cl_import::Semaphore,
    gl: gl_import::Semaphore,
    _vulkan: vulkan::Semaphore,
}

impl Semaphore {
    fn new(link: &Link) -> Result<Self> {
        let vulkan = link.vulkan.semaphore()?;
        Ok(Self { cl: link.cl.semaphore(vulkan.export()?)?, gl: link.gl.semaphore(vulkan.export()?)?, _vulkan: vulkan })
    }
}

/// The importers come first, so that they are dropped before what they import.
pub struct ExternalSlot {
    image: Image,
    computed: Semaphore,
    retired: Semaphore,
    texture: Texture,
    _gl_memory: gl_import::Memory,
    _vulkan: vulkan::Image,
    link: Rc<Link>,
}

impl ExternalSlot {
    pub fn new(link: Rc<Link>, size: Size) -> Result<Self> {
        let vulkan = link.vulkan.image(size)?;
        let gl_memory = link.gl.memory(vulkan.export()?, vulkan.bytes)?;
        let mut slot = Self {
            texture: gl_memory.texture(size)?,
            image: link.cl.image(vulkan.export()?, size)?,
            computed: Semaphore::new(&link)?,
            retired: Semaphore::new(&link)?,
            _gl_memory: gl_memory,
            _vulkan: vulkan,
            link,
        };
        // This also moves the new image to the general layout, where it stays.
        slot.retire();
        slot.link.gl.context().submit();
        Ok(slot)
    }
}

impl Slot for ExternalSlot {
    fn acquire(&mut self, queue: &ocl::Queue) -> Result<()> {
        self.retired.cl.wait(queue)?;
        self.link.cl.acquire(queue, &self.image)
    }

    fn image(&self) -> &Image {
        &self.image
    }

    fn release(&mut self, queue: &ocl::Queue) -> Result<Event> {
        self.link.cl.release(queue, &self.image)?;
        self.computed.cl.signal(queue)
    }

    fn receive(&mut self, _: &Event) -> Result<()> {
        self.computed.gl.wait(&self.texture);
        Ok(())
    }

    fn texture(&self) -> &Texture {
        &self.texture
    }

    fn retire(&mut self) {
        self.retired.gl.signal(&self.texture);
    }
}
