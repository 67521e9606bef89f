//! Long polls of which a test knows when they are waiting. One that is not woken answers that there is
//! nothing, so no test has to measure time.
//!
//! Other test programs share this file.

use std::sync::Arc;

use async_trait::async_trait;
use cubbydb::{Plugin, Waiting};
use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::JoinHandle;

/// The number of calls that are waiting.
struct Pauses(watch::Sender<usize>);

#[async_trait]
impl Waiting for Pauses {
    async fn pause(&self, mut wait: BoxFuture<'_, ()>) -> bool {
        if futures_util::FutureExt::now_or_never(&mut wait).is_none() {
            self.0.send_modify(|count| *count += 1);
            wait.await;
            self.0.send_modify(|count| *count -= 1);
        }
        true
    }
}

/// Starts `count` calls, and returns once all are waiting. Each gives its result, or else its error.
pub(crate) async fn waiting(
    plugin: &Plugin,
    count: usize,
    method: &str,
    mut params: Value,
) -> Vec<JoinHandle<Value>> {
    params["waitMs"] = 30_000.into();
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
    let (sender, mut paused) = watch::channel(0);
    let bridge = plugin.bridge().waiting(Arc::new(Pauses(sender)));
    let start = |_| {
        let (bridge, request) = (bridge.clone(), request.to_string());
        tokio::spawn(async move {
            let reply: Value = bridge.handle(request).await.unwrap().parse().unwrap();
            reply.get("result").unwrap_or(&reply["error"]).clone()
        })
    };
    let calls = (0..count).map(start).collect();
    drop(bridge);
    paused.wait_for(|paused| *paused == count).await.expect("a call has not waited");
    calls
}

/// A waiting `receive` on the queue `jobs`, with a lease of a second.
pub(crate) async fn receiver(plugin: &Plugin) -> JoinHandle<Value> {
    waiting(plugin, 1, "queue.receive", json!({ "queue": "jobs", "leaseMs": 1000 })).await.remove(0)
}

/// A call that waits for the next change of `docs`.
pub(crate) async fn watcher(plugin: &Plugin) -> JoinHandle<Value> {
    let params = json!({ "collection": "docs", "after": "now" });
    waiting(plugin, 1, "storage.changes", params).await.remove(0)
}
