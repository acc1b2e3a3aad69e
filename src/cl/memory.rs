//! Images on a device, each knowing its size so that no transfer can overrun, and host memory to read them into.

use std::ptr::{self, NonNull};

use ocl::{
    core::{self, ImageChannelDataType as Channel, Mem},
    ffi,
};

use super::{Context, Event, Handle, NO_EVENT, NO_WAIT, call, check, version};
use crate::{FaultError, LimitError, Result, Size, pixels::Format};

pub struct Image {
    mem: Handle<Mem>,
    pub size: Size,
    pub format: Format,
}

impl Image {
    pub fn new(context: &Context, size: Size, format: Format) -> Result<Self> {
        Self::check_size(context, size)?;
        let (layout, descriptor) = Self::describe(size, format);
        // SAFETY: no host memory is passed.
        let mem = call("clCreateImage", || unsafe {
            core::create_image::<_, u8>(context.ocl(), core::MEM_READ_WRITE, &layout, &descriptor, None, None)
        })?;
        Ok(Self { mem: mem.into(), size, format })
    }

    pub fn check_size(context: &Context, size: Size) -> Result<()> {
        let limit = context.device.max_image();
        if !size.fits(limit) {
            return Err(LimitError::DeviceImage { size, device: context.device.name.clone(), limit }.into());
        }
        Ok(())
    }

    pub fn describe(size: Size, format: Format) -> (core::ImageFormat, core::ImageDescriptor) {
        let channel = match format {
            Format::Rgba8 => Channel::UnormInt8,
            Format::Rgba16F => Channel::HalfFloat,
            Format::Rgba32F => Channel::Float,
            Format::Rgba8Ui => Channel::UnsignedInt8,
            Format::Rgba32Ui => Channel::UnsignedInt32,
            Format::Rgba32I => Channel::SignedInt32,
        };
        let width = size.width as usize;
        let height = size.height as usize;
        (
            core::ImageFormat::new(core::ImageChannelOrder::Rgba, channel),
            core::ImageDescriptor::new(core::MemObjectType::Image2d, width, height, 1, 0, 0, 0, None),
        )
    }

    /// Wraps an image that another API owns the memory of.
    ///
    /// # Safety
    /// `mem` is a 2D image of `size`, with four 8-bit channels.
    pub unsafe fn shared(mem: Mem, size: Size) -> Self {
        Self { mem: mem.into(), size, format: Format::Rgba8 }
    }

    pub fn mem(&self) -> &Mem {
        &self.mem
    }

    pub(super) fn region(&self) -> [usize; 3] {
        [self.size.width as usize, self.size.height as usize, 1]
    }

    pub(super) fn bytes(&self) -> usize {
        self.size.area() * self.format.pixel_bytes()
    }

    /// Sets every channel to zero.
    pub fn clear(&self, queue: &ocl::Queue) -> Result<()> {
        call("clEnqueueFillImage", || {
            let zero = [0u32; 4];
            let version = version();
            core::enqueue_fill_image(queue, self.mem(), &zero, [0; 3], self.region(), NO_WAIT, NO_EVENT, Some(&version))
        })
    }

    /// Copies as much of its top left as `other` has room for.
    #[cfg(feature = "sketch")]
    pub fn copy_to(&self, queue: &ocl::Queue, other: &Self) -> Result<()> {
        let region = [0, 1, 2].map(|axis| self.region()[axis].min(other.region()[axis]));
        call("clEnqueueCopyImage", || {
            core::enqueue_copy_image(queue, self.mem(), other.mem(), [0; 3], [0; 3], region, NO_WAIT, NO_EVENT)
        })
    }

    #[cfg(feature = "sketch")]
    pub fn write(&self, queue: &ocl::Queue, bytes: &[u8]) -> Result<()> {
        assert_eq!(bytes.len(), self.bytes());
        // SAFETY: the slice is a whole image, and the call blocks until it has been read.
        call("clEnqueueWriteImage", || unsafe {
            core::enqueue_write_image(queue, self.mem(), true, [0; 3], self.region(), 0, 0, bytes, NO_WAIT, NO_EVENT)
        })
    }

    /// Starts reading the image into `memory`.
    ///
    /// # Safety
    /// `memory` stays valid and untouched until the event is done.
    pub unsafe fn start_read(&self, queue: &ocl::Queue, memory: NonNull<[u8]>) -> Result<Event> {
        assert_eq!(memory.len(), self.bytes());
        // SAFETY: the memory is a whole image, and the caller keeps it.
        Event::of("clEnqueueReadImage", |event| unsafe {
            let memory = &mut *memory.as_ptr();
            core::enqueue_read_image(
                queue,
                self.mem(),
                false,
                [0; 3],
                self.region(),
                0,
                0,
                memory,
                NO_WAIT,
                Some(event),
            )
        })
    }

    /// Blocks until the image's bytes are there.
    #[cfg(feature = "sketch")]
    pub fn read_bytes(&self, queue: &ocl::Queue) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.bytes()];
        self.read_into(queue, &mut bytes)?;
        Ok(bytes)
    }

    /// Blocks until the image is in `memory`.
    #[cfg(feature = "sketch")]
    pub fn read_into(&self, queue: &ocl::Queue, memory: &mut [u8]) -> Result<()> {
        assert_eq!(memory.len(), self.bytes());
        // SAFETY: the slice is a whole image, and the call blocks until it has been written.
        call("clEnqueueReadImage", || unsafe {
            core::enqueue_read_image(queue, self.mem(), true, [0; 3], self.region(), 0, 0, memory, NO_WAIT, NO_EVENT)
        })
    }
}

/// Host memory that a GPU can write to by itself, with no copy in the driver and no wait for its thread.
pub struct Pinned {
    mem: Handle<Mem>,
    memory: NonNull<[u8]>,
    queue: super::Queue,
}

impl Pinned {
    pub fn new(context: &Context, bytes: usize) -> Result<Self> {
        let queue = context.queue()?;
        let flags = core::MEM_READ_WRITE | core::MEM_ALLOC_HOST_PTR;
        // SAFETY: no host memory is passed, and the map blocks and covers the whole buffer.
        unsafe {
            let mem = Handle::from(call("clCreateBuffer", || {
                core::create_buffer::<_, u8>(context.ocl(), flags, bytes, None)
            })?);
            let access = ffi::CL_MAP_READ | ffi::CL_MAP_WRITE;
            let mut status = 0;
            let start = ffi::clEnqueueMapBuffer(
                queue.as_ptr(),
                mem.as_ptr(),
                1,
                access,
                0,
                bytes,
                0,
                ptr::null(),
                ptr::null_mut(),
                &mut status,
            );
            check("clEnqueueMapBuffer", status)?;
            let no_memory = || FaultError::Call { call: "clEnqueueMapBuffer", reason: "it gave no memory".into() };
            let start = NonNull::new(start.cast()).ok_or_else(no_memory)?;
            Ok(Self { mem, memory: NonNull::slice_from_raw_parts(start, bytes), queue })
        }
    }

    /// The mapping, which is valid until this is dropped.
    pub fn memory(&self) -> NonNull<[u8]> {
        self.memory
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: this is the buffer's one mapping.
        unsafe {
            let queue = self.queue.as_ptr();
            let start = self.memory.as_ptr().cast();
            ffi::clEnqueueUnmapMemObject(queue, self.mem.as_ptr(), start, 0, ptr::null(), ptr::null_mut());
        }
        let _ = super::finish(&self.queue);
    }
}
