//! What to install or to set, in the terms of the user's own system and GPU.

use super::survey::{self, System, Vendor};

/// Something that pixcl needs and doesn't bring.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "the program needs the rest"))]
pub enum Need {
    OpenCl,
    OpenGl,
    Vulkan,
    Ffmpeg,
    Oclgrind,
}

impl Need {
    /// How to meet it on this machine, as a sentence that starts with a verb.
    pub fn advice(self) -> String {
        self.advice_for(System::current(), &survey::gpu_vendors())
    }

    fn advice_for(self, system: System, vendors: &[Vendor]) -> String {
        let install = |[debian, fedora, arch, elsewhere]: [&str; 4]| match system {
            System::Debian => format!("run `sudo apt install {debian}`"),
            System::Fedora => format!("run `sudo dnf install {fedora}`"),
            System::Arch => format!("run `sudo pacman -S {arch}`"),
            _ => format!("install {elsewhere}"),
        };
        match (self, system) {
            (Self::Ffmpeg, System::Windows) => "run `winget install ffmpeg`".into(),
            (Self::Ffmpeg, System::MacOs) => "run `brew install ffmpeg`".into(),
            (Self::Ffmpeg, _) => install(["ffmpeg"; 4]),
            (Self::Oclgrind, System::Debian) => install(["oclgrind"; 4]),
            (Self::Oclgrind, _) => "install it from https://github.com/jrprice/Oclgrind".into(),
            (_, System::MacOs) => "update macOS, which has the drivers in it".into(),
            (_, System::Windows) if vendors.is_empty() => "install the graphics driver from your GPU's maker".into(),
            (_, System::Windows) => {
                let makers: Vec<_> = vendors.iter().map(Vendor::to_string).collect();
                format!("install the graphics driver from {}", makers.join(" or "))
            }
            (Self::OpenGl, _) => install(["libgl1-mesa-dri libegl1", "mesa-dri-drivers mesa-libEGL", "mesa", "Mesa"]),
            (Self::Vulkan, _) => install(["libvulkan1", "vulkan-loader", "vulkan-icd-loader", "Vulkan's loader"]),
            (Self::OpenCl, _) => match vendors.first() {
                Some(Vendor::Nvidia) => "install NVIDIA's own driver, with its OpenCL package".into(),
                Some(Vendor::Amd) => {
                    let mesa = install(["mesa-opencl-icd", "mesa-libOpenCL", "opencl-mesa", "Mesa's rusticl"]);
                    format!("{mesa} and set RUSTICL_ENABLE=radeonsi, or install ROCm")
                }
                Some(Vendor::Intel) => {
                    install(["intel-opencl-icd", "intel-opencl", "intel-compute-runtime", "Intel's compute runtime"])
                }
                None => format!("{}, which uses the CPU", install(["pocl-opencl-icd", "pocl", "pocl", "PoCL"])),
            },
        }
    }
}

/// What to try when the driver in this `library` is installed and gives no device.
pub fn for_idle_driver(library: &str) -> String {
    let library = library.to_lowercase();
    if library.contains("rusticl") {
        let name = match survey::gpu_vendors().iter().find(|&&vendor| vendor != Vendor::Nvidia) {
            Some(Vendor::Amd) => "radeonsi",
            Some(_) => "iris",
            None => "llvmpipe",
        };
        format!("set RUSTICL_ENABLE={name}, since rusticl offers only the devices that it names")
    } else if library.contains("pocl") {
        "make sure that PoCL can write to its cache, which is ~/.cache/pocl or POCL_CACHE_DIR".into()
    } else if cfg!(windows) {
        Need::OpenCl.advice()
    } else {
        "make sure that its GPU is present, that its kernel module is loaded and that you may use the device".into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_is_for_the_users_system_and_vendor() {
        let release = System::of_release;
        for (need, system, vendors, expected) in [
            (Need::OpenCl, System::Windows, &[Vendor::Amd][..], "the graphics driver from AMD"),
            (Need::OpenGl, System::Windows, &[], "your GPU's maker"),
            (Need::OpenCl, System::MacOs, &[], "update macOS"),
            (Need::OpenCl, release("ID=pop\nID_LIKE=\"ubuntu debian\""), &[], "apt install pocl-opencl-icd"),
            (Need::OpenCl, release("NAME=debian\nID=fedora"), &[Vendor::Intel], "dnf install intel-opencl"),
            (
                Need::OpenCl,
                release("ID=manjaro\nID_LIKE=arch"),
                &[Vendor::Amd],
                "-S opencl-mesa` and set RUSTICL_ENABLE",
            ),
            (Need::Ffmpeg, release("ID=nixos"), &[], "install ffmpeg"),
            (Need::Ffmpeg, System::Windows, &[], "winget"),
        ] {
            let advice = need.advice_for(system, vendors);
            assert!(advice.contains(expected) && advice.contains("apt") == (system == System::Debian), "{advice}");
        }
    }
}
