//! The key-value store: a collection that every plugin has, read by key.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::records::{Records, decode};
use super::{Entry, Plugin, Versioned};
use crate::backend::Read;
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::key::{Key, KeyRange, Revision};
use crate::limits;

pub(super) const SETTINGS: &str = "settings:";

/// A plugin's key-value store. Values are any JSON, with the same rules as documents.
#[derive(Debug, Clone)]
pub struct Kv {
    plugin: Plugin,
    prefix: &'static str,
}

impl Kv {
    pub(super) fn new(plugin: Plugin, prefix: &'static str) -> Self {
        Self { plugin, prefix }
    }

    /// The value of a key.
    pub async fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        self.records().get(&self.full(key)?).await
    }

    /// The value of a key, and its revision.
    pub async fn get_versioned<T: DeserializeOwned>(
        &self,
        key: &str,
    ) -> Result<Option<Versioned<T>>> {
        self.records().get_versioned(&self.full(key)?).await
    }

    /// Creates or replaces a value.
    pub async fn set<T: Serialize + ?Sized>(&self, key: &str, value: &T) -> Result<()> {
        self.records().put(&self.writable(key)?, value).await
    }

    /// Removes a key, and gives whether it existed.
    pub async fn delete(&self, key: &str) -> Result<bool> {
        Ok(self.records().delete(vec![Key::new(&self.full(key)?)?]).await? > 0)
    }

    /// Stores a value if the key's revision is `expected` or, given `None`, if there is no such key.
    /// Gives the new revision, or `None` if nothing was stored.
    pub async fn compare_and_set<T: Serialize + ?Sized>(
        &self,
        key: &str,
        expected: Option<&Revision>,
        value: &T,
    ) -> Result<Option<Revision>> {
        self.records().compare_and_set(&self.writable(key)?, expected, value).await
    }

    /// Removes a key if it still has this revision, and gives whether it did.
    pub async fn compare_and_delete(&self, key: &str, expected: &Revision) -> Result<bool> {
        self.records().compare_and_delete(&self.full(key)?, expected).await
    }

    /// Every entry whose key starts with `prefix`, literally and in the same case, in code-point order.
    pub async fn list<T: DeserializeOwned>(&self, prefix: &str) -> Result<Vec<Entry<T>>> {
        self.list_within(prefix, None, None, usize::MAX).await
    }

    /// Like [`list`](Self::list), but at most `limit` entries, starting after the key `after`.
    pub async fn list_page<T: DeserializeOwned>(
        &self,
        prefix: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Entry<T>>> {
        self.list_within(prefix, after, Some(limit), usize::MAX).await
    }

    /// Fails as soon as the entries are known to be over `max_bytes`.
    pub(crate) async fn list_within<T: DeserializeOwned>(
        &self,
        prefix: &str,
        after: Option<&str>,
        limit: Option<usize>,
        max_bytes: usize,
    ) -> Result<Vec<Entry<T>>> {
        let [prefix, after] =
            [prefix, after.unwrap_or_default()].map(|part| [self.prefix, part].concat());
        Key::check_page(&prefix, &after, limit)?;
        let range = KeyRange::new(&prefix, Some(&after));
        let records = self.records();
        let rows = records
            .read(|reads| Read { max_bytes, ..reads.id_range("id, data", &range, limit) })
            .await?;
        limits::check(rows.bytes(), max_bytes, "bytes in a reply").map_err(Self::advise_paging)?;
        let entries = rows.iter().map(|row| {
            let key = row.text(0)?;
            let key = key.strip_prefix(self.prefix).unwrap_or(key);
            Ok(Entry { key: key.to_owned(), value: decode(key, row.text(1)?)? })
        });
        entries.collect()
    }

    pub(crate) fn advise_paging(error: Error) -> Error {
        error.with_suggestion("page through the keys with \"after\" and \"limit\"")
    }

    fn records(&self) -> Records {
        self.plugin.records(&self.plugin.loaded.kv)
    }

    fn full(&self, key: &str) -> Result<String> {
        Ok([self.prefix, Key::new(key)?.as_str()].concat())
    }

    /// A secret setting is never stored in clear.
    fn writable(&self, key: &str) -> Result<String> {
        let key = self.full(key)?;
        let secrets = &self.plugin.manifest().secret_settings;
        match key.strip_prefix(SETTINGS).filter(|name| secrets.contains(*name)) {
            Some(name) => {
                let message = format!(
                    "the setting {} is a secret, and the store has no key to encrypt it",
                    Quoted(name)
                );
                Err(Error::new(ErrorKind::Unsupported, message))
            }
            None => Ok(key),
        }
    }
}
