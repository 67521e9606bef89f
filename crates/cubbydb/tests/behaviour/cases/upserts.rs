//! `upsert`, and `unset` in it and in `updateIf`.

use cubbydb::ErrorKind::InvalidArgument;
use serde_json::json;

use super::concurrency::race;
use crate::bench::{Bench, app};
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(an_absent_document_starts_as_create_and_a_present_one_ignores_it),
    case!(an_upsert_that_cannot_apply_changes_nothing),
    case!(unset_removes_fields_and_leaves_the_rest_as_written),
    case!(concurrent_first_upserts_lose_no_increment),
    case!(a_malformed_change_is_invalid),
    case!(create_and_unset_have_their_own_forms).bridge(),
];

async fn an_absent_document_starts_as_create_and_a_present_one_ignores_it(t: Bench) {
    let docs = t.indexed(json!(["n"])).await;
    let upsert = r#"{"id":"a","create":{"z":1.50,"n":10,"old":"\u0000"},"set":{"s":[1]},"delta":{"n":{"inc":1}},"unset":["old"]}"#;
    for n in [11, 12] {
        let expected = format!(r#"{{"applied":true,"data":{{"z":1.50,"n":{n},"s":[1]}}}}"#);
        assert_eq!(docs.send("upsert", upsert).await.unwrap(), expected);
        assert_eq!(docs.matching(json!({ "n": n })).await, "a");
    }
    docs.call("upsert", json!({ "id": "b", "delta": { "n": { "dec": 2 } } })).await;
    assert_eq!(docs.text("b").await, r#"{"n":-2}"#);
}

async fn an_upsert_that_cannot_apply_changes_nothing(t: Bench) {
    let docs = t.indexed(json!([])).await;
    let count = |create| json!({ "id": "a", "create": create, "delta": { "n": { "inc": 1 } } });
    for counter in [json!("1"), json!(0.5), json!((1_i64 << 53) - 1)] {
        assert_eq!(docs.call("upsert", count(json!({ "n": counter }))).await["applied"], false);
        assert_eq!(docs.ids().await, "");
    }
    for stored in [json!([1]), json!(null), json!({ "n": "1" })] {
        docs.put("a", &stored).await;
        assert_eq!(docs.call("upsert", count(json!({}))).await, json!({ "applied": false }));
        assert_eq!(docs.get("a").await, stored);
    }
    docs.put("a", "{}").await;
    assert_eq!(docs.call("upsert", count(json!({ "n": "1" }))).await["data"], json!({ "n": 1 }));
}

async fn unset_removes_fields_and_leaves_the_rest_as_written(t: Bench) {
    let docs = t.indexed(json!(["a"])).await;
    docs.put("x", r#"{"a":1,"k":{"a":2e0},"b":null,"é":"\n"}"#).await;
    let mut fields: Vec<_> = (0..70).map(|n| format!("missing{n}")).collect();
    fields.extend(["a", "b"].map(String::from));
    docs.send("updateIf", json!({ "id": "x", "where": { "a": 1 }, "unset": fields }))
        .await
        .unwrap();
    assert_eq!(docs.text("x").await, r#"{"k":{"a":2e0},"é":"\n"}"#);
    assert_eq!(docs.matching(json!({ "a": null })).await, "x");

    docs.put("y", r#"{"a":1}"#).await;
    assert_eq!(docs.call("upsert", json!({ "id": "y", "unset": ["a"] })).await["data"], json!({}));
}

async fn concurrent_first_upserts_lose_no_increment(t: Bench) {
    let docs = t.load(app("1.0.0", json!({ "uniqueIndexes": ["v"] }))).await;
    let mut seen = race(&docs, 24, async |_, docs| {
        let count = json!({ "id": "a", "create": { "v": 1 }, "delta": { "n": { "inc": 1 } } });
        docs.call("upsert", count).await["data"]["n"].as_u64().unwrap()
    })
    .await;
    seen.sort_unstable();
    assert!(seen.into_iter().eq(1..=24));
}

async fn a_malformed_change_is_invalid(t: Bench) {
    let docs = t.indexed(json!([])).await;
    for (params, cause) in [
        (json!({ "id": "a", "create": {} }), "at least one field"),
        (json!({ "id": "a", "unset": [] }), "at least one field"),
        (json!({ "id": "a", "set": { "n": 1 }, "unset": ["n"] }), "only once"),
        (json!({ "id": "a", "delta": { "n": { "inc": 1 } }, "unset": ["n"] }), "only once"),
        (json!({ "id": "a", "unset": ["a.b"] }), "a.b"),
        (json!({ "id": "a", "create": [], "set": { "n": 1 } }), "must be an object"),
    ] {
        docs.refused(InvalidArgument, "upsert", params).await.says(cause);
    }
    let update = json!({ "id": "a", "where": {}, "create": {}, "set": { "n": 1 } });
    docs.refused(InvalidArgument, "updateIf", update).await.says("create");
    assert_eq!(docs.ids().await, "");
}

async fn create_and_unset_have_their_own_forms(t: Bench) {
    let docs = t.indexed(json!([])).await;
    for (name, value) in [("unset", json!("n")), ("unset", json!([1])), ("where", json!({}))] {
        let params = json!({ "id": "a", "set": { "s": 1 }, name: value });
        docs.refused(InvalidArgument, "upsert", params).await.says(name);
    }
}
