//! Revisions, and the writes that depend on one.

use std::collections::HashSet;

use cubbydb::ErrorKind::InvalidArgument;
use serde_json::{Value, json};

use crate::bench::Bench;
use crate::client::Client;
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(a_null_revision_creates_only_what_is_absent),
    case!(only_the_current_revision_replaces_or_deletes),
    case!(a_revision_is_good_for_one_key_only),
    case!(every_write_gives_a_revision_never_seen_before),
    case!(an_empty_revision_is_invalid),
    case!(an_omitted_or_mistyped_revision_is_invalid).bridge(),
    case!(an_operators_sql_changes_the_revision_and_keeps_indexes_right).shared(),
    case!(creation_and_last_write_times_are_kept_beside_a_document).shared().rust(),
];

async fn set_if(c: &Client, id: &str, expected: Option<&str>, data: i64) -> Value {
    c.call("compareAndSet", json!({ "id": id, "expectedRevision": expected, "data": data })).await
}

async fn delete_if(c: &Client, id: &str, expected: &str) -> Value {
    c.call("compareAndDelete", json!({ "id": id, "expectedRevision": expected })).await
}

fn applied(applied: bool) -> Value {
    json!({ "applied": applied })
}

async fn a_null_revision_creates_only_what_is_absent(t: Bench) {
    for c in t.keyed().await {
        assert_eq!(c.call("getVersioned", json!({ "id": "a" })).await, Value::Null);
        let created = set_if(&c, "a", None, 1).await;
        assert_eq!(created, json!({ "applied": true, "revision": c.revision("a").await }));
        assert_eq!(set_if(&c, "a", None, 2).await, applied(false));
        let versioned = c.call("getVersioned", json!({ "id": "a" })).await;
        assert_eq!(versioned, json!({ "value": 1, "revision": created["revision"] }));
        c.put("null", "null").await;
        assert_eq!(set_if(&c, "null", None, 2).await, applied(false));
    }
}

async fn only_the_current_revision_replaces_or_deletes(t: Bench) {
    for c in t.keyed().await {
        c.put("a", 1).await;
        let old = c.revision("a").await;
        let replaced = set_if(&c, "a", Some(&old), 2).await;
        let new = c.revision("a").await;
        assert_eq!(replaced, json!({ "applied": true, "revision": new }));
        for stale in [&old, "no such revision", "' OR ''='"] {
            assert_eq!(set_if(&c, "a", Some(stale), 3).await, applied(false));
            assert_eq!(delete_if(&c, "a", stale).await, applied(false));
        }
        assert_eq!((c.get("a").await, c.revision("a").await), (json!(2), new.clone()));
        assert_eq!(delete_if(&c, "a", &new).await, applied(true));
        assert_eq!(delete_if(&c, "a", &new).await, applied(false));
        assert_eq!(set_if(&c, "a", Some(&new), 4).await, applied(false));
        assert_eq!(c.get("a").await, Value::Null);
    }
}

async fn a_revision_is_good_for_one_key_only(t: Bench) {
    let [kv, docs] = t.keyed().await;
    docs.fill([1, 1]).await;
    kv.put("0", 1).await;
    let revision = docs.revision("0").await;
    for (c, id) in [(&docs, "1"), (&kv, "0")] {
        assert_eq!(set_if(c, id, Some(&revision), 2).await, applied(false));
        assert_eq!(delete_if(c, id, &revision).await, applied(false));
    }
}

async fn every_write_gives_a_revision_never_seen_before(t: Bench) {
    let docs = t.indexed(json!([])).await;
    let item = json!({ "id": "a", "data": { "v": 1 } });
    let mut seen = HashSet::new();
    for _ in 0..3 {
        for (method, params) in [
            ("put", item.clone()),
            ("put", item.clone()),
            ("putMany", json!({ "items": [item, { "id": "b", "data": 1 }] })),
            ("updateIf", json!({ "id": "a", "where": {}, "set": { "v": 1 } })),
            ("updateIf", json!({ "id": "a", "where": {}, "delta": { "v": { "inc": 0 } } })),
        ] {
            docs.call(method, params).await;
            assert!(seen.insert(docs.revision("a").await), "{method} kept a revision");
        }
        docs.delete("a").await;
    }
}

async fn an_empty_revision_is_invalid(t: Bench) {
    for c in t.keyed().await {
        let set = json!({ "id": "a", "expectedRevision": "", "data": 1 });
        c.refused(InvalidArgument, "compareAndSet", set).await;
        c.refused(
            InvalidArgument,
            "compareAndDelete",
            json!({ "id": "a", "expectedRevision": "" }),
        )
        .await;
    }
}

async fn an_omitted_or_mistyped_revision_is_invalid(t: Bench) {
    for c in t.keyed().await {
        for (method, params) in [
            ("compareAndSet", json!({ "id": "a", "data": 1 })),
            ("compareAndSet", json!({ "id": "a", "data": 1, "expectedRevision": 1 })),
            ("compareAndDelete", json!({ "id": "a" })),
            ("compareAndDelete", json!({ "id": "a", "expectedRevision": null })),
        ] {
            c.refused(InvalidArgument, method, params).await.says("expectedRevision");
        }
        assert_eq!(c.get("a").await, Value::Null);
    }
}

async fn an_operators_sql_changes_the_revision_and_keeps_indexes_right(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    docs.fill_values([1, 1]).await;
    let (table, old, other) =
        (t.table("docs").await, docs.revision("0").await, docs.revision("1").await);
    t.database.sql(&format!(r#"UPDATE {table} SET data = '{{ "v": 2 }}' WHERE id = '0'"#)).await;
    t.database.sql(&format!(r#"INSERT INTO {table} (id, data) VALUES ('new', '{{"v":2}}')"#)).await;

    assert_eq!(set_if(&docs, "0", Some(&old), 3).await, applied(false));
    assert_eq!(docs.revision("1").await, other);
    assert_eq!(docs.matching(json!({ "v": 1 })).await, "1");
    assert_eq!(docs.matching(json!({ "v": 2 })).await, "0 new");
    assert_eq!(delete_if(&docs, "new", &docs.revision("new").await).await, applied(true));
}

async fn creation_and_last_write_times_are_kept_beside_a_document(t: Bench) {
    let docs = t.indexed(json!([])).await;
    docs.put("a", 1).await;
    let table = t.table("docs").await;
    let time =
        async |column| t.database.sql(&format!("SELECT {column} FROM {table}")).await.unwrap();
    let created = time("created_at").await;
    assert_eq!(time("updated_at").await, created);
    t.wait(5);
    docs.put("a", 2).await;
    assert_eq!(time("created_at").await, created);
    assert!(time("updated_at").await > created);
}
