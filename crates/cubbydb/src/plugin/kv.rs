//! The key-value store: a collection that every plugin has, read by key.

use std::borrow::Cow;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Description, Entry, Plugin, Secrets, Versioned};
use crate::backend::Read;
use crate::error::{Error, Quoted, Result};
use crate::key::{Key, KeyRange, Revision};
use crate::limits;
use crate::table::{Handle, decode};
use crate::write::Step;

/// A plugin's key-value store. Values are any JSON, with the same rules as documents.
///
/// A `settings:` key that the manifest types as `secret` is stored encrypted.
#[derive(Debug, Clone)]
pub struct Kv {
    plugin: Plugin,
    prefix: &'static str,
    ttl: Option<Duration>,
}

impl Kv {
    pub(super) fn new(plugin: Plugin, prefix: &'static str) -> Self {
        Self { plugin, prefix, ttl: None }
    }

    /// A handle whose writes expire `ttl` later. A write through one without clears the key's expiry.
    #[must_use]
    pub fn with_ttl(&self, ttl: Duration) -> Self {
        Self { ttl: Some(ttl), ..self.clone() }
    }

    /// The value of a key.
    pub async fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let key = self.full(key)?;
        self.handle().get(&key, |stored| self.value(&key, stored)).await
    }

    /// The value of a key, and its revision.
    pub async fn get_versioned<T: DeserializeOwned>(
        &self,
        key: &str,
    ) -> Result<Option<Versioned<T>>> {
        let key = self.full(key)?;
        let found = self.handle().get_versioned(&key, |stored| self.value(&key, stored)).await?;
        Ok(found.map(Versioned::new))
    }

    /// Creates or replaces a value.
    pub async fn set<T: Serialize + ?Sized>(&self, key: &str, value: &T) -> Result<()> {
        self.handle().apply(&self.setting(key, value)?).await.map(drop)
    }

    /// A key's revision, times and expiry, without reading its value.
    pub async fn describe(&self, key: &str) -> Result<Option<Description>> {
        Description::of(&self.handle(), &self.full(key)?).await
    }

    /// Makes a key expire `ttl` from now or, given `None`, never. Gives whether it existed.
    /// Its value stays as it is, and it has a new revision.
    pub async fn expire(&self, key: &str, ttl: Option<Duration>) -> Result<bool> {
        Ok(self.handle().count(&Step::expire(&self.full(key)?, ttl)?).await? > 0)
    }

    /// Removes a key, and gives whether it existed.
    pub async fn delete(&self, key: &str) -> Result<bool> {
        Ok(self.handle().count(&Step::delete(&self.full(key)?)?).await? > 0)
    }

    /// Stores a value if the key's revision is `expected` or, given `None`, if there is no such key.
    /// Gives the new revision, or `None` if nothing was stored.
    pub async fn compare_and_set<T: Serialize + ?Sized>(
        &self,
        key: &str,
        expected: Option<&Revision>,
        value: &T,
    ) -> Result<Option<Revision>> {
        self.handle().revise(&self.setting_if(key, expected, value)?).await
    }

    /// Removes a key if it still has this revision, and gives whether it did.
    pub async fn compare_and_delete(&self, key: &str, expected: &Revision) -> Result<bool> {
        let step = Step::compare_and_delete(&self.full(key)?, expected)?;
        Ok(self.handle().apply(&step).await?.is_some())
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
        let handle = self.handle();
        let rows = handle
            .read(|reads| Read { max_bytes, ..reads.id_range("id, data", &range, limit) })
            .await?;
        limits::check(rows.bytes(), max_bytes, "bytes in a reply").map_err(Self::advise_paging)?;
        let entries = rows.iter().map(|row| {
            let key = row.text(0)?;
            let value = self.value(key, row.text(1)?)?;
            Ok(Entry { key: key.strip_prefix(self.prefix).unwrap_or(key).to_owned(), value })
        });
        entries.collect()
    }

    pub(crate) fn advise_paging(error: Error) -> Error {
        error.with_suggestion("page through the keys with \"after\" and \"limit\"")
    }

    pub(super) fn setting<T: Serialize + ?Sized>(&self, key: &str, value: &T) -> Result<Step> {
        let key = self.full(key)?;
        Step::put(&key, self.secrets().stored(&key, value)?, self.ttl)
    }

    pub(super) fn setting_if<T: Serialize + ?Sized>(
        &self,
        key: &str,
        expected: Option<&Revision>,
        value: &T,
    ) -> Result<Step> {
        let key = self.full(key)?;
        Step::compare_and_set(&key, expected, self.secrets().stored(&key, value)?, self.ttl)
    }

    pub(super) fn handle(&self) -> Handle {
        self.plugin.handle(&self.plugin.loaded.kv)
    }

    pub(super) fn full(&self, key: &str) -> Result<String> {
        Ok([self.prefix, Key::new(key)?.as_str()].concat())
    }

    fn secrets(&self) -> Secrets<'_> {
        let keys = self.plugin.database().host.keys.as_ref();
        Secrets { manifest: self.plugin.manifest(), keys }
    }

    /// The value that the JSON stored under a whole key stands for.
    fn value<T: DeserializeOwned>(&self, key: &str, stored: &str) -> Result<T> {
        match self.secrets().revealed(key, stored)? {
            Cow::Borrowed(json) => decode(key, json),
            // The parser's own message would quote the secret.
            Cow::Owned(json) => serde_json::from_str(&json).map_err(|_| {
                Error::invalid(format!(
                    "the secret {} does not fit the type asked for",
                    Quoted(key)
                ))
            }),
        }
    }
}
