//! A collection bound to its table: the one loop that reads it, the one that writes it, and expiry.

mod bound;
pub(crate) mod expirer;
pub(crate) mod expiry;
mod faults;
mod handle;
mod page;
mod provider;
mod route;
mod search;
#[cfg(test)]
mod signal_tests;
mod unordered;
mod write;

pub(crate) use bound::BoundTable;
pub(crate) use handle::{Handle, decode};
pub(crate) use provider::SqlProvider;
pub(crate) use route::Route;
pub(crate) use search::Verdict;
pub(crate) use write::apply;
