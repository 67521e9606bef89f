//! Makes the database match a manifest, and takes a plugin out again.

use std::collections::HashSet;

use super::online;
use crate::backend::Fault;
use crate::database::Database;
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::expiry;
use crate::manifest::{Index, Manifest, check_bump};
use crate::plugin::{IndexChange, LoadReport};
use crate::sql::catalog::{Change, PluginRecord};
use crate::sql::read::Reads;
use crate::sql::upkeep::Upkeep;

pub(super) async fn load(
    database: &Database,
    manifest: &Manifest,
    force: bool,
) -> Result<(PluginRecord, LoadReport)> {
    let newer_version = |record: &PluginRecord| {
        let (recorded, loaded) = (record.version.clone()?, manifest.version.as_ref()?);
        (!force && recorded.cmp_precedence(loaded).is_gt()).then_some(recorded)
    };
    let (before, after) =
        change(database, &manifest.id, |record, mut number| match newer_version(record) {
            Some(_) => record.with_tables(manifest, &mut number),
            None => record.matching(manifest, &mut number),
        })
        .await?;

    let mut warnings = manifest.warnings.clone();
    if let Some(version) = newer_version(&before) {
        warnings.push(format!("the higher version {version} is installed, so no index was changed; force the load to go back"));
    } else if before.installed {
        let too_small = check_bump(&before.manifest(&manifest.id), manifest).err();
        warnings.extend(too_small.map(|error| error.to_string()));
    }
    for warning in &warnings {
        tracing::warn!(plugin = manifest.id, "{warning}");
    }
    let report =
        LoadReport { built: only_in(&after, &before), dropped: only_in(&before, &after), warnings };
    Ok((after, report))
}

/// Gives whether the plugin was installed.
pub(super) async fn remove(database: &Database, id: &str) -> Result<bool> {
    let (before, _) = change(database, id, |record, _| record.removed()).await?;
    Ok(before.installed)
}

/// Gives whether the store held anything of the plugin.
pub(super) async fn purge(database: &Database, id: &str) -> Result<bool> {
    let (before, after) = change(database, id, |_, _| PluginRecord::default()).await?;
    Ok(before != after)
}

/// Replaces a plugin's record with what `decide` makes of it, and gives both. `decide` is handed a
/// source of new numbers, and is asked again if another process changes the catalog meanwhile.
pub(crate) async fn change(
    database: &Database,
    plugin: &str,
    decide: impl Fn(&PluginRecord, &mut dyn FnMut() -> i64) -> PluginRecord,
) -> Result<(PluginRecord, PluginRecord)> {
    let online = database.backend.online_indexes();
    let (mut lock, mut swept) = (None, HashSet::new());
    loop {
        let mut catalog = database.catalog(Some(plugin)).await?;
        let before = catalog.plugins.remove(plugin).unwrap_or_default();
        let mut next = catalog.next_number;
        let after = decide(&before, &mut || {
            next += 1;
            next - 1
        });

        after.tables.values().try_for_each(|table| database.dialect.check_indexes(table))?;
        let numbers = (catalog.next_number, next + 1);
        let change =
            Change { dialect: database.dialect, plugin, before: &before, after: &after, numbers };
        let applied = match online {
            None if after == before => Ok(true),
            None => database
                .backend
                .change_schema(change.at_once())
                .await
                .map(|written| written.is_ok()),
            Some(online) if lock.is_some() => online::apply(database, online, &change).await,
            Some(online) if after == before && online::is_tidy(online, &change).await? => Ok(true),
            Some(online) => {
                lock = Some(online.lock().await?);
                Ok(false)
            }
        };
        match applied {
            Ok(true) => return Ok((before, after)),
            Ok(false) => {}
            Err(Fault::Duplicate(index)) => {
                // The rows that clash may have expired, which is no reason to fail.
                let table = after.tables.values().find(|table| table.constraint(&index).is_some());
                let Some(table) = table.filter(|table| swept.insert(table.number)) else {
                    return Err(duplicates(database, &after, index).await?);
                };
                let table = Upkeep { dialect: database.dialect, table };
                expiry::remove(&*database.backend, &table, database.now()).await?;
            }
            Err(fault) => return Err(fault.into()),
        }
    }
}

/// The error for a unique index that the stored documents do not allow.
async fn duplicates(database: &Database, record: &PluginRecord, name: String) -> Result<Error> {
    let found = record
        .tables
        .iter()
        .find_map(|(collection, table)| Some((collection, table, table.constraint(&name)?)));
    let Some((collection, table, index)) = found else { return Ok(Fault::Duplicate(name).into()) };
    let reads =
        Reads { dialect: database.dialect, table, name_indexes: false, now: Some(database.now()) };
    let rows = database.backend.read(reads.clashing_ids(index)).await?;
    let ids: Vec<_> =
        rows.iter().map(|row| Ok(Quoted(row.text(0)?).to_string())).collect::<Result<_>>()?;
    let index = index.declared();
    let message = format!(
        "the {index} cannot be built on \"{collection}\": these documents would fail its unique constraint: {}",
        ids.join(", ")
    );
    let error = Error::new(ErrorKind::UniqueViolation, message).with_field(index.field_list());
    Err(error.with_suggestion("change or delete the duplicates and load the plugin again"))
}

fn only_in(record: &PluginRecord, other: &PluginRecord) -> Vec<IndexChange> {
    let mut changes = Vec::new();
    for (collection, table) in &record.tables {
        let is_in_other = |index: &Index| {
            let built = other.tables.get(collection).and_then(|table| table.index(&index.fields));
            built.is_some_and(|built| built.declared() == *index)
        };
        let indexes =
            table.indexes.iter().map(|built| built.declared()).filter(|index| !is_in_other(index));
        changes.extend(indexes.map(|index| IndexChange { collection: collection.clone(), index }));
    }
    changes
}
