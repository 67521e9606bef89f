//! Single records by their ids: documents, key-value pairs, messages and the host's keys.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::value::RawValue;

use super::{HOST, KV, Operator};
use crate::backend::{Read, Row};
use crate::catalog::TableName;
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::json::Document;
use crate::key::{Key, KeyRange};
use crate::manifest::Manifest;
use crate::plugin::Secrets;
use crate::provider::{Record, Removal, StorageProvider};
use crate::table::{BoundTable, Handle};
use crate::write::{Put, Step};
use crate::{limits, message};

const COLUMNS: &str = "id, revision, created_at, updated_at, expires_at, data";

/// A record as an operator may see it.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stored {
    /// Its id or key.
    pub id: String,
    /// What tells this write from later ones.
    pub revision: String,
    /// Its JSON or, for a key of the host's, its text. A secret has none, nor has what cannot be read.
    pub text: Option<String>,
    /// Whether it is a secret setting.
    pub secret: bool,
    /// Why it cannot be read.
    pub problem: Option<String>,
    /// When it was first written, if that is known.
    pub created_at: Option<Timestamp>,
    /// When it was last written, if that is known.
    pub updated_at: Option<Timestamp>,
    /// When it expires.
    pub expires_at: Option<Timestamp>,
}

/// Some records in the order of their ids.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    /// They end early after 8 MiB.
    pub items: Vec<Stored>,
    /// Whether more follow the last.
    pub has_more: bool,
}

/// What a write must find, or else change nothing.
#[derive(Debug, Clone, Copy)]
pub enum Expected<'a> {
    /// Whatever is there.
    Anything,
    /// No record.
    Nothing,
    /// A record with this [revision](Stored::revision). It keeps its expiry.
    Revision(&'a str),
}

/// One table's records.
pub struct Records(Source);

enum Source {
    Plugin(Box<PluginTable>),
    Host(Arc<dyn StorageProvider>),
}

struct PluginTable {
    handle: Handle,
    name: TableName,
    manifest: Manifest,
}

impl Operator {
    /// The records at a place as [`Found`](super::Found) names it.
    pub async fn records(&self, plugin: &str, collection: &str) -> Result<Records> {
        if (plugin, collection) == (HOST, KV) {
            self.0.check_setup()?;
            return Ok(Records(Source::Host(self.0.provider())));
        }
        let name = collection.parse().unwrap_or(TableName::Collection(collection.to_owned()));
        let (owner, record, table) = self.table(plugin, &name).await?;
        let bound = BoundTable::new(self.database(), &owner, &name, table, None);
        let handle = Handle::direct(Arc::new(bound.of_operator()));
        let table = PluginTable { handle, name, manifest: record.manifest(plugin) };
        Ok(Records(Source::Plugin(Box::new(table))))
    }
}

impl Records {
    /// The record with this id.
    pub async fn get(&self, id: &str) -> Result<Option<Stored>> {
        match &self.0 {
            Source::Host(provider) => Ok(provider.record(id).await?.map(of_host)),
            Source::Plugin(table) => {
                let key = Key::new(id)?;
                let rows = table.handle.read(|reads| reads.one(COLUMNS, &key)).await?;
                rows.first().map(|row| table.stored(row)).transpose()
            }
        }
    }

    /// Up to `limit` records, from 1 to 100, whose ids start with `prefix` and come after `after`.
    pub async fn list(&self, prefix: &str, after: Option<&str>, limit: usize) -> Result<Listing> {
        let limit = limit.clamp(1, limits::PAGE_ITEMS);
        Key::check_page(prefix, after.unwrap_or_default(), Some(limit))?;
        match &self.0 {
            Source::Host(provider) => list_host(&**provider, prefix, after, limit).await,
            Source::Plugin(table) => {
                let (range, max_bytes) = (KeyRange::new(prefix, after), limits::PAGE_BYTES);
                let read = table.handle.read(|reads| Read {
                    max_bytes,
                    ..reads.id_range(COLUMNS, &range, Some(limit + 1))
                });
                let rows = read.await?;
                // The row that ends a read early only tells that more follow.
                let has_more = rows.len() > limit || rows.len() > 1 && rows.bytes() > max_bytes;
                let shown = rows.iter().take(rows.len() - usize::from(has_more));
                let items = shown.map(|row| table.stored(row)).collect::<Result<_>>()?;
                Ok(Listing { items, has_more })
            }
        }
    }

