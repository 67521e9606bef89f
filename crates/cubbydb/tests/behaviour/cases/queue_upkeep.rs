//! Queues and feeds in quotas, statistics, checks and a plugin's life.

use cubbydb::ErrorKind::{AccessDenied, QuotaExceeded};
use cubbydb::Quota;
use cubbydb::upkeep::ProblemKind::Missing;
use serde_json::{Map, json};

use crate::backends::Backend;
use crate::bench::{Bench, app, live_app, manifest};
use crate::client::item;
use crate::matrix::{Case, case};
use crate::reader::Reader;

pub(super) const CASES: &[Case] = &[
    case!(messages_count_towards_a_quota_until_they_are_acknowledged),
    case!(a_plugin_at_its_cap_of_bytes_can_still_work_its_queue_off).rust(),
    case!(sweeps_compacting_and_reindexing_keep_every_message_as_it_is).rust(),
    case!(check_finds_what_is_missing_and_reindex_cures_it)
        .rust()
        .shared()
        .only(Backend::takes_large_writes),
    case!(messages_outlast_their_declaration_and_a_removal_but_not_a_purge).rust().shared(),
    case!(totals_are_counted_while_a_plugin_is_purged).rust(),
];

async fn messages_count_towards_a_quota_until_they_are_acknowledged(t: Bench) {
    let (docs, jobs) = t.capped(Quota::new().max_records(3)).live().await;
    docs.put("a", 1).await;
    let messages = |ids: &[&str]| json!({ "messages": Vec::from_iter(ids.iter().map(|id| json!({ "id": id, "body": 1 }))) });
    jobs.refused(QuotaExceeded, "sendMany", messages(&["a", "b", "c"])).await;
    jobs.call("sendMany", messages(&["a", "b", "a"])).await;
    jobs.post("a").await;
    jobs.refused(QuotaExceeded, "send", json!({ "body": 1 })).await;
    docs.refused(QuotaExceeded, "put", item("b", 1)).await;
    jobs.call("ack", json!({ "receipt": jobs.receipt_of("a").await })).await;
    docs.put("b", 1).await;
}

async fn a_plugin_at_its_cap_of_bytes_can_still_work_its_queue_off(t: Bench) {
    // The id, the body in its quotes, and what holds the body.
    let bytes = 1 + 3 + 22;
    let t = t.capped(Quota::new().max_bytes(bytes));
    let (_, jobs) = t.live().await;
    jobs.refused(QuotaExceeded, "send", json!({ "id": "a", "body": "ab" })).await;
    jobs.post("a").await;
    let stats = json!(t.store().await.stats().await.unwrap().plugins["app"]);
    assert_eq!([&stats["bytes"], &stats["queues"]["jobs"]["bytes"]], [bytes; 2]);
    assert_eq!(
        (&stats["queues"]["jobs"]["ready"], stats["collections"].get("jobs")),
        (&json!(1), None)
    );

    let retry =
        json!({ "receipt": jobs.receipt_of("a").await, "error": "too long to fit", "delayMs": 0 });
    assert_eq!(jobs.call("retry", retry).await, true);
    assert_eq!(jobs.call("ack", json!({ "receipt": jobs.receipt_of("a").await })).await, true);
    jobs.post("b").await;
    t.assert_sound().await;

    // Once over its cap, it cannot grow by errors.
    for error in ["first", "the second is longer"] {
        let retry = json!({ "receipt": jobs.receipt_of("b").await, "error": error, "delayMs": 0 });
        assert_eq!(jobs.call("retry", retry).await, true);
    }
    assert_eq!(jobs.call("dead", json!({})).await["items"][0]["error"], "first");
}

