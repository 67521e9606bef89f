//! Every record of a store that holds some text.

use std::sync::Arc;

use futures_util::TryStreamExt;
use serde::Serialize;

use super::Operator;
use super::needle::Needle;
use crate::catalog::{Owner, TableName};
use crate::encryption::is_sealed;
use crate::error::{Error, Result};
use crate::manifest::Manifest;
use crate::plugin::Secrets;
use crate::provider::{Record, StorageProvider};
use crate::table::SqlProvider;
use crate::{json, message};

/// A record that holds the text.
#[derive(Debug, Clone, Serialize)]
pub struct Found {
    /// Its plugin, or [`HOST`](super::HOST).
    pub plugin: String,
    /// Its collection, [`KV`](super::KV), or `$queue:` and the name of its queue.
    pub collection: String,
    /// Its id or key.
    pub id: String,
    /// The text with what stands around it.
    #[serde(skip)]
    pub excerpt: String,
    /// The record as JSON, unless it is a secret or cannot be read.
    #[serde(skip)]
    pub data: Option<String>,
}

/// What the next few hundred records gave.
#[derive(Debug, Clone, Default)]
pub struct Findings {
    /// Those that hold the text.
    pub found: Vec<Found>,
    /// How many were read.
    pub examined: u64,
    /// How many of the host's values could not be decrypted, so that only their keys were looked at.
    pub unreadable: u64,
}

/// A table to look through.
pub(super) struct Place {
    owner: Owner,
    name: TableName,
    manifest: Manifest,
    pub(super) records: Arc<dyn StorageProvider>,
}

impl Operator {
    /// Looks through every document, key-value pair, message and key of the host's, without regard to
    /// case. `each` is told of each batch, and may end the search by failing.
    ///
    /// A secret setting is found by its key alone, so that nobody can guess it piece by piece.
    pub async fn find<E: From<Error>, F: Future<Output = Result<(), E>>>(
        &self,
        text: &str,
        mut each: impl FnMut(Findings) -> F,
    ) -> Result<(), E> {
        let needle = Needle::new(text)?;
        for place in self.places().await? {
            let mut pages = place.records.scan("", true);
            while let Some(page) = pages.try_next().await? {
                each(place.examine(&needle, page).0).await?;
            }
        }
        Ok(())
    }

    /// The tables of plugins that are removed, and those no longer declared, are among them.
    pub(super) async fn places(&self) -> Result<Vec<Place>> {
        self.0.check_setup()?;
        let (database, mut places) = (self.database(), Vec::new());
        for (owner, record) in database.catalog(None).await?.owners {
            let Some(id) = owner.plugin_id() else { continue };
            for (name, table) in &record.tables {
                let records = SqlProvider::of(database, &owner, name, table);
                let records = Arc::new(records.at_time(self.0.now()).of_operator());
                let manifest = record.manifest(id);
                places.push(Place { owner: owner.clone(), name: name.clone(), manifest, records });
            }
        }
        let (manifest, records) = (Manifest::named(super::HOST), self.0.provider());
        places.push(Place { owner: Owner::Host, name: TableName::Kv, manifest, records });
        Ok(places)
    }
}

impl Place {
    /// Also gives the records that hold the text.
    pub(super) fn examine(&self, needle: &Needle, page: Vec<Record>) -> (Findings, Vec<Record>) {
        let mut findings = Findings { examined: page.len() as u64, ..Findings::default() };
        let mut holders = Vec::new();
        for record in page {
            findings.unreadable += u64::from(self.readable(&record).is_none());
            if let Some(found) = self.found(needle, &record) {
                findings.found.push(found);
                holders.push(record);
            }
        }
        (findings, holders)
    }

    /// Ciphertext holds any short text by chance.
    fn readable<'r>(&self, record: &'r Record) -> Option<&'r str> {
        record.text().filter(|text| !(self.owner == Owner::Host && is_sealed(text)))
    }

    fn found(&self, needle: &Needle, record: &Record) -> Option<Found> {
        let secrets = Secrets { manifest: &self.manifest, keys: None };
        let is_setting = self.name == TableName::Kv && self.owner != Owner::Host;
        let stored =
            self.readable(record).filter(|text| !(is_setting && secrets.hides(&record.key, text)));
        let in_value = |stored| match (&self.owner, &self.name) {
            (Owner::Host, _) => needle.in_text(stored),
            (_, TableName::Queue(_)) => {
                let (body, error) = message::contents(stored);
                needle.in_json(body).or_else(|| needle.in_text(&error?))
            }
            _ => needle.in_json(stored),
        };
        let excerpt = stored.and_then(in_value).or_else(|| needle.in_text(&record.key))?;
        let as_json = if self.owner == Owner::Host { json::quote } else { str::to_owned };
        Some(Found {
            plugin: self.owner.to_string(),
            collection: self.name.to_string(),
            id: record.key.clone(),
            excerpt,
            data: stored.map(as_json),
        })
    }
}
