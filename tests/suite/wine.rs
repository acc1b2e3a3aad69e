//! The Windows build under Wine, which shows what pixcl does and nothing about Windows' drivers.
//! `scripts/test-windows` runs these.

use std::{env, fs, path::PathBuf, process::Command};

use crate::{
    common::{live::*, *},
    faults::{ENDLESS, faulty},
    gallery,
};

/// A copy of the program in a desktop of its own.
struct Wine {
    _services: Services,
    desktop: Desktop,
}

/// Wine's services keep the display that they started with, so they end with it.
struct Services;

impl Wine {
    fn new() -> Self {
        let desktop = Desktop::new(Sandbox::new());
        let program = PathBuf::from(env::var_os("PIXCL_WINDOWS").expect("scripts/test-windows names the program"));
        fs::create_dir(desktop.path("bin")).unwrap();
        fs::copy(program, desktop.path("bin/pixcl.exe")).unwrap();
        Self { _services: Services, desktop }
    }

    /// With the DLL of `tests/data/wine-opencl.c` between the program and the driver.
    fn with_faults() -> Self {
        let wine = Self::new();
        let names = include_str!("../../src/system/opencl-functions.txt").lines();
        let functions: String =
            names.filter(|name| *name != "clEnqueueNDRangeKernel").map(|name| format!("FORWARD({name}) ")).collect();
        wine.desktop
            .write("dll.c", format!("#define FUNCTIONS {functions}\n{}", include_str!("../data/wine-opencl.c")));
        let mut compiler = wine.desktop.tool("x86_64-w64-mingw32-gcc");
        assert!(compiler.args(words("-shared -Wall -Werror dll.c -o bin/OpenCL.dll")).status().unwrap().success());
        wine.overriding("opencl=n,b")
    }

    fn overriding(self, rule: &str) -> Self {
        let rules = format!("{};{rule}", env::var("WINEDLLOVERRIDES").unwrap());
        Self { desktop: self.desktop.env("WINEDLLOVERRIDES", rules), ..self }
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.desktop.tool("wine");
        command.arg("bin/pixcl.exe").args(words(line));
        command
    }

    /// Its output goes to files, because Wine's services would hold a pipe open.
    fn start(&self, line: &str) -> Live<'_> {
        self.desktop.start(self.command(line))
    }

    #[track_caller]
    fn run(&self, line: &str, status: i32, message: &str) -> Vec<u8> {
        self.ends(self.start(line), status, message);
        self.desktop.read("out.log")
    }

    /// Waits until no process of the program is left.
    #[track_caller]
    fn ends(&self, mut live: Live, status: i32, message: &str) {
        assert!(live.ends(&[]) == Some(status) && live.log().contains(message), "{}", live.log());
        live.until("no process left", || {
            let command_lines =
                fs::read_dir("/proc").unwrap().filter_map(|it| fs::read(it.ok()?.path().join("cmdline")).ok());
            !command_lines.into_iter().any(|line| String::from_utf8_lossy(&line).contains("pixcl.exe"))
        });
    }
}

impl Drop for Services {
    fn drop(&mut self) {
        for option in ["-k", "-w"] {
            Command::new("wineserver").arg(option).status().unwrap();
        }
    }
}

#[test]
#[ignore = "needs Wine"]
fn exports_equal_those_of_linux() {
    let wine = Wine::new();
    for name in gallery::names(&wine.desktop) {
        let line = format!("render {name} --size 96x54 --frames 2 -o -");
        assert!(wine.run(&line, 0, "") == wine.desktop.ok(&line).bytes, "{name}");
    }
    for name in ["a.gif", "a.apng", "a.png"] {
        wine.run(&format!("render fire --size 48x27 --frames 5 -o 'my wörk\\{name}'"), 0, "");
        wine.desktop.ok(&format!("render fire --size 48x27 --frames 5 -o {name}"));
        assert!(wine.desktop.read(&format!("my wörk/{name}")) == wine.desktop.read(name), "{name}");
    }
}

#[test]
#[ignore = "needs Wine"]
fn with_no_dll_it_says_what_to_install() {
    let wine = Wine::new().overriding("opencl=");
    assert!(String::from_utf8_lossy(&wine.run("--help", 0, "")).contains("Usage"));
    wine.run("render -o a.png", 1, "there is no OpenCL driver: install the graphics driver");
    let report = String::from_utf8(wine.run("doctor", 1, "")).unwrap();
    assert!(report.contains("install the graphics driver") && !report.contains("apt "), "{report}");
}

#[test]
#[ignore = "needs Wine"]
fn the_window_follows_each_style_of_save() {
    let wine = Wine::new();
    let desktop = &wine.desktop;
    let red = |level: u8| format!("#include \"in c\\h.h\"\n{}", solid("", &format!("{level}, H, 0")));
    desktop.write("my art/in c/h.h", "#define H 0");
    desktop.write("my art/Art.cl", red(1));
    let live = wine.start("'my art\\art.cl' --window 400x400 --no-panel").titled_like("pixcl$");
    live.shows([1, 0, 0]);

    let file = desktop.path("my art/Art.cl");
    desktop.write("my art/Art.cl", red(2).replace('\n', "\r\n"));
    live.shows([2, 0, 0]);
    desktop.write("my art/new", red(3));
    fs::rename(desktop.path("my art/new"), &file).unwrap();
    live.shows([3, 0, 0]);
    fs::remove_file(&file).unwrap();
    live.says("cannot read");
    desktop.write("my art/Art.cl", red(4));
    live.shows([4, 0, 0]);
    desktop.write("my art/in c/h.h", "#define H oops");
    live.says("'oops'");
    desktop.write("my art/in c/h.h", "#define H 5");
    live.shows([4, 5, 0]);
    live.keys("Escape");
    wine.ends(live, 0, "reloaded");
}

#[test]
#[ignore = "needs Wine"]
fn faults_are_reported_and_leave_no_process() {
    let wine = Wine::with_faults();
    let kernel = |name: &str, fault: &str| faulty(1, "1", fault).replace("void k(", &format!("void {name}("));
    for (sketch, status, message) in [
        (kernel("k", "oops;"), 1, "a.cl:5:10: error:"),
        (kernel("speak", ""), 0, "said by the driver"),
        (kernel("crash", ""), 1, "crashed (an access violation, 0xC0000005)"),
        (kernel("quit", ""), 1, "crashed (abort)"),
        (kernel("hang", ENDLESS), 1, "did not finish within 1 s"),
    ] {
        wine.desktop.write("a.cl", sketch);
        wine.run("render a.cl --timeout 1 -o a.png", status, message);
    }
}

#[test]
#[ignore = "needs Wine"]
fn ctrl_c_leaves_nothing_behind() {
    let wine = Wine::new();
    let is_staged = || wine.desktop.files().iter().any(|name| name.starts_with(".pixcl-"));
    let live = wine.start("render plasma --frames 100000000 -o a.gif");
    live.until("the export to begin", is_staged);
    signal("INT", live.process.0.id());
    wine.ends(live, 130, "");
    assert!(!is_staged() && !wine.desktop.path("a.gif").exists());
}
