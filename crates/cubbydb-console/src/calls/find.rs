//! Finds some text in the whole store, and exports or erases what holds it.

use std::sync::Arc;

use bytes::Bytes;
use cubbydb::Error;
use cubbydb::operator::{Findings, Found};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::body::{Body, Parts, piped};
use crate::console::Shared;
use crate::reply::{self, Reply, failure};

/// The hits that are listed. The rest are counted.
const LISTED: usize = 500;

#[derive(Deserialize)]
pub(super) struct Wanted {
    text: String,
}

/// What `write` makes of each batch.
fn batches(
    shared: Arc<Shared>,
    text: String,
    mut write: impl FnMut(Findings) -> String + Send + 'static,
) -> Parts {
    piped(|sender| async move {
        let send = move |findings| {
            let (sender, part) = (sender.clone(), Bytes::from(write(findings)));
            async move { sender.send(part).await.map_err(failure) }
        };
        shared.operator.find::<Error, _>(&text, send).await
    })
}

/// A line for each batch, and then `{"done": true}`. A failure is a line too.
pub(super) async fn find(shared: Arc<Shared>, Wanted { text }: Wanted) -> Reply {
    let mut room = LISTED;
    let progress = move |Findings { found, examined, unreadable }| {
        let hit = |Found { plugin, collection, id, excerpt, .. }: &Found| json!({ "plugin": plugin, "collection": collection, "id": id, "excerpt": excerpt });
        let hits = Vec::from_iter(found.iter().take(room).map(hit));
        room -= hits.len();
        let found = found.len();
        line(
            &json!({ "hits": hits, "found": found, "examined": examined, "unreadable": unreadable }),
        )
    };
    let lines = batches(shared, text, progress)
        .map(|part| part.unwrap_or_else(|error| line(&reply::described(&error)).into()))
        .chain(stream::iter([Bytes::from(line(&json!({ "done": true })))]));
    Ok(reply::typed("application/x-ndjson", Body::stream(lines.map(Ok).boxed())))
}

fn line(value: &Value) -> String {
    format!("{value}\n")
}

/// A line of `{plugin, collection, id, data}` for each hit. A secret has no `data`.
pub(super) async fn export(shared: Arc<Shared>, Wanted { text }: Wanted) -> Reply {
    let record = |Found { plugin, collection, id, data, .. }| {
        let [plugin, collection, id] = [plugin, collection, id].map(Value::from);
        // In JSON, a line break can only be white space.
        let data = data.map(|json| format!(r#","data":{}"#, json.replace(['\r', '\n'], " ")));
        let data = data.unwrap_or_default();
        format!("{{\"plugin\":{plugin},\"collection\":{collection},\"id\":{id}{data}}}\n")
    };
    let write = move |findings: Findings| findings.found.into_iter().map(record).collect();
    let parts = batches(Arc::clone(&shared), text, write);
    reply::json(&shared.downloads.offer("found.jsonl", parts).await?)
}

pub(super) async fn erase(shared: Arc<Shared>, Wanted { text }: Wanted) -> Reply {
    reply::json(&shared.operator.erase(&text, |_| ()).await?)
}
