//! A collection's documents as a file.

mod cell;
mod column;
mod layout;
mod sheet;

use futures_util::StreamExt;
use futures_util::stream::BoxStream;

pub use self::cell::Cell;
pub use self::column::Column;
use self::layout::Layout;
use super::{Documents, Json, Selection};
use crate::error::{Error, Result};
use crate::plugin::Item;
use crate::query::{Query, Search};

/// The kinds of file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// A line of `{id, data}` for each document.
    JsonLines,
    /// A row for each document, and a column for each path. No bytes come until all are read.
    Csv,
    /// The same with tabs between the cells.
    Tsv,
}

/// The next part of a file.
#[derive(Debug, Clone, Default)]
pub struct Chunk {
    /// What to write: whole lines, or nothing.
    pub bytes: Vec<u8>,
    /// How many more documents have been read.
    pub documents: u64,
}

impl Documents {
    /// Every match of a query, in bounded memory.
    pub fn export(
        &self,
        query: Query,
        selection: Selection,
        format: Format,
    ) -> BoxStream<'static, Result<Chunk>> {
        chunks(self.iterate(query), selection, format)
    }

    /// Every hit of a search, the best first.
    pub fn export_hits(
        &self,
        search: Search,
        selection: Selection,
        format: Format,
    ) -> BoxStream<'static, Result<Chunk>> {
        chunks(self.hits(search), selection, format)
    }
}

fn chunks(
    items: BoxStream<'static, Result<Item<Json>>>,
    selection: Selection,
    format: Format,
) -> BoxStream<'static, Result<Chunk>> {
    let layout = Layout::new(&selection);
    let chosen = move |item: Result<Item<Json>>| {
        let Item { id, data } = item?;
        Ok(Item { id, data: selection.of(data)? })
    };
    let items = items.map(chosen);
    match format {
        Format::JsonLines => items.map(|item: Result<_>| line(&item?)).boxed(),
        Format::Csv => sheet::chunks(items.boxed(), layout, b','),
        Format::Tsv => sheet::chunks(items.boxed(), layout, b'\t'),
    }
}

fn line(item: &Item<Json>) -> Result<Chunk> {
    let mut bytes = serde_json::to_vec(item).map_err(Error::corrupt)?;
    bytes.push(b'\n');
    Ok(Chunk { bytes, documents: 1 })
}
