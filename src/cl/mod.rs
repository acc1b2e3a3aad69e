//! OpenCL, wrapped so that its calls are safe and give errors. Nothing here knows about sketches.

mod api;
#[cfg(feature = "sketch")]
mod buffer;
mod context;
mod device;
#[cfg(feature = "sketch")]
mod download;
mod memory;
mod program;
#[cfg(feature = "sketch")]
mod reflect;
#[cfg(feature = "sketch")]
mod upload;

pub use api::{Handle, call, check};
pub use context::{Context, Event, Queue, flush};
pub use device::Device;
pub use memory::{Image, Pinned};
use ocl::core;
#[cfg(feature = "window")]
pub use program::Binary;
pub use program::{Arg, Kernel, Program};
#[cfg(feature = "sketch")]
pub use {
    buffer::Buffer,
    download::Download,
    program::Sampler,
    reflect::{AddressSpace, ArgumentInfo, KernelInfo},
    upload::Upload,
};

/// For `ocl`'s enqueue calls: no events to wait for.
pub const NO_WAIT: Option<&core::Event> = None;
/// For `ocl`'s enqueue calls: no event wanted.
pub const NO_EVENT: Option<&mut core::Event> = None;

/// The oldest version that pixcl runs on. Told none, `ocl` asks the device at every call.
fn version() -> core::OpenclVersion {
    core::OpenclVersion::new(1, 2)
}

/// Waits for the queued commands, in the driver's own way and without a deadline.
pub fn finish(queue: &ocl::Queue) -> crate::Result<()> {
    call("clFinish", || core::finish(queue))
}
