//! `cl_khr_external_memory` and `cl_khr_external_semaphore`, which `ocl` doesn't wrap.

use std::{
    ffi::{CStr, c_void},
    fs, io, mem,
    os::fd::{AsRawFd, OwnedFd, RawFd},
    path::PathBuf,
    ptr,
};

use ocl::{
    core::{self, ClNullEventPtr},
    ffi::{self, cl_command_queue, cl_context, cl_event, cl_mem},
};

use super::hand_over;
use crate::{
    Error, Result, RouteError, Size,
    cl::{Context, Device, Event, Image, check},
    pixels::Format,
};

const SEMAPHORE_TYPE: u64 = 0x203D;
const SEMAPHORE_TYPE_BINARY: u64 = 1;
const SEMAPHORE_HANDLE_OPAQUE_FD: u64 = 0x2055;
const MEMORY_HANDLE_OPAQUE_FD: u64 = 0x2060;
const DEVICE_HANDLE_LIST: u64 = 0x2051;

type RawSemaphore = *mut c_void;
type CreateImage = unsafe extern "system" fn(
    cl_context,
    *const u64,
    u64,
    *const ffi::cl_image_format,
    *const ffi::cl_image_desc,
    *mut c_void,
    *mut i32,
) -> cl_mem;
type Transfer =
    unsafe extern "system" fn(cl_command_queue, u32, *const cl_mem, u32, *const cl_event, *mut cl_event) -> i32;
type SignalSemaphores = unsafe extern "system" fn(
    cl_command_queue,
    u32,
    *const RawSemaphore,
    *const u64,
    u32,
    *const cl_event,
    *mut cl_event,
) -> i32;

#[derive(Clone)]
pub struct ClImporter {
    context: Context,
    create_image: CreateImage,
    acquire: Transfer,
    release: Transfer,
    create_semaphore: unsafe extern "system" fn(cl_context, *const u64, *mut i32) -> RawSemaphore,
    release_semaphore: unsafe extern "system" fn(RawSemaphore) -> i32,
    signal: SignalSemaphores,
}

pub fn missing_extension(device: &Device) -> Option<&'static str> {
    ["cl_khr_external_memory_opaque_fd", "cl_khr_external_semaphore_opaque_fd"]
        .into_iter()
        .find(|name| !device.has(name))
}

fn lacks(device: &Device, feature: &str) -> Error {
    RouteError::NoClImport { device: device.name.clone(), feature: feature.into() }.into()
}

/// # Safety
/// `F` is the type of the function called `name`.
unsafe fn function<F>(device: &Device, name: &CStr) -> Result<F> {
    // SAFETY: the name ends with a zero, and the caller vouches for the type.
    unsafe {
        let address = ffi::clGetExtensionFunctionAddressForPlatform(device.platform.as_ptr(), name.as_ptr());
        if address.is_null() {
            return Err(lacks(device, &name.to_string_lossy()));
        }
        Ok(mem::transmute_copy(&address))
    }
}

impl ClImporter {
    pub fn load(context: &Context) -> Result<Self> {
        let device = &context.device;
        if let Some(name) = missing_extension(device) {
            return Err(lacks(device, name));
        }
        // SAFETY: the fields have the types that OpenCL 3.0 and the extensions specify.
        unsafe {
            // It is looked up rather than linked, so that the program still starts with an older loader.
            let create_image = *libloading::os::unix::Library::this()
                .get::<CreateImage>(b"clCreateImageWithProperties")
                .map_err(|_| RouteError::Failed("the OpenCL loader is older than 3.0".into()))?;
            Ok(Self {
                context: context.clone(),
                create_image,
                acquire: function(device, c"clEnqueueAcquireExternalMemObjectsKHR")?,
                release: function(device, c"clEnqueueReleaseExternalMemObjectsKHR")?,
                create_semaphore: function(device, c"clCreateSemaphoreWithPropertiesKHR")?,
                release_semaphore: function(device, c"clReleaseSemaphoreKHR")?,
                signal: function(device, c"clEnqueueSignalSemaphoresKHR")?,
            })
        }
    }

