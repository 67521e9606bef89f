//! One plugin's tables while they are filled and checked.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use super::catalog::{self, staging_id};
use super::insert::Loader;
use super::out_of_order;
use crate::archive::declared::Declared;
use crate::archive::scan::Batches;
use crate::archive::stream::{Place, Section};
use crate::archive::transfer::Meter;
use crate::database::Database;
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::sql::Table;
use crate::sql::archive::{self, Moves, Placing, StoredRow};
use crate::sql::catalog::PluginRecord;

/// A count and a checksum of records, whatever their order. It never leaves the process.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Tally {
    count: u64,
    sum: u64,
}

impl Tally {
    pub(super) fn add(&mut self, record: impl Hash) {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(record);
        (self.count, self.sum) = (self.count + 1, self.sum.wrapping_add(hash));
    }

    /// Fails unless what was read back from `place` is what was sent.
    pub(super) fn check(self, found: Self, place: Place<'_>) -> Result<()> {
        let difference = match found.count {
            _ if found == self => return Ok(()),
            count if count == self.count => "their checksum differs".to_owned(),
            count => format!("it holds {count}"),
        };
        let message =
            format!("{place}: {} records were sent to the target, and {difference}", self.count);
        Err(Error::new(ErrorKind::Failure, message))
    }
}

/// A collection that has begun to arrive.
pub(super) struct Filled {
    name: String,
    pub(super) table: Table,
    /// The highest sequence that it has had.
    pub(super) last: i64,
    sent: Tally,
}

pub(super) struct Staged {
    pub(super) id: String,
    pub(super) record: PluginRecord,
    /// The record with just the indexes that exist while rows arrive.
    early: PluginRecord,
    pub(super) filled: Vec<Filled>,
}

impl Staged {
    pub(super) async fn create(database: &Database, declared: &Declared) -> Result<Self> {
        let (id, staging) = (declared.id.clone(), staging_id(&declared.id));
        let created = catalog::change(database, &staging, |mut number| {
            let record = declared.record(&mut number)?;
            record.tables.values().try_for_each(|table| database.dialect.check_indexes(table))?;
            let mut early = record.clone();
            // SQLite builds an index by one sort far faster than it keeps one up. An index that can
            // refuse a row, as any on a server can, comes first so that the row can be named.
            for table in early.tables.values_mut().filter(|_| database.dialect.is_embedded()) {
                table.indexes.retain(|index| index.unique.is_some());
            }
            Ok((early.clone(), (record, early)))
        });
        let context = |error: Error| error.context(format_args!("the plugin {}", Quoted(&id)));
        let (record, early) = created.await.map_err(context)?;
        Ok(Self { id, record, early, filled: Vec::new() })
    }

    pub(super) fn records(&self) -> u64 {
        self.filled.iter().map(|filled| filled.sent.count).sum()
    }

    pub(super) async fn begin(&mut self, loader: &mut Loader<'_>, section: Section) -> Result<()> {
        let Section { name, last_sequence: last } = section;
        let is_new = self.filled.iter().all(|filled| filled.name != name);
        let table = self.record.tables.get(&name).filter(|_| is_new).ok_or_else(out_of_order)?;
        loader.skip_to(table, last).await?;
        self.filled.push(Filled { name, table: table.clone(), last, sent: Tally::default() });
        Ok(())
    }

    pub(super) async fn add(&mut self, loader: &mut Loader<'_>, rows: &[StoredRow]) -> Result<()> {
        let filled = self.filled.last_mut().ok_or_else(out_of_order)?;
        for row in rows {
            filled.sent.add(row);
            filled.last = filled.last.max(row.sequence);
        }
        let place = Place(&self.id, &filled.name);
        let refuse = |row: &StoredRow, error: Error| {
            Err(error.context(format_args!("the target refuses {} of {place}", Quoted(&row.id))))
        };
        loader.insert(&filled.table, rows, Placing::Kept, refuse).await
    }

    pub(super) async fn verify(&self, database: &Database, meter: &mut Meter) -> Result<()> {
        for Filled { name, table, sent, .. } in &self.filled {
            let moves = Moves { dialect: database.dialect, table };
            let (mut batches, mut found) =
                (Batches::new(&*database.backend, moves, i64::MAX), Tally::default());
            while let Some(rows) = batches.next().await? {
                rows.iter().for_each(|row| found.add(row));
                meter.add(rows.len() as u64);
            }
            sent.check(found, Place(&self.id, name))?;
        }
        Ok(())
    }

    pub(super) async fn build_indexes(&self, database: &Database, meter: &mut Meter) -> Result<()> {
        if self.early != self.record {
            let sort_on_disk =
                async |on| database.backend.write(vec![archive::sort_on_disk(on)]).await.map(drop);
            sort_on_disk(true).await?;
            let whole = |_: &mut dyn FnMut() -> i64| Ok((self.record.clone(), ()));
            let built = catalog::change(database, &staging_id(&self.id), whole).await;
            let reset = sort_on_disk(false).await;
            built
                .map_err(|error| error.context(format_args!("the plugin {}", Quoted(&self.id))))?;
            reset?;
        }
        meter.add(self.records());
        Ok(())
    }

    /// Whether the catalog still has this plugin's tables as they were made.
    pub(super) fn is(&self, listed: &PluginRecord) -> bool {
        *listed == self.record
    }
}
