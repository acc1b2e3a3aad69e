//! The command line. The help, the man page and the completions are all made from this.

use std::{net::SocketAddr, path::PathBuf, sync::LazyLock, time::Duration};

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint, builder::PossibleValue, value_parser};

use super::dump::DumpRequest;
use crate::{Route, Size, Sketch, compare::Variation, gl::window::GlApi, sketch::quoted};

/// The headings of the options that several commands have.
const SKETCH: &str = "The sketch";
const INPUTS: &str = "Inputs";
const BUILDING: &str = "Building";
const DEVICE: &str = "The device";

fn examples(lines: &[&str]) -> String {
    lines.iter().fold("Examples:".into(), |text, line| format!("{text}\n  pixcl {line}"))
}

/// Live-code OpenCL kernels that draw straight into a window
///
/// With no command, opens FILE in a window and reloads it on every save.
#[derive(Debug, Parser)]
#[command(name = "pixcl", version, args_conflicts_with_subcommands = true, args_override_self = true)]
#[command(after_help = examples(&["art.cl", "comic --input clip.mp4", "help render"]))]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub window: WindowArgs,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Write a starter sketch, or a copy of a gallery sketch
    #[command(after_help = examples(&["new art.cl", "new flames.cl --from fire"]))]
    New {
        /// The file to write. It must not exist
        file: PathBuf,
        /// The gallery sketch to copy
        #[arg(long, value_name = "NAME", default_value = "starter")]
        from: String,
    },
    /// Build a sketch, try one frame, and show what each argument is bound to
    #[command(mut_arg("file", |arg| arg.required(true)))]
    #[command(after_help = examples(&["check art.cl", "check art.cl --at 10,20 --start 3"]))]
    Check(CheckArgs),
    /// Export a picture, an animation or a video. Needs no display
    #[command(after_help = examples(&["render art.cl --scale 4 -o art.gif", "render art.cl --frames 8 --sheet -o sheet.png"]))]
    Render(RenderArgs),
    /// Time sketches side by side, and count the pixels that differ. Needs no display
    #[command(mut_arg("file", |arg| arg.required(true).index(1)))]
    #[command(after_help = examples(&["compare art.cl flames.cl", "compare art.cl --vary local=8x8,16x16"]))]
    Compare(CompareArgs),
    /// Search for the pragmas that make a sketch's kernels fastest
    #[command(mut_arg("file", |arg| arg.required(true)))]
    #[command(after_help = examples(&["tune art.cl --write"]))]
    Tune(TuneArgs),
    /// Measure the frame time of every route
    #[command(after_help = examples(&["bench --sizes 320x180 --json results.json"]))]
    Bench(BenchArgs),
    /// List the devices, and say which routes work and what to try
    #[command(after_help = examples(&["doctor --json report.json"]))]
    Doctor {
        /// The OpenCL device, by index, by part of its name, or as gpu, cpu, pocl, mesa or rocm
        #[arg(long, value_name = "INDEX_OR_NAME")]
        device: Option<String>,
        /// How to reach OpenGL
        #[arg(long, value_enum, default_value_t)]
        gl_api: GlApi,
        /// Give all that a bug report needs as JSON, on standard output or in FILE
        #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
        json: Option<PathBuf>,
    },
    /// Write what clangd needs to complete and check the sketches in a folder
    #[command(after_help = examples(&["editor sketches"]))]
    Editor {
        /// The folder
        #[arg(default_value = ".", value_hint = ValueHint::DirPath)]
        folder: PathBuf,
    },
    /// List the built-in sketches and palettes
    #[command(after_help = examples(&["gallery"]))]
    Gallery,
    /// Print pixcl.h, for editors and other hosts
    #[command(after_help = examples(&["header > pixcl.h"]))]
    Header,
    /// Print the completions for a shell
    #[command(after_help = examples(&["completions bash > pixcl.bash"]))]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(after_help = examples(&["man > pixcl.1"]))]
    Man,
}

