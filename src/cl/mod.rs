//! OpenCL: devices, builds, resources and the running of passes.

mod api;
#[cfg(feature = "sketch")]
mod build;
mod context;
mod device;
#[cfg(feature = "sketch")]
mod frames;
#[cfg(feature = "sketch")]
mod launch;
mod memory;
#[cfg(feature = "sketch")]
mod probe;
mod program;
#[cfg(feature = "sketch")]
mod reflect;
#[cfg(feature = "sketch")]
mod runner;
#[cfg(feature = "sketch")]
mod show;
#[cfg(feature = "sketch")]
mod store;
#[cfg(feature = "sketch")]
mod symptoms;

pub use api::{Held, call, check};
pub use context::{Context, Event, Queue, finish, flush};
pub use device::{Device, INSTALL_HINT};
pub use memory::{Buffer, Image, Pinned};
use ocl::core;
pub use program::{Arg, Kernel, Program};
#[cfg(feature = "sketch")]
pub use {
    build::{Reflection, build},
    frames::{Frames, prepare},
    launch::Inputs,
    runner::Runner,
};

/// For `ocl`'s enqueue calls: no events to wait for.
pub const NO_WAIT: Option<&core::Event> = None;
/// For `ocl`'s enqueue calls: no event wanted.
pub const NO_EVENT: Option<&mut core::Event> = None;

/// The oldest version that pixcl runs on. Told none, `ocl` asks the device at every call.
fn version() -> core::OpenclVersion {
    core::OpenclVersion::new(1, 2)
}
