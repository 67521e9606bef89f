//! Unique indexes.

use cubbydb::ErrorKind::UniqueViolation;
use serde_json::{Value, json};

use crate::backends::Backend;
use crate::bench::{Bench, app};
use crate::client::{Client, item};
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(every_kind_of_write_is_refused_on_a_clash_and_changes_nothing),
    case!(a_failed_precondition_comes_before_a_clash),
    case!(only_equal_strings_numbers_and_booleans_clash),
    case!(an_index_of_several_fields_needs_all_of_them_equal),
    case!(a_value_is_free_again_once_its_document_lets_go),
    case!(a_batch_clashes_exactly_when_its_puts_in_order_would),
    case!(a_clash_at_the_end_of_a_large_batch_undoes_all_of_it).only(Backend::takes_large_writes),
];

async fn unique(t: &Bench, indexes: Value) -> Client {
    t.load(app("1.0.0", json!({ "uniqueIndexes": indexes }))).await
}

fn items(items: &[(&str, i64)]) -> Value {
    let items: Vec<_> =
        items.iter().map(|(id, v)| json!({ "id": id, "data": { "v": v } })).collect();
    json!({ "items": items })
}

async fn every_kind_of_write_is_refused_on_a_clash_and_changes_nothing(t: Bench) {
    let docs = unique(&t, json!(["other", "v"])).await;
    docs.fill_values([1, 2]).await;
    let (revision, data) = (docs.revision("1").await, json!({ "v": 1 }));
    for (method, params) in [
        ("put", json!({ "id": "new", "data": data })),
        ("put", json!({ "id": "1", "data": data })),
        ("putMany", items(&[("new", 5), ("1", 6), ("last", 1)])),
        ("compareAndSet", json!({ "id": "new", "expectedRevision": null, "data": data })),
        ("compareAndSet", json!({ "id": "1", "expectedRevision": revision, "data": data })),
        ("updateIf", json!({ "id": "1", "where": {}, "set": data })),
        ("updateIf", json!({ "id": "1", "where": {}, "delta": { "v": { "dec": 1 } } })),
    ] {
        let refusal = docs.refused(UniqueViolation, method, params).await;
        assert_eq!(refusal.says("unique constraint").field.as_deref(), Some("v"));
    }
    assert_eq!((docs.ids().await, docs.revision("1").await), ("0 1".into(), revision));
    assert_eq!(docs.matching(json!({ "v": 2 })).await, "1");
}

async fn a_failed_precondition_comes_before_a_clash(t: Bench) {
    let docs = unique(&t, json!(["v"])).await;
    docs.fill_values([1, 2]).await;
    for (id, expected) in [("0", None), ("1", None), ("1", Some("stale")), ("new", Some("stale"))] {
        let set = json!({ "id": id, "expectedRevision": expected, "data": { "v": 1 } });
        assert_eq!(docs.call("compareAndSet", set).await, json!({ "applied": false }));
    }
}

async fn only_equal_strings_numbers_and_booleans_clash(t: Bench) {
    let docs = unique(&t, json!(["v"])).await;
    docs.fill_values([
        "true",
        "false",
        "1",
        "0",
        r#""1""#,
        r#""true""#,
        r#""a""#,
        r#""A""#,
        r#""a\u0000""#,
        r#""""#,
        "9007199254740992",
        "9007199254740993",
        "null",
        "null",
        "[1]",
        "[1]",
        "{}",
        "{}",
    ])
    .await;
    for exempt in ["missing", "missing too"] {
        docs.put(exempt, "{}").await;
    }
    for same in ["true", "false", "1.0", "-0.0", r#""\u0061""#, r#""""#, "9007199254740993"] {
        docs.refused(UniqueViolation, "put", item("new", format!(r#"{{"v":{same}}}"#))).await;
    }
    assert_eq!(docs.call("count", "{}").await, 20);
}

async fn an_index_of_several_fields_needs_all_of_them_equal(t: Bench) {
    let docs = unique(&t, json!([["form", "email"]])).await;
    let pairs = json!([
        ["a", "bc"],
        ["ab", "c"],
        ["a", "c"],
        ["a", null],
        ["a", null],
        [[], "c"],
        [[], "c"]
    ]);
    docs.fill(pairs.as_array().unwrap().iter().map(|p| json!({ "form": p[0], "email": p[1] })))
        .await;
    let clash = item("new", json!({ "email": "c", "form": "a" }));
    docs.refused(UniqueViolation, "put", clash).await.says("form").says("email");
    assert_eq!(docs.matching(json!({ "form": "a", "email": null })).await, "3 4");
}

async fn a_value_is_free_again_once_its_document_lets_go(t: Bench) {
    let docs = unique(&t, json!(["v"])).await;
    docs.fill_values([1, 2]).await;
    docs.put("0", json!({ "v": 1, "rewritten": true })).await;
    docs.put("1", json!({ "v": 3 })).await;
    docs.delete("0").await;
    docs.call("putMany", items(&[("a", 1), ("b", 2)])).await;
    assert_eq!(docs.drain(json!({ "orderBy": { "v": "asc" } })).await, "a b 1");
}

async fn a_batch_clashes_exactly_when_its_puts_in_order_would(t: Bench) {
    let docs = unique(&t, json!(["v"])).await;
    docs.fill_values([1, 2]).await;
    for clashing in [&[("0", 2), ("1", 1)][..], &[("a", 5), ("b", 5)], &[("a", 1), ("a", 7)]] {
        docs.refused(UniqueViolation, "putMany", items(clashing)).await;
    }
    docs.call("putMany", items(&[("0", 9), ("1", 1), ("0", 2)])).await;
    assert_eq!(docs.drain(json!({ "orderBy": { "v": "asc" } })).await, "1 0");
}

async fn a_clash_at_the_end_of_a_large_batch_undoes_all_of_it(t: Bench) {
    let docs = unique(&t, json!(["v"])).await;
    // 10 MB in all, which is more than any backend puts in one statement.
    let filler = "x".repeat(40_000);
    let items =
        (0..=250).map(|n| item(&n.to_string(), format!(r#"{{"v":{},"x":"{filler}"}}"#, n % 250)));
    let items = format!(r#"{{"items":[{}]}}"#, items.collect::<Vec<_>>().join(","));
    docs.refused(UniqueViolation, "putMany", items).await;
    assert_eq!(docs.ids().await, "");
}
