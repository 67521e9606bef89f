//! Stores more documents than fit in memory, all or nothing.

use std::fmt;
use std::marker::PhantomData;

use serde::Serialize;

use crate::error::{Error, ErrorKind, Result};
use crate::json::Document;
use crate::table::{Handle, Route};
use crate::write::{Put, Step};

/// Bytes of ids and documents to gather before they are sent to the database.
const CHUNK_BYTES: usize = 256 * 1024;

/// Documents on their way into a collection. None is stored until [`commit`](Self::commit), and
/// dropping the import stores none.
///
/// On SQLite, other writes to the store wait until the import ends. On PostgreSQL, batches on the
/// same collection do. D1 keeps no transaction open, so there an import is one write of at most 48 MiB,
/// and a clash on a unique index comes without the tag.
#[must_use = "nothing is stored until `commit`"]
pub struct Import<T> {
    handle: Handle,
    items: Vec<Put>,
    tags: Vec<u64>,
    bytes: usize,
    count: u64,
    /// False after a `put` that failed or was dropped, since a record may then be missing.
    whole: bool,
    documents: PhantomData<fn(T)>,
}

impl<T: Serialize> Import<T> {
    pub(super) async fn start(handle: &Handle) -> Result<Self> {
        handle.prepare_session("an import").await?;
        let session = handle.bound.database.backend.begin(None).await?;
        let handle = Handle { route: Route::through(session), ..handle.clone() };
        let (items, tags) = (Vec::new(), Vec::new());
        Ok(Self { handle, items, tags, bytes: 0, count: 0, whole: true, documents: PhantomData })
    }

    /// Adds a document, as [`Collection::put`](super::Collection::put) would.
    ///
    /// Documents are sent in chunks, so an error may be about an earlier one. [`Error::item`] gives
    /// the `tag` of the one at fault: pass a line number, for example. An error ends the import.
    pub async fn put(&mut self, tag: u64, id: &str, data: &T) -> Result<()> {
        self.check_whole()?;
        self.whole = false;
        let put = Document::new(data).and_then(|data| Put::new(id, data, self.handle.ttl));
        let put = put.map_err(|error| error.with_item(tag))?;
        self.bytes += put.key.listed_bytes() + put.document.as_str().len();
        self.items.push(put);
        self.tags.push(tag);
        self.count += 1;
        if self.bytes >= CHUNK_BYTES {
            self.flush().await?;
        }
        self.whole = true;
        Ok(())
    }

    /// Stores everything, and gives the number of documents that were put.
    pub async fn commit(mut self) -> Result<u64> {
        self.check_whole()?;
        self.flush().await?;
        let Handle { bound, route, .. } = &self.handle;
        match route.commit(&bound.database).await {
            Ok(()) => {
                bound.merge_words().await;
                Ok(self.count)
            }
            Err(fault) => Err(bound.explain(route, fault).await),
        }
    }

    fn check_whole(&self) -> Result<()> {
        if self.whole {
            Ok(())
        } else {
            Err(Error::invalid("the import has failed, and stores nothing"))
        }
    }

    async fn flush(&mut self) -> Result<()> {
        let (step, tags) =
            (Step::Put(std::mem::take(&mut self.items)), std::mem::take(&mut self.tags));
        self.bytes = 0;
        match (self.handle.apply(&step).await, step) {
            (Err(error), Step::Put(items))
                if matches!(
                    error.kind(),
                    ErrorKind::UniqueViolation
                        | ErrorKind::LimitExceeded
                        | ErrorKind::QuotaExceeded
                ) =>
            {
                // The database does not say which record it refused, so they go again one by one.
                for (item, tag) in items.into_iter().zip(tags) {
                    self.handle
                        .apply(&Step::Put(vec![item]))
                        .await
                        .map(drop)
                        .map_err(|error| error.with_item(tag))?;
                }
                Ok(())
            }
            (result, _) => result.map(drop),
        }
    }
}

impl<T> fmt::Debug for Import<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Import").field("count", &self.count).finish_non_exhaustive()
    }
}
