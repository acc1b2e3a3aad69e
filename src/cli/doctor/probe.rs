//! The doctor's questions. Each is put in a process of its own, since any driver may crash or hang over it.

use std::{ffi::OsStr, time::Duration};

use crossbeam_channel::RecvTimeoutError;
use serde::{Deserialize, Serialize};

use super::report::DeviceFacts;
use crate::{
    Error, GlApi, Interop, Result, Route, RouteError,
    cl::Device,
    gl::offscreen,
    live::{self, Process, child},
    system::{
        advice::Need,
        survey::{self, System, Vendor},
    },
};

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
    /// The answer to [`Question::Devices`]. It has a place of its own in the report.
    #[serde(skip)]
    pub devices: Vec<DeviceFacts>,
}

impl Finding {
    pub fn failure(text: String, advice: Option<String>) -> Self {
        Self { text, works: false, advice, devices: Vec::new() }
    }
}

/// The probe's whole life.
pub fn serve() -> Result<()> {
    let mut pipe = child::take_output()?;
    let Ok(question) = child::listen(|| {})?.recv() else { child::finish(1) };
    let finding = answer(question).unwrap_or_else(|error| explain(&error));
    child::finish(live::send(&mut pipe, &(&finding, &finding.devices)).is_err().into())
}

fn answer(question: Question) -> Result<Finding> {
    let working = |text| Finding { text, works: true, advice: None, devices: Vec::new() };
    match question {
        Question::Devices => {
            let devices = Device::all()?;
            let usable = devices.iter().filter(|device| device.has_images()).count();
            Ok(Finding {
                text: format!("pixcl can use {usable} of the {} devices", devices.len()),
                works: usable > 0,
                advice: (usable == 0).then(|| Need::OpenCl.advice()),
                devices: devices.iter().map(DeviceFacts::from).collect(),
            })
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

fn explain(error: &Error) -> Finding {
    let (text, advice) = match error {
        Error::Route(RouteError::Unavailable { cause, .. }) => (cause.to_string(), route_advice(cause)),
        Error::Gl(_) => (error.to_string(), Some(Need::OpenGl.advice())),
        // These say what to do themselves.
        Error::Device(_) | Error::Usage(_) => (error.to_string(), None),
        _ => (error.to_string(), Some(DRIVER_ADVICE.into())),
    };
    Finding::failure(text, advice)
}

fn route_advice(cause: &RouteError) -> Option<String> {
    let same_gpu = match System::current() {
        System::Windows => "choose the GPU for pixcl under Settings, Display, Graphics",
        System::MacOs => "turn off automatic graphics switching",
        _ if survey::gpu_vendors().contains(&Vendor::Nvidia) => {
            "set __NV_PRIME_RENDER_OFFLOAD=1 __GLX_VENDOR_LIBRARY_NAME=nvidia"
        }
        _ => "set DRI_PRIME=1",
    };
    Some(match cause {
        RouteError::SharingRefused { is_egl: true, .. } => {
            "--gl-api glx, with an X11 or XWayland display: NVIDIA and older ROCm share under GLX only".into()
        }
        RouteError::OtherGpu { .. } | RouteError::NoGlImport { .. } | RouteError::SharingRefused { .. } => {
            format!("put OpenGL on the same GPU as OpenCL: {same_gpu}, or choose the other with --device")
        }
        RouteError::Vulkan { .. } => Need::Vulkan.advice(),
        // Only NVIDIA's driver for Linux offers this route, and the others take its place.
        RouteError::NoClImport { .. } | RouteError::NotOnThisSystem => return None,
        RouteError::NoSharing { .. } if survey::gpu_vendors().is_empty() => return None,
        RouteError::NoSharing { .. } => Need::OpenCl.advice(),
        _ => DRIVER_ADVICE.into(),
    })
}

/// Puts `question` to a new probe. The error says how that probe crashed or hung.
pub fn ask(question: &Question, environment: &[(&str, &OsStr)]) -> Result<Finding, String> {
    let limit = Duration::from_secs(if matches!(question, Question::Devices) { 6 } else { 15 });
    let mut probe =
        Process::<(Finding, Vec<DeviceFacts>)>::start("probe", environment).map_err(|error| error.to_string())?;
    probe.send(question);
    let answer = probe.answers.recv_timeout(limit).map(|(finding, devices)| Finding { devices, ..finding });
    answer.map_err(|error| match error {
        RecvTimeoutError::Timeout => format!("hangs (no answer in {} s)", limit.as_secs()),
        RecvTimeoutError::Disconnected => format!("crashes ({})", probe.crash().unwrap_or_else(|| "it exits".into())),
    })
}
