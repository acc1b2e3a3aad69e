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

// Each feature uses more of the layers below it, and only the full build can tell what nothing uses.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod cl;
mod diagnostic;
mod error;
mod gl;
mod interop;
mod pixels;
mod size;
mod wait;

#[cfg(feature = "sketch")]
mod sketch;
#[cfg(feature = "sketch")]
mod watchdog;

#[cfg(feature = "window")]
mod export;
#[cfg(feature = "window")]
mod live;
#[cfg(feature = "window")]
mod stats;
#[cfg(feature = "window")]
mod terminal;
#[cfg(feature = "window")]
mod viewer;

#[cfg(feature = "cli")]
mod bench;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use diagnostic::{Diagnostic, Place, Severity};
pub use error::{Error, Result};
pub use interop::{Acquired, Frame, Interop, Route, SharedTexture};
pub use pixels::Pixels;
pub use size::Size;
#[cfg(feature = "sketch")]
pub use {cl::Frames, sketch::Sketch};
#[cfg(feature = "window")]
pub use {gl::window::GlApi, viewer::Viewer};
/// The versions of these crates whose types are in this crate's interface.
pub use {glow, glutin, ocl};

/// Property tests take the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

#[cfg(all(test, feature = "cli"))]
mod fuzz;

#[cfg(all(doctest, feature = "window"))]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;
