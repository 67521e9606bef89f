//! The calls behind the command line and the console. They reach every plugin's data and the host's, so
//! none of them is ever handed to a plugin.
//!
//! This module is for `cubbydb-cli` and `cubbydb-console`, and may change with any release.

mod documents;
mod erase;
mod export;
mod find;
mod needle;
mod outline;
mod records;
mod requeue;
mod selection;

use std::sync::Arc;

pub use documents::{Documents, Json};
pub use erase::Erasure;
pub use export::{Cell, Chunk, Column, Format};
pub use find::{Findings, Found};
pub use outline::{Caps, Outline};
pub use records::{Expected, Listing, Records, Stored};
pub use requeue::requeue_all;
pub use selection::Selection;

use crate::catalog::{self, Owner, PluginRecord, TableName};
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::sql::Table;
use crate::store::Store;

/// What stands for the host where a plugin is named.
pub const HOST: &str = catalog::HOST;
/// What stands for a key-value store where a collection is named. A queue is `$queue:` and its name.
pub const KV: &str = catalog::KV;

/// A whole store, as the person who looks after it sees it.
#[derive(Debug, Clone)]
pub struct Operator(Store);

impl Operator {
    /// Its calls take turns at the database as one more plugin's would.
    pub fn new(store: &Store) -> Self {
        Self(store.clone())
    }

    /// Whether the store has a table of tokens. It is made when they are first opened.
    pub async fn has_had_tokens(&self) -> Result<bool> {
        Ok(self.database().record(&Owner::Tokens).await?.is_some())
    }

    fn database(&self) -> &Arc<crate::database::Database> {
        &self.0.0
    }

    /// A plugin's table, whether or not the plugin is installed and still declares it.
    async fn table(&self, plugin: &str, name: &TableName) -> Result<(Owner, PluginRecord, Table)> {
        let refuse = |message| Error::new(ErrorKind::AccessDenied, message);
        let unknown = || refuse(format!("the store has no plugin {}", Quoted(plugin)));
        let owner = Owner::plugin(plugin).ok_or_else(unknown)?;
        let record = self.database().record(&owner).await?.ok_or_else(unknown)?;
        catalog::keys::look_up(self.database(), &record).await?;
        let table = record.tables.get(name).cloned().ok_or_else(|| {
            refuse(format!("the plugin \"{plugin}\" has no {}", Quoted(name.as_str())))
        })?;
        Ok((owner, record, table))
    }
}
