//! Live coding: watching files, building in a helper, and the supervisor that outlives a faulty kernel.
//!
//! ```text
//! supervisor -> worker (a window or a command) -> helper (a build and one trial frame)
//! ```
//!
//! A thread can be neither killed nor shielded from a crash, which is why these are processes.

pub mod child;
pub mod helper;
mod loader;
mod process;
#[cfg(feature = "cli")]
pub mod supervisor;
mod watch;
mod wire;

pub use loader::{Built, Loader, Request, Update};
pub use process::Process;
pub use wire::{ROLE, send};
