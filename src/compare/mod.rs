//! Which of several sketches is faster, and whether it is still right: `pixcl compare`, and the tuner that is built on it.

mod arena;
mod candidate;
mod difference;
mod race;
mod report;
mod tune;

pub use arena::Arena;
pub use candidate::{Candidate, Variation};
pub use report::compare;
pub use tune::{Tolerance, tune};
