//! Nested fields, elements of arrays, folded strings, negation and `$or`.

use cubbydb::ErrorKind::{FieldNotIndexed, InvalidArgument};
use cubbydb::{Filter, field};
use serde_json::{Value, json};

use crate::bench::{Bench, app};
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(every_kind_of_term_filter_and_search_works_on_one_collection),
    case!(the_first_of_a_repeated_nested_key_counts_and_a_key_ends_at_u0000),
    case!(one_element_must_meet_a_range_but_any_may_meet_each_condition).rust(),
    case!(elements_cannot_be_negated_ordered_or_aggregated),
    case!(a_term_is_declared_only_in_its_own_spelling),
    case!(explain_points_from_an_array_to_its_elements_and_shows_branches),
];

async fn every_kind_of_term_filter_and_search_works_on_one_collection(t: Bench) {
    let indexes = json!([["tags[]", "n"], "items[].sku", "lower(data.email)", "status"]);
    let search = json!({ "fields": ["text"], "language": "english" });
    let docs = t.load(app("1.0.0", json!({ "indexes": indexes, "search": search }))).await;
    docs.fill([
        json!({ "n": 1, "tags": ["a", "b", "a"], "status": "new", "text": "Late deliveries",
                "data": { "email": "Ann@Example.com", "city": "Oslo" } }),
        json!({ "n": 2, "tags": ["b"], "status": "spam", "items": [{ "sku": 7 }, 1] }),
        json!({ "n": 3, "tags": "a", "text": "The delivery came", "data": { "note": "Café" } }),
    ])
    .await;
    for (filter, ids) in [
        (json!({ "tags[]": "a" }), "0"),
        (json!({ "tags[]": { "in": ["a", "b"] } }), "0 1"),
        (json!({ "items[].sku": 7 }), "1"),
        (json!({ "lower(data.email)": "ANN@example.com" }), "0"),
        (json!({ "status": { "ne": "spam" } }), "0 2"),
        (json!({ "status": { "notIn": ["new", null] } }), "1"),
        (json!({ "$or": [{ "tags[]": "b" }, { "status": "spam" }] }), "0 1"),
        (json!({ "$or": [] }), ""),
    ] {
        assert_eq!(docs.matching(filter.clone()).await, ids, "{filter}");
    }
    let newest = json!({ "where": { "tags[]": "b" }, "orderBy": { "n": "desc" }, "limit": 1 });
    assert_eq!(docs.drain(newest).await, "1 0");
    assert_eq!(docs.found("delivery").await, "0 2");

    let retag = json!({ "where": { "tags[]": "b" }, "set": { "tags": ["c"], "text": "gone" } });
    assert_eq!(docs.call("updateWhere", retag).await, 2);
    assert_eq!(docs.matching(json!({ "tags[]": "c" })).await, "0 1");
    assert_eq!(docs.hits(json!({ "text": "gone", "where": { "n": 1 } })).await, "0");

    t.extend(
        json!({ "indexes": ["data.city", "lower(tags[])"], "search": { "fields": ["data"] } }),
    )
    .await;
    let host = t.host().await;
    assert_eq!(host.matching(json!({ "data.city": "Oslo", "lower(tags[])": "C" })).await, "0");
    assert_eq!([host.found("cafe").await, docs.found("cafe").await], ["2", ""]);
    t.assert_sound().await;
}

