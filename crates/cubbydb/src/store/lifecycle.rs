//! Makes the database match a manifest, and takes a plugin out again.

use std::collections::HashSet;
use std::sync::Arc;

use super::report::report;
use crate::backend::Fault;
use crate::catalog::{self, Builds, Edit, Owner, PluginRecord, TableName, keys, meters};
use crate::database::Database;
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::limits;
use crate::manifest::{Declaration, Manifest, check_bump};
use crate::plugin::{LoadReport, Plugin};
use crate::sql::read::Reads;
use crate::sql::{BuiltIndex, By, Table};
use crate::table::{BoundTable, Route, expiry};

pub(super) async fn load(
    database: &Arc<Database>,
    owner: &Owner,
    mut manifest: Manifest,
    force: bool,
) -> Result<Plugin> {
    let decide = |record: PluginRecord, number: &mut dyn FnMut() -> i64| {
        check_new_names(&manifest, &record)?;
        let record = match record.version_above(&manifest) {
            Some(_) if !force => record.hosting(&manifest, number),
            _ => record.matching(&manifest, number),
        };
        check_index_count(database, owner, &record).map(|()| record)
    };
    meters::check_new_indexes(database, owner, |record| decide(record, &mut || 0)).await?;
    let (before, after) = install(database, owner, decide).await?;

    let mut warnings = manifest.warnings.clone();
    if let Some(version) = before.version_above(&manifest).filter(|_| !force) {
        warnings.push(format!("the higher version {version} is installed, so no index was changed; force the load to go back"));
        // What the installed version keeps secret, no other may store in clear.
        manifest.secret_settings.extend(before.secret_settings.iter().cloned());
    } else if before.installed {
        let too_small = check_bump(&before.manifest(&manifest.id), &manifest).err();
        warnings.extend(too_small.map(|error| error.to_string()));
    }
    for warning in &warnings {
        tracing::warn!(plugin = manifest.id, "{warning}");
    }
    let report = LoadReport { warnings, ..report(&before, &after) };
    meters::match_quota(database, owner, true).await?;
    keys::hand_over(database, &after).await?;
    Plugin::new(database, owner, manifest, after, report)
}

/// Gives whether the plugin was installed.
pub(super) async fn remove(database: &Database, owner: &Owner) -> Result<bool> {
    let remove = |edit: &mut Edit| {
        let Some(record) = edit.catalog.owners.get_mut(owner) else { return Ok(false) };
        let was_installed = record.installed;
        *record = std::mem::take(record).removed();
        Ok(was_installed)
    };
    Ok(catalog::change(database, Some(owner), Builds::BesideWriters, remove).await?)
}

/// Gives whether the store held anything of the plugin.
pub(super) async fn purge(database: &Database, owner: &Owner) -> Result<bool> {
    let purge = |edit: &mut Edit| Ok(edit.catalog.owners.remove(owner).is_some());
    Ok(catalog::change(database, Some(owner), Builds::BesideWriters, purge).await?)
}

/// Replaces a record with what `decide` makes of it, and gives both. If the documents do not allow a
/// new unique index, the error names some of them.
pub(crate) async fn install(
    database: &Arc<Database>,
    owner: &Owner,
    decide: impl Fn(PluginRecord, &mut dyn FnMut() -> i64) -> Result<PluginRecord>,
) -> Result<(PluginRecord, PluginRecord)> {
    let (mut after, mut swept) = (PluginRecord::default(), HashSet::new());
    loop {
        let changed = catalog::change(database, Some(owner), Builds::BesideWriters, |edit| {
            let before = edit.catalog.owners.get(owner).cloned().unwrap_or_default();
            after = edit.update(owner, &decide)?;
            Ok(before)
        });
        let name = match changed.await {
            Err(Fault::Duplicate(name)) => name,
            before => {
                let before = before?;
                build_words(database, owner, &after).await;
                return Ok((before, after));
            }
        };
        let found =
            after.tables.iter().find_map(|(of, table)| Some((of, table, table.constraint(&name)?)));
        let Some((collection, table, index)) = found else {
            return Err(Fault::Duplicate(name).into());
        };
        // The rows that clash may have expired, which is no reason to fail.
        if !swept.insert(table.number) {
            return Err(duplicates(database, collection, table, index).await?);
        }
        expiry::remove(database, &Route::Direct, table, database.now()).await?;
    }
}

/// Enters the documents into the word indexes that are new, or whose build was cut short.
pub(crate) async fn build_words(database: &Arc<Database>, owner: &Owner, record: &PluginRecord) {
    for (name, table) in record.tables.iter().filter(|(_, table)| !table.searches.is_empty()) {
        BoundTable::new(database, owner, name, table.clone(), None).build_words().await;
    }
}

/// Every index costs each connection memory, and a load time, even with no data.
pub(super) fn check_index_count(
    database: &Database,
    owner: &Owner,
    record: &PluginRecord,
) -> Result<()> {
    let declared = record.tables.values().map(|table| table.declaration("", By::Plugin));
    let count: usize = declared.map(|it| it.indexes.len() + usize::from(it.search.is_some())).sum();
    let Some(cap) = database.host.max_indexes.filter(|cap| count > *cap) else { return Ok(()) };
    let message = format!("the plugin \"{owner}\" has {count} indexes, and the host allows {cap}");
    Err(Error::new(ErrorKind::QuotaExceeded, message).with_suggestion(
        "declare fewer, or have the host raise its cap with --max-indexes or max_indexes",
    ))
}

/// PostgreSQL has room for only so much of a name. One that a store has already goes on working.
fn check_new_names(manifest: &Manifest, record: &PluginRecord) -> Result<()> {
    for name in manifest.queues.keys() {
        check_name(name, "characters in a queue's name")?;
    }
    for collection in &manifest.collections {
        let table = record.tables.get(&collection.into());
        if table.is_none() {
            check_name(&collection.name, "characters in a collection's name")?;
        }
        check_new_terms(collection, table)?;
    }
    Ok(())
}

pub(super) fn check_new_terms(collection: &Declaration, table: Option<&Table>) -> Result<()> {
    let known = table.iter().flat_map(|table| &table.indexes).flat_map(|index| &index.fields);
    let known: HashSet<_> = known.collect();
    let mut new = collection.fields().filter(|term| !known.contains(term));
    new.try_for_each(|term| check_name(term.as_str(), "characters in an indexed field's name"))
}

fn check_name(name: &str, what: &str) -> Result<()> {
    let within = limits::check(name.len(), limits::NAME_CHARS, what);
    within.map_err(|error| error.context(Quoted(name)).with_suggestion("give it a shorter one"))
}

/// The error for a unique index that the stored documents do not allow.
async fn duplicates(
    database: &Database,
    collection: &TableName,
    table: &Table,
    index: &BuiltIndex,
) -> Result<Error> {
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
