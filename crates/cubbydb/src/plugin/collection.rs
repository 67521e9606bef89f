//! A collection's calls by id. Its queries are in `queries`.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use indexmap::IndexMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Description, Import, Versioned};
use crate::backend::Read;
use crate::error::{ErrorKind, Result};
use crate::json::Document;
use crate::key::{Key, Revision};
use crate::limits;
use crate::query::{Filter, Update};
use crate::table::{Handle, decode};
use crate::write::{Effect, Put, Step};

/// A declared collection of JSON documents, read and written as `T`.
///
/// Each call is atomic. A failed precondition is a value, such as `None`, and never an error.
pub struct Collection<T = serde_json::Value> {
    pub(super) handle: Handle,
    documents: PhantomData<fn(T) -> T>,
}

impl<T> Collection<T> {
    pub(crate) fn new(handle: Handle) -> Self {
        Self { handle, documents: PhantomData }
    }

    /// The collection's name.
    pub fn name(&self) -> &str {
        self.handle.bound.declaration.name()
    }

    /// A handle whose writes expire `ttl` later. From then on the document is absent for every call.
    ///
    /// Through a handle without one, a write that replaces a document clears its expiry, and
    /// [`update_if`](Self::update_if) and [`upsert`](Self::upsert) keep it.
    #[must_use]
    pub fn with_ttl(&self, ttl: Duration) -> Self {
        Self::new(Handle { ttl: Some(ttl), ..self.handle.clone() })
    }

    /// Whether a document has this id, even if that document is JSON `null`.
    pub async fn exists(&self, id: &str) -> Result<bool> {
        let key = Key::new(id)?;
        Ok(self.handle.read(|reads| reads.one("seq", &key)).await?.first().is_some())
    }

    /// A document's revision, times and expiry, without reading it.
    pub async fn describe(&self, id: &str) -> Result<Option<Description>> {
        Description::of(&self.handle, id).await
    }

    /// Makes a document expire `ttl` from now or, given `None`, never. Gives whether it existed.
    /// Its value stays as it is, and it has a new revision.
    pub async fn expire(&self, id: &str, ttl: Option<Duration>) -> Result<bool> {
        Ok(self.handle.count(&Step::expire(id, ttl)?).await? > 0)
    }

    /// Removes a document, and gives whether it existed.
    pub async fn delete(&self, id: &str) -> Result<bool> {
        Ok(self.handle.count(&Step::delete(id)?).await? > 0)
    }

    /// Removes documents, all or nothing, and gives how many existed.
    pub async fn delete_many(&self, ids: impl IntoIterator<Item: AsRef<str>>) -> Result<u64> {
        self.handle.count(&Step::Delete(batch(ids, |id| Key::new(id.as_ref()))?)).await
    }

    /// Removes a document if it still has this revision, and gives whether it did.
    pub async fn compare_and_delete(&self, id: &str, expected: &Revision) -> Result<bool> {
        Ok(self.handle.apply(&Step::compare_and_delete(id, expected)?).await?.is_some())
    }
}

impl<T: Serialize> Collection<T> {
    /// Creates or replaces a document. A replaced one keeps its place in creation order.
    pub async fn put(&self, id: &str, data: &T) -> Result<()> {
        self.handle.apply(&Step::put(id, Document::new(data)?, self.handle.ttl)?).await.map(drop)
    }

    /// Stores `(id, document)` pairs as if each were put in turn, all or nothing.
    pub async fn put_many<K: AsRef<str>, D: Borrow<T>>(
        &self,
        items: impl IntoIterator<Item = (K, D)>,
    ) -> Result<()> {
        self.put_many_with_ttl(items.into_iter().map(|(id, data)| (id, data, None))).await
    }

    /// Like [`put_many`](Self::put_many), for items that may each have a time to live of their own.
    pub async fn put_many_with_ttl<K: AsRef<str>, D: Borrow<T>>(
        &self,
        items: impl IntoIterator<Item = (K, D, Option<Duration>)>,
    ) -> Result<()> {
        let items = batch(items, |(id, data, ttl)| {
            Put::new(id.as_ref(), Document::new(data.borrow())?, ttl.or(self.handle.ttl))
        })?;
        self.handle.apply(&Step::Put(items)).await.map(drop)
    }

