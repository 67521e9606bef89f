//! A collection's calls that take a filter.

use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use serde::de::DeserializeOwned;

use super::{Collection, Item, Page};
use crate::error::Result;
use crate::limits;
use crate::query::{Explanation, Filter, Plan, Query, Update};
use crate::table::{Handle, decode};
use crate::write::Step;

impl<T> Collection<T> {
    /// How many documents match. Each of the filter's fields must be declared in an index.
    pub async fn count(&self, filter: Filter) -> Result<u64> {
        let declaration = &self.handle.bound.declaration;
        let plan = Plan::matching(&declaration.indexes, filter.resolve_indexed(declaration)?);
        let rows = self.handle.read(|reads| reads.count(&plan)).await?;
        rows.iter().map(|row| Ok(row.integer(0)?.unsigned_abs())).sum()
    }

    /// Removes every document that matches, all or nothing, and gives how many. Each of the filter's
    /// fields must be declared in an index; [`Filter::all`] empties the collection.
    pub async fn delete_where(&self, filter: Filter) -> Result<u64> {
        self.handle.count(&Step::delete_where(&self.handle.bound.declaration, filter)?).await
    }

    /// Changes every document that matches, all or nothing, and gives how many. One that
    /// [`update_if`](Self::update_if) would leave as it is, such as one that is no object, is not counted.
    /// Each of the filter's fields must be declared in an index.
    pub async fn update_where(&self, filter: Filter, update: Update) -> Result<u64> {
        let Handle { bound, ttl, .. } = &self.handle;
        self.handle.count(&Step::update_where(&bound.declaration, filter, update, *ttl)?).await
    }

    /// Which index serves a query, whether it scans or sorts, and which index would do better.
    ///
    /// The answer comes from the manifest alone, so it is the same on every backend and at any size.
    pub fn explain(&self, query: Query) -> Result<Explanation> {
        Ok(query.resolve(&self.handle.bound.declaration)?.explain())
    }

    /// Like [`explain`](Self::explain), with [notes](Explanation::notes) from a look at the first
    /// documents: a filter on `tags` matches nothing where they hold arrays, and `tags[]` is meant.
    pub async fn examine(&self, query: Query) -> Result<Explanation> {
        let (query, mut documents) = (query.resolve(&self.handle.bound.declaration)?, Vec::new());
        let keep = |_: &str, text: &str| {
            documents.push(text.to_owned());
            Ok(())
        };
        self.handle.page(Query::new().limit(20), usize::MAX, keep).await?;
        Ok(Explanation { notes: query.notes(&documents), ..query.explain() })
    }
}

impl<T: DeserializeOwned> Collection<T> {
    /// One page of the documents that match.
    pub async fn query(&self, query: Query) -> Result<Page<T>> {
        self.query_within(query, usize::MAX).await
    }

    /// With a cursor short enough for the page to fit in `max_bytes`.
    pub(crate) async fn query_within(&self, query: Query, max_bytes: usize) -> Result<Page<T>> {
        let mut items = Vec::with_capacity(query.page_size());
        let add = |id: &str, text: &str| {
            items.push(Item { id: id.to_owned(), data: decode(id, text)? });
            Ok(())
        };
        let cursor = self.handle.page(query, max_bytes, add).await?;
        Ok(Page { items, has_more: cursor.is_some(), cursor })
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