#[derive(Debug, Args)]
pub struct SketchArgs {
    /// A sketch's file, or the name of a gallery sketch
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: Option<PathBuf>,
    /// The canvas: WxH, or `window` to follow the window
    #[arg(long, value_name = "WxH", value_parser = canvas, help_heading = SKETCH)]
    pub size: Option<String>,
    /// Set a parameter: speed=2, c=0.3,0.5, tint=#ff8800, wrap=true
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment, help_heading = SKETCH)]
    set: Vec<(String, String)>,
    /// The kernel to run, where the sketch lists no passes
    #[arg(long, value_name = "NAME", help_heading = BUILDING)]
    kernel: Option<String>,
    /// A picture, a video, an animation, in/%04d.png, a NumPy array, or camera[:DEVICE]
    #[arg(long, value_name = "[NAME=]FILE", value_hint = ValueHint::FilePath, help_heading = INPUTS)]
    input: Vec<String>,
    /// A sound file or mic[:DEVICE], for `spectrum`, `waveform` and `loudness`
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = INPUTS)]
    audio: Option<String>,
    /// Map the picture to a palette
    #[arg(long, value_name = "NAME_OR_FILE", value_hint = ValueHint::FilePath, help_heading = SKETCH)]
    palette: Option<String>,
    /// What the `seed` argument gets
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = SKETCH)]
    seed: u64,
    /// One more `#pragma pixcl` line, which wins over the file
    #[arg(long, value_name = "TEXT", help_heading = SKETCH)]
    pragma: Vec<String>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", help_heading = BUILDING)]
    define: Vec<String>,
    /// Look for includes in this folder too
    #[arg(short = 'I', value_name = "FOLDER", value_hint = ValueHint::DirPath, help_heading = BUILDING)]
    include: Vec<PathBuf>,
    /// The OpenCL device, by index, by part of its name, or as gpu, cpu, pocl, mesa or rocm
    #[arg(long, value_name = "INDEX_OR_NAME", help_heading = DEVICE)]
    device: Option<String>,
    /// Give up on a frame after this long [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = DEVICE)]
    timeout: Option<Duration>,
}

#[derive(Debug, Args)]
pub struct CheckArgs {
    #[command(flatten)]
    pub sketch: SketchArgs,
    /// Write pixcl's guesses into the file as pragmas, with the options given here that pragmas can hold
    #[arg(long)]
    pub write: bool,
    /// Print what the item for this pixel says with printf and px_watch
    #[arg(long, value_name = "X,Y", value_parser = pixel, help_heading = "Debugging")]
    pub at: Option<[u32; 2]>,
    /// Check frame N of a run from 0, and the frames that it depends on
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = frame_number, help_heading = "Debugging")]
    pub start: u64,
    /// Look for accesses out of bounds, races and divergent barriers. Needs Oclgrind
    #[arg(long, help_heading = "Debugging")]
    pub deep: bool,
}

#[derive(Debug, Args)]
pub struct CompareArgs {
    #[command(flatten)]
    pub sketch: SketchArgs,
    /// The sketches to compare with the first
    #[arg(index = 2, value_name = "OTHER", value_hint = ValueHint::FilePath)]
    pub others: Vec<PathBuf>,
    /// Make a candidate for each value of `device`, `local`, `options`, a parameter or a macro
    #[arg(long, value_name = "KEY=a,b,c")]
    pub vary: Vec<Variation>,
    /// Write the results as JSON
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct TuneArgs {
    #[command(flatten)]
    pub sketch: SketchArgs,
    /// End within this time
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "30")]
    pub seconds: Duration,
    /// Allow no pixel to differ. Otherwise 0.1% may differ visibly
    #[arg(long)]
    pub exact: bool,
    /// Write the pragmas into the file
    #[arg(long)]
    pub write: bool,
}

#[derive(Debug, Args)]
pub struct RouteArgs {
    /// How frames reach OpenGL
    #[arg(long, value_enum, default_value = "auto", help_heading = DEVICE)]
    route: RouteChoice,
    /// How to reach OpenGL
    #[arg(long, value_enum, default_value_t, help_heading = DEVICE)]
    pub gl_api: GlApi,
}

