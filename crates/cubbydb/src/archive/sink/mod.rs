//! A store as a sink.
//!
//! Each plugin arrives under a staging id, in tables of its own. They are read back and indexed, and
//! then one write puts them in the place of what the store held. Until then that stays as it was.

mod catalog;
pub(super) mod elsewhere;
pub(super) mod insert;
mod staged;

pub(super) use catalog::{holds_records, mark, unmark};
use staged::Staged;

use super::stream::{self, Header, Part, Parts, Sender};
use super::{Report, Stage, Transfer};
use crate::catalog::unfinished::Unfinished;
use crate::catalog::{Owner, settings};
use crate::database::Database;
use crate::error::{Error, ErrorKind, Result};
use crate::retention::Preset;
use crate::setup::Setup;
use crate::store::Store;

pub(super) struct Target<'a> {
    store: &'a Store,
    database: &'a Database,
    header: Header,
    transfer: &'a Transfer,
    plugins: Vec<Staged>,
}

fn out_of_order() -> Error {
    Error::new(ErrorKind::Corrupt, "the backup is damaged: its lines are not in order")
}

impl<'a> Target<'a> {
    pub(super) async fn start(
        store: &'a Store,
        header: &Header,
        transfer: &'a Transfer,
    ) -> Result<Self> {
        header.retention_preset.as_deref().map(str::parse::<Preset>).transpose()?;
        let (database, header) = (&*store.0, header.clone());
        // Moving just the keys into the database is how a host gives up its other backend.
        if !transfer.keys_only {
            settings::require(database, Setup::Provider).await?;
        }
        let target = Self { store, database, header, transfer, plugins: Vec::new() };
        // A store that holds records is whole until the switch. An empty one would only look it.
        if !target.check_room().await? && !transfer.keys_only {
            mark(database, Unfinished::Restore).await?;
        }
        catalog::drop_staged(database).await?;
        Ok(target)
    }

    pub(super) async fn receive<F: Future<Output = Result<()>>>(
        mut self,
        source: impl FnOnce(Sender) -> F,
    ) -> Result<Report> {
        let received = async {
            let records = stream::pump(source, |parts| self.stage(parts)).await?;
            self.finish(records).await
        };
        let received = received.await;
        if received.is_err()
            && let Err(error) = catalog::drop_staged(self.database).await
        {
            tracing::warn!(
                "what had arrived takes up room until the next restore or copy: {error}"
            );
        }
        received
    }

    /// Gives whether the store holds records, and fails if it does and must keep them.
    async fn check_room(&self) -> Result<bool> {
        let holds_records = catalog::holds_records(self.store, self.transfer).await?;
        if holds_records && !self.transfer.replace {
            let error = Error::invalid("the target already holds data");
            return Err(error.with_suggestion("pass --replace to put this in its place"));
        }
        Ok(holds_records)
    }

    /// Gives the number of records.
    async fn stage(&mut self, mut parts: Parts) -> Result<u64> {
        let mut meter = self.transfer.meter(Stage::Copying, self.header.records);
        let mut loader = insert::Loader::new(self.database);
        let mut is_covered = true;
        while let Some(part) = parts.recv().await {
            match part {
                Part::Plugin(declared) => {
                    let owner = declared.owner()?;
                    is_covered = self.transfer.covers(&owner);
                    if self.plugins.iter().any(|plugin| plugin.owner == owner) {
                        return Err(out_of_order());
                    } else if is_covered {
                        loader.commit().await?;
                        self.plugins.push(Staged::create(self.database, &declared).await?);
                    }
                }
                _ if !is_covered => {}
                Part::Collection(section) => {
                    let plugin = self.plugins.last_mut().ok_or_else(out_of_order)?;
                    plugin.begin(&mut loader, section).await?;
                }
                Part::Rows(rows) => {
                    let plugin = self.plugins.last_mut().ok_or_else(out_of_order)?;
                    plugin.add(&mut loader, &rows).await?;
                    meter.add(rows.len() as u64);
                }
            }
        }
        loader.commit().await?;
        Ok(meter.done())
    }

    async fn finish(&self, records: u64) -> Result<Report> {
        let mut meter = self.transfer.meter(Stage::Verifying, records);
        for plugin in &self.plugins {
            plugin.verify(self.database, &mut meter).await?;
        }
        let mut meter = self.transfer.meter(Stage::Indexing, records);
        for plugin in &self.plugins {
            plugin.build_indexes(&self.store.0, &mut meter).await?;
        }
        // Someone may have written to the store since the start.
        self.check_room().await?;

        let host = self
            .plugins
            .iter()
            .find(|plugin| plugin.owner == Owner::Host)
            .ok_or_else(out_of_order)?;
        let mut report = Report::new(&self.header, records);
        let provider = self.database.host.provider.is_some().then(|| self.store.stored_provider());
        if let Some(provider) = &provider {
            let meter = self.transfer.meter(Stage::Copying, host.records());
            elsewhere::replace(self.database, &**provider, host, meter).await?;
            report.warnings.extend((host.records() > 0).then(|| elsewhere::WARNING.to_owned()));
        }
        catalog::switch(self.database, &self.plugins, &self.header, self.transfer).await?;
        if let Some(provider) = provider {
            elsewhere::unmark(&*provider, Unfinished::Restore).await?;
        }
        report.warnings.extend(
            self.try_encryption()
                .await
                .err()
                .map(|error| format!("the target's key does not fit the host's values: {error}")),
        );
        Ok(report)
    }

    /// Values arrive as they were stored, which may be in clear or under another key.
    async fn try_encryption(&self) -> Result<()> {
        if self.database.host.keys.is_some() {
            let provider = self.store.provider();
            for key in provider.list_page("", None, 1).await? {
                provider.get(&key).await?;
            }
        }
        Ok(())
    }
}
