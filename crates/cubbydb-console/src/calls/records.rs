//! One document, pair, message or key of the host's. Its value travels as text, so it stays as it was written.

use std::sync::Arc;

use cubbydb::operator::Expected;
use serde::Deserialize;

use crate::cells::brief;
use crate::console::Shared;
use crate::reply::{self, Reply};

const PAGE: usize = 50;

#[derive(Deserialize)]
pub(super) struct Address {
    plugin: String,
    collection: String,
    id: String,
}

#[derive(Deserialize)]
pub(super) struct Range {
    plugin: String,
    collection: String,
    #[serde(default)]
    prefix: String,
    after: Option<String>,
}

/// There is no way to write without saying what was seen.
#[derive(Deserialize)]
pub(super) struct Save {
    #[serde(flatten)]
    address: Address,
    text: String,
    /// Without one, there must be no record.
    revision: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Delete {
    #[serde(flatten)]
    address: Address,
    revision: String,
}

pub(super) async fn get(shared: Arc<Shared>, Address { plugin, collection, id }: Address) -> Reply {
    reply::json(&shared.operator.records(&plugin, &collection).await?.get(&id).await?)
}

pub(super) async fn list(shared: Arc<Shared>, range: Range) -> Reply {
    let records = shared.operator.records(&range.plugin, &range.collection).await?;
    let mut listing = records.list(&range.prefix, range.after.as_deref(), PAGE).await?;
    for item in &mut listing.items {
        item.text = item.text.as_deref().map(brief);
    }
    reply::json(&listing)
}

pub(super) async fn save(shared: Arc<Shared>, Save { address, text, revision }: Save) -> Reply {
    let records = shared.operator.records(&address.plugin, &address.collection).await?;
    let expected = revision.as_deref().map_or(Expected::Nothing, Expected::Revision);
    reply::json(&records.set(&address.id, &text, expected).await?)
}

pub(super) async fn delete(shared: Arc<Shared>, Delete { address, revision }: Delete) -> Reply {
    let records = shared.operator.records(&address.plugin, &address.collection).await?;
    reply::json(&records.delete(&address.id, Some(&revision)).await?)
}
