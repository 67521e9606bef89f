//! Which tables take their sort keys from the writer.
//!
//! One of format 1, or made without indexes, has the database generate them until a load hands that over.
//! Either kind is right for any writer, so one that cannot be changed now is only slower until a later
//! load.

use std::collections::BTreeSet;

use super::PluginRecord;
use crate::backend::{Effort, Read};
use crate::database::Database;
use crate::error::{Error, Result};
use crate::sql::objects::Purpose;
use crate::sql::{Binder, Table};

/// Those of the tables with these numbers that do.
pub(crate) async fn taken_by(database: &Database, tables: &[i64]) -> Result<BTreeSet<i64>> {
    let Some(keys) = database.dialect.stored_keys().filter(|_| !tables.is_empty()) else {
        return Ok(BTreeSet::new());
    };
    let mut binder = Binder::new(database.dialect);
    let sql = keys.among(&mut binder, tables);
    let rows = database.backend.read(Read::new(vec![binder.finish(sql)], Effort::Small)).await?;
    rows.iter().map(|row| row.integer(0)).collect()
}

/// Learns which of an owner's collections do, for its handles, and gives the others.
pub(crate) async fn look_up<'r>(
    database: &Database,
    record: &'r PluginRecord,
) -> Result<Vec<&'r Table>> {
    let unknown = || -> Vec<_> {
        let (known, tables) = (database.takes_keys.lock(), record.tables.iter());
        let collections =
            tables.filter(|(name, _)| name.collection().is_some()).map(|(_, table)| table);
        collections.filter(|table| !known.contains(&table.number)).collect()
    };
    let numbers: Vec<_> = unknown().iter().map(|table| table.number).collect();
    let found = taken_by(database, &numbers).await?;
    database.takes_keys.lock().extend(found);
    Ok(unknown())
}

/// Makes all of an owner's collections do so, if they can be changed now.
pub(crate) async fn hand_over(database: &Database, record: &PluginRecord) -> Result<()> {
    let dialect = database.dialect;
    let Some(keys) = dialect.stored_keys() else { return Ok(()) };
    for table in look_up(database, record).await? {
        let triggers = table.objects(dialect).into_iter().filter(|o| o.purpose == Purpose::Keys);
        let sql =
            keys.hand_over(table).into_iter().chain(triggers.flat_map(|t| t.replace(dialect)));
        if let Err(fault) = database.backend.change_schema(sql.map(Into::into).collect()).await {
            tracing::debug!("the database goes on working out sort keys: {}", Error::from(fault));
            break;
        }
        database.takes_keys.lock().insert(table.number);
    }
    Ok(())
}
