//! Where a collection's documents are, and the database's faults in a plugin's terms.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::backend::{Executor, Fault, Obstacle};
use crate::database::Database;
use crate::error::{Error, ErrorKind, Result};
use crate::manifest::Declaration;
use crate::quota::Quota;
use crate::sql::Table;
use crate::sql::catalog::{Catalog, PluginRecord};
use crate::sql::read::Reads;

/// A collection as it was declared, and its table.
pub(super) struct Place {
    pub(super) database: Arc<Database>,
    pub(super) plugin: String,
    pub(super) declaration: Declaration,
    pub(super) table: Table,
    pub(super) quota: Option<Quota>,
    /// Set once another load has dropped an index that this handle knew.
    indexes_changed: AtomicBool,
}

impl Place {
    pub(super) fn new(
        database: Arc<Database>,
        plugin: &str,
        declaration: Declaration,
        table: Table,
    ) -> Self {
        Self {
            quota: database.host.quotas.get(plugin).copied(),
            database,
            plugin: plugin.to_owned(),
            declaration,
            table,
            indexes_changed: false.into(),
        }
    }

    pub(super) fn reads(&self, now: i64) -> Reads<'_> {
        let name_indexes = !self.indexes_changed.load(Relaxed);
        Reads { dialect: self.database.dialect, table: &self.table, name_indexes, now: Some(now) }
    }

    /// Makes later statements name no index.
    pub(super) fn forget_indexes(&self) {
        self.indexes_changed.store(true, Relaxed);
    }

    /// The plugin's record as it is now. An import may hold the only connection, and a transaction
    /// that failed has given its own up.
    pub(super) async fn record(&self, executor: &dyn Executor) -> Result<PluginRecord> {
        let Self { database, plugin, .. } = self;
        let mut catalog = match Catalog::read(executor, database.dialect, Some(plugin)).await {
            Err(_) => database.catalog(Some(plugin)).await?,
            catalog => catalog?,
        };
        Ok(catalog.plugins.remove(plugin).unwrap_or_default())
    }

    /// Puts a fault of a call on this plugin's tables in the plugin's terms.
    pub(super) async fn explain(&self, executor: &dyn Executor, fault: Fault) -> Error {
        let Self { plugin, declaration, table, quota, .. } = self;
        let quota = quota.unwrap_or_default();
        match &fault {
            Fault::Obstacle(Obstacle::ByteCap) => {
                return Quota::exceeded(plugin, quota.bytes, "bytes");
            }
            Fault::Obstacle(Obstacle::RecordCap) => {
                return Quota::exceeded(plugin, quota.records, "records");
            }
            Fault::Duplicate(index) if let Some(error) = clash(&declaration.name, table, index) => {
                return error;
            }
            Fault::Duplicate(_) | Fault::MissingTable => {}
            _ => return fault.into(),
        }
        // The index may be another collection's or from a later load, or a purge dropped the table.
        let Ok(PluginRecord { tables, .. }) = self.record(executor).await else {
            return fault.into();
        };
        if tables.get(&declaration.name).is_none_or(|current| current.number != table.number) {
            let message =
                format!("the plugin \"{plugin}\" has been purged, or replaced by a restore");
            return Error::new(ErrorKind::AccessDenied, message).with_suggestion("load it again");
        }
        let Fault::Duplicate(index) = &fault else { return fault.into() };
        let found = tables.iter().find_map(|(name, table)| clash(name, table, index));
        found.unwrap_or_else(|| fault.into())
    }
}

/// The error for a row that the unique index with this name refused, if it is one of the table's.
fn clash(collection: &str, table: &Table, index: &str) -> Option<Error> {
    let fields = table.constraint(index)?.declared().field_list();
    let message = format!(
        "unique constraint failed: another document in \"{collection}\" has the same {fields}"
    );
    Some(Error::new(ErrorKind::UniqueViolation, message).with_field(fields))
}
