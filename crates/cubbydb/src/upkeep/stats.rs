//! Counts records and their bytes.

use std::collections::BTreeMap;

use futures_util::TryStreamExt;
use serde::Serialize;

use super::space::{Disk, disk};
use crate::backend::Fault;
use crate::catalog::{HOST_TABLE, Owner, PluginRecord, TableName};
use crate::database::Database;
use crate::error::Result;
use crate::json::Document;
use crate::plugin::QueueStats;
use crate::provider::StorageProvider;
use crate::sql::read::Reads;
use crate::sql::{Table, inspect};

/// What a store holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// Every plugin's records and the host's together.
    #[serde(flatten)]
    pub total: Usage,
    /// Each plugin that has data, by id, whether or not it is installed.
    pub plugins: BTreeMap<String, PluginStats>,
    /// The host's keys, by namespace. Those without one are under `""`.
    pub namespaces: BTreeMap<String, Usage>,
    /// The space that the database takes.
    pub disk: Disk,
}

/// What one plugin holds.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PluginStats {
    /// Its collections, its queues and its key-value store together.
    #[serde(flatten)]
    pub total: Usage,
    /// What its records have in indexes: for each entry 16 bytes, the UTF-8 of its strings, and 8 for
    /// any other value. A unique index counts twice.
    #[serde(rename = "indexBytes")]
    pub index_bytes: u64,
    /// Each collection by name, also those that are no longer declared.
    pub collections: BTreeMap<String, Usage>,
    /// Each queue by name, also those that are no longer declared.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub queues: BTreeMap<String, QueueUsage>,
    /// Its key-value store, settings included.
    pub kv: Usage,
}

/// What one queue holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct QueueUsage {
    /// Its messages, each of which counts as its id, its body, its last error and 22 bytes.
    #[serde(flatten)]
    pub total: Usage,
    /// How many are in each state.
    #[serde(flatten)]
    pub states: QueueStats,
}

/// A number of records, and their size.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Usage {
    /// The records that have not expired.
    pub records: u64,
    /// Their ids and their JSON, in UTF-8. A value of the host's counts as a JSON string.
    pub bytes: u64,
    /// The records that have expired, and take space until a sweep.
    pub expired: u64,
}

impl Usage {
    fn add(&mut self, other: Self) {
        self.records += other.records;
        self.bytes += other.bytes;
        self.expired += other.expired;
    }
}

pub(crate) async fn stats(database: &Database) -> Result<Stats> {
    let (mut plugins, now) = (BTreeMap::new(), database.now());
    for (owner, record) in database.catalog(None).await?.owners {
        if let Owner::Plugin(id) = &owner {
            match of_plugin(database, &record, now).await {
                // It has been purged since the catalog was read.
                Err(Fault::MissingTable) if is_changed(database, &owner, &record).await? => {}
                stats => drop(plugins.insert(id.clone(), stats?)),
            }
        }
    }
    let namespaces = match &database.host.provider {
        Some(provider) => of_provider(&**provider).await?,
        None => count(database, &HOST_TABLE, now).await?.0,
    };
    let mut total = Usage::default();
    plugins
        .values()
        .map(|plugin| &plugin.total)
        .chain(namespaces.values())
        .for_each(|u| total.add(*u));
    Ok(Stats { total, plugins, namespaces, disk: disk(database).await? })
}

/// Whether the catalog now has another record for the plugin than this one.
pub(super) async fn is_changed(
    database: &Database,
    owner: &Owner,
    old: &PluginRecord,
) -> Result<bool> {
    Ok(database.record(owner).await?.as_ref() != Some(old))
}

async fn of_plugin(
    database: &Database,
    record: &PluginRecord,
    now: i64,
) -> Result<PluginStats, Fault> {
    let mut stats = PluginStats::default();
    for (name, table) in &record.tables {
        let (mut groups, index_bytes) = count(database, table, now).await?;
        let usage = groups.remove("").unwrap_or_default();
        stats.index_bytes += index_bytes;
        stats.total.add(usage);
        match name {
            TableName::Kv => stats.kv = usage,
            TableName::Queue(name) => {
                let states = states(database, table, now).await?;
                stats.queues.insert(name.clone(), QueueUsage { total: usage, states });
            }
            TableName::Collection(name) => drop(stats.collections.insert(name.clone(), usage)),
        }
    }
    Ok(stats)
}

async fn states(database: &Database, table: &Table, now: i64) -> Result<QueueStats, Fault> {
    let reads = Reads { dialect: database.dialect, table, name_indexes: false, now: None };
    Ok(QueueStats::read(&database.backend.read(reads.queue_counts(now)).await?)?)
}

pub(crate) async fn queue_totals(database: &Database) -> Result<QueueStats> {
    let mut total = QueueStats::default();
    for (owner, record) in database.catalog(None).await?.owners {
        let is_queue = |table: &&Table| owner.plugin_id().is_some() && table.queue.is_some();
        for table in Vec::from_iter(record.tables.values().filter(is_queue)) {
            let counts = match states(database, table, database.now()).await {
                Err(Fault::MissingTable) if is_changed(database, &owner, &record).await? => break,
                counts => counts?,
            };
            total.ready += counts.ready;
            total.delayed += counts.delayed;
            total.leased += counts.leased;
            total.dead += counts.dead;
        }
    }
    Ok(total)
}

/// The host's table by namespace, and any other under `""`; and the bytes in its indexes.
async fn count(
    database: &Database,
    table: &Table,
    now: i64,
) -> Result<(BTreeMap<String, Usage>, u64), Fault> {
    let (mut groups, mut index_bytes, mut after) = (BTreeMap::<String, Usage>::new(), 0, None);
    loop {
        let read = inspect::usage(database.dialect, table, *table == HOST_TABLE, now, after);
        let mut seen = 0;
        for row in database.backend.read(read).await?.iter() {
            let [records, bytes, expired] =
                [1, 2, 3].map(|at| row.integer(at).map(i64::unsigned_abs));
            let usage = Usage { records: records?, bytes: bytes?, expired: expired? };
            groups.entry(row.text(0)?.to_owned()).or_default().add(usage);
            seen += usage.records + usage.expired;
            index_bytes += row.integer(5)?.unsigned_abs();
            after = after.max(Some(row.integer(4)?));
        }
        if seen < inspect::COUNTED_AT_ONCE {
            return Ok((groups, index_bytes));
        }
    }
}

/// A provider has no sizes to give, so its values are read.
async fn of_provider(provider: &dyn StorageProvider) -> Result<BTreeMap<String, Usage>> {
    let (mut groups, mut pages) = (BTreeMap::<String, Usage>::new(), provider.scan("", true));
    while let Some(page) = pages.try_next().await? {
        for record in page {
            let value = record.text().map_or(0, |text| Document::string(text).as_str().len());
            let usage = Usage { records: 1, bytes: (record.key.len() + value) as u64, expired: 0 };
            let namespace = record.key.split_once(':').map_or("", |(namespace, _)| namespace);
            groups.entry(namespace.to_owned()).or_default().add(usage);
        }
    }
    Ok(groups)
}