async fn the_first_of_a_repeated_nested_key_counts_and_a_key_ends_at_u0000(t: Bench) {
    let documents = [
        r#"{"a":{"b":"yes","b":"no"},"e":[{"b":"yes","b":"no"}]}"#,
        r#"{"a":{"b\u0000x":"yes","b":"no"},"e":[{"b\u0000x":"yes","b":"no"}]}"#,
        r#"{"a":{"\u0062":"yes"},"e":[{"\u0062":"yes"}]}"#,
        r#"{ "a" : { "b\\u0000" : "no", "b" : "yes" }, "e" : [ { "b\u0001" : "no", "b" : "yes" } ] }"#,
        r#"{"a":{"b":"YES\u0000NO"},"e":[{"b":"YES\u0000NO"}]}"#,
        r#"{"a":"{\"b\":\"no\"}","e":["{\"b\":\"no\"}",[{"b":"no"}]]}"#,
    ];
    let terms = ["a.b", "e[].b", "lower(a.b)", "lower(e[].b)"];
    // Half are there before the indexes are.
    t.indexed(json!([])).await.fill(&documents[..3]).await;
    let declaration = json!({ "indexes": terms, "search": { "fields": ["a.b", "e[].b"] } });
    let docs = t.load(app("1.1.0", declaration)).await;
    for (at, document) in documents.iter().enumerate().skip(3) {
        docs.put(&at.to_string(), document).await;
    }
    for term in terms {
        assert_eq!(docs.matching(json!({ term: "yes" })).await, "0 1 2 3", "{term}");
        assert_eq!(docs.matching(json!({ term: "no" })).await, "", "{term}");
        assert_eq!(docs.matching(json!({ term: "YES\0NO" })).await, "4", "{term}");
    }
    assert_eq!(docs.matching(json!({ "lower(e[].b)": "yes\0no" })).await, "4");
    assert_eq!(docs.found("no").await, "4");
    t.assert_sound().await;
}

async fn one_element_must_meet_a_range_but_any_may_meet_each_condition(t: Bench) {
    let docs = t.indexed(json!(["v[]"])).await;
    docs.fill_values(["[1,9]", "[5]", "[1]"]).await;
    let docs = docs.plugin.collection::<Value>("docs").unwrap();
    let range = Filter::from_json(r#"{"v[]": {"gt": 2, "lt": 8}}"#).unwrap();
    assert_eq!(docs.count(range).await.unwrap(), 1);
    assert_eq!(docs.count(field("v[]").gt(2).and(field("v[]").lt(8))).await.unwrap(), 2);
    assert_eq!(docs.count(field("v[]").eq(1).and(field("v[]").eq(9))).await.unwrap(), 1);
}

async fn elements_cannot_be_negated_ordered_or_aggregated(t: Bench) {
    let docs = t.indexed(json!(["v[]"])).await;
    for (method, params) in [
        ("count", json!({ "where": { "v[]": { "ne": 1 } } })),
        ("count", json!({ "where": { "$or": [{ "v[]": { "notIn": [] } }] } })),
        ("query", json!({ "orderBy": { "v[]": "asc" } })),
        ("aggregate", json!({ "groupBy": ["v[]"] })),
        ("aggregate", json!({ "sum": ["v[]"] })),
    ] {
        docs.refused(InvalidArgument, method, params).await.says("v[]");
    }
}

async fn a_term_is_declared_only_in_its_own_spelling(t: Bench) {
    let docs = t.indexed(json!(["tags[]", "lower(data.email)"])).await;
    for (term, meant) in [("tags", "tags[]"), ("data.email", "lower(data.email)")] {
        let filter = json!({ "where": { "$or": [{ term: 1 }] } });
        let refusal = docs.refused(FieldNotIndexed, "count", filter).await;
        assert!(refusal.suggestion.unwrap().contains(meant));
    }
    docs.refused(FieldNotIndexed, "search", json!({ "text": "a" })).await;
}

async fn explain_points_from_an_array_to_its_elements_and_shows_branches(t: Bench) {
    let docs = t.indexed(json!(["tags", "a.b"])).await;
    docs.put("a", json!({ "tags": ["x"] })).await;
    let plain = docs.call("explain", json!({ "where": { "tags": "x" } })).await;
    assert!(plain["notes"][0].as_str().unwrap().contains("tags[]"), "{plain}");

    let either = json!({ "where": { "$or": [{ "tags": null }, { "a.b": 1 }] } });
    let either = docs.call("explain", either).await;
    let mut indexes = [0, 1].map(|at| either["branches"][at]["index"][0].as_str().unwrap());
    indexes.sort_unstable();
    assert_eq!((indexes, &either["scans"]), (["a.b", "tags"], &json!(false)));
}
