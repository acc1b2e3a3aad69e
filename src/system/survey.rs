//! What this machine is and has, as far as that can be found out without starting a driver.

use std::{env, fs, path::PathBuf};

/// The variable with which OpenCL's loader on Linux is pointed at other drivers than the system's.
pub const VENDORS_VARIABLE: &str = "OCL_ICD_VENDORS";

/// An operating system, or a family of Linux distributions that name their packages alike.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub enum System {
    Debian,
    Fedora,
    Arch,
    OtherLinux,
    Windows,
    MacOs,
}

impl System {
    pub fn current() -> Self {
        match env::consts::OS {
            "windows" => Self::Windows,
            "macos" => Self::MacOs,
            _ => Self::of_release(&fs::read_to_string("/etc/os-release").unwrap_or_default()),
        }
    }

    pub(super) fn of_release(text: &str) -> Self {
        let names = text.lines().filter_map(|line| line.strip_prefix("ID=").or(line.strip_prefix("ID_LIKE=")));
        let family = names.flat_map(|names| names.split([' ', '"'])).find_map(|name| match name {
            "debian" | "ubuntu" => Some(Self::Debian),
            "fedora" => Some(Self::Fedora),
            "arch" => Some(Self::Arch),
            _ => None,
        });
        family.unwrap_or(Self::OtherLinux)
    }
}

/// A maker of GPUs.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, strum::Display)]
pub enum Vendor {
    #[strum(to_string = "NVIDIA")]
    Nvidia,
    #[strum(to_string = "AMD")]
    Amd,
    Intel,
}

/// The makers of the GPUs on the PCI bus.
pub fn gpu_vendors() -> Vec<Vendor> {
    let ids = adapter_ids().join(" ").to_lowercase();
    let known = [("10de", Vendor::Nvidia), ("1002", Vendor::Amd), ("8086", Vendor::Intel)];
    known.into_iter().filter(|(id, _)| ids.contains(id)).map(|(_, vendor)| vendor).collect()
}

/// The PCI vendor of each display adapter, in hexadecimal.
#[cfg(unix)]
fn adapter_ids() -> Vec<String> {
    let devices = fs::read_dir("/sys/bus/pci/devices").into_iter().flatten().flatten();
    let vendor_of = |device: fs::DirEntry| {
        let read = |name| fs::read_to_string(device.path().join(name)).ok();
        read("vendor").filter(|_| read("class").is_some_and(|class| class.starts_with("0x03")))
    };
    devices.filter_map(vendor_of).collect()
}

/// The PCI vendor of each display adapter, in hexadecimal.
#[cfg(windows)]
fn adapter_ids() -> Vec<String> {
    use windows_sys::Win32::Graphics::Gdi::{DISPLAY_DEVICEW, EnumDisplayDevicesW};
    let device_id = |index| {
        let mut adapter = DISPLAY_DEVICEW { cb: size_of::<DISPLAY_DEVICEW>() as u32, ..DISPLAY_DEVICEW::default() };
        // SAFETY: the structure gives its own size, and no name stands for the adapters.
        let is_found = unsafe { EnumDisplayDevicesW(std::ptr::null(), index, &mut adapter, 0) } != 0;
        is_found.then(|| String::from_utf16_lossy(&adapter.DeviceID))
    };
    (0..).map_while(device_id).filter_map(|id| Some(id.split_once("VEN_")?.1.get(..4)?.into())).collect()
}

/// An OpenCL driver that is installed, whether or not it works.
pub struct InstalledDriver {
    pub library: String,
    /// The file that makes it known to the loader, on Linux.
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only `doctor` names it"))]
    pub icd_file: Option<PathBuf>,
}

pub fn installed_drivers() -> Vec<InstalledDriver> {
    // Only a driver installs this DLL.
    #[cfg(all(windows, any(target_arch = "x86_64", target_arch = "aarch64")))]
    if super::opencl_dll::is_loaded() {
        return vec![InstalledDriver { library: "OpenCL.dll".into(), icd_file: None }];
    }
    if !cfg!(target_os = "linux") {
        return Vec::new();
    }
    let vendors = env::var_os(VENDORS_VARIABLE).map_or("/etc/OpenCL/vendors".into(), PathBuf::from);
    let mut files: Vec<_> = match fs::read_dir(&vendors) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => vec![vendors],
    };
    files.retain(|file| file.extension() == Some("icd".as_ref()));
    files.sort();
    let read =
        |file| Some(InstalledDriver { library: fs::read_to_string(&file).ok()?.trim().into(), icd_file: Some(file) });
    files.into_iter().filter_map(read).collect()
}
