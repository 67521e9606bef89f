//! A queue's counts and its dead letters.

use std::sync::Arc;

use cubbydb::operator::{Json, requeue_all};
use cubbydb::{DeadLetter, Error, ErrorKind, Queue, Result};
use serde::Deserialize;
use serde_json::json;

use crate::cells::brief;
use crate::console::Shared;
use crate::reply::{self, Reply};

const PAGE: usize = 50;

#[derive(Deserialize)]
pub(super) struct Shown {
    plugin: String,
    name: String,
    /// Where the page of dead letters starts, which is empty for the first. Without it there are only counts.
    cursor: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Requeue {
    plugin: String,
    name: String,
    /// Without them, every dead letter.
    ids: Option<Vec<String>>,
}

async fn open(shared: &Shared, plugin: &str, name: &str) -> Result<Queue<Json>> {
    let absent =
        || Error::new(ErrorKind::AccessDenied, format!("the plugin {plugin:?} is not installed"));
    shared.store.plugin(plugin).await?.ok_or_else(absent)?.queue(name)
}

pub(super) async fn show(shared: Arc<Shared>, Shown { plugin, name, cursor }: Shown) -> Reply {
    let queue = open(&shared, &plugin, &name).await?;
    let mut shown = json!({ "counts": queue.stats().await?, "letters": [] });
    if let Some(cursor) = cursor {
        let page = queue.dead(PAGE, Some(&cursor)).await?;
        let letter = |DeadLetter { id, body, attempt, error, .. }: &DeadLetter<Json>| json!({ "id": id, "body": brief(body.get()), "attempts": attempt, "error": error });
        shown["letters"] = page.items.iter().map(letter).collect();
        shown["cursor"] = page.cursor.into();
    }
    reply::json(&shown)
}

pub(super) async fn requeue(shared: Arc<Shared>, Requeue { plugin, name, ids }: Requeue) -> Reply {
    let queue = open(&shared, &plugin, &name).await?;
    reply::json(&match ids {
        Some(ids) => queue.requeue(ids).await?,
        None => requeue_all(&queue).await?,
    })
}
