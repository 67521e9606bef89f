//! Caps on a plugin's records and bytes.

use cubbydb::ErrorKind::QuotaExceeded;
use cubbydb::Quota;
use serde_json::{Value, json};

use super::concurrency::race;
use crate::backends::Backend;
use crate::bench::{Bench, manifest};
use crate::client::{Client, item};
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(records_of_collections_and_keys_count_together),
    case!(every_kind_of_write_may_reach_the_bytes_and_not_pass_them),
    case!(a_failed_condition_is_not_a_refusal),
    case!(expired_records_do_not_count),
    case!(a_refusal_in_the_middle_of_atomic_leaves_nothing_behind)
        .only(Backend::takes_large_writes),
    case!(a_plugin_over_its_cap_can_still_delete_and_shrink).shared(),
    case!(a_batch_of_several_statements_is_tested_as_a_whole)
        .rust()
        .only(Backend::takes_large_writes),
    case!(usage_stays_right_whoever_writes).rust().shared(),
    case!(an_operators_replace_is_put_right_at_the_next_load).rust().only(|b| b == Backend::Sqlite),
    case!(usage_stays_right_under_concurrent_writers).rust(),
    case!(imports_and_transactions_are_capped).rust().only(Backend::has_transactions),
];

/// How many more records fit. It leaves none of its own behind.
async fn room(c: &Client) -> usize {
    let mut fitted = 0;
    while c.send("put", item(&format!("probe{fitted}"), 0)).await.is_ok() {
        fitted += 1;
        assert!(fitted < 100, "nothing is capped");
    }
    for n in 0..fitted {
        c.delete(&format!("probe{n}")).await;
    }
    fitted
}

async fn records_of_collections_and_keys_count_together(t: Bench) {
    let t = t.capped(Quota::new().max_records(3));
    let [kv, docs] = t.keyed().await;
    kv.put("a", 1).await;
    let items = |ids: &[&str]| json!({ "items": ids.iter().map(|id| json!({ "id": id, "data": 1 })).collect::<Value>() });
    docs.refused(QuotaExceeded, "putMany", items(&["a", "b", "c"]))
        .await
        .says("quota of 3 records");
    docs.call("putMany", items(&["a", "b", "a"])).await;
    kv.refused(QuotaExceeded, "put", item("b", 1)).await;
    docs.put("a", json!("a longer document")).await;
    assert_eq!(docs.call("deleteWhere", json!({ "where": { "v": null } })).await, 2);
    assert_eq!(room(&kv).await, 2);
    docs.put("a", 1).await;
    assert_eq!(docs.call("deleteWhere", json!({ "where": {} })).await, 1);
    assert_eq!(room(&docs).await, 2);

    t.load(manifest(json!({ "slug": "other", "storage": { "docs": {} } }))).await.fill(0..9).await;
    t.store().await.purge("app").await.unwrap();
    assert_eq!(room(&t.indexed(json!([])).await).await, 3);
}

async fn every_kind_of_write_may_reach_the_bytes_and_not_pass_them(t: Bench) {
    let docs = t.capped(Quota::new().max_bytes(20)).indexed(json!([])).await;
    // The id takes 2 bytes, and the document 8 and its text's.
    let writes = |text: &str, revision: Value| {
        let data = json!({ "s": text });
        [
            ("put", json!({ "id": "é", "data": data })),
            (
                "putMany",
                json!({ "items": [{ "id": "é", "data": 0 }, { "id": "é", "data": data }] }),
            ),
            ("compareAndSet", json!({ "id": "é", "expectedRevision": revision, "data": data })),
            ("upsert", json!({ "id": "é", "set": data })),
            ("updateIf", json!({ "id": "é", "where": {}, "set": data })),
        ]
    };
    for (exists, kinds) in [(false, 4), (true, 5)] {
        for kind in 0..kinds {
            docs.delete("é").await;
            let mut revision = Value::Null;
            if exists {
                docs.put("é", json!({ "s": "x" })).await;
                revision = docs.revision("é").await.into();
            }
            let (method, over) = &writes("ééééé!", revision.clone())[kind];
            docs.refused(QuotaExceeded, method, over).await.says("quota of 20 bytes");
            docs.call(method, &writes("ééééé", revision)[kind].1).await;
            assert_eq!(docs.get("é").await["s"], "ééééé", "{method}");
        }
    }
}

async fn a_failed_condition_is_not_a_refusal(t: Bench) {
    let docs = t.capped(Quota::new().max_bytes(10)).indexed(json!([])).await;
    docs.put("a", json!({ "n": "" })).await;
    let long = json!({ "s": "x".repeat(50) });
    for (method, params) in [
        ("compareAndSet", json!({ "id": "a", "expectedRevision": null, "data": long })),
        ("compareAndSet", json!({ "id": "a", "expectedRevision": "stale", "data": long })),
        ("updateIf", json!({ "id": "a", "where": { "n": 1 }, "set": long })),
        ("upsert", json!({ "id": "a", "set": long, "delta": { "n": { "inc": 1 } } })),
    ] {
        assert_eq!(docs.call(method, params).await, json!({ "applied": false }), "{method}");
    }
}

async fn expired_records_do_not_count(t: Bench) {
    let [kv, docs] = t.capped(Quota::new().max_records(2)).keyed().await;
    for c in [&kv, &docs] {
        c.call("put", json!({ "id": "a", "data": 1, "ttlMs": 5 })).await;
    }
    assert_eq!(room(&docs).await, 0);
    t.wait(5);
    kv.put("a", 2).await;
    assert_eq!(room(&kv).await, 1);
}

