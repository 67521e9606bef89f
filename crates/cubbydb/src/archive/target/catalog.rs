//! What a transfer does to the target's catalog.

use super::staged::Staged;
use crate::archive::Transfer;
use crate::archive::declared::is_data;
use crate::archive::stream::Header;
use crate::backend::Statement;
use crate::database::Database;
use crate::error::{Error, ErrorKind, Result};
use crate::sql::archive::{self, Moves};
use crate::sql::catalog::host::{self, HOST};
use crate::sql::catalog::unfinished::{STAGING, Unfinished};
use crate::sql::catalog::{Catalog, Change, HOST_TABLE, PluginRecord};
use crate::store::Store;
use crate::store::unfinished::UNFINISHED_KEY;

pub(super) fn staging_id(plugin: &str) -> String {
    format!("{STAGING}{plugin}")
}

/// Changes to several plugins as one write, which is refused if the catalog has changed since it was read.
struct Edit<'a> {
    database: &'a Database,
    next_number: i64,
    statements: Vec<Statement>,
}

impl<'a> Edit<'a> {
    async fn start(database: &'a Database, plugin: Option<&str>) -> Result<(Self, Catalog)> {
        let catalog = database.catalog(plugin).await?;
        Ok((Self { database, next_number: catalog.next_number, statements: Vec::new() }, catalog))
    }

    /// `taken` is how many new numbers `after` has.
    fn change(&mut self, plugin: &str, before: &PluginRecord, after: &PluginRecord, taken: i64) {
        let (dialect, numbers) =
            (self.database.dialect, (self.next_number, self.next_number + taken + 1));
        self.statements.extend(Change { dialect, plugin, before, after, numbers }.at_once());
        self.next_number = numbers.1;
    }

    fn purge(&mut self, plugin: &str, record: &PluginRecord) {
        self.change(plugin, record, &PluginRecord::default(), 0);
    }

    /// Gives false if the catalog had moved on.
    async fn apply(self) -> Result<bool> {
        let is_empty = self.statements.is_empty();
        Ok(is_empty || self.database.backend.change_schema(self.statements).await?.is_ok())
    }
}

/// Gives a staged plugin the record that `decide` makes from a source of new numbers.
pub(super) async fn change<T>(
    database: &Database,
    plugin: &str,
    decide: impl Fn(&mut dyn FnMut() -> i64) -> Result<(PluginRecord, T)>,
) -> Result<T> {
    loop {
        let (mut edit, mut catalog) = Edit::start(database, Some(plugin)).await?;
        let (before, mut taken) = (catalog.plugins.remove(plugin).unwrap_or_default(), 0);
        let (after, result) = decide(&mut || {
            taken += 1;
            catalog.next_number + taken - 1
        })?;
        // A new record must find none, and any other must find the tables that it was made with.
        let numbers = |record: &PluginRecord| record.tables.values().map(|t| t.number).collect();
        let expected: Vec<_> = if taken > 0 { Vec::new() } else { numbers(&after) };
        if numbers(&before) != expected {
            return Err(overtaken());
        }
        edit.change(plugin, &before, &after, taken);
        if edit.apply().await? {
            return Ok(result);
        }
    }
}

fn overtaken() -> Error {
    Error::new(ErrorKind::Failure, "another restore, copy or migration into this store has begun")
}

pub(crate) async fn mark(database: &Database, work: Unfinished) -> Result<()> {
    Ok(database.backend.write(vec![work.mark()]).await.map(drop)?)
}

/// Drops whatever has arrived, in this transfer or in one that was cut short.
pub(super) async fn drop_staged(database: &Database) -> Result<()> {
    purge(database, |id| id.starts_with(STAGING)).await
}

/// Takes off the marks that were waiting for this work.
pub(crate) async fn unmark(database: &Database, work: Unfinished) -> Result<()> {
    purge(database, |id| [work.id(), Unfinished::Any.id()].contains(&id)).await
}

async fn purge(database: &Database, chosen: impl Fn(&str) -> bool) -> Result<()> {
    loop {
        let (mut edit, catalog) = Edit::start(database, None).await?;
        for (id, record) in catalog.plugins.iter().filter(|(id, _)| chosen(id)) {
            edit.purge(id, record);
        }
        if edit.apply().await? {
            return Ok(());
        }
    }
}

/// Whether the transfer would take the place of any record.
pub(crate) async fn holds_records(store: &Store, transfer: &Transfer) -> Result<bool> {
    let database = &store.0;
    let mut plugins = database.catalog(None).await?.plugins;
    plugins.retain(|id, _| is_data(id) && transfer.covers(id));
    for table in plugins.values().flat_map(|record| record.tables.values()) {
        if database
            .backend
            .read(Moves { dialect: database.dialect, table }.any(database.now()))
            .await?
            .len()
            > 0
        {
            return Ok(true);
        }
    }
    let keys = store.stored_provider().list_page("", None, 2).await?;
    Ok(keys.iter().any(|key| key != UNFINISHED_KEY))
}

/// Puts the staged plugins in the place of the store's own, in one write.
pub(super) async fn switch(
    database: &Database,
    plugins: &[Staged],
    header: &Header,
    transfer: &Transfer,
) -> Result<()> {
    let dialect = database.dialect;
    loop {
        let (mut edit, catalog) = Edit::start(database, None).await?;
        for (id, record) in &catalog.plugins {
            let is_met = |mark| mark == Unfinished::Any || !transfer.keys_only;
            if Unfinished::with_id(id).is_some_and(is_met)
                || (id != HOST && is_data(id) && transfer.covers(id))
            {
                edit.purge(id, record);
            }
        }
        for plugin @ Staged { id, record, .. } in plugins {
            let staging = staging_id(id);
            catalog
                .plugins
                .get(&staging)
                .filter(|listed| plugin.is(listed))
                .ok_or_else(overtaken)?;
            if id != HOST {
                edit.statements.extend(archive::unlist(dialect, &staging));
                edit.change(id, record, record, 0);
                continue;
            }
            // The host's table is known by its number, so its rows have to move.
            for filled in plugin.filled.iter().filter(|_| database.host.provider.is_none()) {
                let moves = Moves { dialect, table: &HOST_TABLE };
                edit.statements.extend(moves.replace_from(&filled.table, filled.last));
            }
            edit.purge(&staging, record);
        }
        edit.statements.push(match &header.retention_preset {
            Some(name) => host::write_preset(dialect, name),
            None => archive::forget_preset(),
        });
        if edit.apply().await? {
            return Ok(());
        }
    }
}