/// A route, or `None` for the first that works.
#[derive(Clone, Copy, Debug)]
struct RouteChoice(Option<Route>);

impl ValueEnum for RouteChoice {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<RouteChoice>> =
            LazyLock::new(|| Route::ALL.map(Some).into_iter().chain([None]).map(RouteChoice).collect());
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let help = match self.0 {
            Some(Route::External) => "Shared memory and GPU semaphores",
            Some(Route::GlSharing) => "The texture as an OpenCL image",
            Some(Route::Readback) => "Through host memory",
            None => "The first of those that passes its self-test",
        };
        Some(PossibleValue::new(self.0.map_or("auto", Route::name)).help(help))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Switch {
    On,
    Off,
}

#[derive(Debug, Args)]
pub struct WindowArgs {
    #[command(flatten)]
    pub sketch: SketchArgs,
    /// More sketches or folders, for a set list that Page Down and Page Up move through
    #[arg(value_name = "MORE", value_hint = ValueHint::AnyPath)]
    pub others: Vec<PathBuf>,
    #[command(flatten)]
    pub route: RouteArgs,
    /// Read commands from standard input: set NAME VALUE, pause, play, step, restart, next, previous, screenshot, quit
    #[arg(long, help_heading = "Shows")]
    pub stdin: bool,
    /// Take the same commands as OSC, on the loopback address unless another is given
    #[arg(long, value_name = "[ADDRESS:]PORT", value_parser = super::osc::address, help_heading = "Shows")]
    pub osc: Option<SocketAddr>,
    /// Keep errors and notes off the picture
    #[arg(long, help_heading = "Shows")]
    pub quiet: bool,
    /// The window's size in pixels
    #[arg(long, value_name = "WxH", value_parser = size, help_heading = "The window")]
    pub window: Option<Size>,
    /// Start with the panel hidden
    #[arg(long, help_heading = "The window")]
    pub no_panel: bool,
    /// Keep to the display's rate, or run as fast as possible
    #[arg(long, value_enum, default_value = "on", help_heading = "The window")]
    pub vsync: Switch,
    /// Start full screen
    #[arg(long, help_heading = "The window")]
    pub fullscreen: bool,
    /// Pause at the first frame that has a NaN
    #[arg(long, help_heading = "The window")]
    pub pause_at_nan: bool,
    /// Exit after N frames, and print their times
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..), help_heading = "The window")]
    pub frames: Option<u64>,
}

#[derive(Debug, Args)]
pub struct RenderArgs {
    #[command(flatten)]
    pub sketch: SketchArgs,
    /// NAME.png, NAME%04d.png, NAME.apng, NAME.gif, NAME.mp4, NAME.webm, or - for raw RGBA
    #[arg(short, long, value_name = "OUT", required_unless_present = "dump", help_heading = "Output")]
    pub output: Option<PathBuf>,
    /// Write an image or a buffer, after the last frame, for NumPy
    #[arg(long, value_name = "NAME=FILE.npy", help_heading = "Output")]
    pub dump: Vec<DumpRequest>,
    /// How many frames [default: 1, or one loop for an animation]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=1_000_000_000), help_heading = "Time")]
    pub frames: Option<u64>,
    /// Frames a second [default: the sketch's `fps`, or else 60, or 50 for GIF]
    #[arg(long, value_name = "F", value_parser = frame_rate, help_heading = "Time")]
    pub fps: Option<f64>,
    /// Start at frame N of a run from 0
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = frame_number, help_heading = "Time")]
    pub start: u64,
    /// Make each pixel a square of K by K
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = value_parser!(u32).range(1..=16384), help_heading = "Output")]
    pub scale: u32,
    /// Put the frames side by side in one PNG, with Aseprite's JSON beside it
    #[arg(long, requires = "output", help_heading = "Output")]
    pub sheet: bool,
    /// The number of frames in each row of a sheet [default: enough for a square]
    #[arg(long, value_name = "N", requires = "sheet", value_parser = value_parser!(u32).range(1..=16384), help_heading = "Output")]
    pub columns: Option<u32>,
}

