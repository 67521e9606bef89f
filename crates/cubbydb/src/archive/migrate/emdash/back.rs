//! The way back: an EmDash site as a sink.

use super::order::CreationOrder;
use super::seen::{Seen, part_of};
use super::site::Site;
use crate::archive::migrate::origin::{Origin, Program};
use crate::archive::migrate::{Handback, LeftBehind};
use crate::archive::scan::Scan;
use crate::archive::stream::{Part, Parts, Place, pump};
use crate::archive::transfer::Meter;
use crate::archive::{Stage, Transfer};
use crate::backend::Backend;
use crate::catalog::{KV, TableName};
use crate::clock::Timestamp;
use crate::error::{Error, ErrorKind, Result};
use crate::plugin::{SETTINGS, Secrets};
use crate::sql::archive::StoredRow;
use crate::sql::archive::foreign::option_prefix;
use crate::store::Store;

/// Makes an EmDash site hold the documents and key-value pairs of the store's plugins, in one
/// transaction. It changes none of the store's records. Stop the writers of both first.
///
/// What has been deleted from the store since [`migrate`](crate::archive::migrate) goes from the site
/// too, and what never came over stays. If the site has written since where the store has taken over,
/// this fails and changes nothing, unless [`Transfer::replace`] is set.
pub async fn hand_back(store: &Store, site: &Origin, transfer: &Transfer) -> Result<Handback> {
    if !matches!(site.program, Program::EmDash) {
        return Err(Error::new(ErrorKind::Unsupported, "data can go back only to EmDash"));
    }
    let seen = Seen::read(store).await?;
    let scan = Scan::start(store, &Transfer { plugins_only: true, ..Transfer::new() }).await?;
    let meter = transfer.meter(Stage::Copying, scan.header.records);
    let (file, transaction, tables) = site.begin().await?;

    let (order, outcome) = (CreationOrder::default(), Handback::default());
    let mut sink = Sink { site: Site::new(tables, seen, transfer.replace).await?, order, outcome };
    pump(|out| scan.send(out), |parts| sink.receive(parts, meter)).await?;
    let seen = sink.site.into_seen().await?;
    transaction.commit().await?;
    drop(transaction);
    if let Some(file) = file {
        file.close().await?;
    }

    // The site is whole either way, so a store that cannot be written is no failure.
    if let Err(error) = seen.write(store).await {
        tracing::warn!("the store has not noted the move, so another needs --replace: {error}");
    }
    Ok(sink.outcome)
}

fn is_queue(section: &str) -> bool {
    matches!(section.parse(), Ok(TableName::Queue(_)))
}

struct Sink {
    site: Site,
    order: CreationOrder,
    outcome: Handback,
}

impl Sink {
    async fn receive(&mut self, mut parts: Parts, mut meter: Meter) -> Result<()> {
        // The store may have nothing left of these, and so never mention them.
        let taken_over = self.site.seen.clone();
        for (plugin, part) in taken_over.parts() {
            self.site.empty(plugin, part).await?;
        }
        let (mut plugin, mut collection) = (String::new(), String::new());
        loop {
            let (part, place) = (parts.recv().await, Place(&plugin, &collection));
            if let Some(Part::Rows(rows)) = part {
                let count = rows.len() as u64;
                if collection == KV {
                    self.pairs(&plugin, rows).await?;
                } else if is_queue(&collection) {
                    let left =
                        |row: &StoredRow| LeftBehind::new(place, &row.id, "EmDash has no queues");
                    self.outcome.left_behind.extend(rows.iter().map(left));
                } else {
                    let rows = rows.into_iter().filter_map(|row| self.order.push(row)).collect();
                    self.documents(place, rows).await?;
                }
                meter.add(count);
                continue;
            }
            let last = Vec::from_iter(self.order.finish());
            self.documents(place, last).await?;
            match part {
                Some(Part::Plugin(declared)) => plugin = declared.id,
                Some(Part::Collection(section)) => {
                    collection = section.name;
                    if collection != KV && !is_queue(&collection) {
                        self.site.empty(&plugin, &collection).await?;
                    }
                }
                _ => return Ok(()),
            }
        }
    }

    async fn documents(&mut self, place: Place<'_>, rows: Vec<(StoredRow, String)>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let columns = |(row, created_at): (StoredRow, String)| {
            self.count(&row);
            let updated_at = Timestamp::from_millis(row.updated_at).to_string();
            [row.id, row.data, row.revision, created_at, updated_at]
        };
        let (rows, tables) = (rows.into_iter().map(columns).collect::<Vec<_>>(), &self.site.tables);
        let written = tables.write(tables.sql.put_documents((place.0, place.1), &rows)).await;
        written.map_err(|error| error.context(place))
    }

    async fn pairs(&mut self, plugin: &str, rows: Vec<StoredRow>) -> Result<()> {
        let (prefix, mut options) = (option_prefix(plugin), Vec::new());
        for row in rows {
            let reason = if self.site.seen.leaves.has_pair(plugin, &row.id) {
                // The site has gone on with settings of its own, so the store's are out of date.
                if row.id.starts_with(SETTINGS) {
                    continue;
                }
                "the site has kept this plugin's key-value store all along"
            } else if Secrets::looks_sealed(&row.id, &row.data) {
                "it is encrypted under the store's key, so it has to be set again in EmDash"
            } else {
                self.site.empty(plugin, part_of(&row.id)).await?;
                self.count(&row);
                options.push([format!("{prefix}{}", row.id), row.data, row.revision]);
                continue;
            };
            self.outcome.left_behind.push(LeftBehind::new(Place(plugin, KV), &row.id, reason));
        }
        let tables = &self.site.tables;
        let written = tables.write(tables.sql.put_options(&options)).await;
        written.map_err(|error| error.context(Place(plugin, KV)))
    }

    fn count(&mut self, row: &StoredRow) {
        self.outcome.written += 1;
        self.outcome.no_longer_expiring += u64::from(row.expires_at.is_some());
    }
}
