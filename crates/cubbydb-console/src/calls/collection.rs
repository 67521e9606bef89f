//! A collection as a table.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use cubbydb::operator::{Documents, Format, Json, Selection};
use cubbydb::{Additions, Filter, Index, Query, Result, Search, Since};
use futures_util::{StreamExt, TryStreamExt};
use serde::Deserialize;
use serde_json::json;

use crate::cells;
use crate::console::Shared;
use crate::reply::{self, Reply};

const LONG_POLL: Duration = Duration::from_secs(20);

/// The documents that a screen shows. By default it is all of them, the newest first.
#[derive(Deserialize)]
pub(super) struct View {
    plugin: String,
    collection: String,
    /// Each is a filter's JSON, as text so that its numbers keep their digits.
    #[serde(default)]
    filters: Vec<String>,
    /// Whether one of the filters is enough.
    #[serde(default)]
    any: bool,
    sort: Option<String>,
    #[serde(default)]
    descending: bool,
    /// With words, the best matches come first.
    words: Option<String>,
    /// Of a page, or of the feed.
    #[serde(default)]
    cursor: String,
}

#[derive(Deserialize)]
pub(super) struct Export {
    #[serde(flatten)]
    view: View,
    csv: bool,
    /// Without any, whole documents.
    columns: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Add {
    plugin: String,
    collection: String,
    additions: Additions,
}

impl View {
    async fn open(&self, shared: &Shared) -> Result<Documents> {
        if shared.options.read_only {
            return shared.operator.documents_to_read(&self.plugin, &self.collection).await;
        }
        shared.operator.documents(&self.plugin, &self.collection, true).await
    }

    fn filter(&self) -> Result<Filter> {
        let each = self.filters.iter().map(|text| Filter::from_json(text));
        let each = each.collect::<Result<Vec<_>>>()?;
        if self.any && each.len() > 1 {
            return Ok(Filter::any_of(each));
        }
        Ok(each.into_iter().fold(Filter::all(), Filter::and))
    }

    fn query(&self) -> Result<Query> {
        let query = Query::new().filter(self.filter()?);
        Ok(match &self.sort {
            Some(term) if self.descending => query.desc(term),
            Some(term) => query.asc(term),
            None => Documents::newest_first(query),
        })
    }

    fn search(&self) -> Result<Option<Search>> {
        let search = |words| Ok(Search::new(words).prefix().filter(self.filter()?));
        self.words.as_ref().map(search).transpose()
    }
}

/// It reads no document, so the page can say that a query scans while that is still running.
pub(super) async fn explain(shared: Arc<Shared>, view: View) -> Reply {
    let documents = view.open(&shared).await?;
    let (mut plan, declared) = (documents.explain(view.query()?)?, documents.declaration());
    let is_declared = |fields: &mut Vec<String>| {
        declared.indexes().iter().any(|index: &Index| index.fields().eq(fields.iter()))
    };
    plan.suggestion.take_if(is_declared);
    let (search, feed) = (declared.search().is_some(), declared.has_changes());
    let indexed = declared.queryable_fields();
    reply::json(&json!({ "plan": plan, "search": search, "feed": feed, "indexed": indexed }))
}

pub(super) async fn page(shared: Arc<Shared>, view: View) -> Reply {
    let documents = view.open(&shared).await?;
    let row = |id: &str, data: &Json| json!({ "id": id, "cells": cells::of(data) });
    let (rows, cursor) = match view.search()? {
        Some(search) => {
            let hits = documents.search(search.cursor(&view.cursor)).await?;
            (Vec::from_iter(hits.items.iter().map(|hit| row(&hit.id, &hit.data))), hits.cursor)
        }
        None => {
            let page = documents.query(view.query()?.cursor(&view.cursor)).await?;
            (Vec::from_iter(page.items.iter().map(|item| row(&item.id, &item.data))), page.cursor)
        }
    };
    reply::json(&json!({ "rows": rows, "cursor": cursor }))
}

pub(super) async fn count(shared: Arc<Shared>, view: View) -> Reply {
    reply::json(&view.open(&shared).await?.count(view.filter()?).await?)
}

/// Waits for a change, and gives the feed's end: the page reads its rows again, and needs no backlog.
/// Without a cursor it answers at once.
pub(super) async fn changes(shared: Arc<Shared>, view: View) -> Reply {
    let documents = view.open(&shared).await?;
    if !view.cursor.is_empty() {
        let page = documents.changes(Since::cursor(view.cursor).limit(1).wait(LONG_POLL)).await?;
        if page.changes.is_empty() {
            return reply::json(&json!({ "changed": false, "cursor": page.cursor }));
        }
    }
    let end = documents.changes(Since::now()).await?.cursor;
    reply::json(&json!({ "changed": true, "cursor": end }))
}

pub(super) async fn export(shared: Arc<Shared>, Export { view, csv, columns }: Export) -> Reply {
    let (documents, selection) = (view.open(&shared).await?, Selection::new(&columns)?);
    let (format, ending) = if csv { (Format::Csv, "csv") } else { (Format::JsonLines, "jsonl") };
    let chunks = match view.search()? {
        Some(search) => documents.export_hits(search, selection, format),
        None => documents.export(view.query()?, selection, format),
    };
    let name = format!("{}-{}.{ending}", view.plugin, view.collection);
    let parts = chunks.map_ok(|chunk| Bytes::from(chunk.bytes)).boxed();
    reply::json(&shared.downloads.offer(&name, parts).await?)
}

pub(super) async fn add(shared: Arc<Shared>, Add { plugin, collection, additions }: Add) -> Reply {
    reply::json(&shared.operator.add(&plugin, &collection, additions).await?)
}
