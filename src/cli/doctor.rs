//! `pixcl doctor`. Every question is put in a process of its own, since any driver may crash or hang over it.

use std::{
    env,
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use crossbeam_channel::RecvTimeoutError;
use serde::{Deserialize, Serialize};

use crate::{
    GlApi, Interop, Result, Route,
    cl::{Device, INSTALL_HINT},
    gl::offscreen,
    live::{self, Process, child},
};

const VENDORS: &str = "OCL_ICD_VENDORS";
const PRIME: &str = "put OpenGL on the same GPU as OpenCL: on a hybrid laptop, set __NV_PRIME_RENDER_OFFLOAD=1 \
    __GLX_VENDOR_LIBRARY_NAME=nvidia for NVIDIA, or DRI_PRIME=1 for Mesa; or choose the other with --device";

/// What to try, by a part of the reason. The first that fits is given.
const ADVICE: [(&str, &str); 9] = [
    ("OpenGL runs on", PRIME),
    ("lacks GL_EXT", PRIME),
    ("this EGL context", "--gl-api glx, with an X11 or XWayland display: NVIDIA shares under GLX only"),
    ("won't share", PRIME),
    ("Vulkan", "install libvulkan1 and your GPU's Vulkan driver"),
    ("cl_khr_external", "nothing: only NVIDIA's driver offers it, and the other routes take its place"),
    (
        "cl_khr_gl_sharing",
        "a GPU with its own OpenCL driver (nvidia-opencl-icd, intel-opencl-icd, mesa-opencl-icd or ROCm)",
    ),
    ("OpenGL", "install your GPU's OpenGL driver, or libgl1-mesa-dri and libegl1"),
    ("", "update the GPU's driver, or use another route"),
];

#[derive(Serialize, Deserialize)]
enum Question {
    Devices,
    Gl(GlApi),
    Route(GlApi, Option<String>, Route),
}

/// What was found, or why nothing was.
type Answer = Result<String, String>;

/// The probe's whole life.
pub fn serve() -> Result<u8> {
    let mut pipe = child::take_output()?;
    let answer = match child::listen().recv() {
        Ok(Question::Devices) => Device::all().map(|devices| devices.iter().map(describe).collect()),
        Ok(Question::Gl(api)) => offscreen::with_context(api, |gl| {
            Ok(format!("{}, {}, through {}", gl.renderer(), gl.driver(), gl.api().to_uppercase()))
        }),
        Ok(Question::Route(api, device, route)) => offscreen::with_context(api, |gl| {
            let interop = Interop::open(gl, device.as_deref(), route == Route::GlSharing)?;
            interop.test(route).map(|()| interop.cl().device.name.clone())
        }),
        Err(_) => child::exit(1),
    };
    let answer: Answer = answer.map_err(|error| error.to_string());
    child::exit(live::send(&mut pipe, &answer).is_err().into())
}

fn describe(device: &Device) -> String {
    let images = if device.has_images() {
        format!("images up to {}", device.max_image())
    } else {
        "no image support, so pixcl can't use it".into()
    };
    let kind = if device.is_gpu() { "GPU" } else { "not a GPU" };
    format!(
        "  {device}\n     {kind}, {}, driver {}, {} MiB, {images}\n",
        device.version(),
        device.driver(),
        device.memory() >> 20
    )
}

/// The outer error says that the probe crashed or hung.
fn ask(question: &Question, environment: &[(&str, &OsStr)]) -> Result<Answer, String> {
    let limit = Duration::from_secs(if matches!(question, Question::Devices) { 6 } else { 15 });
    let mut probe = Process::<Answer>::start("probe", environment).map_err(|error| error.to_string())?;
    probe.send(question);
    probe.answers.recv_timeout(limit).map_err(|error| match error {
        RecvTimeoutError::Timeout => format!("hangs (no answer in {} s)", limit.as_secs()),
        RecvTimeoutError::Disconnected => format!("crashes ({})", probe.crash().unwrap_or_else(|| "it exits".into())),
    })
}

/// Loads the driver that the `.icd` file names, and no other.
fn try_alone(icd: &Path) -> Option<String> {
    let folder = tempfile::tempdir().ok()?;
    let library = fs::read_to_string(icd).ok()?;
    fs::write(folder.path().join("driver.icd"), &library).ok()?;
    let how = ask(&Question::Devices, &[(VENDORS, folder.path().as_os_str())]).err()?;
    Some(format!(
        "  the driver {} {how} in clGetPlatformIDs or clGetDeviceIDs\n  try: reinstall it, or remove {}\n",
        library.trim(),
        icd.display()
    ))
}

fn culprits() -> String {
    let vendors = env::var_os(VENDORS).map_or("/etc/OpenCL/vendors".into(), PathBuf::from);
    let files: Vec<_> =
        fs::read_dir(&vendors).map_or(vec![vendors], |entries| entries.flatten().map(|entry| entry.path()).collect());
    thread::scope(|scope| {
        let probes: Vec<_> = files
            .iter()
            .filter(|file| file.extension() == Some("icd".as_ref()))
            .map(|file| scope.spawn(|| try_alone(file)))
            .collect();
        probes.into_iter().filter_map(|probe| probe.join().ok()?).collect()
    })
}

fn advice(reason: &str) -> &'static str {
    ADVICE.iter().find(|(part, _)| reason.contains(part)).map_or("", |(_, advice)| advice)
}