#[derive(Debug, Args)]
pub struct BenchArgs {
    #[command(flatten)]
    pub sketch: SketchArgs,
    #[command(flatten)]
    pub route: RouteArgs,
    /// The canvas sizes [default: 320x180,1920x1080,3840x2160]
    #[arg(long, value_name = "WxH,WxH", value_delimiter = ',', value_parser = size, conflicts_with = "size", help_heading = "Measuring")]
    pub sizes: Vec<Size>,
    /// Frames to time for each case [default: as many as fit a few seconds]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=10_000_000), help_heading = "Measuring")]
    pub frames: Option<u64>,
    /// Write the results as JSON
    #[arg(long, value_name = "FILE", help_heading = "Results")]
    pub json: Option<PathBuf>,
    /// Write the results as CSV
    #[arg(long, value_name = "FILE", help_heading = "Results")]
    pub csv: Option<PathBuf>,
    /// Plot the results as SVG
    #[arg(long, value_name = "FILE.svg", help_heading = "Results")]
    pub plot: Option<PathBuf>,
    /// Compare with an earlier JSON, and exit with 1 on a regression
    #[arg(long, value_name = "FILE", help_heading = "Results")]
    pub baseline: Option<PathBuf>,
}

fn size(text: &str) -> crate::Result<Size> {
    text.parse::<Size>()?.checked()
}

fn pixel(text: &str) -> Result<[u32; 2], &'static str> {
    let read = |(x, y): (&str, &str)| Some([x.trim().parse().ok()?, y.trim().parse().ok()?]);
    text.split_once(',').and_then(read).ok_or("write X,Y, counting from 0,0 at the top left")
}

fn frame_number(text: &str) -> Result<u64, &'static str> {
    text.parse().ok().filter(|&number| number < 1 << 53).ok_or("write a frame's number, from 0: seconds times the rate")
}

fn frame_rate(text: &str) -> Result<f64, &'static str> {
    let (above, below) = text.split_once('/').unwrap_or((text, "1"));
    match (above.parse::<f64>(), below.parse::<f64>()) {
        (Ok(above), Ok(below)) => Ok(above / below),
        _ => Err("write a number such as 12.5, or a fraction such as 30000/1001"),
    }
}

fn canvas(text: &str) -> crate::Result<String> {
    if text == "window" { Ok(text.into()) } else { size(text).map(|size| size.to_string()) }
}

fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write NAME=VALUE")?;
    value.parse::<crate::sketch::number::Literal>()?;
    Ok((name.trim().into(), value.into()))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("write a number of seconds above 0")
}

impl SketchArgs {
    /// The sketch with its options. With no file, it is `default`.
    pub fn sketch(&self, default: Sketch) -> Sketch {
        self.with_options(self.file.as_ref().map_or(default, Sketch::file))
    }

    pub fn has_options_without_pragma(&self) -> bool {
        !self.define.is_empty() || !self.include.is_empty() || self.seed != 0
    }

    pub fn with_options(&self, sketch: Sketch) -> Sketch {
        let mut sketch = sketch.seed(self.seed);
        for text in &self.pragma {
            sketch = sketch.pragma(text);
        }
        for (name, values) in [
            ("size", self.size.as_slice()),
            ("input", &self.input),
            ("audio", self.audio.as_slice()),
            ("palette", self.palette.as_slice()),
        ] {
            for value in values {
                sketch = sketch.pragma(format!("{name} {}", quoted(value)));
            }
        }
        for (name, value) in &self.set {
            sketch = sketch.set(name, value);
        }
        for definition in &self.define {
            sketch = sketch.define(definition);
        }
        for folder in &self.include {
            sketch = sketch.include_dir(folder);
        }
        if let Some(name) = &self.kernel {
            sketch = sketch.kernel(name);
        }
        if let Some(device) = &self.device {
            sketch = sketch.device(device);
        }
        sketch.timeout(self.timeout.unwrap_or(Sketch::DEFAULT_TIMEOUT))
    }
}

impl RouteArgs {
    /// The route that was asked for. With `None`, the first that works is taken.
    pub fn route(&self) -> Option<Route> {
        self.route.0
    }
}
