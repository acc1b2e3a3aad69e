//! The machine's OpenCL devices, and the choice of one.

use std::{cmp::Reverse, fmt, ptr, sync::Mutex};

use ocl::{
    core::{self, DeviceId, PlatformId},
    ffi,
};

use super::call;
use crate::{DeviceError, Result, Size, UsageError, system::survey};

const POCL: &str = "Portable Computing Language";
/// What people call a driver, and what its platform calls itself.
const ALIASES: [(&str, &str); 3] =
    [("pocl", POCL), ("mesa", "rusticl"), ("rocm", "AMD Accelerated Parallel Processing")];

#[derive(Clone, Debug)]
pub struct Device {
    /// The position in [`Device::all`].
    pub index: usize,
    pub platform: PlatformId,
    pub id: DeviceId,
    pub name: String,
    pub platform_name: String,
}

impl Device {
    /// Every device of every platform. A platform that fails has none.
    pub fn all() -> Result<Vec<Self>> {
        // While one thread starts PoCL, it gives another no devices, or half-made ones that crash.
        static LISTING: Mutex<()> = Mutex::new(());
        let _alone = LISTING.lock();
        let mut count = 0;
        // `ocl` sleeps for 10 s when the loader finds no driver, so ask first.
        // SAFETY: only the count is asked for.
        let status = unsafe { ffi::clGetPlatformIDs(0, ptr::null_mut(), &mut count) };
        if status != ffi::CL_SUCCESS || count == 0 {
            return Err(why_none().into());
        }
        let mut devices = Vec::new();
        for platform in call("clGetPlatformIDs", core::get_platform_ids)? {
            let platform_name =
                call("clGetPlatformInfo", || core::get_platform_info(platform, core::PlatformInfo::Name))
                    .map_or_else(|_| "unnamed platform".into(), |name| name.to_string());
            let ids = call("clGetDeviceIDs", || core::get_device_ids(platform, Some(core::DEVICE_TYPE_ALL), None));
            for id in ids.unwrap_or_default() {
                let mut device = Self {
                    index: devices.len(),
                    platform,
                    id,
                    name: String::new(),
                    platform_name: platform_name.clone(),
                };
                device.name = device.text(ffi::CL_DEVICE_NAME);
                devices.push(device);
            }
        }
        if devices.is_empty() {
            return Err(why_none().into());
        }
        Ok(devices)
    }

    /// The device that `wanted` names, by index or by part of its name.
    /// Among several it takes the one with the greatest `merit`, then a GPU, and then the first.
    pub fn choose<Merit: Ord>(wanted: Option<&str>, merit: impl Fn(&Self) -> Merit) -> Result<Self> {
        let all = Self::all()?;
        let is_wanted = |device: &&Self| wanted.is_none_or(|wanted| device.is_called(wanted, all.len()));
        let best = all.iter().filter(is_wanted).min_by_key(|it| (!it.has_images(), Reverse(merit(it)), !it.is_gpu()));
        let Some(device) = best else {
            let known = all.iter().map(Self::to_string).collect();
            return Err(UsageError::UnknownDevice { wanted: wanted.unwrap_or_default().into(), known }.into());
        };
        if !device.has_images() {
            return Err(DeviceError::NoImages { device: device.name.clone() }.into());
        }
        log::debug!("chose device {device} of {}, with driver {}", all.len(), device.driver());
        Ok(device.clone())
    }

    /// Whether `text` is its index among `count` devices, its kind, its driver or a part of its name.
    /// A large number is a model's.
    fn is_called(&self, text: &str, count: usize) -> bool {
        let text = text.to_lowercase();
        let is_alias = ALIASES.iter().any(|(alias, platform)| text == *alias && self.is_from(platform));
        match text.parse::<usize>() {
            Ok(index) if index < count.max(10) => self.index == index,
            _ if text == "gpu" || text == "cpu" => self.is_gpu() == (text == "gpu"),
            _ => is_alias || format!("{} {}", self.name, self.platform_name).to_lowercase().contains(&text),
        }
    }

    /// The answer to `query`, which is empty if the driver has none.
    fn raw(&self, query: u32) -> Vec<u8> {
        call("clGetDeviceInfo", || core::get_device_info_raw(self.id, query)).unwrap_or_default()
    }

    fn text(&self, query: u32) -> String {
        String::from_utf8_lossy(&self.raw(query)).trim_end_matches('\0').trim().into()
    }

    fn number(&self, query: u32) -> u64 {
        let bytes = self.raw(query);
        let narrow = bytes.as_slice().try_into().map_or(0, u32::from_ne_bytes);
        bytes.try_into().map_or(narrow.into(), u64::from_ne_bytes)
    }

    pub fn driver(&self) -> String {
        self.text(ffi::CL_DRIVER_VERSION)
    }

    /// The version of OpenCL, such as `OpenCL 3.0 CUDA`.
    #[cfg(feature = "sketch")]
    pub fn version(&self) -> String {
        self.text(ffi::CL_DEVICE_VERSION)
    }

    pub fn has(&self, extension: &str) -> bool {
        self.extensions().split_whitespace().any(|name| name == extension)
    }

    pub fn extensions(&self) -> String {
        self.text(ffi::CL_DEVICE_EXTENSIONS)
    }

    /// Whether its platform has `vendor` in its name.
    pub fn is_from(&self, vendor: &str) -> bool {
        self.platform_name.contains(vendor)
    }

    #[cfg(feature = "sketch")]
    pub fn is_pocl(&self) -> bool {
        self.is_from(POCL)
    }

    pub fn is_gpu(&self) -> bool {
        self.number(ffi::CL_DEVICE_TYPE) & ffi::CL_DEVICE_TYPE_GPU != 0
    }

    pub fn has_images(&self) -> bool {
        self.number(ffi::CL_DEVICE_IMAGE_SUPPORT) != 0
    }

    pub fn max_image(&self) -> Size {
        let side = |query| self.number(query).min(Size::MAX_SIDE.into()) as u32;
        Size::new(side(ffi::CL_DEVICE_IMAGE2D_MAX_WIDTH), side(ffi::CL_DEVICE_IMAGE2D_MAX_HEIGHT))
    }

    #[cfg(feature = "sketch")]
    pub fn max_allocation(&self) -> u64 {
        self.number(ffi::CL_DEVICE_MAX_MEM_ALLOC_SIZE)
    }

    #[cfg(feature = "sketch")]
    pub fn memory(&self) -> u64 {
        self.number(ffi::CL_DEVICE_GLOBAL_MEM_SIZE)
    }

    #[cfg(feature = "sketch")]
    pub fn local_memory(&self) -> u64 {
        self.number(ffi::CL_DEVICE_LOCAL_MEM_SIZE)
    }

    #[cfg(feature = "sketch")]
    pub fn max_group(&self) -> u64 {
        self.number(ffi::CL_DEVICE_MAX_WORK_GROUP_SIZE)
    }

    /// What OpenGL and Vulkan also know this device by.
    #[cfg(target_os = "linux")]
    pub fn uuid(&self) -> Option<[u8; 16]> {
        const CL_DEVICE_UUID_KHR: u32 = 0x106A;
        self.has("cl_khr_device_uuid").then(|| self.raw(CL_DEVICE_UUID_KHR).try_into().ok())?
    }
}

fn why_none() -> DeviceError {
    let libraries: Vec<_> = survey::installed_drivers().into_iter().map(|driver| driver.library).collect();
    if libraries.is_empty() { DeviceError::NoDriver } else { DeviceError::NoDevice { libraries } }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {} ({})", self.index, self.name, self.platform_name)
    }
}
