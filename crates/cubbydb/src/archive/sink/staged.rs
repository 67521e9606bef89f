//! One plugin's tables while they are filled and checked.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use std::sync::Arc;

use super::catalog::overtaken;
use super::insert::Loader;
use super::out_of_order;
use crate::archive::declared::Declared;
use crate::archive::scan::Batches;
use crate::archive::stream::{Place, Section};
use crate::archive::transfer::Meter;
use crate::backend::Fault;
use crate::catalog::{self, Builds, Edit, Owner, PluginRecord};
use crate::database::Database;
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::sql::Table;
use crate::sql::archive::{self, Moves, Placing, StoredRow};
use crate::store::lifecycle;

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
    pub(super) owner: Owner,
    pub(super) record: PluginRecord,
    /// The record with just the indexes that exist while rows arrive.
    early: PluginRecord,
    pub(super) filled: Vec<Filled>,
}

impl Staged {
    pub(super) async fn create(database: &Database, declared: &Declared) -> Result<Self> {
        let (owner, mut whole) = (declared.owner()?, PluginRecord::default());
        let incoming = Owner::Incoming(Box::new(owner.clone()));
        let created = catalog::change(database, Some(&incoming), Builds::AtOnce, |edit| {
            edit.update(&incoming, |listed, number| {
                if listed != PluginRecord::default() {
                    return Err(overtaken());
                }
                whole = declared.record(number)?;
                whole
                    .tables
                    .values_mut()
                    .for_each(|table| table.choose_key_columns(database.dialect));
                let mut early = whole.clone();
                // An index that can refuse a row comes first, so that the row can be named.
                let waits = database.dialect.engine().indexes_after_loading;
                for table in early.tables.values_mut() {
                    table.indexes.retain(|index| !waits || index.unique.is_some());
                    table.searches.clear();
                    table.feed = None;
                }
                Ok(early)
            })
        });
        let early = created.await.map_err(|fault| about(&owner, fault))?;
        Ok(Self { owner, record: whole, early, filled: Vec::new() })
    }

    /// Who holds the tables until the transfer finishes.
    pub(super) fn incoming(&self) -> Owner {
        Owner::Incoming(Box::new(self.owner.clone()))
    }

    pub(super) fn records(&self) -> u64 {
        self.filled.iter().map(|filled| filled.sent.count).sum()
    }

    pub(super) async fn begin(&mut self, loader: &mut Loader<'_>, section: Section) -> Result<()> {
        let Section { name, last_sequence: last } = section;
        let is_new = self.filled.iter().all(|filled| filled.name != name);
        let table = name.parse().ok().and_then(|name| self.record.tables.get(&name));
        let table = table.filter(|_| is_new).ok_or_else(out_of_order)?;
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
        let id = self.owner.to_string();
        let place = Place(&id, &filled.name);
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
            sent.check(found, Place(&self.owner.to_string(), name))?;
        }
        Ok(())
    }

    pub(super) async fn build_indexes(
        &self,
        database: &Arc<Database>,
        meter: &mut Meter,
    ) -> Result<()> {
        if self.early != self.record {
            let sort_on_disk = async |on| {
                let pragma = database
                    .dialect
                    .engine()
                    .indexes_after_loading
                    .then(|| archive::sort_on_disk(on));
                database.backend.write(Vec::from_iter(pragma)).await.map(drop)
            };
            sort_on_disk(true).await?;
            let incoming = self.incoming();
            let complete = |listed, _: &mut dyn FnMut() -> i64| {
                (listed == self.early).then(|| self.record.clone()).ok_or_else(overtaken)
            };
            let edit = |edit: &mut Edit| edit.update(&incoming, complete);
            let built = catalog::change(database, Some(&incoming), Builds::AtOnce, edit).await;
            let reset = sort_on_disk(false).await;
            built.map_err(|fault| about(&self.owner, fault))?;
            reset?;
            lifecycle::build_words(database, &incoming, &self.record).await;
        }
        meter.add(self.records());
        Ok(())
    }
}

fn about(owner: &Owner, fault: Fault) -> Error {
    Error::from(fault).context(format_args!("the plugin \"{owner}\""))
}
