//! What calls give back. Each serializes to the JSON that the bridge sends.

use serde::{Serialize, Serializer};

use crate::clock::Timestamp;
use crate::error::Result;
use crate::key::Revision;
use crate::manifest::Index;
use crate::table::Handle;

/// A document with its id.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Item<T> {
    /// The id.
    pub id: String,
    /// The document.
    pub data: T,
}

/// A value of the key-value store with its key.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Entry<T> {
    /// The key.
    pub key: String,
    /// The value.
    pub value: T,
}

/// A value with the revision that a compare-and-set can check.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Versioned<T> {
    /// The document or value.
    pub value: T,
    /// The mark of the write that stored it.
    pub revision: Revision,
}

impl<T> Versioned<T> {
    pub(super) fn new((value, revision): (T, Revision)) -> Self {
        Self { value, revision }
    }
}

/// What a store knows of a document or a key, beside its value. As JSON, times are in milliseconds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Description {
    /// The revision of its last write.
    pub revision: Revision,
    /// When it was first stored.
    #[serde(serialize_with = "millis")]
    pub created_at: Timestamp,
    /// When it was last written.
    #[serde(serialize_with = "millis")]
    pub updated_at: Timestamp,
    /// When it expires, if it does.
    #[serde(serialize_with = "millis")]
    pub expires_at: Option<Timestamp>,
}

fn millis<S: Serializer>(
    time: &(impl Into<Option<Timestamp>> + Copy),
    serializer: S,
) -> Result<S::Ok, S::Error> {
    (*time).into().map(Timestamp::as_millis).serialize(serializer)
}

impl Description {
    pub(super) async fn of(handle: &Handle, id: &str) -> Result<Option<Self>> {
        let rows = handle.describe(id).await?;
        let Some(row) = rows.first() else { return Ok(None) };
        let time = |column| row.integer(column).map(Timestamp::from_millis);
        let (revision, expires_at) = (row.text(0)?.parse()?, time(3).ok());
        Ok(Some(Self { revision, created_at: time(1)?, updated_at: time(2)?, expires_at }))
    }
}

/// One page of a query.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Page<T> {
    /// The documents, in order.
    pub items: Vec<Item<T>>,
    /// Whether more documents follow.
    pub has_more: bool,
    /// Where the next page starts. Present only with `has_more`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

/// What loading a plugin did.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LoadReport {
    /// The indexes that were built.
    pub built: Vec<IndexChange>,
    /// The indexes that were dropped.
    pub dropped: Vec<IndexChange>,
    /// The collections for which a search was built.
    #[serde(rename = "builtSearch", skip_serializing_if = "Vec::is_empty")]
    pub built_search: Vec<String>,
    /// The collections from which a search was dropped.
    #[serde(rename = "droppedSearch", skip_serializing_if = "Vec::is_empty")]
    pub dropped_search: Vec<String>,
    /// What the plugin's author should look at, such as too small a version bump.
    pub warnings: Vec<String>,
}

/// An index that a load built or dropped.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct IndexChange {
    /// The collection's name.
    pub collection: String,
    /// The index.
    #[serde(flatten)]
    pub index: Index,
}
