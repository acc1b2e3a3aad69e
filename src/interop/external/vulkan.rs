//! Images and semaphores that can be exported as file descriptors.

use std::{
    os::fd::{FromRawFd, OwnedFd},
    rc::Rc,
    sync::OnceLock,
};

use ash::{khr, vk};

use crate::{Result, RouteError, Size};

const MEMORY_FD: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
const SEMAPHORE_FD: vk::ExternalSemaphoreHandleTypeFlags = vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;

fn failed<E: ToString>(action: &'static str) -> impl FnOnce(E) -> RouteError {
    move |error| RouteError::Vulkan { action, reason: error.to_string() }
}

/// The process's one instance. It is slow to make, and is never destroyed.
pub fn instance() -> Result<&'static ash::Instance, RouteError> {
    static INSTANCE: OnceLock<Result<(ash::Entry, ash::Instance), RouteError>> = OnceLock::new();
    // SAFETY: the loader stays loaded beside the instance, and the create info outlives the call.
    let made = INSTANCE.get_or_init(|| unsafe {
        let entry = ash::Entry::load().map_err(|_| failed("start")("its loader (libvulkan1) is not installed"))?;
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
        let instance = entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None);
        Ok((entry, instance.map_err(failed("start at version 1.1"))?))
    });
    made.as_ref().map(|(_, instance)| instance).map_err(RouteError::clone)
}

pub struct Allocator {
    device: ash::Device,
    memory_types: vk::PhysicalDeviceMemoryProperties,
    memory_fd: khr::external_memory_fd::Device,
    semaphore_fd: khr::external_semaphore_fd::Device,
}

impl Allocator {
    /// Opens the GPU with this UUID.
    pub fn new(uuid: [u8; 16]) -> Result<Self> {
        let instance = instance()?;
        // SAFETY: the handles are this instance's, and each info outlives its call.
        unsafe {
            let physical = (instance.enumerate_physical_devices().map_err(failed("list devices"))?.into_iter())
                .find(|&physical| {
                    let mut id = vk::PhysicalDeviceIDProperties::default();
                    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut id);
                    instance.get_physical_device_properties2(physical, &mut properties);
                    id.device_uuid == uuid
                })
                .ok_or_else(|| failed("open the GPU")("it has no Vulkan driver"))?;
            // A device must have a queue, though nothing is ever submitted to it.
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[0.0])];
            let extensions = [khr::external_memory_fd::NAME.as_ptr(), khr::external_semaphore_fd::NAME.as_ptr()];
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
            let device = instance.create_device(physical, &info, None).map_err(failed("open the GPU"))?;
            Ok(Self {
                memory_types: instance.get_physical_device_memory_properties(physical),
                memory_fd: khr::external_memory_fd::Device::new(instance, &device),
                semaphore_fd: khr::external_semaphore_fd::Device::new(instance, &device),
                device,
            })
        }
    }

    /// An RGBA8 image in the GPU's own tiling.
    pub fn image(self: &Rc<Self>, size: Size) -> Result<ExportedImage> {
        use vk::ImageUsageFlags as Usage;
        let mut external = vk::ExternalMemoryImageCreateInfo::default().handle_types(MEMORY_FD);
        let info = vk::ImageCreateInfo::default()
            .push_next(&mut external)
            .image_type(vk::ImageType::TYPE_2D)
            .format(vk::Format::R8G8B8A8_UNORM)
            .extent(vk::Extent3D { width: size.width, height: size.height, depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .tiling(vk::ImageTiling::OPTIMAL)
            .usage(
                Usage::SAMPLED | Usage::STORAGE | Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC | Usage::TRANSFER_DST,
            );
        // SAFETY: each info outlives its call, and the memory bound meets the image's requirements.
        unsafe {
            let handle = self.device.create_image(&info, None).map_err(failed("make an image"))?;
            let mut dedicated = vk::MemoryDedicatedRequirements::default();
            let mut needs = vk::MemoryRequirements2::default().push_next(&mut dedicated);
            self.device
                .get_image_memory_requirements2(&vk::ImageMemoryRequirementsInfo2::default().image(handle), &mut needs);
            let needs = needs.memory_requirements;
            let mut image =
                ExportedImage { allocator: self.clone(), handle, memory: vk::DeviceMemory::null(), bytes: needs.size };
            // OpenCL's import has no way to say that an allocation is dedicated.
            if dedicated.requires_dedicated_allocation == vk::TRUE {
                return Err(failed("share an image")("the GPU wants a dedicated allocation").into());
            }
            let suits = |&(index, kind): &(u32, &vk::MemoryType)| {
                needs.memory_type_bits >> index & 1 == 1
                    && kind.property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
            };
            let (index, _) = ((0..).zip(self.memory_types.memory_types_as_slice()).find(suits))
                .ok_or_else(|| failed("share an image")("the GPU has no memory that suits"))?;
            let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(MEMORY_FD);
            let info = vk::MemoryAllocateInfo::default()
                .push_next(&mut export)
                .allocation_size(needs.size)
                .memory_type_index(index);
            image.memory = self.device.allocate_memory(&info, None).map_err(failed("allocate an image"))?;
            self.device.bind_image_memory(handle, image.memory, 0).map_err(failed("bind an image"))?;
            Ok(image)
        }
    }

    pub fn semaphore(self: &Rc<Self>) -> Result<ExportedSemaphore> {
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(SEMAPHORE_FD);
        // SAFETY: the info outlives the call.
        let handle =
            unsafe { self.device.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut export), None) };
        Ok(ExportedSemaphore { allocator: self.clone(), handle: handle.map_err(failed("make a semaphore"))? })
    }
}

impl Drop for Allocator {
    fn drop(&mut self) {
        // SAFETY: every image and semaphore holds the allocator, so none is left.
        unsafe { self.device.destroy_device(None) }
    }
}

pub struct ExportedImage {
    allocator: Rc<Allocator>,
    handle: vk::Image,
    memory: vk::DeviceMemory,
    pub bytes: u64,
}

impl ExportedImage {
    pub fn export(&self) -> Result<OwnedFd> {
        let info = vk::MemoryGetFdInfoKHR::default().memory(self.memory).handle_type(MEMORY_FD);
        // SAFETY: the memory was made exportable, and each call gives a new descriptor.
        unsafe {
            Ok(OwnedFd::from_raw_fd(self.allocator.memory_fd.get_memory_fd(&info).map_err(failed("export memory"))?))
        }
    }
}

impl Drop for ExportedImage {
    fn drop(&mut self) {
        // SAFETY: this is their one owner, and freeing null memory does nothing.
        unsafe {
            self.allocator.device.destroy_image(self.handle, None);
            self.allocator.device.free_memory(self.memory, None);
        }
    }
}

pub struct ExportedSemaphore {
    allocator: Rc<Allocator>,
    handle: vk::Semaphore,
}

impl ExportedSemaphore {
    pub fn export(&self) -> Result<OwnedFd> {
        let info = vk::SemaphoreGetFdInfoKHR::default().semaphore(self.handle).handle_type(SEMAPHORE_FD);
        // SAFETY: the semaphore was made exportable, and each call gives a new descriptor.
        unsafe {
            let fd = self.allocator.semaphore_fd.get_semaphore_fd(&info).map_err(failed("export a semaphore"))?;
            Ok(OwnedFd::from_raw_fd(fd))
        }
    }
}

impl Drop for ExportedSemaphore {
    fn drop(&mut self) {
        // SAFETY: this is its one owner.
        unsafe { self.allocator.device.destroy_semaphore(self.handle, None) }
    }
}
