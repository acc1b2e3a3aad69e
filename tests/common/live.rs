//! A real window, driven with real input events, and its processes as the system sees them.

use std::{
    fs,
    io::{BufRead, BufReader},
    ops::Deref,
    process::{Child, Command, Stdio},
};

use super::{Ran, RgbaImage, Sandbox, eventually, words};

/// A process that is ended on drop.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        if matches!(self.0.try_wait(), Ok(None)) {
            signal("TERM", self.0.id());
            let _ = self.0.wait();
        }
    }
}

pub fn signal(name: &str, process: u32) {
    Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).status().unwrap();
}

/// A sandbox with an X display.
pub struct Desktop {
    sandbox: Sandbox,
    _server: Option<Running>,
}

impl Desktop {
    /// With an Xvfb of its own, or on the display that `PIXCL_TEST_DISPLAY` names, which is how a GPU is reached.
    pub fn new(sandbox: Sandbox) -> Self {
        if let Some(display) = std::env::var_os("PIXCL_TEST_DISPLAY") {
            return Self { sandbox: sandbox.env("DISPLAY", display), _server: None };
        }
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(words("-displayfd 1 -screen 0 1400x900x24 -nolisten tcp -noreset"))
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut server = Running(xvfb.spawn().expect("Xvfb is installed"));
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        Self { sandbox: sandbox.env("DISPLAY", format!(":{}", number.trim())), _server: Some(server) }
    }

    pub fn env(self, name: &str, value: impl Into<std::ffi::OsString>) -> Self {
        Self { sandbox: self.sandbox.env(name, value), ..self }
    }

    pub fn with(sketch: impl AsRef<[u8]>) -> Self {
        Self::new(Sandbox::with(sketch))
    }

    pub fn xdotool(&self, line: &str) -> String {
        Ran::from(self.tool("xdotool").args(words(line)).output().expect("xdotool is installed")).out.trim().into()
    }

    /// Starts a window manager, and waits for it.
    pub fn manage(&self) -> Running {
        let manager = Running(self.tool("openbox").stderr(Stdio::null()).spawn().expect("openbox is installed"));
        eventually(|| "a window manager".into(), || !self.xdotool("get_num_desktops").is_empty());
        manager
    }

    /// Runs pixcl with `arguments`.
    pub fn open(&self, arguments: &str) -> Live<'_> {
        self.start(self.command(arguments))
    }

    /// [`Self::open`], with pixcl's log among its messages.
    pub fn open_with_log(&self, arguments: &str) -> Live<'_> {
        let mut command = self.command(arguments);
        command.env("PIXCL_LOG", "debug");
        self.start(command)
    }

    pub fn start(&self, mut command: Command) -> Live<'_> {
        let log = |name| fs::File::create(self.path(name)).unwrap();
        let process = Running(command.stdout(log("out.log")).stderr(log("err.log")).spawn().unwrap());
        Live { desktop: self, process, title: None }
    }
}

impl Deref for Desktop {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

pub struct Live<'a> {
    desktop: &'a Desktop,
    pub process: Running,
    /// What its window is known by, where the worker is no child of the process.
    title: Option<&'static str>,
}

/// What a group of processes holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    pub processes: usize,
    pub threads: usize,
    pub descriptors: usize,
    pub mebibytes: usize,
}

