//! Records that expire. One is absent from that moment on; its row goes when it is swept, or when
//! it stands in a write's way.

use super::{Route, deletions};
use crate::backend::{Fault, Rows};
use crate::catalog::{Catalog, Owner};
use crate::database::Database;
use crate::error::Result;
use crate::sql::Table;
use crate::sql::upkeep::{self, Upkeep};

/// The rows that one statement removes, so that other writers get their turn.
const BATCH: usize = 512;

/// Removes the records that have expired by `now`, or only counts them. Gives their number.
/// Change feeds forget their old deletions at the same time.
pub(crate) async fn sweep(
    database: &Database,
    catalog: &Catalog,
    now: i64,
    only_count: bool,
) -> Result<u64> {
    let mut expired = 0;
    for (table, _) in earliest(database, catalog).await?.into_iter().filter(|(_, at)| *at <= now) {
        expired += match only_count {
            true => count(database, &Route::Direct, table, now).await?,
            false => remove(database, &Route::Direct, table, now).await?,
        };
    }
    if !only_count {
        deletions::sweep(database, catalog, now).await?;
    }
    Ok(expired)
}

/// Each table that has records with an expiry, and the first of those.
pub(super) async fn earliest<'c>(
    database: &Database,
    catalog: &'c Catalog,
) -> Result<Vec<(&'c Table, i64)>> {
    // A restore counts the rows that it has staged.
    let tables = catalog.tables().filter(|(owner, ..)| !matches!(owner, Owner::Incoming(_)));
    let (tables, mut found) = (Vec::from_iter(tables.map(|(.., table)| table)), Vec::new());
    for some in tables.chunks(upkeep::TABLES) {
        match database.backend.read(upkeep::first_expiries(some)).await {
            // One has been purged since the catalog was read, so each has to be asked by itself.
            Err(Fault::MissingTable) => found.extend(some.iter().map(|table| (*table, i64::MIN))),
            rows => {
                let rows = rows?;
                let (row, columns) = (rows.only()?, some.iter().enumerate());
                found.extend(columns.filter_map(|(at, t)| Some((*t, row.integer(at).ok()?))));
            }
        }
    }
    Ok(found)
}

/// How many records of a table have expired by `now`.
async fn count(database: &Database, route: &Route, table: &Table, now: i64) -> Result<u64> {
    let read = Upkeep { dialect: database.dialect, table }.count_expired(now);
    match route.executor(database).read(read).await {
        // The plugin has been purged since the catalog was read.
        Err(Fault::MissingTable) => Ok(0),
        rows => Ok(rows?.only()?.integer(0)?.unsigned_abs()),
    }
}

/// Removes those records in short batches, and gives how many went.
pub(crate) async fn remove(
    database: &Database,
    route: &Route,
    table: &Table,
    now: i64,
) -> Result<u64> {
    let (expired, mut removed) = (count(database, route, table, now).await?, 0);
    while removed < expired {
        let delete = Upkeep { dialect: database.dialect, table }.delete_expired(now, BATCH);
        let written = route.write(database, &[table.number], vec![delete]).await?;
        match written.iter().flatten().map(Rows::len).sum::<usize>() {
            0 => break,
            batch => removed += batch as u64,
        }
        if removed < expired {
            route.executor(database).catch_up().await?;
        }
    }
    Ok(removed)
}
