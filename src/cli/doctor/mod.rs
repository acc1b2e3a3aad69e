//! `pixcl doctor`: the report on devices, OpenGL and routes.

mod probe;

use std::{
    env, fs,
    path::{Path, PathBuf},
    thread,
};

pub use probe::serve;
use probe::{Finding, Question, ask};

use crate::{GlApi, Route, embedder::Embedder, terminal::Terminal};

const VENDORS: &str = "OCL_ICD_VENDORS";

fn print(line: impl AsRef<str>) {
    Terminal.print(format!("{}\n", line.as_ref()));
}

/// Prints the findings. The exit status is 1 if no sketch could be run at all.
pub fn run(device: Option<&str>, api: GlApi) -> u8 {
    print(format!("pixcl {}\n\nOpenCL", env!("CARGO_PKG_VERSION")));
    let has_cl = report_devices();
    print("\nOpenGL");
    let has_gl = report_gl(api);

    print("\nRoutes");
    let mut first_working = None;
    for route in Route::ALL {
        if !has_cl || !has_gl {
            print(format!("  {route:11} not tested: it needs {}", if has_cl { "OpenGL" } else { "OpenCL" }));
        } else if report_route(&Question::Route { api, device: device.map(String::from), route }, route) {
            first_working.get_or_insert(route);
        }
    }
    if let Some(route) = first_working {
        print(format!("\n--route auto takes {route}."));
    }
    u8::from(!has_cl)
}

/// Prints `finding`, and says whether it is of something that works.
fn report(finding: &Finding) -> bool {
    print(format!("  {}", finding.text));
    if let Some(advice) = &finding.advice {
        print(format!("  try: {advice}"));
    }
    finding.works
}

/// The answer to `question`, where a driver that crashes or hangs is a failure with this `advice`.
fn ask_or_advise(question: &Question, advice: &str) -> Finding {
    ask(question, &[]).unwrap_or_else(|how| Finding {
        text: format!("the driver {how}"),
        works: false,
        advice: Some(advice.into()),
    })
}

fn report_devices() -> bool {
    match ask(&Question::Devices, &[]) {
        Ok(finding) => report(&finding),
        Err(how) => {
            print(format!("  a driver {how} while the devices are listed"));
            for culprit in culprits() {
                report(&culprit);
            }
            false
        }
    }
}

fn report_gl(api: GlApi) -> bool {
    let works = report(&ask_or_advise(&Question::Gl(api), probe::GL_ADVICE));
    let is_unset = |name: &&str| env::var_os(name).is_none_or(|value| value.is_empty());
    if cfg!(target_os = "linux") && ["DISPLAY", "WAYLAND_DISPLAY"].iter().all(is_unset) {
        print("  there is no display, so no window can open; render, check and bench need none");
    }
    works
}

fn report_route(question: &Question, route: Route) -> bool {
    let Finding { text, works, advice } = ask_or_advise(question, probe::DRIVER_ADVICE);
    let verdict = if works { "works, on" } else { "not available:" };
    print(format!("  {route:11} {verdict} {text}"));
    if let Some(advice) = advice {
        print(format!("  {:11} try: {advice}", ""));
    }
    works
}

/// The installed drivers that crash or hang when they are loaded alone.
fn culprits() -> Vec<Finding> {
    let vendors = env::var_os(VENDORS).map_or("/etc/OpenCL/vendors".into(), PathBuf::from);
    let mut files: Vec<_> = match fs::read_dir(&vendors) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => vec![vendors],
    };
    files.retain(|file| file.extension() == Some("icd".as_ref()));
    thread::scope(|scope| {
        let probes: Vec<_> = files.iter().map(|file| scope.spawn(|| try_alone(file))).collect();
        probes.into_iter().filter_map(|probe| probe.join().ok()?).collect()
    })
}

/// Loads the driver that the `.icd` file names, and no other. The finding is how that went wrong, if it did.
fn try_alone(icd: &Path) -> Option<Finding> {
    let folder = tempfile::tempdir().ok()?;
    let library = fs::read_to_string(icd).ok()?;
    fs::write(folder.path().join("driver.icd"), &library).ok()?;
    let how = ask(&Question::Devices, &[(VENDORS, folder.path().as_os_str())]).err()?;
    Some(Finding {
        text: format!("the driver {} {how} in clGetPlatformIDs or clGetDeviceIDs", library.trim()),
        works: false,
        advice: Some(format!("reinstall it, or remove {}", icd.display())),
    })
}
