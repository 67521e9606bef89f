//! A collection's change feed.

use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use serde::de::DeserializeOwned;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::Collection;
use crate::error::Result;
use crate::limits;
use crate::table::{NOW, decode};

/// Where to read a change feed from, and for how long to wait.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Since {
    after: Option<String>,
    limit: Option<usize>,
    wait: Duration,
}

impl Since {
    /// Every document that is there, and then what changes.
    pub fn start() -> Self {
        Self::default()
    }

    /// Only what changes from the first call on.
    pub fn now() -> Self {
        Self::cursor(NOW)
    }

    /// What follows the page that gave this cursor. An empty one is the [`start`](Self::start).
    pub fn cursor(cursor: impl Into<String>) -> Self {
        Self { after: Some(cursor.into()).filter(|cursor| !cursor.is_empty()), ..Self::default() }
    }

    /// Sets the size of a page, from 1 to 100, which is the default.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit: Some(limit), ..self }
    }

    /// Waits this long for a change if there is none, up to [`limits::WAIT_MS`].
    pub fn wait(self, wait: Duration) -> Self {
        Self { wait, ..self }
    }
}

/// A document that has been written or deleted, as it is now.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change<T> {
    /// The id.
    pub id: String,
    /// The document, or `None` if it has been deleted or has expired.
    pub data: Option<T>,
}

/// Gives `id` and `data`, or `id` and `"deleted": true`.
impl<T: Serialize> Serialize for Change<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(2))?;
        map.serialize_entry("id", &self.id)?;
        match &self.data {
            Some(data) => map.serialize_entry("data", data)?,
            None => map.serialize_entry("deleted", &true)?,
        }
        map.end()
    }
}

/// One page of a change feed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Changes<T> {
    /// The changes, to be applied in order.
    pub changes: Vec<Change<T>>,
    /// Where to go on once they have been, also after a restart.
    pub cursor: String,
    /// Whether more changes are there already.
    pub has_more: bool,
}

impl<T: DeserializeOwned> Collection<T> {
    /// One page of what has changed, whoever wrote it. The collection must declare `changes`.
    ///
    /// A reader that applies every page ends with exactly the collection. A cursor that would miss a
    /// deletion, or is from before a restore, fails with [`InvalidCursor`](crate::ErrorKind::InvalidCursor).
    ///
    /// ```
    /// # use cubbydb::{Manifest, Since, Store};
    /// # #[tokio::main] async fn main() -> cubbydb::Result<()> {
    /// # let store = Store::open("memory:").await?;
    /// let shop = store.load(Manifest::builder("shop").collection("prices", |c| c.changes()).build()?).await?;
    /// let prices = shop.collection::<u32>("prices")?;
    /// let cursor = prices.changes(Since::now()).await?.cursor;
    /// prices.put("tea", &350).await?;
    /// assert_eq!(prices.changes(Since::cursor(cursor)).await?.changes[0].data, Some(350));
    /// # Ok(()) }
    /// ```
    pub async fn changes(&self, since: Since) -> Result<Changes<T>> {
        let size = since.limit.unwrap_or(usize::MAX).clamp(1, limits::PAGE_ITEMS);
        let (changed, cursor, has_more) =
            self.handle.changes(since.after.as_deref(), size, since.wait).await?;
        let change = |(id, text): (String, Option<String>)| {
            Ok(Change { data: text.map(|text| decode(&id, &text)).transpose()?, id })
        };
        Ok(Changes {
            changes: changed.into_iter().map(change).collect::<Result<_>>()?,
            cursor,
            has_more,
        })
    }

    /// Every page that has changes, as they come. [`Since::now`] is the moment of this call. The stream
    /// waits out a database that is away, and ends after any other error and when the store closes.
    pub async fn watch(
        &self,
        mut since: Since,
    ) -> Result<impl Stream<Item = Result<Changes<T>>> + Send + Unpin + use<T>>
    where
        T: Send + 'static,
    {
        self.handle.bound.declaration.check_changes()?;
        if since.after.as_deref() == Some(NOW) {
            since.after = Some(self.changes(Since::now()).await?.cursor);
        }
        let next = |(collection, since): (Self, Option<Since>)| async move {
            let (mut since, database) =
                (since?.wait(Duration::MAX), &collection.handle.bound.database);
            loop {
                match database.outlasting(|| collection.changes(since.clone())).await? {
                    Err(error) => return Some((Err(error), (collection.clone(), None))),
                    Ok(page) => {
                        since.after = Some(page.cursor.clone());
                        if !page.changes.is_empty() {
                            return Some((Ok(page), (collection.clone(), Some(since))));
                        }
                    }
                }
            }
        };
        Ok(stream::unfold((self.clone(), Some(since)), next).boxed())
    }
}
