//! Records that expire. One is absent from that moment on; its row goes when it is swept, or when
//! it stands in a write's way.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::backend::{Executor, Fault, Rows};
use crate::clock::Timestamp;
use crate::database::Database;
use crate::error::{Error, Result};
use crate::sql::catalog::PluginRecord;
use crate::sql::catalog::unfinished::STAGING;
use crate::sql::upkeep::Upkeep;

/// The rows that one statement removes, so that other writers get their turn.
const BATCH: usize = 512;

/// How long a record lives after the write that gives it this: a millisecond or more.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ttl(Duration);

impl Ttl {
    pub(crate) fn new(ttl: Option<Duration>) -> Result<Option<Self>> {
        match ttl {
            Some(Duration::ZERO) => Err(Error::invalid("a time to live must be above zero")),
            // Part of a millisecond counts as a whole one, so that nothing expires early.
            _ => Ok(ttl.map(|ttl| Self(ttl.saturating_add(Duration::from_nanos(999_999))))),
        }
    }

    /// The moment of expiry. Both times are in milliseconds since the Unix epoch.
    pub(crate) fn after(self, now: i64) -> i64 {
        (Timestamp::from_millis(now) + self.0).as_millis()
    }
}

/// Removes these plugins' records that have expired by `now`, or only counts them. Gives their number.
pub(crate) async fn sweep(
    database: &Database,
    plugins: &BTreeMap<String, PluginRecord>,
    now: i64,
    only_count: bool,
) -> Result<u64> {
    let mut expired = 0;
    // A restore counts the rows that it has staged.
    for (_, plugin) in plugins.iter().filter(|(id, _)| !id.starts_with(STAGING)) {
        for table in plugin.tables.values() {
            let table = Upkeep { dialect: database.dialect, table };
            expired += match only_count {
                true => count(&*database.backend, &table, now).await?,
                false => remove(&*database.backend, &table, now).await?,
            };
        }
    }
    Ok(expired)
}

/// How many records of a table have expired by `now`.
async fn count(executor: &dyn Executor, table: &Upkeep<'_>, now: i64) -> Result<u64> {
    match executor.read(table.count_expired(now)).await {
        // The plugin has been purged since the catalog was read.
        Err(Fault::MissingTable) => Ok(0),
        rows => Ok(rows?.only()?.integer(0)?.unsigned_abs()),
    }
}

/// Removes those records in short batches, and gives how many went.
pub(crate) async fn remove(executor: &dyn Executor, table: &Upkeep<'_>, now: i64) -> Result<u64> {
    let (expired, mut removed) = (count(executor, table, now).await?, 0);
    while removed < expired {
        let written = executor.write(vec![table.delete_expired(now, BATCH)]).await?;
        match written.iter().flatten().map(Rows::len).sum::<usize>() {
            0 => break,
            batch => removed += batch as u64,
        }
        if removed < expired {
            executor.catch_up().await?;
        }
    }
    Ok(removed)
}