impl Live<'_> {
    pub fn titled_like(self, title: &'static str) -> Self {
        Self { title: Some(title), ..self }
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&self.desktop.read("err.log")).into()
    }

    #[track_caller]
    pub fn until(&self, what: &str, holds: impl FnMut() -> bool) {
        eventually(|| format!("{what}\n{}", self.log()), holds);
    }

    #[track_caller]
    pub fn says(&self, text: &str) {
        self.until(text, || self.log().contains(text));
    }

    /// Does `action`, and waits until pixcl says `text` once more.
    #[track_caller]
    pub fn after<T>(&self, text: &str, action: impl FnOnce() -> T) -> T {
        let count = || self.log().matches(text).count();
        let before = count();
        let result = action();
        self.until(text, || count() > before);
        result
    }

    /// The window's id, once there is one.
    pub fn window(&self) -> String {
        let mut id = String::new();
        self.until("a window", || {
            let search = match (self.title, self.worker()) {
                (Some(title), _) => format!("search --onlyvisible --name {title}"),
                (None, Some(worker)) => format!("search --all --pid {worker} --class pixcl"),
                (None, None) => return false,
            };
            id = self.desktop.xdotool(&search);
            !id.is_empty()
        });
        id
    }

    /// Runs `xdotool`, with `%` for the window.
    pub fn x(&self, line: &str) -> String {
        self.desktop.xdotool(&line.replace('%', &self.window()))
    }

    #[track_caller]
    pub fn titled(&self, text: &str) {
        self.until(text, || self.x("getwindowname %").contains(text));
    }

    pub fn keys(&self, keys: &str) {
        self.x(&format!("windowfocus --sync % key {keys}"));
    }

    pub fn point(&self, x: u32, y: u32) {
        self.x(&format!("mousemove --window % {x} {y}"));
    }

    pub fn click(&self, x: u32, y: u32) {
        self.x(&format!("mousemove --window % {x} {y} sleep 0.2 mousedown 1 sleep 0.1 mouseup 1 sleep 0.2"));
    }

    /// The window's pixels, as the X server has them. Empty if it has just gone.
    pub fn shot(&self) -> RgbaImage {
        let dump = self
            .desktop
            .tool("xwd")
            .args(["-silent", "-nobdrs", "-id", &self.window()])
            .output()
            .expect("xwd is installed")
            .stdout;
        let field = |index: usize| {
            dump.get(4 * index..4 * index + 4).map_or(0, |bytes| u32::from_be_bytes(bytes.try_into().unwrap()))
        };
        let start = field(0) + 12 * field(19);
        let depth = field(11) / 8;
        let pitch = field(12);
        RgbaImage::from_fn(field(4), field(5), |x, y| {
            let at = (start + y * pitch + x * depth) as usize;
            [dump[at + 2], dump[at + 1], dump[at], 255].into()
        })
    }

    /// The colour near the window's top left, clear of the strip and the panel.
    pub fn colour(&self) -> Option<[u8; 3]> {
        self.shot().get_pixel_checked(8, 8).map(|pixel| *pixel.0.first_chunk().unwrap())
    }

    #[track_caller]
    pub fn shows(&self, colour: [u8; 3]) {
        eventually(|| format!("{colour:?}, not {:?}\n{}", self.colour(), self.log()), || self.colour() == Some(colour));
    }

    /// Waits for `canvas` to show, centred at `scale`, in a window of this size.
    #[track_caller]
    pub fn shows_scaled(&self, canvas: &RgbaImage, scale: u32, (width, height): (u32, u32)) {
        let left = (width - canvas.width() * scale) / 2;
        let top = (height - canvas.height() * scale) / 2;
        let pixel = |x: u32, y: u32| {
            canvas.get_pixel_checked(x.checked_sub(left)? / scale, y.checked_sub(top)? / scale).copied()
        };
        let expected = RgbaImage::from_fn(width, height, |x, y| pixel(x, y).unwrap_or([0, 0, 0, 255].into()));
        self.until("the exact picture", || self.shot() == expected);
    }

    /// Whether the strip shows an error, whose colour is down its left edge.
    pub fn has_error_strip(&self) -> bool {
        let shot = self.shot();
        shot.get_pixel_checked(1, shot.height().saturating_sub(4))
            .is_some_and(|pixel| pixel.0 == [0xff, 0x7b, 0x72, 255])
    }

    /// Whether a warning's colour is anywhere in the window.
    pub fn has_warning(&self) -> bool {
        self.shot().pixels().any(|pixel| pixel.0 == [0xff, 0xcd, 0x75, 255])
    }

    pub fn worker(&self) -> Option<u32> {
        children(self.process.0.id()).first().copied()
    }

    /// The process that the user started, and all below it.
    pub fn family(&self) -> Vec<u32> {
        let mut family = vec![self.process.0.id()];
        for index in 0.. {
            let Some(&parent) = family.get(index) else { break };
            family.extend(children(parent));
        }
        family
    }

    /// The processes that build and try a save.
    pub fn helpers(&self) -> Vec<u32> {
        let is_helper = |it: &u32| fs::read(format!("/proc/{it}/cmdline")).is_ok_and(|line| !line.starts_with(b"ff"));
        self.worker().map(children).unwrap_or_default().into_iter().filter(is_helper).collect()
    }

    /// Waits for the second helper, which starts only once the viewer has had nothing to build for a while.
    #[track_caller]
    pub fn has_a_spare(&self) {
        self.until("a spare helper", || self.helpers().len() == 2);
    }

    /// Kills both helpers, and waits until no thread of theirs is left to take a job.
    #[track_caller]
    pub fn kill_helpers(&self) {
        self.has_a_spare();
        let helpers = self.helpers();
        for &helper in &helpers {
            signal("KILL", helper);
        }
        self.until("no helper", || helpers.iter().all(|&it| stat(it).is_none() && entries(it, "task") <= 1));
    }

    /// The viewer's own threads, descriptors and memory, and the number of all the processes.
    pub fn footprint(&self) -> Footprint {
        let worker = self.worker().unwrap();
        let pages: usize = stat(worker).map_or(0, |fields| fields[21].parse().unwrap());
        Footprint {
            processes: self.family().len(),
            threads: entries(worker, "task"),
            descriptors: entries(worker, "fd"),
            mebibytes: pages / 256,
        }
    }

    /// Waits for the exit, and for the rest of `family` to follow.
    pub fn ends(&mut self, family: &[u32]) -> Option<i32> {
        let process = &mut self.process.0;
        let desktop = self.desktop;
        eventually(
            || format!("an exit\n{}", String::from_utf8_lossy(&desktop.read("err.log"))),
            || process.try_wait().unwrap().is_some(),
        );
        let status = process.wait().unwrap().code();
        self.until("no process left", || family.iter().all(|&process| stat(process).is_none()));
        status
    }

    #[track_caller]
    pub fn quit(mut self) {
        let family = self.family();
        self.keys("Escape");
        assert_eq!(self.ends(&family), Some(0), "{}", self.log());
        assert!(!self.log().contains("panicked") && !self.log().contains("layer:"), "{}", self.log());
    }
}