async fn sweeps_compacting_and_reindexing_keep_every_message_as_it_is(t: Bench) {
    let (docs, store) =
        (t.load(live_app("1.0.0", json!({ "maxAttempts": 1 }))).await, t.store().await);
    let (jobs, mut reader) = (docs.queue("jobs"), Reader::caught_up(&docs).await);
    for id in ["dead", "held", "ready"] {
        jobs.post(id).await;
    }
    jobs.receipt_of("dead").await;
    t.wait(1000 * 24 * 3600 * 1000);
    let receipt = jobs.receipt_of("held").await;
    docs.put("a", 1).await;
    store.sweep().await.unwrap();
    if t.backend.has_transactions() {
        store.compact().await.unwrap();
    }
    assert_eq!(reader.read().await, "a");
    store.reindex().await.unwrap();
    reader.assert_lost().await;
    assert_eq!(jobs.states().await, [1, 0, 1, 1]);
    assert_eq!(json!(store.queue_totals().await.unwrap()), jobs.call("stats", "{}").await);
    assert_eq!(jobs.call("ack", json!({ "receipt": receipt })).await, true);
    t.assert_sound().await;
}

async fn check_finds_what_is_missing_and_reindex_cures_it(t: Bench) {
    let ((docs, _), store) = (t.live().await, t.store().await);
    docs.put("a", 1).await;
    let tables = t.backend.lists_tables();
    let feed = format!(
        "SELECT CAST(replace(substr(name, 8), '_marks', '') AS BIGINT) FROM ({tables}) AS t WHERE name LIKE '%marks'"
    );
    let feed = format!("cubby_s{}", t.database.sql(&feed).await.unwrap());
    let last = "SELECT number FROM cubby_collections WHERE plugin = 'app' AND name LIKE '%jobs'";
    let queue = format!("cubby_c{}", t.database.sql(last).await.unwrap());
    for sql in [
        format!("DROP TABLE {feed}"),
        format!("DROP TABLE {feed}_marks"),
        format!("DROP INDEX {queue}_due"),
    ] {
        t.database.sql(&sql).await;
        let problems = store.check().await.unwrap().problems;
        assert_eq!(problems.first().map(|problem| problem.kind), Some(Missing), "{sql}");
        store.reindex().await.unwrap();
        t.assert_sound().await;
        Reader::caught_up(&docs).await.assert_equal().await;
    }
}

async fn messages_outlast_their_declaration_and_a_removal_but_not_a_purge(t: Bench) {
    let store = t.store().await;
    let count = format!("SELECT count(*) FROM ({}) AS tables", t.backend.lists_tables());
    let before = t.database.sql(&count).await;
    t.live().await.1.post("a").await;
    t.load(app("2.0.0", json!({}))).await.queue("jobs").refused(AccessDenied, "stats", "{}").await;
    assert_eq!(store.stats().await.unwrap().plugins["app"].queues["jobs"].states.ready, 1);
    assert_eq!(store.plugins().await.unwrap()[0].retained, ["jobs"]);

    // A collection that takes the name has a table of its own.
    let renamed = manifest(json!({ "slug": "app", "version": "3.0.0", "storage": { "jobs": {} } }));
    assert_eq!(t.load(renamed).await.collection("jobs").ids().await, "");
    store.remove("app").await.unwrap();
    t.assert_sound().await;
    t.load(live_app("4.0.0", json!({}))).await.queue("jobs").receipt_of("a").await;

    store.purge("app").await.unwrap();
    assert_eq!(t.database.sql(&count).await, before);
    assert_eq!(t.live().await.1.states().await, [0; 4]);
}

async fn totals_are_counted_while_a_plugin_is_purged(t: Bench) {
    let store = t.store().await;
    let queues = Map::from_iter((0..8).map(|n| (format!("q{n}"), json!({ "queue": {} }))));
    for _ in 0..3 {
        t.load(manifest(json!({ "slug": "app", "storage": queues }))).await;
        let count = async {
            loop {
                assert_eq!(store.queue_totals().await.unwrap(), Default::default());
                tokio::task::yield_now().await;
            }
        };
        tokio::select! {
            biased;
            () = count => {}
            purged = store.purge("app") => assert!(purged.unwrap()),
        }
    }
}
