//! The `storage.*` methods.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::replies::Room;
use super::{Json, revisions};
use crate::error::Result;
use crate::json::{self, Members};
use crate::limits;
use crate::plugin::{Item, Plugin};
use crate::query::{Filter, Query, Update};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Method {
    Get,
    GetVersioned,
    Exists,
    Put,
    Delete,
    CompareAndSet,
    CompareAndDelete,
    UpdateIf,
    GetMany,
    PutMany,
    DeleteMany,
    Query,
    Explain,
    Count,
}

#[derive(Serialize)]
struct Updated {
    applied: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Json>,
}

pub(super) async fn call(
    plugin: &Plugin,
    method: Method,
    mut params: Members<'_>,
    room: Room,
) -> Result<String> {
    let collection = plugin.collection::<Json>(&params.string("collection")?)?;
    // The same collection, for documents that are still part of the message.
    let writer = || plugin.collection::<&RawValue>(collection.name());
    match method {
        Method::Get => room.fill(collection.get(&params.only(id)?).await?),
        Method::GetVersioned => room.fill(collection.get_versioned(&params.only(id)?).await?),
        Method::Exists => room.fill(collection.exists(&params.only(id)?).await?),
        Method::Delete => room.fill(collection.delete(&params.only(id)?).await?),
        Method::Put => {
            let (id, data) = params.only(item)?;
            room.fill(writer()?.put(&id, &data).await?)
        }
        Method::CompareAndSet => {
            let ((id, data), expected) =
                params.only(|p| Ok((item(p)?, revisions::expected(p)?)))?;
            room.fill(revisions::set_result(
                writer()?.compare_and_set(&id, expected.as_ref(), &data).await?,
            ))
        }
        Method::CompareAndDelete => {
            let (id, expected) = params.only(|p| Ok((id(p)?, revisions::expected_present(p)?)))?;
            room.fill(revisions::applied(collection.compare_and_delete(&id, &expected).await?))
        }
        Method::UpdateIf => {
            let (id, guard) = (id(&mut params)?, Filter::from_raw(params.required("where")?)?);
            let data = collection.update_if(&id, guard, params.only(Update::from_params)?).await?;
            room.fill(Updated { applied: data.is_some(), data })
        }
        Method::GetMany => {
            let found = collection.get_many_within(params.only(ids)?, room.0).await?;
            room.fill(found.into_iter().map(|(id, data)| Item { id, data }).collect::<Vec<_>>())
        }
        Method::PutMany => room.fill(writer()?.put_many(params.only(items)?).await?),
        Method::DeleteMany => room.fill(collection.delete_many(params.only(ids)?).await?),
        Method::Query => room.fill(collection.query(params.only(Query::from_params)?).await?),
        Method::Explain => room.fill(collection.explain(params.only(Query::from_params)?)?),
        Method::Count => room.fill(collection.count(params.only(Filter::from_params)?).await?),
    }
}

fn id(params: &mut Members<'_>) -> Result<String> {
    params.string("id")
}

fn item<'a>(params: &mut Members<'a>) -> Result<(String, &'a RawValue)> {
    Ok((id(params)?, params.required("data")?))
}

fn ids(params: &mut Members<'_>) -> Result<Vec<String>> {
    let ids = json::elements(params.required("ids")?, "ids", limits::BATCH_ITEMS)?;
    ids.into_iter().map(|id| json::string(id, "id")).collect()
}

fn items<'a>(params: &mut Members<'a>) -> Result<Vec<(String, &'a RawValue)>> {
    let items = json::elements(params.required("items")?, "items", limits::BATCH_ITEMS)?;
    items.into_iter().map(|entry| Members::parse(entry, "an item")?.only(item)).collect()
}
