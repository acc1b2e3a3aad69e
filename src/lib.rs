//! OpenCL kernels that draw straight into an OpenGL texture, with no trip through the CPU.
//!
//! | You want | Use | Cargo feature |
//! |---|---|---|
//! | A window for a kernel, with hot reload | `Viewer` | `window` |
//! | A kernel's frames as pixels, with no display | `Frames` | `sketch` |
//! | The shared texture, in your own glutin program | [`Interop`] and [`SharedTexture`] | none |
//!
//! The default feature, `cli`, has all of them and the `pixcl` program. The `examples` folder has a short program
//! for each.

// What the library has to say goes to the log, or to its embedder.
#![cfg_attr(not(test), warn(clippy::print_stdout, clippy::print_stderr))]

mod cl;
mod diagnostic;
mod error;
mod gl;
mod interop;
mod pixels;
mod size;
mod system;
mod wait;

#[cfg(feature = "sketch")]
mod embedder;
#[cfg(feature = "sketch")]
mod media;
#[cfg(feature = "sketch")]
mod run;
#[cfg(feature = "sketch")]
#[cfg_attr(not(feature = "window"), expect(unused_imports, reason = "the viewer uses the rest"))]
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "the viewer and the program use the rest"))]
mod sketch;

#[cfg(feature = "window")]
mod export;
#[cfg(feature = "window")]
mod live;
#[cfg(feature = "window")]
mod stats;
#[cfg(feature = "window")]
mod viewer;

#[cfg(feature = "cli")]
mod bench;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cli")]
mod compare;
#[cfg(feature = "cli")]
mod terminal;

pub use diagnostic::{Diagnostic, Place, Severity};
pub use error::{DeviceError, Error, ExportError, FaultError, GlError, LimitError, Result, RouteError, UsageError};
pub use interop::{Acquired, Frame, Interop, Route, SharedTexture};
pub use pixels::Pixels;
pub use size::Size;
#[cfg(feature = "window")]
pub use {gl::window::GlApi, viewer::Viewer};
/// The versions of these crates whose types are in this crate's interface.
pub use {glow, glutin, ocl};
#[cfg(feature = "sketch")]
pub use {run::Frames, sketch::Sketch};

/// Property tests take the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

#[cfg(all(any(test, fuzzing), feature = "cli"))]
#[doc(hidden)]
pub mod fuzz;

#[cfg(all(doctest, feature = "window"))]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;
