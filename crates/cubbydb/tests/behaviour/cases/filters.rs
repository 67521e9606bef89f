//! Which documents a filter matches.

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
        (json!({ "gt": 9, "gte": 9, "lt": 100, "lte": 100 }), "1 8"),
        (json!({ "gte": 9, "gt": 9, "lte": 100, "lt": 100 }), "1 8"),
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
        (json!({ "gt": i64::MAX - 1, "lte": i64::MAX }), "3"),
        (json!({ "in": [i64::MAX, i64::MAX - 1] }), "2 3"),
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
