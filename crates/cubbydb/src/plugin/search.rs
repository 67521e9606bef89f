//! A collection's text search.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Collection;
use crate::error::Result;
use crate::query::Search;
use crate::table::decode;

/// A document that a search has found.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Hit<T> {
    /// The id.
    pub id: String,
    /// The document.
    pub data: T,
    /// Its BM25 score, which is above zero. Only the scores of one search can be compared.
    pub score: f64,
}

/// One page of a search.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Hits<T> {
    /// The documents, best first, and then newest first.
    pub items: Vec<Hit<T>>,
    /// Whether more documents follow.
    pub has_more: bool,
    /// Where the next page starts. Present only with `has_more`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

impl<T: DeserializeOwned> Collection<T> {
    /// One page of the documents that have some words. The collection must declare a `search`.
    ///
    /// ```
    /// # use cubbydb::{Manifest, Search, Store};
    /// # use serde_json::{Value, json};
    /// # #[tokio::main] async fn main() -> cubbydb::Result<()> {
    /// # let store = Store::open("memory:").await?;
    /// let manifest = Manifest::builder("agent").collection("memories", |c| c.search(["text"]).language("english"));
    /// let memories = store.load(manifest.build()?).await?.collection::<Value>("memories")?;
    /// memories.put("m1", &json!({ "text": "Prefers meetings at the café" })).await?;
    /// assert_eq!(memories.search(Search::new("cafe meeting")).await?.items[0].id, "m1");
    /// # Ok(()) }
    /// ```
    pub async fn search(&self, search: Search) -> Result<Hits<T>> {
        let hit = |id: &str, text: &str, score| {
            Ok(Hit { id: id.to_owned(), data: decode(id, text)?, score })
        };
        let (items, cursor) = self.handle.search(search, &hit).await?;
        Ok(Hits { items, has_more: cursor.is_some(), cursor })
    }
}