async fn a_refusal_in_the_middle_of_atomic_leaves_nothing_behind(t: Bench) {
    let [kv, docs] = t.capped(Quota::new().max_records(1)).keyed().await;
    let (first, second) = (kv.step("put", item("a", 1)), docs.step("put", item("b", 1)));
    let delete = kv.step("delete", json!({ "id": "a" }));
    let refusal = docs.atomic(json!([first, second, delete])).await.unwrap_err();
    assert_eq!((refusal.code.as_str(), room(&kv).await), (QuotaExceeded.code(), 1));
    let check = docs.step("check", json!({ "id": "c", "expectedRevision": null }));
    assert_eq!(docs.atomic(json!([first, delete, second, check])).await.unwrap()["applied"], true);
    assert_eq!(room(&kv).await, 0);
}

async fn a_plugin_over_its_cap_can_still_delete_and_shrink(t: Bench) {
    t.indexed(json!([])).await.fill_values(["\"long text\""; 5]).await;
    let docs = t.capped(Quota::new().max_bytes(10).max_records(1)).indexed(json!([])).await;
    docs.refused(QuotaExceeded, "put", item("0", json!({ "v": "longer text" }))).await;
    docs.put("0", json!({ "v": "same size" })).await;
    docs.call("updateIf", json!({ "id": "1", "where": {}, "unset": ["v"] })).await;
    let uneven = [item("2", json!({ "v": "longer text" })), item("3", 0)].join(",");
    docs.call("putMany", format!(r#"{{"items":[{uneven}]}}"#)).await;
    assert!(docs.delete("4").await);
}

async fn usage_stays_right_whoever_writes(t: Bench) {
    let uncapped = t.indexed(json!([])).await;
    let docs = t.capped(Quota::new().max_records(4).max_bytes(100)).indexed(json!([])).await;
    let table = t.table("docs").await;
    uncapped.put("a", 1).await;
    for (sql, left) in [
        (format!("INSERT INTO {table} (id, data) VALUES ('b', '1'), ('c', '1')"), 1),
        (format!("DELETE FROM {table} WHERE id <> 'a'"), 3),
        (format!("UPDATE {table} SET data = '\"{}\"'", "x".repeat(83)), 2),
        (format!("{} {table}", t.backend.empties_a_table()), 4),
    ] {
        t.database.sql(&sql).await;
        assert_eq!(room(&docs).await, left, "{sql}");
    }
    // A load with no quota takes the meters off, and a handle with one puts them back.
    t.indexed(json!([])).await.put("d", 1).await;
    assert_eq!(t.database.sql("SELECT count(*) FROM cubby_usage").await, Some(0));
    assert_eq!(room(&docs).await, 3);
}

async fn an_operators_replace_is_put_right_at_the_next_load(t: Bench) {
    let t = t.capped(Quota::new().max_records(2));
    t.indexed(json!([])).await.put("a", 1).await;
    t.database
        .sql(&format!("REPLACE INTO {} (id, data) VALUES ('a', '2')", t.table("docs").await))
        .await;
    assert_eq!(room(&t.indexed(json!([])).await).await, 1);
}

async fn usage_stays_right_under_concurrent_writers(t: Bench) {
    let docs = t.capped(Quota::new().max_records(30)).indexed(json!([])).await;
    race(&docs, 8, async |task, docs| {
        for round in 0..10 {
            docs.put(&format!("{task}.{round}"), round).await;
            docs.delete(&format!("{task}.{}", round - 2)).await;
        }
    })
    .await;
    assert_eq!(room(&docs).await, 30 - 8 * 2);
}

async fn imports_and_transactions_are_capped(t: Bench) {
    let docs = t.capped(Quota::new().max_records(2)).indexed(json!([])).await;
    let mut import = docs.plugin.collection("docs").unwrap().import().await.unwrap();
    for (line, id) in (1..).zip(["a", "b", "c"]) {
        import.put(line, id, &0).await.unwrap();
    }
    let error = import.commit().await.unwrap_err();
    assert_eq!((error.kind(), error.item()), (QuotaExceeded, Some(3)));

    docs.call("put", json!({ "id": "a", "data": 1, "ttlMs": 5 })).await;
    t.wait(5);
    let transaction = docs.plugin.begin().await.unwrap();
    for key in ["a", "b"] {
        transaction.kv().set(key, &0).await.unwrap();
    }
    assert_eq!(transaction.kv().set("c", &0).await.unwrap_err().kind(), QuotaExceeded);
    drop(transaction);
    assert_eq!(room(&docs).await, 2);
}

async fn a_batch_of_several_statements_is_tested_as_a_whole(t: Bench) {
    let t = t.capped(Quota::new().max_bytes(3_000_000));
    let docs = t.indexed(json!([])).await;
    let items = |sizes: [usize; 3]| {
        let item = |(id, size)| json!({ "id": id, "data": "x".repeat(size) });
        let items: Value = ["a", "b", "c"].into_iter().zip(sizes).map(item).collect();
        json!({ "items": items })
    };
    docs.call("putMany", items([10, 1_400_000, 1_400_000])).await;
    docs.call("putMany", items([1_300_000, 10, 10])).await;
    docs.refused(QuotaExceeded, "putMany", items([1_300_000; 3])).await;
}
