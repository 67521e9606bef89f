//! Forgets the deletions that a change feed has remembered for long enough.

use super::Route;
use crate::backend::{Fault, Rows, Statement};
use crate::catalog::Catalog;
use crate::clock::Timestamp;
use crate::database::Database;
use crate::error::Result;
use crate::sql::read::Reads;
use crate::sql::{BuiltFeed, Table};

pub(super) async fn sweep(database: &Database, catalog: &Catalog, now: i64) -> Result<()> {
    for (.., table) in catalog.tables().collect::<Vec<_>>() {
        let Some(feed) = &table.feed else { continue };
        match sweep_feed(database, table, feed, now).await {
            // It has been dropped since the catalog was read.
            Err(Fault::MissingTable) => {}
            swept => swept?,
        }
    }
    Ok(())
}

/// A trigger does not know the store's clock, so a deletion's age counts from the first sweep after it.
async fn sweep_feed(
    database: &Database,
    table: &Table,
    feed: &BuiltFeed,
    now: i64,
) -> Result<(), Fault> {
    let reads = reads(database, table);
    let first = async || {
        Ok::<_, Fault>(
            database.backend.read(reads.first_deletion(feed)).await?.only()?.integer(0).ok(),
        )
    };
    let Some(mut earliest) = first().await? else { return Ok(()) };
    if earliest == 0 {
        repeat(database, reads.date_deletions(feed, now)).await?;
        earliest = first().await?.unwrap_or(now);
    }
    let until = (Timestamp::from_millis(now) - database.host.keep_deletions()).as_millis();
    if earliest <= until {
        forget(database, &reads, feed, until).await?;
    }
    Ok(())
}

pub(super) fn reads<'a>(database: &Database, table: &'a Table) -> Reads<'a> {
    Reads { dialect: database.dialect, table, name_indexes: false, now: None }
}

/// Forgets the deletions up to a time, after ending the cursors that would miss one.
pub(super) async fn forget(
    database: &Database,
    reads: &Reads<'_>,
    feed: &BuiltFeed,
    until: i64,
) -> Result<(), Fault> {
    Route::Direct.write(database, &[], vec![reads.pass_deletions(feed, until)]).await.map(drop)?;
    repeat(database, reads.forget_deletions(feed, until)).await
}

/// Until it counts no row.
async fn repeat(database: &Database, statement: Statement) -> Result<(), Fault> {
    loop {
        let written = Route::Direct.write(database, &[], vec![statement.clone()]).await?;
        if written
            .iter()
            .flatten()
            .flat_map(Rows::iter)
            .all(|row| !matches!(row.integer(0), Ok(1..)))
        {
            return Ok(());
        }
        database.backend.catch_up().await?;
    }
}
