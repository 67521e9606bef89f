//! What a store holds, whether it is sound, and giving its unused space back.
//!
//! These are the results of [`Store::stats`], [`Store::check`] and [`Store::compact`]. They serialize
//! with JavaScript's spelling of names.
//!
//! [`Store::stats`]: crate::Store::stats
//! [`Store::check`]: crate::Store::check
//! [`Store::compact`]: crate::Store::compact

mod check;
mod configured;
#[cfg(any(feature = "archive", feature = "operator"))]
mod foreign;
mod problem;
mod reindex;
mod schema;
mod sides;
mod space;
mod stats;
mod sweep;

pub(crate) use check::check;
pub(crate) use configured::without_effect;
#[cfg(any(feature = "archive", feature = "operator"))]
pub(crate) use foreign::foreign_tables;
pub use problem::{Check, Problem, ProblemKind};
pub(crate) use reindex::reindex;
pub(crate) use space::compact;
#[cfg(feature = "operator")]
pub(crate) use space::disk;
pub use space::{Compaction, Disk};
pub use stats::{PluginStats, QueueUsage, Stats, Usage};
pub(crate) use stats::{queue_totals, stats};
pub(crate) use sweep::{Mode, sweep};
