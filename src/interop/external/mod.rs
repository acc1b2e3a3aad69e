//! The `external` route: one piece of memory is both a texture and an image, ordered by GPU semaphores.
//!
//! OpenGL and OpenCL can only import memory, so Vulkan allocates it, and does nothing else.

mod cl_import;
mod gl_import;
mod vulkan;

use std::{
    mem,
    os::fd::{AsRawFd, OwnedFd, RawFd},
    rc::Rc,
};

use cl_import::ClImporter;
use gl_import::GlImporter;

use super::{Batching, Ring};
use crate::{
    Result, RouteError, Size,
    cl::{Context, Device, Event, Image},
    gl::{Gl, Texture},
};

/// Whether OpenGL says that it runs on `device`.
pub fn same_gpu(gl: &Gl, device: &Device) -> bool {
    device.uuid().is_some_and(|uuid| GlImporter::load(gl).is_ok_and(|api| api.device_uuid() == uuid))
}

#[cfg(feature = "window")]
/// Starts Vulkan ahead of need, if any of `devices` could use it.
pub fn warm_up(devices: &[Device]) {
    if devices.iter().any(|device| cl_import::missing_extension(device).is_none()) {
        let _ = vulkan::instance();
    }
}

/// Runs an `import`, which takes the descriptor over only if it succeeds.
fn hand_over<T>(fd: OwnedFd, import: impl FnOnce(RawFd) -> Result<T>) -> Result<T> {
    import(fd.as_raw_fd()).inspect(|_| mem::forget(fd))
}

/// The three APIs, on one GPU.
pub struct Link {
    cl: ClImporter,
    gl: GlImporter,
    vulkan: Rc<vulkan::Allocator>,
}

impl Link {
    pub fn new(gl: &Gl, cl: &Context) -> Result<Self> {
        let cl_api = ClImporter::load(cl)?;
        let gl_api = GlImporter::load(gl)?;
        let uuid = gl_api.device_uuid();
        if cl.device.uuid() != Some(uuid) {
            return Err(RouteError::OtherGpu { renderer: gl.renderer(), device: cl.device.name.clone() }.into());
        }
        Ok(Self { cl: cl_api, gl: gl_api, vulkan: Rc::new(vulkan::Allocator::new(uuid)?) })
    }
}

/// The importers come first, so that they are dropped before what they import.
struct ExternalSlot {
    image: Image,
    _descriptor: cl_import::LentDescriptor,
    cl_semaphore: cl_import::ClSemaphore,
    texture: Texture,
    gl_semaphore: gl_import::GlSemaphore,
    _gl_memory: gl_import::GlMemory,
    _vulkan: (vulkan::ExportedImage, vulkan::ExportedSemaphore),
}

/// A batch's first semaphore holds GL back until CL has written it. The way back needs none: GL only reads, and its
/// fences have passed before a slot is acquired again.
pub struct ExternalRing {
    slots: Vec<ExternalSlot>,
    link: Rc<Link>,
}

impl ExternalRing {
    pub fn new(link: Rc<Link>, size: Size, slots: usize) -> Result<Self> {
        let slot = |_| {
            let image = link.vulkan.image(size)?;
            let semaphore = link.vulkan.semaphore()?;
            let gl_memory = link.gl.memory(image.export()?, image.bytes)?;
            let descriptor = cl_import::LentDescriptor::new(image.export()?)?;
            Ok(ExternalSlot {
                texture: gl_memory.texture(size)?,
                image: link.cl.image(&descriptor, size)?,
                _descriptor: descriptor,
                cl_semaphore: link.cl.semaphore(semaphore.export()?)?,
                gl_semaphore: link.gl.semaphore(semaphore.export()?)?,
                _gl_memory: gl_memory,
                _vulkan: (image, semaphore),
            })
        };
        Ok(Self { slots: (0..slots).map(slot).collect::<Result<_>>()?, link })
    }

    fn images(&self, slots: &[usize]) -> Vec<&Image> {
        slots.iter().map(|&slot| self.image(slot)).collect()
    }
}

impl Ring for ExternalRing {
    fn batching(&self) -> Batching {
        Batching::WholeWhenIdle
    }

    fn image(&self, slot: usize) -> &Image {
        &self.slots[slot].image
    }

    fn texture(&self, slot: usize) -> &Texture {
        &self.slots[slot].texture
    }

    fn acquire(&mut self, queue: &ocl::Queue, slots: &[usize]) -> Result<()> {
        self.link.cl.acquire(queue, &self.images(slots))
    }

    fn release(&mut self, queue: &ocl::Queue, slots: &[usize]) -> Result<Event> {
        self.link.cl.release(queue, &self.images(slots))?;
        self.slots[slots[0]].cl_semaphore.signal(queue)
    }

    fn receive(&mut self, slots: &[usize], _: &Event) -> Result<()> {
        self.slots[slots[0]].gl_semaphore.wait(slots.iter().map(|&slot| self.texture(slot)));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::{
        io::Read,
        os::{fd::FromRawFd, unix::net::UnixStream},
        time::Duration,
    };

    use super::*;

    #[test]
    fn a_descriptor_is_closed_only_if_its_import_fails() {
        let (mut ours, theirs) = UnixStream::pair().unwrap();
        ours.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        // SAFETY: this import succeeds, so the descriptor is its own.
        let taken = hand_over(theirs.into(), |fd| Ok(unsafe { UnixStream::from_raw_fd(fd) })).unwrap();
        taken.local_addr().expect("it is still open");
        hand_over(taken.into(), |_| Err::<(), _>(RouteError::NotOnThisSystem.into())).unwrap_err();
        assert_eq!(ours.read(&mut [0]).unwrap(), 0);
    }
}
