//! A store as a source.

use std::sync::Arc;

use futures_util::TryStreamExt;

use super::Transfer;
use super::declared::Declared;
use super::stream::{Header, Part, Place, Section, Sender, stopped};
use crate::backend::{Executor, Fault};
use crate::catalog::unfinished::{self, UNFINISHED_KEY};
use crate::catalog::{Catalog, KV, Owner, settings};
use crate::error::{Error, Result};
use crate::json;
use crate::provider::{Record, StorageProvider};
use crate::setup::Setup;
use crate::sql::archive::{Moves, StoredRow};
use crate::sql::{Dialect, Table};
use crate::store::Store;
use crate::upkeep::foreign_tables;

/// Reads one table's rows in creation order.
pub(super) struct Batches<'a> {
    executor: &'a dyn Executor,
    moves: Moves<'a>,
    after: i64,
    /// Where there is no snapshot, this ends the walk, and keeps a recreated id from coming twice.
    last: i64,
}

impl<'a> Batches<'a> {
    pub(super) fn new(executor: &'a dyn Executor, moves: Moves<'a>, last: i64) -> Self {
        Self { executor, moves, after: i64::MIN, last }
    }

    pub(super) async fn next(&mut self) -> Result<Option<Vec<StoredRow>>> {
        let rows = self.executor.read(self.moves.batch(self.after, self.last)).await?;
        let rows = StoredRow::read(&rows)?;
        let Some(last) = rows.last() else { return Ok(None) };
        self.after = last.sequence;
        Ok(Some(rows))
    }
}

enum Item {
    Plugin(Declared),
    Table(Section, Table),
    /// The host's keys, where they are not in the database.
    Keys(Arc<dyn StorageProvider>, i64),
}

pub(super) struct Scan {
    pub(super) header: Header,
    executor: Arc<dyn Executor>,
    dialect: &'static dyn Dialect,
    items: Vec<Item>,
}

impl Scan {
    /// Takes the snapshot, if the backend has them.
    pub(super) async fn start(store: &Store, transfer: &Transfer) -> Result<Self> {
        let (database, dialect) = (&store.0, store.0.dialect);
        unfinished::check(database).await?;
        if !transfer.keys_only {
            settings::require(database, Setup::Provider).await?;
        }
        let snapshot = database.backend.snapshot().await?;
        let is_snapshot = snapshot.is_some() && database.host.provider.is_none();
        let executor = snapshot.unwrap_or_else(|| Arc::clone(&database.backend) as _);
        let mut setup = settings::setup(&*executor).await?;
        setup.remove(&Setup::Provider);
        let mut header = Header {
            taken_at: store.now(),
            snapshot: is_snapshot,
            retention_preset: settings::preset(&*executor).await?,
            setup,
            records: 0,
            foreign_tables: foreign_tables(&*executor, dialect).await?,
        };
        let (mut items, catalog) = (Vec::new(), Catalog::read(&*executor, dialect, None).await?);
        let covered = catalog.tables().filter(|(owner, ..)| transfer.covers(owner));
        let names: Vec<_> = covered.map(|(.., table)| table.name()).collect();
        if let Some(hold) = dialect.bulk().hold(&names) {
            match executor.write(vec![hold.into()]).await {
                // Reading it fails below, with its name.
                Err(Fault::MissingTable) => {}
                held => held.map(drop)?,
            }
        }
        for (owner, record) in
            catalog.owners.into_iter().filter(|(owner, _)| transfer.covers(owner))
        {
            items.push(Item::Plugin(Declared::of(&owner, &record)));
            if owner == Owner::Host && database.host.provider.is_some() {
                let (provider, count) = (store.stored_provider(), count_keys(store).await?);
                header.records += count.unsigned_abs();
                items.push(Item::Keys(provider, count));
                continue;
            }
            for (name, table) in record.tables {
                let (id, name) = (owner.to_string(), name.to_string());
                let extent = executor.read(Moves { dialect, table: &table }.extent()).await;
                let extent =
                    extent.map_err(|fault| Error::from(fault).context(Place(&id, &name)))?;
                let extent = extent.only()?;
                header.records += extent.integer(0)?.unsigned_abs();
                let last_sequence = extent.integer(1)?.max(extent.integer(2)?);
                items.push(Item::Table(Section { name, last_sequence }, table));
            }
        }
        Ok(Self { header, executor, dialect, items })
    }

    /// Sends everything, and lets go of the snapshot.
    pub(super) async fn send(self, out: Sender) -> Result<()> {
        let send = async |part| out.send(part).await.map_err(stopped);
        for item in self.items {
            match item {
                Item::Plugin(declared) => send(Part::Plugin(declared)).await?,
                Item::Table(section, table) => {
                    let moves = Moves { dialect: self.dialect, table: &table };
                    let mut batches = Batches::new(&*self.executor, moves, section.last_sequence);
                    send(Part::Collection(section)).await?;
                    while let Some(mut rows) = batches.next().await? {
                        rows.retain(|row| {
                            row.expires_at.is_none_or(|end| end > self.header.taken_at.as_millis())
                        });
                        send(Part::Rows(rows)).await?;
                    }
                }
                Item::Keys(provider, count) => {
                    let section = Section { name: KV.to_owned(), last_sequence: count };
                    send(Part::Collection(section)).await?;
                    let (mut pages, mut sequence) = (provider.scan("", true), 0);
                    while let Some(page) = pages.try_next().await? {
                        let mut rows = Vec::new();
                        for record in page.into_iter().filter(|record| record.key != UNFINISHED_KEY)
                        {
                            sequence += 1;
                            rows.push(StoredRow { sequence, ..row_of(record, &self.header)? });
                        }
                        send(Part::Rows(rows)).await?;
                    }
                }
            }
        }
        Ok(())
    }
}

async fn count_keys(store: &Store) -> Result<i64> {
    let provider = store.stored_provider();
    let pages = provider.scan("", false);
    pages.try_fold(0, async |count, page: Vec<Record>| Ok(count + page.len() as i64)).await
}

/// A host key as a database holds it. One without a write time is as old as the transfer.
fn row_of(record: Record, header: &Header) -> Result<StoredRow> {
    let value = record.value.unwrap_or_else(|| Err(Error::corrupt("a provider gave no value")))?;
    let written_at = record.written_at.unwrap_or(header.taken_at);
    Ok(StoredRow::new(record.key, json::quote(&value), written_at.as_millis()))
}
