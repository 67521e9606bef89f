//! The order of a query's documents.

use cubbydb::ErrorKind::InvalidArgument;
use serde_json::json;

use crate::bench::Bench;
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(values_sort_by_type_and_then_by_number_or_code_point),
    case!(ties_follow_creation_order_reversed_when_descending),
    case!(a_drain_gives_each_document_once_in_the_order_asked),
    case!(several_fields_page_in_the_order_written_with_mixed_directions),
    case!(the_values_of_an_in_filter_merge_into_one_order),
    case!(a_direction_is_asc_or_desc_and_nothing_else).bridge(),
];

/// Distinct sort keys, lowest first.
const ASCENDING: &[&str] = &[
    "-1e400",
    "-1e300",
    "-9223372036854775807",
    "-9007199254740993",
    "-9007199254740992",
    "-1.5",
    "0",
    "5e-324",
    "0.3",
    "0.30000000000000004",
    "9",
    "10",
    "9007199254740992",
    "9007199254740993",
    "9223372036854775807",
    "1e19",
    "1e400",
    r#""""#,
    r#""\u0000""#,
    r#""10""#,
    r#""9""#,
    r#""B""#,
    r#""a""#,
    r#""a\u0000""#,
    r#""a\u0000b""#,
    r#""a\u0001""#,
    r#""a b""#,
    r#""z""#,
    r#""é""#,
    r#""\uffff""#,
    r#""😀""#,
    "false",
    "true",
    "[]",
    "null",
];

async fn values_sort_by_type_and_then_by_number_or_code_point(t: Bench) {
    for indexes in [json!(["v"]), json!([["w", "v"]])] {
        let docs = t.indexed(indexes).await;
        // Stored backwards, so that creation order cannot pass for the right one.
        docs.fill_values(ASCENDING.iter().rev()).await;
        let mut ids: Vec<_> = (0..ASCENDING.len()).map(|at| at.to_string()).collect();
        for direction in ["desc", "asc"] {
            for limit in [1, 100] {
                let query = json!({ "orderBy": { "v": direction }, "limit": limit });
                assert_eq!(docs.drain(query).await, ids.join(" "), "{direction} by {limit}");
            }
            ids.reverse();
        }
    }
}

async fn ties_follow_creation_order_reversed_when_descending(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    docs.fill([
        "{}",
        r#"{"v":{"a":2}}"#,
        r#"{"v":1.0}"#,
        r#"{"v":null}"#,
        r#"{"v":[1]}"#,
        r#"{"v":1}"#,
        "7",
        r#"{"v":{"a":1}}"#,
        r#"{"v":10e-1}"#,
    ])
    .await;
    for limit in [1, 2, 50] {
        let drain =
            |direction| docs.drain(json!({ "orderBy": { "v": direction }, "limit": limit }));
        assert_eq!(drain("asc").await, "2 5 8 1 4 7 0 3 6");
        assert_eq!(drain("desc").await, "6 3 0 7 4 1 8 5 2");
    }
    let pinned = json!({ "where": { "v": 1 }, "orderBy": { "v": "desc" }, "limit": 2 });
    assert_eq!(docs.drain(pinned).await, "8 5 2");
}

async fn a_drain_gives_each_document_once_in_the_order_asked(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    docs.fill_values([1, 2, 3]).await;
    assert_eq!(docs.drain(json!({ "orderBy": { "v": "desc" }, "limit": 2 })).await, "2 1 0");
    docs.fill_values([3, 2, 1]).await;
    assert_eq!(docs.drain(json!({ "orderBy": { "v": "asc" }, "limit": 1 })).await, "2 1 0");
    assert_eq!(docs.drain(json!({ "orderBy": {}, "limit": 1 })).await, "0 1 2");
}

async fn several_fields_page_in_the_order_written_with_mixed_directions(t: Bench) {
    for indexes in [json!([["a", "b"]]), json!(["a", "b"]), json!([["b", "a"]])] {
        let docs = t.indexed(indexes).await;
        docs.fill((0..8).map(|n| json!({ "a": n % 2, "b": n / 2 % 2 }))).await;
        for (order, ids) in [
            (json!({ "a": "asc", "b": "asc" }), "0 4 2 6 1 5 3 7"),
            (json!({ "a": "asc", "b": "desc" }), "2 6 0 4 3 7 1 5"),
            (json!({ "a": "desc", "b": "asc" }), "5 1 7 3 4 0 6 2"),
            (json!({ "b": "desc", "a": "desc" }), "7 3 6 2 5 1 4 0"),
        ] {
            for limit in [1, 3] {
                assert_eq!(
                    docs.drain(json!({ "orderBy": order, "limit": limit })).await,
                    ids,
                    "{order}"
                );
            }
        }
    }
}

async fn the_values_of_an_in_filter_merge_into_one_order(t: Bench) {
    let docs = t.indexed(json!(["a", ["a", "b"]])).await;
    docs.fill((0..9).map(|n| json!({ "a": n % 3, "b": n / 4 }))).await;
    let mut query = json!({ "where": { "a": { "in": [2, 0] } }, "limit": 2 });
    assert_eq!(docs.drain(query.clone()).await, "0 2 3 5 6 8");
    query["orderBy"] = json!({ "b": "desc" });
    assert_eq!(docs.drain(query).await, "8 6 5 3 2 0");
}

async fn a_direction_is_asc_or_desc_and_nothing_else(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    for order in
        [r#"{"v":"DESC"}"#, r#"{"v":-1}"#, r#"{"v":null}"#, r#"["v"]"#, r#"{"v":"asc","v":"asc"}"#]
    {
        docs.refused(InvalidArgument, "query", format!(r#"{{"orderBy":{order}}}"#)).await;
    }
}
