//! The doctor's questions. Each is put in a process of its own, since any driver may crash or hang over it.

use std::{ffi::OsStr, time::Duration};

use crossbeam_channel::RecvTimeoutError;
use serde::{Deserialize, Serialize};

use crate::{
    Error, GlApi, Interop, Result, Route, RouteError,
    cl::Device,
    gl::offscreen,
    live::{self, Process, child},
};

pub const GL_ADVICE: &str = "install your GPU's OpenGL driver, or libgl1-mesa-dri and libegl1";
pub const DRIVER_ADVICE: &str = "update the GPU's driver, or use another route";

#[derive(Serialize, Deserialize)]
pub enum Question {
    Devices,
    Gl(GlApi),
    Route { api: GlApi, device: Option<String>, route: Route },
}

#[derive(Serialize, Deserialize)]
pub struct Finding {
    /// What was found, or why nothing was.
    pub text: String,
    /// Whether pixcl can use what was asked about.
    pub works: bool,
    pub advice: Option<String>,
}

/// The probe's whole life.
pub fn serve() -> Result<()> {
    let mut pipe = child::take_output()?;
    let Ok(question) = child::listen(|| {})?.recv() else { child::finish(1) };
    let finding = answer(question).unwrap_or_else(|error| explain(&error));
    child::finish(live::send(&mut pipe, &finding).is_err().into())
}

fn answer(question: Question) -> Result<Finding> {
    let working = |text| Finding { text, works: true, advice: None };
    match question {
        Question::Devices => {
            let devices = Device::all()?;
            let works = devices.iter().any(Device::has_images);
            let text = devices.iter().map(describe).collect::<Vec<_>>().join("\n  ");
            Ok(Finding { text, works, advice: (!works).then(|| crate::error::INSTALL_HINT.into()) })
        }
        Question::Gl(api) => offscreen::with_context(api, |gl| {
            Ok(working(format!("{}, {}, through {}", gl.renderer(), gl.driver(), gl.api().to_string().to_uppercase())))
        }),
        Question::Route { api, device, route } => offscreen::with_context(api, |gl| {
            let interop = Interop::open(gl, device.as_deref(), route == Route::GlSharing)?;
            interop.test(route)?;
            Ok(working(interop.cl().device.name.clone()))
        }),
    }
}

fn describe(device: &Device) -> String {
    let images = if device.has_images() {
        format!("images up to {}", device.max_image())
    } else {
        "no image support, so pixcl can't use it".into()
    };
    let kind = if device.is_gpu() { "GPU" } else { "not a GPU" };
    format!(
        "{device}\n     {kind}, {}, driver {}, {} MiB, {images}",
        device.version(),
        device.driver(),
        device.memory() >> 20
    )
}

fn explain(error: &Error) -> Finding {
    let (text, advice) = match error {
        Error::Route(RouteError::Unavailable { cause, .. }) => (cause.to_string(), Some(route_advice(cause))),
        Error::Gl(_) => (error.to_string(), Some(GL_ADVICE)),
        // These say what to do themselves.
        Error::Device(_) | Error::Usage(_) => (error.to_string(), None),
        _ => (error.to_string(), Some(DRIVER_ADVICE)),
    };
    Finding { text, works: false, advice: advice.map(String::from) }
}

fn route_advice(cause: &RouteError) -> &'static str {
    match cause {
        RouteError::SharingRefused { is_egl: true, .. } => {
            "--gl-api glx, with an X11 or XWayland display: NVIDIA shares under GLX only"
        }
        RouteError::OtherGpu { .. } | RouteError::NoGlImport { .. } | RouteError::SharingRefused { .. } => {
            "put OpenGL on the same GPU as OpenCL: on a hybrid laptop, set __NV_PRIME_RENDER_OFFLOAD=1 \
            __GLX_VENDOR_LIBRARY_NAME=nvidia for NVIDIA, or DRI_PRIME=1 for Mesa; or choose the other with --device"
        }
        RouteError::Vulkan { .. } => "install libvulkan1 and your GPU's Vulkan driver",
        RouteError::NoClImport { .. } | RouteError::NotOnThisSystem => {
            "nothing: only NVIDIA's driver offers it, and the other routes take its place"
        }
        RouteError::NoSharing { .. } => {
            "a GPU with its own OpenCL driver (nvidia-opencl-icd, intel-opencl-icd, mesa-opencl-icd or ROCm)"
        }
        _ => DRIVER_ADVICE,
    }
}

/// Puts `question` to a new probe. The error says how that probe crashed or hung.
pub fn ask(question: &Question, environment: &[(&str, &OsStr)]) -> Result<Finding, String> {
    let limit = Duration::from_secs(if matches!(question, Question::Devices) { 6 } else { 15 });
    let mut probe = Process::<Finding>::start("probe", environment).map_err(|error| error.to_string())?;
    probe.send(question);
    probe.answers.recv_timeout(limit).map_err(|error| match error {
        RecvTimeoutError::Timeout => format!("hangs (no answer in {} s)", limit.as_secs()),
        RecvTimeoutError::Disconnected => format!("crashes ({})", probe.crash().unwrap_or_else(|| "it exits".into())),
    })
}
