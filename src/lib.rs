//! x
#![allow(dead_code, unused_imports)]
mod cl;
mod diagnostic;
mod error;
mod gl;
mod interop;
mod pixels;
mod size;
mod wait;

pub use diagnostic::{Diagnostic, Place, Severity};
pub use error::{Error, Result};
pub use interop::{Acquired, Frame, Interop, Route, SharedTexture};
pub use pixels::Pixels;
pub use size::Size;
mod sketch;
mod watchdog;
pub use {cl::Frames, sketch::Sketch};
pub mod cli;
mod export;
mod live;