/// Prints the findings. The exit status is 1 if no sketch could be run at all.
pub fn run(device: Option<&str>, api: GlApi) -> u8 {
    let flat = |answer: Result<Answer, String>| answer.unwrap_or_else(|how| Err(format!("the driver {how}")));
    let devices = ask(&Question::Devices, &[]);
    let has_cl = matches!(&devices, Ok(Ok(text)) if text.contains("images up to"));
    child::print(format!("pixcl {}\n\nOpenCL\n", env!("CARGO_PKG_VERSION")));
    child::print(match devices {
        Ok(Ok(text)) if has_cl => text,
        Ok(Ok(text)) => format!("{text}  try: {INSTALL_HINT}\n"),
        Ok(Err(reason)) => format!("  {reason}\n"),
        Err(how) => format!("  a driver {how} while the devices are listed\n{}", culprits()),
    });

    let gl = flat(ask(&Question::Gl(api), &[]));
    child::print(match &gl {
        Ok(text) => format!("\nOpenGL\n  {text}\n"),
        Err(reason) => format!("\nOpenGL\n  {reason}\n  try: {}\n", advice("OpenGL")),
    });
    if cfg!(target_os = "linux")
        && ["DISPLAY", "WAYLAND_DISPLAY"].iter().all(|name| env::var_os(name).is_none_or(|it| it.is_empty()))
    {
        child::print("  there is no display, so no window can open; render, check and bench need none\n".into());
    }

    child::print("\nRoutes\n".into());
    let mut first = None;
    for route in Route::ALL {
        let answer = match (has_cl, &gl) {
            (true, Ok(_)) => flat(ask(&Question::Route(api, device.map(String::from), route), &[])),
            (has_cl, _) => {
                child::print(format!(
                    "  {route:11} not tested: it needs {}\n",
                    if has_cl { "OpenGL" } else { "OpenCL" }
                ));
                continue;
            }
        };
        first = first.or(answer.is_ok().then_some(route));
        child::print(match answer {
            Ok(device) => format!("  {route:11} works, on {device}\n"),
            Err(reason) => {
                let reason = reason.split_once("not available: ").map_or(&*reason, |(_, why)| why);
                format!("  {route:11} not available: {reason}\n  {:11} try: {}\n", "", advice(reason))
            }
        });
    }
    first.into_iter().for_each(|route| child::print(format!("\n--route auto takes {route}.\n")));
    (!has_cl).into()
}
