//! Live coding: watching files, building in a helper, and the supervisor that outlives a faulty kernel.
//!
//! ```text
//! supervisor -> worker (a window or a command) -> helper (a build and one trial frame)
//! ```
//!
//! A thread can be neither killed nor shielded from a crash, which is why these are processes.

pub mod child;
#[cfg(feature = "cli")]
pub mod supervisor;
mod wire;
pub use wire::ROLE;
