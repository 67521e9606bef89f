//! Which documents a filter matches.

use cubbydb::ErrorKind::{FieldNotIndexed, InvalidArgument};
use serde_json::{Value, json};

use crate::bench::{Bench, manifest};
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(equality_needs_the_same_type_and_value),
    case!(a_range_matches_only_the_type_of_its_bounds),
    case!(integers_of_64_bits_compare_exactly_and_other_numbers_as_doubles),
    case!(in_matches_any_listed_value_and_an_empty_list_nothing),
    case!(a_prefix_is_literal_and_in_the_same_case),
    case!(strings_compare_whole_however_they_are_escaped),
    case!(null_matches_null_missing_and_documents_without_fields),
    case!(every_field_of_a_filter_must_match),
    case!(an_undeclared_field_is_refused_with_the_line_that_would_allow_it),
    case!(a_bound_is_a_string_or_a_number),
    case!(a_malformed_filter_is_invalid_and_never_ignored).bridge(),
    case!(nan_and_infinities_are_invalid).rust(),
];

/// Stores each value in `v`, and checks each filter on it: where an index serves the field, where
/// none does, and as the guard of an update.
async fn check(t: &Bench, values: &[&str], expected: &[(Value, &str)]) {
    let storage = json!({ "docs": { "indexes": ["v"] }, "unserved": { "indexes": [["w", "v"]] } });
    let docs = t.load(manifest(json!({ "slug": "app", "storage": storage }))).await;
    for c in [&docs, &docs.collection("unserved")] {
        c.fill_values(values).await;
        for (filter, ids) in expected {
            assert_eq!(c.matching(json!({ "v": filter })).await, *ids, "{filter}");
        }
    }
    for (filter, ids) in expected {
        for id in (0..values.len()).map(|at| at.to_string()) {
            let update = json!({ "id": id, "where": { "v": filter }, "set": { "seen": true } });
            let applied =
                docs.send("updateIf", update).await.unwrap().starts_with(r#"{"applied":true"#);
            assert_eq!(
                applied,
                ids.split(' ').any(|found| found == id),
                "the guard {filter} on {id}"
            );
        }
    }
}

async fn equality_needs_the_same_type_and_value(t: Bench) {
    let values =
        ["true", "1", r#""1""#, r#""true""#, "1.0", "false", "0", "-0.0", "[1]", r#""[1]""#];
    let expected = [
        (json!(true), "0"),
        (json!(1), "1 4"),
        (json!(1.0), "1 4"),
        (json!("1"), "2"),
        (json!("true"), "3"),
        (json!(false), "5"),
        (json!(0), "6 7"),
        (json!("[1]"), "9"),
    ];
    check(&t, &values, &expected).await;
}

async fn a_range_matches_only_the_type_of_its_bounds(t: Bench) {
    let values = ["9", "10", "100", r#""x""#, r#""10""#, "true", "null", "[10]", "9.5"];
    let expected = [
        (json!({ "gte": 10 }), "1 2"),
        (json!({ "gt": 10 }), "2"),
        (json!({ "lt": 10 }), "0 8"),
        (json!({ "gt": 9, "lte": 10 }), "1 8"),
        (json!({ "gt": 10, "gte": 9, "lt": 1000, "lte": 100 }), "2"),
        (json!({ "gte": 10, "lte": 10 }), "1"),
        (json!({ "gt": 10, "lt": 9 }), ""),
        (json!({ "gte": "" }), "3 4"),
        (json!({ "lt": "9" }), "4"),
        (json!({ "gt": 0, "lt": "z" }), ""),
    ];
    check(&t, &values, &expected).await;
}

async fn integers_of_64_bits_compare_exactly_and_other_numbers_as_doubles(t: Bench) {
    let values = [
        "9007199254740992",
        "9007199254740993",
        "9223372036854775806",
        "9223372036854775807",
        "9223372036854775808",
        "9223372036854775809",
        "-9223372036854775808",
        "-9223372036854775807",
        "0.30000000000000004",
        "0.3",
        "3e-1",
        "1e400",
    ];
    let expected = [
        (json!(9007199254740993_i64), "1"),
        (json!(9007199254740992.0), "0"),
        (json!(i64::MAX), "3"),
        (json!(1_u64 << 63), "4 5"),
        (json!({ "gt": i64::MAX - 1 }), "3 4 5 11"),
        (json!({ "lte": i64::MIN }), "6"),
        (json!({ "in": [9007199254740993_i64, 0.1 + 0.2] }), "1 8"),
        (json!(0.3), "9 10"),
    ];
    check(&t, &values, &expected).await;
}

async fn in_matches_any_listed_value_and_an_empty_list_nothing(t: Bench) {
    let values = ["1", r#""1""#, "true", "null", "2.5", "[]", "false"];
    let expected = [
        (json!({ "in": [] }), ""),
        (json!({ "in": [1, 1.0, 1] }), "0"),
        (json!({ "in": [null, 2.5, "1", false] }), "1 3 4 6"),
        (json!({ "in": [true, "absent"] }), "2"),
    ];
    check(&t, &values, &expected).await;
}

async fn a_prefix_is_literal_and_in_the_same_case(t: Bench) {
    let values =
        ["50% off", "50x off", "Blog", "a_b", "a\\b", "\u{d7ff}x", "\u{e000}", "\u{10ffff}x"];
    let values = values.map(|text| json!(text).to_string());
    let values: Vec<_> = values.iter().map(String::as_str).chain(["50", "false"]).collect();
    let expected = [
        ("50%", "0"),
        ("b", ""),
        ("Blog", "2"),
        ("_", ""),
        ("a\\", "4"),
        ("5", "0 1"),
        ("\u{d7ff}", "5"),
        ("\u{10ffff}", "7"),
        ("", "0 1 2 3 4 5 6 7"),
    ];
    check(&t, &values, &expected.map(|(prefix, ids)| (json!({ "startsWith": prefix }), ids))).await;
}

async fn strings_compare_whole_however_they_are_escaped(t: Bench) {
    let values = [
        r#""a""#,
        r#""a\u0000""#,
        r#""a\u0000b""#,
        r#""a\u0001""#,
        r#""a\\u0000""#,
        r#""\u0061""#,
        r#""\ud83d\ude00""#,
    ];
    let expected = [
        (json!("a"), "0 5"),
        (json!("a\0b"), "2"),
        (json!("a\\u0000"), "4"),
        (json!("😀"), "6"),
        (json!({ "in": ["a\0", "a\u{1}"] }), "1 3"),
        (json!({ "startsWith": "a\0" }), "1 2"),
        (json!({ "gt": "a", "lt": "a\u{1}" }), "1 2"),
    ];
    check(&t, &values, &expected).await;
}

async fn null_matches_null_missing_and_documents_without_fields(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    docs.fill([
        r#"{"v":null}"#,
        "{}",
        r#"[{"v":1}]"#,
        r#""{\"v\":1}""#,
        "null",
        r#"{"w":{"v":1},"V":1}"#,
        r#"{"v":"null"}"#,
        r#"{"\u0076":1}"#,
    ])
    .await;
    assert_eq!(docs.matching(json!({ "v": null })).await, "0 1 2 3 4 5");
    assert_eq!(docs.matching(json!({ "v": { "in": [null, 1] } })).await, "0 1 2 3 4 5 7");
    assert_eq!(docs.matching(json!({ "v": 1 })).await, "7");
}

async fn every_field_of_a_filter_must_match(t: Bench) {
    let docs = t.indexed(json!([["a", "b"], "id", "data", "seq"])).await;
    docs.fill((0..12).map(|n| json!({ "a": n % 2, "b": n % 3, "id": n, "data": n, "seq": -n })))
        .await;
    assert_eq!(docs.matching(json!({ "b": 1, "a": 0 })).await, "4 10");
    assert_eq!(docs.matching(json!({ "b": { "gt": 0 }, "id": { "lt": 5 } })).await, "1 2 4");
    assert_eq!(docs.matching(json!({ "data": { "in": [1, 7] }, "seq": -7 })).await, "7");
    assert_eq!(docs.call("count", "{}").await, 12);
}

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
        r#"{"gt":0,"ne":1}"#,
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
