//! What the benchmarks share. Each figure is a ratio of two things timed in turns in one run.

mod folder;
pub mod forms;
pub mod postgres;
mod report;
mod timing;

pub use folder::Folder;
pub use report::{Target, heading, peak_memory, report, selected};
pub use timing::{Pair, compare};

/// A benchmark stops at its first error.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
