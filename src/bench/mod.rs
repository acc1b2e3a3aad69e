//! The benchmark: the cases, their measurement, and the reports.

mod case;
pub mod compare;
pub mod csv;
mod loops;
mod measure;
pub mod plot;
pub mod report;
pub mod table;
pub mod verdict;

pub use measure::{BenchOptions, run};
