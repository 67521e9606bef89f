//! Large arrays, texts and filters work, or are refused by a stated limit.

use cubbydb::ErrorKind::LimitExceeded;
use cubbydb::{Quota, limits};
use serde_json::{Value, json};

use crate::backends::Backend;
use crate::bench::{Bench, app};
use crate::client::item;
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(an_array_of_100_000_elements_is_indexed).rust().only(Backend::is_stored),
    case!(elements_may_not_repeat_too_much_of_their_document).rust().only(Backend::is_stored),
    case!(the_last_word_of_the_largest_text_is_found).rust().only(Backend::is_stored),
    case!(a_search_has_a_limit_of_words_and_of_bytes).rust().only(Backend::is_stored),
    case!(the_largest_filters_work_and_larger_ones_are_refused).bridge().only(Backend::is_stored),
    case!(as_many_indexes_on_elements_as_are_allowed_can_be_written)
        .rust()
        .only(Backend::is_stored),
];

async fn an_array_of_100_000_elements_is_indexed(t: Bench) {
    let docs = t.indexed(json!(["v[]"])).await;
    docs.put("a", json!({ "v": Vec::from_iter(0..100_000) })).await;
    assert_eq!(docs.matching(json!({ "v[]": { "gt": 99_000 } })).await, "a");
    assert!(docs.delete("a").await);
}

async fn elements_may_not_repeat_too_much_of_their_document(t: Bench) {
    let docs = t.indexed(json!([["v[]", "w"]])).await;
    let large =
        json!({ "v": Vec::from_iter(0..1000), "w": "x".repeat(limits::ELEMENT_BYTES / 1000) });
    docs.refused(LimitExceeded, "put", item("a", &large)).await.says("64 MiB");
    assert_eq!(docs.ids().await, "");

    t.indexed(json!([])).await.put("a", large).await;
    let again = t.store().await.load(app("1.0.0", json!({ "indexes": [["v[]", "w"]] }))).await;
    assert_eq!(again.unwrap_err().kind(), LimitExceeded);
    t.assert_sound().await;
}

async fn the_last_word_of_the_largest_text_is_found(t: Bench) {
    let docs = t.tagged_and_searched().await;
    let mut text = "x".repeat(t.backend.document_bytes() - 500_000);
    text.extend((0..50_000).map(|n| format!(" w{n}")));
    docs.put("a", format!(r#"{{"text":"{text} needle"}}"#)).await;
    assert_eq!(docs.found("needle w49999").await, "a");
    docs.put("a", json!({ "text": "small" })).await;
    assert_eq!([docs.found("needle").await, docs.found("small").await], ["", "a"]);
}

async fn a_search_has_a_limit_of_words_and_of_bytes(t: Bench) {
    let docs = t.tagged_and_searched().await;
    let words = |count| (0..count).map(|n| format!("w{n} ")).collect::<String>();
    docs.put("a", json!({ "text": words(limits::SEARCH_WORDS) })).await;
    assert_eq!(docs.found(&words(limits::SEARCH_WORDS)).await, "a");
    assert_eq!(docs.found(&"w1 ".repeat(10_000)).await, "a");
    for text in
        [words(limits::SEARCH_WORDS + 1), words(10_000), "x".repeat(limits::SEARCH_BYTES + 1)]
    {
        docs.refused(LimitExceeded, "search", json!({ "text": text })).await;
    }
}

async fn the_largest_filters_work_and_larger_ones_are_refused(t: Bench) {
    let declaration = json!({ "indexes": ["v", "w", "tags[]"], "search": { "fields": ["text"] } });
    // Under a quota, a write holds its filter twice.
    let t = t.capped(Quota::new().max_bytes(1 << 20));
    let docs = t.load(app("1.0.0", declaration)).await;
    docs.fill([json!({ "v": -1, "w": -1, "tags": [-1], "text": "a" }), json!({ "v": 0, "w": 0 })])
        .await;
    docs.put("2", json!({ "v": -1, "w": -1, "tags": [-1], "text": "a" })).await;
    let ranges = |count: usize| -> Value {
        let term = |n: usize| ["v", "w", "tags[]"][n % 3];
        (0..count)
            .map(|n| json!({ term(n): { "gte": -1 - 2 * n as i64, "lt": -2 * n as i64 } }))
            .collect()
    };
    let lists = |count| -> Value {
        let list = Vec::from_iter(0..limits::IN_VALUES - 1);
        vec![json!({ "v": { "notIn": list } }); count].into()
    };
    let most_lists = limits::FILTER_VALUES / limits::IN_VALUES;
    let mut filters = vec![json!({ "v": { "notIn": Vec::from_iter(0..limits::IN_VALUES) } })];
    // Up to some number, each branch is sought by itself.
    let choices = [16, 48, limits::OR_CONDITIONS].map(ranges);
    filters.extend(choices.into_iter().chain([lists(most_lists)]).map(|it| json!({ "$or": it })));
    for count in [16, limits::OR_CONDITIONS as i64 / 2] {
        let branch = |n: i64| json!({ "v": { "in": [-n, -99] }, "tags[]": { "in": [-n, "x"] } });
        filters.push(json!({ "$or": Value::from_iter((1..=count).map(branch)) }));
    }
    for filter in filters {
        for order in [json!({}), json!({ "w": "asc", "v": "desc" })] {
            assert_eq!(
                docs.drain(json!({ "where": filter, "orderBy": order, "limit": 1 })).await,
                "0 2"
            );
        }
        assert_eq!(docs.call("count", json!({ "where": filter })).await, 2);
        assert_eq!(docs.hits(json!({ "where": filter, "text": "a" })).await, "2 0");
        assert_eq!(
            docs.call("updateWhere", json!({ "where": filter, "set": { "x": 1 } })).await,
            2
        );
    }
    for branches in [ranges(limits::OR_CONDITIONS + 1), ranges(10_000), lists(most_lists + 1)] {
        docs.refused(LimitExceeded, "count", json!({ "where": { "$or": branches } })).await;
    }
}

async fn as_many_indexes_on_elements_as_are_allowed_can_be_written(t: Bench) {
    let t = t.capped(Quota::new().max_bytes(1 << 20).count_indexes());
    for width in [1, 2, limits::INDEX_FIELDS] {
        let index = |n| {
            let others = (1..width).map(|at| format!("lower(o.f{at})"));
            Value::from_iter([format!("lower(e[].f{n})")].into_iter().chain(others))
        };
        let mut count = limits::INDEXED_FIELDS + 1 - width;
        let docs = loop {
            let indexes = Value::from_iter((0..count).map(index));
            let docs = json!({ "indexes": indexes, "search": { "fields": ["e"] } });
            match t.store().await.load(app("1.0.0", docs.clone())).await {
                Ok(_) => break t.load(app("1.0.0", docs)).await,
                Err(error) => assert!(error.message().contains("over the limit of"), "{error}"),
            }
            count -= 1;
        };
        let (data, found) = (json!({ "e": [{ "f0": "A" }] }), json!({ "lower(e[].f0)": "a" }));
        docs.put("0", &data).await;
        docs.fill([&data, &data]).await;
        docs.call("upsert", json!({ "id": "2", "set": data })).await;
        assert_eq!(docs.call("updateWhere", json!({ "where": found, "set": { "x": 1 } })).await, 3);
        assert_eq!(docs.call("deleteWhere", json!({ "where": found })).await, 3);
        t.store().await.purge("app").await.unwrap();
    }
}
