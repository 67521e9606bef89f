//! The `storage.*` methods, but for those that can be steps.

use std::time::Duration;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::replies::Room;
use super::{Json, queue, strings, writes};
use crate::error::Result;
use crate::json::{self, Members};
use crate::limits;
use crate::plugin::{Item, Plugin, Since};
use crate::query::{self, Aggregate, Filter, Query, Search};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Method {
    Get,
    GetVersioned,
    Exists,
    GetMany,
    PutMany,
    DeleteMany,
    Query,
    Explain,
    Count,
    Aggregate,
    Search,
    Changes,
    Describe,
}

pub(super) async fn call(
    plugin: &Plugin,
    method: Method,
    mut params: Members<'_>,
    room: Room,
) -> Result<String> {
    let collection = plugin.collection::<Json>(&params.string("collection")?)?;
    match method {
        Method::Get => room.fill(collection.get(&params.only(id)?).await?),
        Method::GetVersioned => room.fill(collection.get_versioned(&params.only(id)?).await?),
        Method::Exists => room.fill(collection.exists(&params.only(id)?).await?),
        Method::GetMany => {
            let found = collection.get_many_within(params.only(ids)?, room.0).await?;
            room.fill(found.into_iter().map(|(id, data)| Item { id, data }).collect::<Vec<_>>())
        }
        Method::PutMany => {
            // The same collection, for documents that are still part of the message.
            let writer = plugin.collection::<&RawValue>(collection.name())?;
            room.fill(writer.put_many_with_ttl(params.only(items)?).await?)
        }
        Method::DeleteMany => room.fill(collection.delete_many(params.only(ids)?).await?),
        Method::Query => {
            room.fill(collection.query_within(params.only(Query::from_params)?, room.0).await?)
        }
        Method::Explain => room.fill(collection.examine(params.only(Query::from_params)?).await?),
        Method::Count => room.fill(collection.count(params.only(Filter::from_params)?).await?),
        Method::Search => room.fill(collection.search(params.only(Search::from_params)?).await?),
        Method::Changes => room.fill(collection.changes(params.only(since)?).await?),
        Method::Describe => room.fill(collection.describe(&params.only(id)?).await?),
        Method::Aggregate => {
            room.fill(collection.aggregate(params.only(Aggregate::from_params)?).await?)
        }
    }
}

fn id(params: &mut Members<'_>) -> Result<String> {
    params.string("id")
}

fn since(params: &mut Members<'_>) -> Result<Since> {
    let since = Since::cursor(params.nullable_string("after")?.unwrap_or_default());
    let since = since.wait(queue::time(params, "waitMs")?.unwrap_or_default());
    Ok(query::limit(params)?.into_iter().fold(since, Since::limit))
}

fn ids(params: &mut Members<'_>) -> Result<Vec<String>> {
    strings(params, "ids", "id")
}

fn items<'a>(params: &mut Members<'a>) -> Result<Vec<(String, &'a RawValue, Option<Duration>)>> {
    let item = |p: &mut Members<'a>| Ok((id(p)?, p.required("data")?, writes::ttl(p)?));
    let items = json::elements(params.required("items")?, "items", limits::BATCH_ITEMS)?;
    items.into_iter().map(|entry| Members::parse(entry, "an item")?.only(item)).collect()
}
