//! What the benchmarks share. Each figure is a ratio of two things timed in turns in one run.

mod folder;
pub mod forms;
pub mod postgres;
mod report;
mod timing;

pub use folder::Folder;
pub use report::{heading, peak_memory, report, selected};
pub use timing::{Pair, ROUNDS, compare};

/// The store's own settings for the log, syncing and the cache, for a baseline's connection.
pub fn sqlite_settings(durability: &str) -> String {
    format!(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = {durability}; PRAGMA cache_size = -65536;
         PRAGMA wal_autocheckpoint = 16000;"
    )
}

/// A benchmark stops at its first error.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
