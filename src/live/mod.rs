//! Live coding: watching files, building in a helper, and the supervisor that outlives a faulty kernel.
//!
//! ```text
//! supervisor -> worker (a window or a command) -> helper (a build and one trial frame)
//! ```
//!
//! A thread can be neither killed nor shielded from a crash, which is why these are processes.

#[cfg(feature = "cli")]
pub mod child;
#[cfg(feature = "cli")]
pub mod console;
mod drafter;
#[cfg(feature = "cli")]
pub mod helper;
mod helpers;
mod loader;
mod process;
mod protocol;
mod reload;
#[cfg(feature = "cli")]
pub mod supervisor;
mod watch;
#[cfg(feature = "cli")]
mod watchdog;
mod wire;
#[cfg(feature = "cli")]
pub mod worker;

pub use loader::{Built, Conditions, Loader, Opening, Update};
#[cfg(feature = "cli")]
pub use {
    helpers::{Heard, Helpers},
    process::Process,
    protocol::{Answer, Trial},
    wire::{ROLE, send},
};
