//! Filters that are refused.

use cubbydb::ErrorKind::{FieldNotIndexed, InvalidArgument};
use serde_json::json;

use crate::bench::Bench;
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(an_undeclared_field_is_refused_with_the_line_that_would_allow_it),
    case!(a_bound_is_a_string_or_a_number),
    case!(a_malformed_filter_is_invalid_and_never_ignored).bridge(),
    case!(nan_and_infinities_are_invalid).rust(),
];

async fn an_undeclared_field_is_refused_with_the_line_that_would_allow_it(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    for (method, params) in [
        ("query", json!({ "where": { "v": 1, "V": 1 } })),
        ("query", json!({ "where": { "V": { "in": [] } } })),
        ("query", json!({ "orderBy": { "V": "asc" } })),
        ("count", json!({ "where": { "V": null } })),
        ("explain", json!({ "where": { "V": 1 } })),
    ] {
        let refusal = docs.refused(FieldNotIndexed, method, params).await;
        assert_eq!(refusal.says(r#""V""#).field.as_deref(), Some("V"));
        assert!(refusal.suggestion.unwrap().contains(r#""indexes": ["v", "V"]"#));
    }
}

async fn a_bound_is_a_string_or_a_number(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    for filter in [json!({ "gt": true }), json!({ "lte": null }), json!({ "gt": 1, "lt": null })] {
        docs.refused(InvalidArgument, "count", json!({ "where": { "v": filter } })).await;
    }
}

async fn a_malformed_filter_is_invalid_and_never_ignored(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    let filters = [
        r#"{"gt":0,"not":1}"#,
        r#"{"ne":[1]}"#,
        r#"{"notIn":1}"#,
        r#"{"notIn":[{}]}"#,
        r#"1,"$or":{}"#,
        r#"1,"$or":[1]"#,
        r#"1,"$or":[{"$or":[]}]"#,
        r#"1,"$or":[{"v":{"eq":1}}]"#,
        r#"{"eq":1}"#,
        "{}",
        "[1]",
        r#"{"in":1}"#,
        r#"{"in":[[1]]}"#,
        r#"{"in":[{}]}"#,
        r#"{"in":[1],"gt":0}"#,
        r#"{"startsWith":"a","lt":"b"}"#,
        r#"{"startsWith":1}"#,
        r#"{"gt":[1]}"#,
        r#"{"gt":1,"gt":2}"#,
        "1e999",
        r#"{"lt":-1e999}"#,
        r#""\ud800""#,
        r#"1,"v":2"#,
    ];
    let filters = filters.map(|filter| format!(r#"{{"v":{filter}}}"#));
    for filter in filters.iter().map(String::as_str).chain(["[]", "1", r#""v""#]) {
        for (method, rest) in
            [("query", ""), ("count", ""), ("updateIf", r#","id":"a","set":{"v":1}"#)]
        {
            docs.refused(InvalidArgument, method, format!(r#"{{"where":{filter}{rest}}}"#)).await;
        }
    }
}

async fn nan_and_infinities_are_invalid(t: Bench) {
    let docs = t.indexed(json!(["v"])).await.plugin.collection::<Vec<f64>>("docs").unwrap();
    for number in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let v = || cubbydb::field("v");
        for filter in [v().eq(number), v().gt(number), v().one_of([1.0, number])] {
            assert_eq!(docs.count(filter).await.unwrap_err().kind(), InvalidArgument);
        }
        assert_eq!(docs.put("a", &vec![number]).await.unwrap_err().kind(), InvalidArgument);
        let update =
            docs.update_if("a", cubbydb::Filter::all(), cubbydb::Update::new().set("v", number));
        assert_eq!(update.await.unwrap_err().kind(), InvalidArgument);
    }
}
