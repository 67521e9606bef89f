//! Removes the records whose own expiry has passed.

use crate::backend::{Fault, Rows};
use crate::clock::Timestamp;
use crate::database::Database;
use crate::error::Result;
use crate::provider::PAGE_RECORDS;
use crate::sql::Table;
use crate::sql::upkeep::Upkeep;

/// Gives how many records of a table have expired, and removes them unless this is a plan.
pub(super) async fn sweep(
    database: &Database,
    table: &Table,
    as_of: Timestamp,
    planned: bool,
) -> Result<u64> {
    let (upkeep, now) = (Upkeep { dialect: database.dialect, table }, as_of.as_millis());
    let expired = match database.backend.read(upkeep.count_expired(now)).await {
        // The plugin has been purged since the catalog was read.
        Err(Fault::MissingTable) => return Ok(0),
        rows => rows?.only()?.integer(0)?.unsigned_abs(),
    };
    if planned {
        return Ok(expired);
    }
    let mut removed = 0;
    while removed < expired {
        let written =
            database.backend.write(vec![upkeep.delete_expired(now, PAGE_RECORDS)]).await?;
        match written.iter().flatten().map(Rows::len).sum::<usize>() {
            0 => break,
            batch => removed += batch as u64,
        }
    }
    Ok(removed)
}
