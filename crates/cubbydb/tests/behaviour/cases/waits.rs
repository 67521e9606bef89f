//! What ends a long poll.

use futures_util::FutureExt;
use futures_util::future::try_join_all;
use serde_json::json;

use crate::backends::Backend;
use crate::bench::Bench;
use crate::matrix::{Case, case};
use crate::pauses::{receiver, waiting, watcher};

pub(super) const CASES: &[Case] = &[
    case!(a_commit_in_this_process_does).bridge(),
    case!(a_commit_in_another_process_does)
        .bridge()
        .shared()
        .pooled()
        .only(Backend::takes_large_writes),
    case!(a_write_whose_caller_has_gone_does)
        .bridge()
        .only(|backend| !backend.is_postgres() && backend.has_transactions()),
    case!(the_end_of_a_delay_or_a_lease_does).bridge().only(Backend::takes_large_writes),
    case!(a_transaction_does_when_it_commits).bridge().only(Backend::has_transactions),
    case!(a_purge_does).bridge(),
    case!(closing_the_store_does).bridge(),
    case!(a_thousand_waiters_delay_no_call).bridge().only(Backend::has_transactions),
];

async fn is_woken(t: &Bench, writer: &Bench) {
    let (plugin, (docs, jobs)) = (t.live().await.0.plugin, writer.live().await);
    let (call, change) = (receiver(&plugin).await, watcher(&plugin).await);
    jobs.post("a").await;
    docs.put("a", 1).await;
    let receipt = &call.await.unwrap()[0]["receipt"];
    assert_eq!(change.await.unwrap()["changes"], json!([{ "id": "a", "data": 1 }]));

    let (call, change) = (receiver(&plugin).await, watcher(&plugin).await);
    assert_eq!(jobs.call("retry", json!({ "receipt": receipt, "delayMs": 0 })).await, true);
    docs.delete("a").await;
    assert_eq!(call.await.unwrap()[0]["attempt"], 2);
    assert_eq!(change.await.unwrap()["changes"], json!([{ "id": "a", "deleted": true }]));

    t.wait(1000);
    let call = receiver(&plugin).await;
    assert_eq!(jobs.call("requeue", json!({ "ids": ["a"] })).await, 1);
    assert_eq!(call.await.unwrap()[0]["attempt"], 1);
}

async fn a_commit_in_this_process_does(t: Bench) {
    is_woken(&t, &t).await;
}

async fn a_commit_in_another_process_does(t: Bench) {
    is_woken(&t, &t.second()).await;
}

async fn a_write_whose_caller_has_gone_does(t: Bench) {
    let plugin = t.live().await.0.plugin;
    let docs = plugin.collection::<usize>("docs").unwrap();
    for size in [1, 20, 100] {
        let change = watcher(&plugin).await;
        // By then the listener has had its first look.
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        let mut put = Box::pin(docs.put_many((0..size).map(|n| (n.to_string(), size))));
        // A small write may first let other tasks run. By its second wait it has been sent.
        drop((0..2).find_map(|_| put.as_mut().now_or_never()));
        drop(put);
        assert_eq!(change.await.unwrap()["changes"][0], json!({ "id": "0", "data": size }));
    }
}

async fn the_end_of_a_delay_or_a_lease_does(t: Bench) {
    let (_, jobs) = t.live().await;
    jobs.call("send", json!({ "body": 1, "delayMs": 60_000 })).await;
    for (attempt, time) in [(1, 60_000), (2, 1000)] {
        let call = receiver(&jobs.plugin).await;
        t.wait(time);
        assert_eq!(call.await.unwrap()[0]["attempt"], attempt);
    }
}

async fn a_transaction_does_when_it_commits(t: Bench) {
    let plugin = t.live().await.0.plugin;
    let (call, change) = (receiver(&plugin).await, watcher(&plugin).await);
    let transaction = plugin.begin().await.unwrap();
    transaction.collection::<u8>("docs").unwrap().put("a", &1).await.unwrap();
    transaction.queue::<u8>("jobs").unwrap().send(cubbydb::Message::new(2)).await.unwrap();
    transaction.commit().await.unwrap();
    assert_eq!(call.await.unwrap()[0]["body"], 2);
    assert_eq!(change.await.unwrap()["changes"][0]["data"], 1);
}

async fn a_purge_does(t: Bench) {
    let plugin = t.live().await.0.plugin;
    let calls = [receiver(&plugin).await, watcher(&plugin).await];
    t.store().await.purge("app").await.unwrap();
    for error in try_join_all(calls).await.unwrap() {
        assert_eq!(error["data"]["code"], "STORAGE_ACCESS_DENIED", "{error}");
    }
}

async fn closing_the_store_does(t: Bench) {
    let plugin = t.live().await.0.plugin;
    let (call, change) = (receiver(&plugin).await, watcher(&plugin).await);
    t.close().await;
    assert_eq!(call.await.unwrap(), json!([]));
    assert_eq!(change.await.unwrap()["changes"], json!([]));
}

async fn a_thousand_waiters_delay_no_call(t: Bench) {
    let (docs, jobs) = t.live().await;
    let changes = json!({ "collection": "docs", "after": "now" });
    let mut receivers =
        waiting(&docs.plugin, 500, "queue.receive", json!({ "queue": "jobs" })).await;
    let watchers = waiting(&docs.plugin, 500, "storage.changes", changes).await;
    docs.kv().put("a", 1).await;
    assert_eq!(docs.kv().get("a").await, 1);
    assert!(receivers.iter().chain(&watchers).all(|call| !call.is_finished()));

    docs.put("a", 1).await;
    let pages = try_join_all(watchers).await.unwrap();
    assert!(pages.iter().all(|page| page["changes"][0]["id"] == "a"));
    jobs.call("sendMany", json!({ "messages": vec![json!({ "body": 1 }); 20] })).await;
    for _ in 0..20 {
        let delivered;
        (delivered, _, receivers) = futures_util::future::select_all(receivers).await;
        assert_eq!(delivered.unwrap()[0]["attempt"], 1);
    }
    t.store().await.end_waits();
    assert!(try_join_all(receivers).await.unwrap().iter().all(|given| *given == json!([])));
}
