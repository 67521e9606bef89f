//! The catalog: which plugins a store holds, and the tables and indexes of their collections.

mod change;
pub(crate) mod format;
pub(crate) mod host;
mod record;
pub(crate) mod unfinished;

pub(crate) use change::Change;
pub(crate) use host::HOST_TABLE;
pub(crate) use record::{Catalog, KV, PluginRecord};
