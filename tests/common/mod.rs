//! Running the program as a user would: in a folder of its own, and on a real X server.

// The tests and the benchmark each use a part.
#![allow(dead_code)]

pub mod live;

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
    thread,
    time::{Duration, Instant},
};

pub use image::RgbaImage;

/// The program under test. `PIXCL` names another, such as an installed one.
pub fn program() -> PathBuf {
    env::var_os("PIXCL").map_or(env!("CARGO_BIN_EXE_pixcl").into(), PathBuf::from)
}

/// A sketch that fills a 16x16 canvas with one colour, given as OpenCL C for a `float3` from 0 to 255.
pub fn solid(arguments: &str, colour: &str) -> String {
    format!(
        "#pragma pixcl size 16x16\nkernel void k(write_only image2d_t screen{arguments}) {{\n\
         int x = get_global_id(0), y = get_global_id(1);\n\
         write_imagef(screen, (int2)(x, y), (float4)((float3)({colour}) / 255.0f, 1.0f));\n}}\n"
    )
}

/// A sketch with no size whose pixels are [`pattern`]'s.
pub const PATTERN: &str = "kernel void k(write_only image2d_t screen, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    write_imagef(screen, (int2)(x, y), convert_float4((int4)(7 * x, 11 * y, width + 3 * height + x * y, 9) & 255) / 255.0f);
}";

pub fn pattern(width: u32, height: u32) -> RgbaImage {
    RgbaImage::from_fn(width, height, |x, y| {
        [7 * x, 11 * y, width + 3 * height + x * y, 255].map(|channel| channel as u8).into()
    })
}

/// Polls until `holds`. The limit is there to end a failing test, and is no measure of speed.
#[track_caller]
pub fn eventually(what: impl Fn() -> String, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(40), "never came true: {}", what());
        thread::sleep(Duration::from_millis(15));
    }
}

/// The words of a command line, in which single quotes keep words together.
pub fn words(line: &str) -> Vec<&str> {
    line.split('\'')
        .enumerate()
        .flat_map(|(index, part)| if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() })
        .collect()
}

/// A working directory, and the environment to run in it with.
pub struct Sandbox {
    folder: tempfile::TempDir,
    /// Where pixcl keeps unsaved values.
    pub state: tempfile::TempDir,
    environment: Vec<(OsString, OsString)>,
}

pub struct Ran {
    pub status: Option<i32>,
    pub bytes: Vec<u8>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into());
        Self { status: output.status.code(), bytes: output.stdout, out, err }
    }
}

impl Sandbox {
    pub fn new() -> Self {
        Self {
            folder: tempfile::Builder::new().prefix("pixcl tést ").tempdir().unwrap(),
            state: tempfile::tempdir().unwrap(),
            environment: Vec::new(),
        }
    }

    /// A sandbox that holds `a.cl`.
    pub fn with(sketch: impl AsRef<[u8]>) -> Self {
        let sandbox = Self::new();
        sandbox.write("a.cl", sketch);
        sandbox
    }

    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// Runs with the test layer of `tests/data/layer.c` in `mode`.
    pub fn layer(self, mode: &str) -> Self {
        let library = self.compile("layer", include_str!("../data/layer.c"));
        self.env("OPENCL_LAYERS", library).env("PIXCL_LAYER", mode)
    }

    /// Builds a shared library from C.
    pub fn compile(&self, name: &str, source: &str) -> PathBuf {
        let file = format!("{name}.c");
        let library = self.path(format!("lib{name}.so"));
        self.write(&file, source);
        let built = Ran::from(
            self.tool("cc")
                .args(["-shared", "-fPIC", "-Wall", "-Werror", &file, "-lGL", "-o"])
                .arg(&library)
                .output()
                .unwrap(),
        );
        assert_eq!(built.status, Some(0), "{}", built.err);
        library
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn image(&self, name: &str) -> RgbaImage {
        image::load_from_memory(&self.read(name)).unwrap().into_rgba8()
    }

    /// The names in the folder, sorted.
    pub fn files(&self) -> Vec<String> {
        let mut names: Vec<_> = fs::read_dir(self.path(""))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// Any program, to run here with no display.
    pub fn tool(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(self.path(""))
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY")
            .env("XDG_STATE_HOME", self.state.path())
            .envs(self.environment.clone());
        command
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.tool(program());
        command.args(words(line));
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        self.command(line).output().unwrap().into()
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Ran {
        let ran = self.run(line);
        assert_eq!(ran.status, Some(0), "pixcl {line}\n{}", ran.err);
        ran
    }

    #[track_caller]
    pub fn fails(&self, line: &str, status: i32, message: &str) -> Ran {
        let ran = self.run(line);
        assert!(
            ran.status == Some(status) && ran.err.contains(message) && !ran.err.contains("panicked"),
            "pixcl {line}: {:?}\n{}",
            ran.status,
            ran.err
        );
        ran
    }

    /// The picture that `pixcl render` gives with these arguments.
    #[track_caller]
    pub fn render(&self, arguments: &str) -> RgbaImage {
        self.ok(&format!("render {arguments} -o rendered.png"));
        self.image("rendered.png")
    }

    /// The colour at the top left of [`Self::render`].
    #[track_caller]
    pub fn colour(&self, arguments: &str) -> [u8; 3] {
        *self.render(arguments).get_pixel(0, 0).0.first_chunk().unwrap()
    }
}
