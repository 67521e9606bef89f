//! A collection's documents as a file.

use futures_util::StreamExt;
use futures_util::stream::BoxStream;

use super::{Documents, Json, Selection};
use crate::error::{Error, Result};
use crate::plugin::Item;
use crate::query::Query;

/// The kinds of file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// A line of `{id, data}` for each document.
    JsonLines,
}

/// The next part of a file.
#[derive(Debug, Clone, Default)]
pub struct Chunk {
    /// What to write.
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
        let chosen = move |item: Result<Item<Json>>| {
            let Item { id, data } = item?;
            Ok(Item { id, data: selection.of(data)? })
        };
        let items = self.iterate(query).map(chosen);
        match format {
            Format::JsonLines => items.map(|item: Result<_>| line(&item?)).boxed(),
        }
    }
}

fn line(item: &Item<Json>) -> Result<Chunk> {
    let mut bytes = serde_json::to_vec(item).map_err(Error::corrupt)?;
    bytes.push(b'\n');
    Ok(Chunk { bytes, documents: 1 })
}
