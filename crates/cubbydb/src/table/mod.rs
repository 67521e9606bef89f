//! A collection bound to its table: the one loop that reads it, the one that writes it, and expiry.

mod bound;
mod deletions;
pub(crate) mod expirer;
pub(crate) mod expiry;
mod faults;
mod feed;
mod handle;
mod listening;
mod page;
mod provider;
mod queue;
mod route;
#[cfg(feature = "operator")]
mod scan;
mod search;
#[cfg(test)]
mod signal_tests;
#[cfg(feature = "operator")]
mod traces;
mod unordered;
mod waiting;
mod write;

pub(crate) use bound::BoundTable;
pub(crate) use feed::NOW;
pub(crate) use handle::{Handle, decode};
pub(crate) use provider::SqlProvider;
pub(crate) use route::Route;
#[cfg(feature = "operator")]
pub(crate) use scan::Scan;
pub(crate) use search::Verdict;
pub use waiting::Waiting;
pub(crate) use write::apply;
