//! The catalog: who has data in a store, and the tables and indexes that hold it.

mod builds;
mod change;
pub(crate) mod dropped;
mod edit;
pub(crate) mod keys;
pub(crate) mod meters;
pub(crate) mod migrations;
mod owner;
mod read;
mod record;
pub(crate) mod settings;
pub(crate) mod succession;
pub(crate) mod unfinished;

pub(crate) use change::fence;
pub(crate) use edit::{Builds, Edit, change};
#[cfg(any(feature = "archive", feature = "operator"))]
pub(crate) use owner::{HOST, KV};
pub(crate) use owner::{HOST_TABLE, Owner, TableName};
pub(crate) use read::Catalog;
pub(crate) use record::PluginRecord;
#[cfg(feature = "archive")]
pub(crate) use record::REBUILT;
