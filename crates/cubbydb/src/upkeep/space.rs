//! The space that a store takes, and giving some of it back.

use std::time::{Duration, Instant};

use serde::Serialize;

use crate::backend::Fault;
use crate::database::Database;
use crate::error::{Error, ErrorKind, Result};
use crate::sql::inspect;
use crate::timer::sleep;

/// Whoever else wants a table queues behind a rewrite that waits for it.
const LONGEST_LOCK_WAIT: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(100);

/// The space that a database takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Disk {
    /// All of it: a SQLite file with its log, the store's own tables and indexes on PostgreSQL, or
    /// the size that D1 reports. For a store in memory, its pages.
    pub bytes: u64,
    /// The part that is SQLite's write-ahead log.
    pub log_bytes: Option<u64>,
    /// The part that is empty pages, on SQLite. Compacting frees those, and packs the others.
    pub free_bytes: Option<u64>,
}

/// The result of [`Store::compact`](crate::Store::compact).
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Compaction {
    /// The space that the database took.
    pub before: Disk,
    /// The space that it takes now.
    pub after: Disk,
    /// Why nothing was done, where the backend looks after its own space.
    pub notes: Vec<String>,
}

pub(crate) async fn disk(database: &Database) -> Result<Disk> {
    let mut disk = Disk { bytes: 0, log_bytes: None, free_bytes: None };
    if let Some(sql) = database.dialect.disk_usage() {
        let rows = database.backend.read(inspect::query(sql)).await?;
        disk.bytes = rows.only()?.integer(0)?.unsigned_abs();
        disk.free_bytes = rows.only()?.integer(1).ok().map(i64::unsigned_abs);
    }
    if let Some(files) = database.backend.files().await? {
        (disk.bytes, disk.log_bytes) = (files.data + files.wal.unwrap_or(0), files.wal);
    }
    Ok(disk)
}

pub(crate) async fn compact(database: &Database) -> Result<Compaction> {
    let (before, catalog) = (disk(database).await?, database.catalog(None).await?);
    let tables: Vec<_> = catalog.tables().map(|(.., table)| table).collect();
    let wait = database.tuning.timeout.min(LONGEST_LOCK_WAIT);
    let runs = match database.dialect.compact(&tables, wait) {
        Ok(runs) => runs,
        Err(why) => return Ok(Compaction { before, after: before, notes: vec![why.to_owned()] }),
    };
    for run in runs {
        finish(database, &run).await.map_err(|error| error.context("cannot compact"))?;
    }
    Ok(Compaction { before, after: disk(database).await?, notes: Vec::new() })
}

async fn finish(database: &Database, run: &[String]) -> Result<()> {
    let start = Instant::now();
    loop {
        let rows = match database.backend.run_apart(run.to_vec()).await {
            // The plugin has been purged since the catalog was read.
            Err(Fault::MissingTable) => return Ok(()),
            rows => rows?,
        };
        if rows.first().map_or(Ok(0), |row| row.integer(0))? == 0 {
            return Ok(());
        }
        if start.elapsed() >= database.tuning.timeout {
            let message = "a long read, such as a backup, still needs the old pages";
            let error = Error::new(ErrorKind::Unavailable, message);
            return Err(error.with_suggestion("compact again when it has ended"));
        }
        sleep(PAUSE).await;
    }
}
