//! A call through the Rust API.

use std::time::Duration;

use cubbydb::{Collection, Kv, Plugin, Result, Revision};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::arguments::{Arguments, Json};
use super::{Params, Refusal, queues, steps};

#[derive(Serialize, Deserialize)]
struct Item {
    id: String,
    data: Json,
    #[serde(rename = "ttlMs", skip_serializing)]
    ttl: Option<u64>,
}

pub(super) async fn send(
    plugin: &Plugin,
    method: &str,
    params: &Params,
) -> Result<String, Refusal> {
    let params = Arguments(params);
    let result = match method.split_once('.') {
        None => steps::atomic(plugin, params).await,
        Some(("kv", method)) => kv(&params.kv(plugin), method, params).await,
        Some(("queue", method)) => queues::call(plugin, method, params).await,
        Some((_, method)) => match params.collection(plugin) {
            Ok(collection) => storage(&collection, method, params).await,
            Err(error) => Err(error),
        },
    };
    result.map_err(|error| Refusal {
        code: error.kind().code().to_owned(),
        retryable: error.is_retryable(),
        field: error.field().map(str::to_owned),
        suggestion: error.suggestion().map(str::to_owned),
        message: error.to_string(),
    })
}

async fn storage(docs: &Collection<Json>, method: &str, p: Arguments<'_>) -> Result<String> {
    let (id, ids) = (|| p.string("id"), || p.get::<Vec<String>>("ids").unwrap());
    Ok(match method {
        "get" => text(docs.get(&id()).await?),
        "getVersioned" => text(docs.get_versioned(&id()).await?),
        "exists" => text(docs.exists(&id()).await?),
        "put" => text(docs.put(&id(), &p.0["data"]).await?),
        "delete" => text(docs.delete(&id()).await?),
        "getMany" => {
            let found = docs.get_many(ids()).await?.into_iter();
            text(found.map(|(id, data)| Item { id, data, ttl: None }).collect::<Vec<_>>())
        }
        "putMany" => {
            let items = p.get::<Vec<Item>>("items").unwrap().into_iter();
            let items = items.map(|item| (item.id, item.data, item.ttl.map(Duration::from_millis)));
            text(docs.put_many_with_ttl(items).await?)
        }
        "deleteMany" => text(docs.delete_many(ids()).await?),
        "compareAndSet" => {
            set(docs.compare_and_set(&id(), p.expected()?.as_ref(), &p.0["data"]).await?)
        }
        "compareAndDelete" => {
            applied(docs.compare_and_delete(&id(), &p.expected()?.unwrap()).await?)
        }
        "updateIf" => updated(docs.update_if(&id(), p.filter(), p.update()).await?),
        "upsert" => updated(docs.upsert(&id(), p.update()).await?),
        "deleteWhere" => text(docs.delete_where(p.filter()).await?),
        "updateWhere" => text(docs.update_where(p.filter(), p.update()).await?),
        "describe" => text(docs.describe(&id()).await?),
        "expire" => text(docs.expire(&id(), p.ttl()).await?),
        "search" => text(docs.search(p.search()).await?),
        "changes" => text(docs.changes(p.since()).await?),
        "aggregate" => text(docs.aggregate(p.aggregate()).await?),
        "query" => text(docs.query(p.query()).await?),
        "explain" => text(docs.examine(p.query()).await?),
        "count" => text(docs.count(p.filter()).await?),
        _ => panic!("a collection has no call {method}"),
    })
}

async fn kv(kv: &Kv, method: &str, p: Arguments<'_>) -> Result<String> {
    let key = || p.string("key");
    Ok(match method {
        "get" => text(kv.get::<Json>(&key()).await?),
        "getVersioned" => text(kv.get_versioned::<Json>(&key()).await?),
        "set" => text(kv.set(&key(), &p.0["value"]).await?),
        "delete" => text(kv.delete(&key()).await?),
        "compareAndSet" => {
            set(kv.compare_and_set(&key(), p.expected()?.as_ref(), &p.0["value"]).await?)
        }
        "compareAndDelete" => {
            applied(kv.compare_and_delete(&key(), &p.expected()?.unwrap()).await?)
        }
        "describe" => text(kv.describe(&key()).await?),
        "expire" => text(kv.expire(&key(), p.ttl()).await?),
        "list" => {
            let prefix: String = p.get("prefix").unwrap_or_default();
            text(match (p.get::<String>("after"), p.get("limit")) {
                (None, None) => kv.list::<Json>(&prefix).await?,
                (after, limit) => {
                    kv.list_page(&prefix, after.as_deref(), limit.unwrap_or(usize::MAX)).await?
                }
            })
        }
        _ => panic!("the key-value store has no call {method}"),
    })
}

pub(super) fn updated(data: Option<Json>) -> String {
    data.map_or(applied(false), |data| format!(r#"{{"applied":true,"data":{data}}}"#))
}

pub(super) fn text(result: impl Serialize) -> String {
    serde_json::to_string(&result).unwrap()
}

pub(super) fn applied(applied: bool) -> String {
    text(json!({ "applied": applied }))
}

pub(super) fn set(revision: Option<Revision>) -> String {
    revision.map_or(applied(false), |new| text(json!({ "applied": true, "revision": new })))
}
