//! What `explain` says of a query.

use serde_json::{Value, json};

use crate::bench::Bench;
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(a_query_that_an_index_serves_neither_scans_nor_sorts),
    case!(a_query_that_scans_or_sorts_is_told_the_index_that_ends_that),
];

async fn a_query_that_an_index_serves_neither_scans_nor_sorts(t: Bench) {
    let docs = t.indexed(json!(["a", "b", ["a", "b"]])).await;
    for (query, index) in [
        (json!({}), Value::Null),
        (json!({ "where": { "a": 1 } }), json!(["a"])),
        (json!({ "orderBy": { "b": "desc" } }), json!(["b"])),
        (
            json!({ "where": { "b": { "startsWith": "x" } }, "orderBy": { "b": "asc" } }),
            json!(["b"]),
        ),
        (json!({ "where": { "b": 2, "a": 1 } }), json!(["a", "b"])),
        (json!({ "where": { "a": 1 }, "orderBy": { "b": "desc" } }), json!(["a", "b"])),
        (
            json!({ "where": { "a": { "in": [1, 2] } }, "orderBy": { "b": "asc" } }),
            json!(["a", "b"]),
        ),
    ] {
        let expected =
            json!({ "index": index, "scans": false, "sorts": false, "suggestion": null });
        assert_eq!(docs.call("explain", &query).await, expected, "{query}");
    }
}

async fn a_query_that_scans_or_sorts_is_told_the_index_that_ends_that(t: Bench) {
    for (query, scans, sorts, suggestion) in [
        (json!({ "where": { "c": 1 } }), true, false, json!(["c"])),
        (json!({ "orderBy": { "c": "asc" } }), false, true, json!(["c"])),
        (
            json!({ "where": { "a": 1 }, "orderBy": { "c": "desc" } }),
            false,
            true,
            json!(["a", "c"]),
        ),
        (json!({ "where": { "a": 1, "c": 2 } }), true, false, json!(["a", "c"])),
    ] {
        let before = t.indexed(json!(["a", ["b", "c"]])).await.call("explain", &query).await;
        let told = json!([before["scans"], before["sorts"], before["suggestion"]]);
        assert_eq!(told, json!([scans, sorts, suggestion]), "{query}");

        let after =
            t.indexed(json!(["a", ["b", "c"], suggestion])).await.call("explain", &query).await;
        assert_eq!(
            after,
            json!({ "index": suggestion, "scans": false, "sorts": false, "suggestion": null })
        );
    }
}
