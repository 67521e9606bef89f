//! The catalog: which plugins a store holds, and the tables and indexes of their collections.

mod change;
pub(crate) mod format;
mod record;

pub(crate) use change::Change;
pub(crate) use record::{Catalog, KV, PluginRecord};
