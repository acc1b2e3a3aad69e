//! `pixcl doctor`: the examination of devices, OpenGL and routes.

mod probe;
mod report;

use std::{env, fs, path::Path, process::Command, thread};

pub use probe::serve;
use probe::{Finding, Question, ask};
use report::{Report, RouteFinding};

use crate::{
    Error, GlApi, Result, Route,
    embedder::Embedder,
    export::Staging,
    system::{
        advice::{self, Need},
        survey::{self, InstalledDriver, System},
    },
    terminal::Terminal,
};

/// The variables that change which drivers are used, and how.
const VARIABLE_PREFIXES: [&str; 10] =
    ["OCL_", "OPENCL_", "POCL_", "RUSTICL_", "MESA_", "LIBGL_", "__GL", "__NV_", "DRI_PRIME", "XDG_SESSION_TYPE"];

/// Prints the findings, or writes them as `json`. The exit status is 1 if no sketch could be run at all.
pub fn run(device: Option<&str>, api: GlApi, json: Option<&Path>) -> Result<u8> {
    let report = examine(device, api);
    let as_json = || serde_json::to_string_pretty(&report).expect("a report has only text and numbers") + "\n";
    match json {
        None => Terminal.print(report.to_string()),
        Some(path) if path == "-" => Terminal.print(as_json()),
        Some(path) => {
            let (staging, name) = Staging::beside(path, &Terminal)?;
            fs::write(staging.path(&name), as_json()).map_err(Error::file("write", path))?;
            staging.commit()?;
        }
    }
    Ok(u8::from(!report.opencl.works))
}

fn examine(device: Option<&str>, api: GlApi) -> Report {
    let mut opencl = ask(&Question::Devices, &[])
        .unwrap_or_else(|how| Finding::failure(format!("a driver {how} while the devices are listed"), None));
    let opengl = ask_or_advise(&Question::Gl(api), Need::OpenGl.advice());
    let test = |route| match (opencl.works, opengl.works) {
        (false, _) => Finding::failure("it needs OpenCL".into(), None),
        (_, false) => Finding::failure("it needs OpenGL".into(), None),
        _ => ask_or_advise(
            &Question::Route { api, device: device.map(String::from), route },
            probe::DRIVER_ADVICE.into(),
        ),
    };
    let routes = Route::ALL.map(|route| RouteFinding { route: route.name(), finding: test(route) }).into();
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    let variables =
        env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    Report {
        schema: 1,
        pixcl: env!("CARGO_PKG_VERSION"),
        system: System::current(),
        architecture: env::consts::ARCH,
        gpu_vendors: survey::gpu_vendors(),
        has_display: !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"),
        environment: variables.filter(|(name, _)| VARIABLE_PREFIXES.iter().any(|it| name.starts_with(it))).collect(),
        devices: std::mem::take(&mut opencl.devices),
        idle_drivers: idle_drivers(),
        opencl,
        opengl,
        routes,
        ffmpeg: ffmpeg_version(),
    }
}

/// The answer to `question`, where a driver that crashes or hangs is a failure with this `advice`.
fn ask_or_advise(question: &Question, advice: String) -> Finding {
    ask(question, &[]).unwrap_or_else(|how| Finding::failure(format!("the driver {how}"), Some(advice)))
}

fn ffmpeg_version() -> Option<String> {
    let output = Command::new("ffmpeg").arg("-version").output().ok()?;
    String::from_utf8_lossy(&output.stdout).split(' ').nth(2).map(String::from)
}

/// The installed drivers that give no device when they are loaded alone.
fn idle_drivers() -> Vec<Finding> {
    let drivers = survey::installed_drivers();
    thread::scope(|scope| {
        let probes: Vec<_> = drivers.iter().map(|driver| scope.spawn(|| try_alone(driver))).collect();
        probes.into_iter().filter_map(|probe| probe.join().ok()?).collect()
    })
}

/// Loads this driver and no other. The finding is how that went wrong, if it did.
fn try_alone(InstalledDriver { library, icd_file }: &InstalledDriver) -> Option<Finding> {
    let icd_file = icd_file.as_ref()?;
    let folder = tempfile::tempdir().ok()?;
    fs::write(folder.path().join("driver.icd"), library).ok()?;
    let (problem, advice) = match ask(&Question::Devices, &[(survey::VENDORS_VARIABLE, folder.path().as_os_str())]) {
        Ok(finding) if !finding.devices.is_empty() => return None,
        Ok(_) => ("is installed, but gives no device".into(), advice::for_idle_driver(library)),
        Err(how) => (format!("{how} as it starts"), format!("reinstall it, or remove {}", icd_file.display())),
    };
    Some(Finding::failure(format!("the driver {library} {problem}"), Some(advice)))
}
