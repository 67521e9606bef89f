//! Many tasks of one process at once.

use std::collections::BTreeSet;
use std::time::Duration;

use cubbydb::ErrorKind::UniqueViolation;
use futures_util::FutureExt;
use futures_util::future::try_join_all;
use serde_json::{Value, json};

use crate::bench::{Bench, app};
use crate::client::{Client, item};
use crate::matrix::{Case, case};
use crate::workloads::{batch_mark, count_by_revision, count_by_update, generation, sell};

pub(super) const CASES: &[Case] = &[
    case!(no_increment_is_lost_and_each_sees_its_own_result),
    case!(compare_and_set_loops_lose_no_increment),
    case!(guarded_decrements_sell_exactly_the_stock),
    case!(one_of_many_writers_gets_a_unique_value),
    case!(batches_in_opposite_orders_all_apply_and_are_never_seen_in_part),
    case!(a_drain_beside_writers_gives_each_unchanged_document_once),
    case!(a_dropped_call_is_applied_whole_or_not_at_all_and_holds_nothing),
];

/// Runs this many tasks at once, each with its number and a client.
pub(super) async fn race<T: Send + 'static, F: Future<Output = T> + Send + 'static>(
    client: &Client,
    tasks: usize,
    work: impl Fn(usize, Client) -> F,
) -> Vec<T> {
    try_join_all((0..tasks).map(|task| tokio::spawn(work(task, client.clone())))).await.unwrap()
}

async fn no_increment_is_lost_and_each_sees_its_own_result(t: Bench) {
    let docs = t.indexed(json!(["n"])).await;
    docs.put("counter", "{}").await;
    let seen = race(&docs, 32, async |_, docs| count_by_update(&docs, 5).await).await;
    assert!(seen.into_iter().flatten().collect::<BTreeSet<_>>().into_iter().eq(1..=160));
    assert_eq!(docs.matching(json!({ "n": 160 })).await, "counter");
}

async fn compare_and_set_loops_lose_no_increment(t: Bench) {
    for c in t.keyed().await {
        race(&c, 6, async |_, c| count_by_revision(&c, 5).await).await;
        assert_eq!(c.get("by revision").await, 30);
    }
}

async fn guarded_decrements_sell_exactly_the_stock(t: Bench) {
    let docs = t.indexed(json!([])).await;
    for (stock, buyers) in [(1, 2), (50, 16)] {
        docs.put("product", json!({ "stock": stock })).await;
        let sold = race(&docs, buyers, async |_, docs| sell(&docs).await).await;
        assert_eq!(sold.iter().sum::<u64>(), stock);
        assert_eq!(docs.get("product").await, json!({ "stock": 0 }));
    }
}

async fn one_of_many_writers_gets_a_unique_value(t: Bench) {
    let docs = t.load(app("1.0.0", json!({ "uniqueIndexes": ["v"] }))).await;
    let results = race(&docs, 32, async |task, docs| {
        docs.send("put", item(&task.to_string(), json!({ "v": task % 4 }))).await
    })
    .await;
    let stored = docs.ids().await;
    assert_eq!(stored.split(' ').count(), 4);
    for (task, result) in results.into_iter().enumerate() {
        let is_stored = stored.split(' ').any(|id| id == task.to_string());
        assert_eq!(
            result.err().map(|r| r.code).as_deref(),
            (!is_stored).then_some(UniqueViolation.code())
        );
    }
}

async fn batches_in_opposite_orders_all_apply_and_are_never_seen_in_part(t: Bench) {
    let docs = t.indexed(json!(["n"])).await;
    race(&docs, 6, async |task, docs| {
        for round in 0..8 {
            let mut batch = generation("batch", task * 100 + round);
            if task % 2 == 1 {
                batch["items"].as_array_mut().unwrap().reverse();
            }
            docs.call("putMany", batch).await;
            assert!(batch_mark(&docs, "batch").await.is_some());
        }
    })
    .await;
}

async fn a_drain_beside_writers_gives_each_unchanged_document_once(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    docs.fill_values((0..60).map(|n| n / 10)).await;
    let write = async {
        for n in 0..40 {
            docs.put(&format!("new{n}"), json!({ "v": n % 6 })).await;
            docs.delete(&format!("new{}", n - 3)).await;
        }
    };
    let (drained, ()) =
        tokio::join!(docs.drain(json!({ "orderBy": { "v": "desc" }, "limit": 2 })), write);
    assert!(
        drained.split(' ').filter_map(|id| id.parse::<i32>().ok()).eq((0..60).rev()),
        "{drained}"
    );
}

async fn a_dropped_call_is_applied_whole_or_not_at_all_and_holds_nothing(t: Bench) {
    let docs = t.indexed(json!(["n"])).await;
    docs.put("counter", "{}").await;
    let update =
        json!({ "id": "counter", "where": {}, "delta": { "a": { "inc": 1 }, "b": { "inc": 1 } } });
    for round in 0..12 {
        let calls = [
            ("putMany", generation("batch", round)),
            ("updateIf", update.clone()),
            ("query", json!({})),
        ];
        for (method, params) in calls {
            let call = docs.send(method, params);
            let finished = match round % 3 {
                0 => call.now_or_never(),
                wait => {
                    tokio::time::timeout(Duration::from_millis(wait as u64 - 1), call).await.ok()
                }
            };
            finished.transpose().unwrap();
        }
        batch_mark(&docs, "batch").await;
    }
    docs.call("putMany", generation("batch", 99)).await;
    let counter: Value = docs.call("updateIf", update).await;
    assert!(
        counter["data"]["a"].is_u64() && counter["data"]["a"] == counter["data"]["b"],
        "{counter}"
    );
}