    /// Stores JSON, or any text for the host. Gives whether it found what it expected.
    pub async fn set(&self, id: &str, text: &str, expected: Expected<'_>) -> Result<bool> {
        let provider = match &self.0 {
            Source::Plugin(table) => return table.set(id, text, expected).await,
            Source::Host(provider) => provider,
        };
        match expected {
            Expected::Anything => provider.set(id, text).await.map(|()| true),
            Expected::Nothing => provider.compare_and_set(id, None, text).await,
            Expected::Revision(revision) => {
                let record = provider.record(id).await?.filter(|it| it.version == revision);
                let Some(present) = record.and_then(|it| it.value) else { return Ok(false) };
                provider.compare_and_set(id, Some(&present?), text).await
            }
        }
    }

    /// Removes a record, given a revision only if it still has that. Gives whether it did.
    pub async fn delete(&self, id: &str, revision: Option<&str>) -> Result<bool> {
        match &self.0 {
            Source::Host(provider) => {
                let is_wanted = |it: &Record| revision.is_none_or(|wanted| it.version == wanted);
                let record = provider.record(id).await?.filter(is_wanted);
                let removals = Vec::from_iter(record.map(|it| Removal::new(it, None)));
                Ok(!provider.delete_unchanged(&removals).await?.is_empty())
            }
            Source::Plugin(table) => match revision {
                None => Ok(table.handle.count(&Step::delete(id)?).await? > 0),
                Some(revision) => {
                    let step = Step::DeleteIf { key: Key::new(id)?, expected: revision.parse()? };
                    Ok(table.handle.apply(&step).await?.is_some())
                }
            },
        }
    }
}

impl PluginTable {
    fn secrets(&self) -> Option<Secrets<'_>> {
        let keys = self.handle.bound.database.host.keys.as_ref();
        (self.name == TableName::Kv).then_some(Secrets { manifest: &self.manifest, keys })
    }

    fn stored(&self, row: Row<'_>) -> Result<Stored> {
        let (id, data) = (row.text(0)?, row.text(5)?);
        let time = |column| row.integer(column).ok().map(Timestamp::from_millis);
        let secret = self.secrets().is_some_and(|secrets| secrets.hides(id, data));
        let is_message = matches!(self.name, TableName::Queue(_));
        let text = if is_message { message::contents(data).0 } else { data };
        Ok(Stored {
            id: id.to_owned(),
            revision: row.text(1)?.to_owned(),
            text: (!secret).then(|| text.to_owned()),
            secret,
            problem: None,
            created_at: time(2),
            updated_at: time(3).filter(|_| !is_message),
            expires_at: time(4),
        })
    }

    async fn set(&self, id: &str, text: &str, expected: Expected<'_>) -> Result<bool> {
        if matches!(self.name, TableName::Queue(_)) {
            return Err(Error::invalid("a message cannot be changed"));
        }
        let value: &RawValue = serde_json::from_str(text)
            .map_err(|cause| Error::invalid(format!("the value is not valid JSON: {cause}")))?;
        let document =
            self.secrets().map_or_else(|| Document::new(value), |it| it.stored(id, value))?;
        let step = match expected {
            Expected::Anything => Step::put(id, document, None)?,
            Expected::Nothing => Step::PutIf { put: Put::new(id, document, None)?, expected: None },
            Expected::Revision(revision) => {
                let put = Put::new(id, document, self.time_left(id).await?)?;
                Step::PutIf { put, expected: Some(revision.parse()?) }
            }
        };
        Ok(self.handle.apply(&step).await?.is_some())
    }

    async fn time_left(&self, id: &str) -> Result<Option<Duration>> {
        let expiry = self.handle.describe(id).await?.first().and_then(|row| row.integer(3).ok());
        let left = |at: i64| at.saturating_sub(self.handle.bound.database.now()).max(1);
        Ok(expiry.map(|at| Duration::from_millis(left(at).unsigned_abs())))
    }
}

/// One by one, so that a value which cannot be decrypted hides no other.
async fn list_host(
    provider: &dyn StorageProvider,
    prefix: &str,
    after: Option<&str>,
    limit: usize,
) -> Result<Listing> {
    let mut keys = provider.list_page(prefix, after, limit + 1).await?.into_iter();
    let (mut items, mut bytes) = (Vec::new(), 0);
    while items.len() < limit
        && bytes < limits::PAGE_BYTES
        && let Some(key) = keys.next()
    {
        let record = provider.record(&key).await?;
        bytes += record.as_ref().and_then(Record::text).map_or(0, str::len);
        items.extend(record.map(of_host));
    }
    Ok(Listing { items, has_more: keys.next().is_some() })
}

fn of_host(Record { key, value, written_at, version, .. }: Record) -> Stored {
    let problem = value.as_ref().and_then(|value| value.as_ref().err()).map(Error::to_string);
    Stored {
        id: key,
        revision: version,
        text: value.and_then(Result::ok),
        secret: false,
        problem,
        created_at: None,
        updated_at: written_at,
        expires_at: None,
    }
}
