//! A collection with the host's additions, whose queries may be allowed to scan.

use std::ops::Deref;
use std::sync::Arc;

use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use serde_json::value::RawValue;

use super::Operator;
use crate::catalog::TableName;
use crate::error::Result;
use crate::limits;
use crate::manifest::{Additions, Declaration};
use crate::plugin::{Collection, Item, LoadReport, Page};
use crate::query::{Filter, Query, Search};
use crate::sql::By;
use crate::table::{BoundTable, Handle, Scan};

/// A document as text, so that its key order and its numbers stay as they were written.
pub type Json = Box<RawValue>;

/// How many matches an ordered scan keeps from one pass, when all of them are wanted.
const RANKED: usize = 200_000;

/// A [`Collection`], with its own `query`, `iterate` and `count`. Where those have to scan, they read a
/// short stretch at a time. So they hold up nobody, meet no timeout, and end when they are dropped.
#[derive(Clone)]
pub struct Documents {
    handle: Handle,
    collection: Collection<Json>,
}

impl Operator {
    /// A plugin's collection. With `scan`, its calls take terms that have no index.
    pub async fn documents(&self, plugin: &str, collection: &str, scan: bool) -> Result<Documents> {
        Ok(Documents::new(self.bound(plugin, collection, scan).await?))
    }

    /// The same with `scan`, for a caller that must write nothing: its searches leave the word index behind.
    pub async fn documents_to_read(&self, plugin: &str, collection: &str) -> Result<Documents> {
        Ok(Documents::new(self.bound(plugin, collection, true).await?.without_upkeep()))
    }

    async fn bound(&self, plugin: &str, collection: &str, scan: bool) -> Result<BoundTable> {
        let name = TableName::Collection(collection.to_owned());
        let (owner, _, table) = self.table(plugin, &name).await?;
        let declared = Declaration { scans: scan, ..table.declaration(collection, By::Both) };
        Ok(BoundTable::new(self.database(), &owner, &name, table, Some(&declared)).of_operator())
    }

    /// Like [`Store::extend`](crate::Store::extend), but the earlier additions stay. A search takes the
    /// place of an earlier one.
    pub async fn add(&self, plugin: &str, collection: &str, more: Additions) -> Result<LoadReport> {
        let (.., table) = self.table(plugin, &TableName::Collection(collection.to_owned())).await?;
        let (mut all, Additions(more)) = (table.declaration("", By::Host), more);
        more.indexes.into_iter().try_for_each(|index| all.add(index).map(drop))?;
        (all.search, all.changes) = (more.search.or(all.search), more.changes || all.changes);
        self.0.extend(&format!("{plugin}/{collection}"), Additions(all)).await
    }
}

impl Documents {
    fn new(bound: BoundTable) -> Self {
        let handle = Handle::direct(Arc::new(bound));
        Self { collection: Collection::new(handle.clone()), handle }
    }

    /// What the plugin has declared and the host has added.
    pub fn declaration(&self) -> &Declaration {
        &self.handle.bound.declaration
    }

    /// Makes a query that has no order give the newest documents first.
    pub fn newest_first(query: Query) -> Query {
        query.backwards()
    }

    /// One page of the documents that match.
    pub async fn query(&self, query: Query) -> Result<Page<Json>> {
        match self.handle.scan(&query, query.page_size()).await? {
            Some(mut scan) => page(&mut scan, query.page_size()).await,
            None => self.collection.query(query).await,
        }
    }

    /// Every document that matches.
    pub fn iterate(&self, query: Query) -> BoxStream<'static, Result<Item<Json>>> {
        let Self { handle, collection } = self.clone();
        let start = async move {
            Result::<_>::Ok(match handle.scan(&query, RANKED).await? {
                Some(scan) => items(scan),
                None => collection.iterate(query).boxed(),
            })
        };
        stream::once(start).try_flatten().boxed()
    }

    /// Every hit of a search, the best first.
    pub(super) fn hits(&self, search: Search) -> BoxStream<'static, Result<Item<Json>>> {
        let (collection, search) = (self.collection.clone(), search.limit(limits::PAGE_ITEMS));
        let pages = stream::try_unfold(Some(String::new()), move |cursor| {
            let (collection, search) = (collection.clone(), search.clone());
            async move {
                let Some(cursor) = cursor else { return Result::<_>::Ok(None) };
                let page = collection.search(search.cursor(cursor)).await?;
                let items =
                    stream::iter(page.items).map(|it| Ok(Item { id: it.id, data: it.data }));
                Ok(Some((items, page.cursor)))
            }
        });
        pages.try_flatten().boxed()
    }

    /// How many documents match.
    pub async fn count(&self, filter: Filter) -> Result<u64> {
        match self.handle.scan_to_count(filter.clone()).await? {
            Some(scan) => scan.count().await,
            None => self.collection.count(filter).await,
        }
    }
}

async fn page(scan: &mut Scan, size: usize) -> Result<Page<Json>> {
    let (documents, cursor) = scan.page(size).await?;
    let items = documents.into_iter().map(|(id, data)| Item { id, data }).collect();
    Ok(Page { items, has_more: cursor.is_some(), cursor })
}

fn items(scan: Scan) -> BoxStream<'static, Result<Item<Json>>> {
    let pages = stream::try_unfold(Some(scan), |scan| async {
        let Some(mut scan) = scan else { return Result::<_>::Ok(None) };
        let Page { items, has_more, .. } = page(&mut scan, limits::PAGE_ITEMS).await?;
        Ok(Some((stream::iter(items).map(Ok), has_more.then_some(scan))))
    });
    pages.try_flatten().boxed()
}

impl Deref for Documents {
    type Target = Collection<Json>;

    fn deref(&self) -> &Collection<Json> {
        &self.collection
    }
}