    /// The RGBA8 image of `size` that the memory behind `fd` holds.
    pub fn image(&self, fd: &LentDescriptor, size: Size) -> Result<Image> {
        let (format, descriptor) = Image::describe(size, Format::Rgba8);
        let format = format.to_raw();
        let descriptor = descriptor.to_raw();
        let context = self.context.ocl().as_ptr();
        let device = self.context.device.id.as_raw();
        let mut status = 0;
        let properties = [MEMORY_HANDLE_OPAQUE_FD, fd.number as u64, DEVICE_HANDLE_LIST, device as u64, 0, 0];
        // SAFETY: the properties end with a zero, and the image is wrapped only if made, as what it was asked to be.
        unsafe {
            let properties = properties.as_ptr();
            let flags = ffi::CL_MEM_READ_WRITE;
            let raw =
                (self.create_image)(context, properties, flags, &format, &descriptor, ptr::null_mut(), &mut status);
            check("clCreateImageWithProperties", status)?;
            Ok(Image::shared(core::Mem::from_raw_create_ptr(raw), size))
        }
    }

    pub fn semaphore(&self, fd: OwnedFd) -> Result<ClSemaphore> {
        hand_over(fd, |fd| {
            // No device list: the context has one device, and the list's name changed when the extension was finalised.
            let properties = [SEMAPHORE_TYPE, SEMAPHORE_TYPE_BINARY, SEMAPHORE_HANDLE_OPAQUE_FD, fd as u64, 0];
            let mut status = 0;
            // SAFETY: the properties end with a zero.
            let raw = unsafe { (self.create_semaphore)(self.context.ocl().as_ptr(), properties.as_ptr(), &mut status) };
            check("clCreateSemaphoreWithPropertiesKHR", status)?;
            Ok(ClSemaphore { api: self.clone(), raw })
        })
    }

    pub fn acquire(&self, queue: &ocl::Queue, images: &[&Image]) -> Result<()> {
        check("clEnqueueAcquireExternalMemObjectsKHR", transfer(self.acquire, queue, images))
    }

    pub fn release(&self, queue: &ocl::Queue, images: &[&Image]) -> Result<()> {
        check("clEnqueueReleaseExternalMemObjectsKHR", transfer(self.release, queue, images))
    }
}

fn transfer(function: Transfer, queue: &ocl::Queue, images: &[&Image]) -> i32 {
    let mems: Vec<_> = images.iter().map(|image| image.mem().as_ptr()).collect();
    // SAFETY: the count is the list's, and no events are passed.
    unsafe { function(queue.as_ptr(), mems.len() as u32, mems.as_ptr(), 0, ptr::null(), ptr::null_mut()) }
}

/// A descriptor for an image to import. Drop it after the image.
///
/// OpenCL should take it over, but NVIDIA's driver closes only some, when the image is released. So it gets a number
/// far above those being handed out, where a second close finds nothing, and is closed if it is still there.
pub struct LentDescriptor {
    number: RawFd,
    file: Option<PathBuf>,
}

impl LentDescriptor {
    /// This is within the usual limit of 1024.
    const LOWEST: RawFd = 900;

    pub fn new(fd: OwnedFd) -> Result<Self> {
        // SAFETY: duplicating an open descriptor has no other effect.
        match unsafe { libc::fcntl(fd.as_raw_fd(), libc::F_DUPFD_CLOEXEC, Self::LOWEST) } {
            -1 => Err(Error::io("get a file descriptor")(io::Error::last_os_error())),
            number => Ok(Self { number, file: Self::file(number) }),
        }
    }

    fn file(number: RawFd) -> Option<PathBuf> {
        fs::read_link(format!("/proc/self/fd/{number}")).ok()
    }
}

impl Drop for LentDescriptor {
    fn drop(&mut self) {
        if self.file.is_some() && Self::file(self.number) == self.file {
            // SAFETY: it is still the descriptor that `new` made, and its image has gone.
            unsafe { libc::close(self.number) };
        }
    }
}

pub struct ClSemaphore {
    api: ClImporter,
    raw: RawSemaphore,
}

impl ClSemaphore {
    pub fn signal(&self, queue: &ocl::Queue) -> Result<Event> {
        let name = "clEnqueueSignalSemaphoresKHR";
        let mut status = 0;
        let event = Event::of(name, |mut event| {
            // SAFETY: one binary semaphore needs no payload, and the event's place is valid.
            status = unsafe {
                (self.api.signal)(queue.as_ptr(), 1, &self.raw, ptr::null(), 0, ptr::null(), event.alloc_new())
            };
            Ok(())
        });
        check(name, status).and(event)
    }
}

impl Drop for ClSemaphore {
    fn drop(&mut self) {
        // SAFETY: this is its one owner.
        unsafe { (self.api.release_semaphore)(self.raw) };
    }
}