    /// Stores a document if its revision is `expected` or, given `None`, if there is no such document.
    /// Gives the new revision, or `None` if nothing was stored.
    pub async fn compare_and_set(
        &self,
        id: &str,
        expected: Option<&Revision>,
        data: &T,
    ) -> Result<Option<Revision>> {
        let step = Step::compare_and_set(id, expected, Document::new(data)?, self.handle.ttl)?;
        self.handle.revise(&step).await
    }

    /// Starts storing any number of documents, all or nothing, in bounded memory.
    pub async fn import(&self) -> Result<Import<T>> {
        Import::start(&self.handle).await
    }
}

impl<T: DeserializeOwned> Collection<T> {
    /// The document with this id.
    pub async fn get(&self, id: &str) -> Result<Option<T>> {
        self.handle.get(id, |text| decode(id, text)).await
    }

    /// The document with this id, and its revision.
    pub async fn get_versioned(&self, id: &str) -> Result<Option<Versioned<T>>> {
        Ok(self.handle.get_versioned(id, |text| decode(id, text)).await?.map(Versioned::new))
    }

    /// The documents that exist among these ids, in the order asked.
    pub async fn get_many(
        &self,
        ids: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<IndexMap<String, T>> {
        self.get_many_within(ids, usize::MAX).await
    }

    /// Fails as soon as the documents are known to be over `max_bytes`.
    pub(crate) async fn get_many_within(
        &self,
        ids: impl IntoIterator<Item: AsRef<str>>,
        max_bytes: usize,
    ) -> Result<IndexMap<String, T>> {
        let keys = batch(ids, |id| Key::new(id.as_ref()))?;
        let rows = self.handle.read(|reads| Read { max_bytes, ..reads.many(&keys) }).await?;
        limits::check(rows.bytes(), max_bytes, "bytes in a reply")
            .map_err(|error| error.with_suggestion("ask for fewer ids at a time"))?;
        let mut found: HashMap<_, _> =
            rows.iter().map(|row| Ok((row.text(0)?, row.text(1)?))).collect::<Result<_>>()?;
        let asked = keys.iter().filter_map(|key| found.remove_entry(key.as_str()));
        asked.map(|(id, text)| Ok((id.to_owned(), decode(id, text)?))).collect()
    }

    /// Changes a document's fields if it passes the guard, in one atomic step, and gives the whole
    /// new document. The guard's fields need no index; [`Filter::all`] adds no condition.
    ///
    /// Gives `None`, with nothing changed, when the document is absent, is not an object or fails the
    /// guard, or when a counter is not an integer within ±(2^53 − 1) both before and after.
    pub async fn update_if(&self, id: &str, guard: Filter, update: Update) -> Result<Option<T>> {
        self.patch(id, &Step::update_if(id, guard, update, self.handle.ttl)?).await
    }

    /// Like [`update_if`](Self::update_if) with no guard, but an absent document is created first, as
    /// `{}` or as what [`Update::or_create`] gives.
    pub async fn upsert(&self, id: &str, update: Update) -> Result<Option<T>> {
        self.patch(id, &Step::upsert(id, update, self.handle.ttl)?).await
    }

    async fn patch(&self, id: &str, step: &Step) -> Result<Option<T>> {
        let Some(Effect::Document { text, .. }) = self.handle.apply(step).await? else {
            return Ok(None);
        };
        // An invalid argument would tell the caller that nothing has changed.
        decode(id, &text)
            .map(Some)
            .map_err(|error| error.with_kind(ErrorKind::Failure).context("the update was applied"))
    }
}

pub(super) fn batch<I: IntoIterator, R>(
    items: I,
    parse: impl Fn(I::Item) -> Result<R>,
) -> Result<Vec<R>> {
    let items: Vec<_> = items.into_iter().take(limits::BATCH_ITEMS + 1).collect();
    limits::check(items.len(), limits::BATCH_ITEMS, "ids or items in a batch")?;
    let parse = |(at, item)| parse(item).map_err(|error| error.context(format_args!("item {at}")));
    items.into_iter().enumerate().map(parse).collect()
}

impl<T> Clone for Collection<T> {
    fn clone(&self) -> Self {
        Self::new(self.handle.clone())
    }
}

impl<T> fmt::Debug for Collection<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Collection").field("name", &self.name()).finish_non_exhaustive()
    }
}