/// The fields of `/proc/PID/stat` from the state on, unless the process has ended.
fn stat(process: u32) -> Option<Vec<String>> {
    let text = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    Some(text.rsplit_once(") ")?.1.split(' ').map(String::from).collect::<Vec<_>>()).filter(|fields| fields[0] != "Z")
}

fn entries(process: u32, folder: &str) -> usize {
    fs::read_dir(format!("/proc/{process}/{folder}")).map_or(0, Iterator::count)
}

/// The CPU time of these processes so far, in hundredths of a second.
pub fn ticks(processes: &[u32]) -> u64 {
    let fields = processes.iter().copied().filter_map(stat);
    fields.flat_map(|fields| [11, 12].map(|at| fields[at].parse::<u64>().unwrap())).sum()
}

pub fn children(parent: u32) -> Vec<u32> {
    let processes = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    processes.filter(|&process| stat(process).is_some_and(|fields| fields[1] == parent.to_string())).collect()
}

impl Footprint {
    /// Fails if `later` holds more than this, beyond what comes and goes with a helper and a few frames.
    #[track_caller]
    pub fn assert_flat(self, later: Self) {
        let is_flat = later.processes <= self.processes.max(4)
            && later.threads <= self.threads + 4
            && later.descriptors <= self.descriptors + 6
            && later.mebibytes <= self.mebibytes + 64;
        assert!(is_flat, "{self:?} grew to {later:?}");
    }
}
