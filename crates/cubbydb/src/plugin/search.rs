//! A collection's calls that take a filter.

use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use serde::de::DeserializeOwned;

use super::place::Place;
use super::records::decode;
use super::{Collection, Item, Page};
use crate::backend::{Row, Rows};
use crate::error::Result;
use crate::limits;
use crate::query::{Cursors, Explanation, Filter, Query};
use crate::sql::page;

impl<T> Collection<T> {
    /// How many documents match. Each of the filter's fields must be declared in an index.
    pub async fn count(&self, filter: Filter) -> Result<u64> {
        let seeks =
            Query::new().filter(filter).resolve(&self.records.place.declaration)?.seeks(None);
        let rows = self.records.read(|reads| reads.count(&seeks)).await?;
        rows.iter().map(|row| Ok(row.integer(0)?.unsigned_abs())).sum()
    }

    /// Removes every document that matches, all or nothing, and gives how many. Each of the filter's
    /// fields must be declared in an index; [`Filter::all`] empties the collection.
    pub async fn delete_where(&self, filter: Filter) -> Result<u64> {
        let place = &self.records.place;
        let seeks = Query::new().filter(filter).resolve(&place.declaration)?.seeks(None);
        let Some(seek) = seeks.first() else { return Ok(0) };
        let written = place.write(&*self.records.executor, &[], |attempt| {
            let writes = place.writes(attempt);
            writes.delete_matches(&place.reads(writes.now), seek)
        });
        let results = written.await?.unwrap_or_default();
        Ok(results.first().ok_or_else(Rows::missing)?.only()?.integer(0)?.unsigned_abs())
    }

    /// Which index serves a query, whether it scans or sorts, and which index would do better.
    ///
    /// The answer comes from the manifest alone, so it is the same on every backend and at any size.
    pub fn explain(&self, query: Query) -> Result<Explanation> {
        Ok(query.resolve(&self.records.place.declaration)?.explain())
    }

    fn warn_of_high_limit(&self) {
        let Place { database, plugin, table, .. } = &*self.records.place;
        if database.warned.lock().insert(table.number) {
            let most = limits::PAGE_ITEMS;
            tracing::warn!(
                plugin,
                collection = self.name(),
                "a page holds at most {most} documents; use iterate, or --all on the command line, to read every match"
            );
        }
    }
}

impl<T: DeserializeOwned> Collection<T> {
    /// One page of the documents that match.
    pub async fn query(&self, mut query: Query) -> Result<Page<T>> {
        let Place { plugin, declaration, .. } = &*self.records.place;
        let (mut size, asked, cursor) = (query.page_size(), query.limit, query.cursor.take());
        let search = query.resolve(declaration)?;
        let cursors = Cursors { plugin, collection: self.name(), order: &search.order };
        let seeks = search.seeks(cursor.map(|cursor| cursors.parse(&cursor)).transpose()?);
        if asked > Some(size) {
            self.warn_of_high_limit();
        }

        // One row more than the page tells whether another page follows.
        let (seeks, order) = (&seeks[..], &search.order);
        let read = |rows, measured| {
            self.records
                .read(move |reads| page::Page { reads, seeks, order, rows, measured }.read())
        };
        let mut rows = read(size + 1, false).await?;
        if let Some(fitting) = page::Page::rows_that_fit(&rows)? {
            size = size.min(fitting - 1);
            rows = read(size + 1, true).await?;
        }
        let mut items = Vec::with_capacity(rows.len());
        let (mut bytes, mut last) = (0, None);
        for row in rows.iter().take(size) {
            let (id, text) = (row.text(0)?, row.text(1)?);
            bytes += id.len() + text.len();
            if bytes > limits::PAGE_BYTES && last.is_some() {
                break;
            }
            items.push(Item { id: id.to_owned(), data: decode(id, text)? });
            last = Some(row);
        }
        let has_more = items.len() < rows.len();
        let after = |row: Row<'_>| cursors.after(row.integer(2)?, row.text(1)?);
        Ok(Page { items, has_more, cursor: last.filter(|_| has_more).map(after).transpose()? })
    }

    /// Every document that matches, read page by page. The query's `limit` is the size of those pages.
    ///
    /// A document that was stored before the first page and is not changed meanwhile comes exactly once.
    pub fn iterate(
        &self,
        query: Query,
    ) -> impl Stream<Item = Result<Item<T>>> + Send + Unpin + use<T>
    where
        T: Send + 'static,
    {
        let size = query.limit.unwrap_or(usize::MAX).min(limits::PAGE_ITEMS);
        let pages = stream::try_unfold(
            (self.clone(), Some(query.limit(size))),
            |(collection, query)| async {
                let Some(query) = query else { return Result::<_>::Ok(None) };
                let page = collection.query(query.clone()).await?;
                let next = page.cursor.map(|cursor| query.cursor(cursor));
                Ok(Some((stream::iter(page.items).map(Ok), (collection, next))))
            },
        );
        pages.try_flatten().boxed()
    }
}
