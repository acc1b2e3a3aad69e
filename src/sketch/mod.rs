//! Sketches: their source, pragmas, palettes and pictures, and the plan that binds their arguments.
//! Nothing here touches a device.

pub mod array;
mod c;
pub mod debug;
#[cfg(feature = "window")]
mod edit;
pub mod facts;
mod files;
pub mod gallery;
pub mod infer;
pub mod number;
mod outline;
pub mod palette;
mod picture;
pub mod plan;
mod pragma;
mod revision;
mod settings;
pub mod signature;
pub mod source;
pub mod suggest;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

#[cfg(feature = "window")]
pub use edit::Change;
pub use files::{Files, text};
pub use picture::{Content, Picture};
pub use revision::Revision;
pub use settings::{Items, Layout, Order, Sampling};

use crate::Size;

/// A sketch to run, and the options to run it with. Nothing is read until it runs.
///
/// ```
/// let sketch = pixcl::Sketch::file("waves.cl").size(pixcl::Size::new(320, 180)).set("speed", 2.5);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Sketch {
    main: MainFile,
    pragmas: Vec<String>,
    kernel: Option<String>,
    defines: Vec<String>,
    /// The macros whose values win over any `#define` in the files, each with its value.
    pins: Vec<(String, String)>,
    include_dirs: Vec<PathBuf>,
    /// Whether it has its options in common with other sketches, so that some may not apply to it.
    is_in_set_list: bool,
    pub(crate) values: Vec<(String, String)>,
    pub(crate) seed: u64,
    pub(crate) device: Option<String>,
    pub(crate) timeout: Duration,
    pub(crate) debugging: debug::Debugging,
}

#[derive(Clone, Debug)]
enum MainFile {
    Path(PathBuf),
    Text(String),
}

impl Sketch {
    /// How long a frame may take unless [`Self::timeout`] is called: ample for a path tracer on a CPU.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

    /// The sketch in the file at `path` or, if there is no such file, the gallery sketch of that name.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self::new(MainFile::Path(path.into()))
    }

    /// The sketch whose OpenCL C is `source`. Paths in it are relative to the working directory.
    pub fn source(source: impl Into<String>) -> Self {
        Self::new(MainFile::Text(source.into()))
    }

    fn new(main: MainFile) -> Self {
        Self {
            main,
            pragmas: Vec::new(),
            kernel: None,
            defines: Vec::new(),
            pins: Vec::new(),
            include_dirs: Vec::new(),
            is_in_set_list: false,
            values: Vec::new(),
            seed: 0,
            device: None,
            timeout: Self::DEFAULT_TIMEOUT,
            debugging: debug::Debugging::default(),
        }
    }

    /// Acts as one more `#pragma pixcl TEXT` line, which wins over the file.
    pub fn pragma(mut self, text: impl Into<String>) -> Self {
        self.pragmas.push(text.into());
        self
    }

    /// Sets the size of the canvas.
    pub fn size(self, size: Size) -> Self {
        self.pragma(format!("size {size}"))
    }

    /// Sets a parameter. The value is written as in a pragma: `2.5`, `0.3,0.5`, `#ff8800` or `true`.
    pub fn set(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.values.push((name.into(), value.to_string()));
        self
    }

    /// Names the kernel to run, in a sketch with no `pass` pragma.
    pub fn kernel(mut self, name: impl Into<String>) -> Self {
        self.kernel = Some(name.into());
        self
    }

    /// Defines a macro, given as `NAME` or `NAME=VALUE`.
    pub fn define(mut self, definition: impl Into<String>) -> Self {
        self.defines.push(definition.into());
        self
    }

    /// Gives a macro this value, whatever the files say.
    pub(crate) fn pin(mut self, name: &str, value: &str) -> Self {
        self.pins.retain(|(pinned, _)| pinned != name);
        self.pins.push((name.into(), value.into()));
        self
    }

    /// Adds a folder to look for includes in.
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(folder.into());
        self
    }

    /// Sets what the `seed` argument gets.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Chooses the OpenCL device, by index or by part of its name.
    pub fn device(mut self, device: impl Into<String>) -> Self {
        self.device = Some(device.into());
        self
    }

    /// Bounds the time that one frame may take.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.timeout = limit;
        self
    }

    /// The file's name without its extension.
    pub(crate) fn name(&self) -> String {
        match &self.main {
            MainFile::Path(path) => {
                path.file_stem().unwrap_or_default().to_string_lossy().trim_start_matches('<').into()
            }
            MainFile::Text(_) => "sketch".into(),
        }
    }

    /// The options that change what its kernels do, apart from the size, in alphabetical order.
    pub(crate) fn describe_options(&self) -> Vec<String> {
        let pragmas = self.pragmas.iter().filter(|pragma| !pragma.starts_with("size ")).cloned();
        let values = self.values.iter().map(|(name, value)| format!("set {name}={value}"));
        let defines = self.defines.iter().map(|definition| format!("define {definition}"));
        let kernel = self.kernel.iter().map(|name| format!("kernel {name}"));
        let seed = (self.seed != 0).then(|| format!("seed {}", self.seed));
        let mut options: Vec<_> = pragmas.chain(values).chain(defines).chain(kernel).chain(seed).collect();
        options.sort();
        options
    }

    /// The sketch at `path` in a set list that starts with this one. It keeps the options that name nothing in a sketch.
    pub(crate) fn in_set_list(&self, path: Option<&Path>) -> Self {
        let Some(path) = path else { return Self { is_in_set_list: true, ..self.clone() } };
        let is_shared = |pragma: &&String| {
            let (kind, rest) = pragma.split_once(' ').unwrap_or_default();
            let names_resource = rest.trim_start_matches('"').split_once('=').is_some_and(|it| c::lex::is_name(it.0));
            ["size", "palette", "audio", "fps"].contains(&kind) || (kind == "input" && !names_resource)
        };
        let pragmas = self.pragmas.iter().filter(is_shared).cloned().collect();
        Self { pragmas, defines: self.defines.clone(), is_in_set_list: true, ..self.sibling(path) }
    }

    /// Another file, with only the options that aren't particular to this sketch.
    pub(crate) fn sibling(&self, path: &Path) -> Self {
        let Self { include_dirs, seed, device, timeout, .. } = self.clone();
        Self { include_dirs, seed, device, timeout, ..Self::file(path) }
    }
}

/// The gallery's first sketch.
impl Default for Sketch {
    fn default() -> Self {
        Self::file(gallery::path(gallery::SKETCHES[0].0))
    }
}

/// `text` as one word of a pragma.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}
