//! `updateWhere`, alone and as a step.

use cubbydb::ErrorKind::{FieldNotIndexed, LimitExceeded, QuotaExceeded, UniqueViolation};
use cubbydb::Quota;
use serde_json::{Value, json};

use crate::backends::Backend;
use crate::bench::{Bench, app};
use crate::client::item;
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(each_live_match_that_the_update_fits_changes_once),
    case!(a_clash_changes_nothing_unless_it_is_with_an_expired_document),
    case!(a_quota_holds_for_all_matches_together),
    case!(a_quota_that_counts_indexes_counts_elements_and_searched_text),
    case!(one_match_that_would_be_too_large_changes_nothing).rust(),
    case!(steps_see_earlier_steps_and_fail_with_later_ones).only(Backend::takes_large_writes),
];

async fn each_live_match_that_the_update_fits_changes_once(t: Bench) {
    let docs = t.indexed(json!(["n", "tags[]"])).await;
    docs.fill([r#"{"n":1,"tags":[1,2]}"#, r#"{"n":2}"#, r#"{"n":"x","tags":[1]}"#, "7"]).await;
    docs.call("put", json!({ "id": "gone", "data": { "n": 1 }, "ttlMs": 1 })).await;
    t.wait(1);
    let revisions = [docs.revision("0").await, docs.revision("2").await];
    let count = |filter| json!({ "where": filter, "delta": { "n": { "inc": 1 } } });
    let either = json!({ "$or": [{ "tags[]": { "gt": 0 } }, { "n": { "gt": 0 } }] });
    for filter in [json!({}), json!({ "n": { "gt": 0 } }), either] {
        assert_eq!(docs.call("updateWhere", count(filter)).await, 2);
    }
    assert_eq!(docs.matching(json!({ "n": { "in": [4, 5] } })).await, "0 1");
    assert_ne!(docs.revision("0").await, revisions[0]);
    assert_eq!(docs.revision("2").await, revisions[1]);
    docs.refused(FieldNotIndexed, "updateWhere", count(json!({ "other": 1 }))).await;
}

async fn a_clash_changes_nothing_unless_it_is_with_an_expired_document(t: Bench) {
    let docs =
        t.load(app("1.0.0", json!({ "uniqueIndexes": ["lower(u.v)"], "indexes": ["n"] }))).await;
    docs.fill([json!({ "n": 0 }), json!({ "n": 1 })]).await;
    docs.call("put", json!({ "id": "holder", "data": { "u": { "v": "A" } }, "ttlMs": 1 })).await;
    let set = |filter, value| json!({ "where": filter, "set": { "u": { "v": value } } });
    docs.refused(UniqueViolation, "updateWhere", set(json!({ "n": { "gte": 0 } }), "b")).await;
    docs.refused(UniqueViolation, "updateWhere", set(json!({ "n": 0 }), "a")).await;
    assert_eq!(docs.matching(json!({ "lower(u.v)": null })).await, "0 1");
    t.wait(1);
    assert_eq!(docs.call("updateWhere", set(json!({ "n": 0 }), "a")).await, 1);
}

async fn a_quota_holds_for_all_matches_together(t: Bench) {
    let t = t.capped(Quota::new().max_bytes(2 * r#"0{"v":"abc"}"#.len() as u64));
    let docs = t.indexed(json!(["v"])).await;
    docs.fill_values([1, 1]).await;
    let set = |value| json!({ "where": {}, "set": { "v": value } });
    docs.refused(QuotaExceeded, "updateWhere", set("abcd")).await;
    assert_eq!(docs.matching(json!({ "v": 1 })).await, "0 1");
    for value in ["abc", "xyz", "a"] {
        assert_eq!(docs.call("updateWhere", set(value)).await, 2);
    }
    t.assert_sound().await;
}

async fn a_quota_that_counts_indexes_counts_elements_and_searched_text(t: Bench) {
    let tags = |tag| json!({ "tags": [tag, 1] });
    let text = tags("é").to_string().len() as u64;
    // Two entries with their values, and the document again for the search.
    let indexed = 2 * 16 + 2 + 8 + text;
    let t = t.capped(Quota::new().max_bytes(2 * (1 + text + indexed)).count_indexes());
    let docs = t.tagged_and_searched().await;
    docs.fill(["{}", "{}"]).await;
    docs.refused(QuotaExceeded, "updateWhere", json!({ "where": {}, "set": tags("éx") })).await;
    assert_eq!(docs.call("updateWhere", json!({ "where": {}, "set": tags("é") })).await, 2);
    docs.refused(QuotaExceeded, "put", item("0", tags("éx"))).await;
    docs.put("0", tags("è")).await;
    assert_eq!(t.store().await.stats().await.unwrap().plugins["app"].index_bytes, 2 * indexed);
    t.assert_sound().await;
}

async fn one_match_that_would_be_too_large_changes_nothing(t: Bench) {
    let docs = t.indexed(json!([])).await;
    docs.put("small", "{}").await;
    docs.put("large", format!(r#"{{"a":"{}"}}"#, "x".repeat(t.backend.document_bytes() - 8))).await;
    let grow = json!({ "where": {}, "set": { "b": "y".repeat(2000) } });
    docs.refused(LimitExceeded, "updateWhere", grow).await;
    assert_eq!(docs.text("small").await, "{}");
}

async fn steps_see_earlier_steps_and_fail_with_later_ones(t: Bench) {
    let docs = t.tagged_and_searched().await;
    docs.kv().put("k", 1).await;
    let mut steps = vec![
        docs.step("put", item("a", json!({ "tags": [1] }))),
        docs.step("put", item("b", json!({ "tags": [2] }))),
        docs.step("updateWhere", json!({ "where": { "tags[]": 1 }, "set": { "text": "new" } })),
        docs.step("deleteWhere", json!({ "where": { "tags[]": { "gt": 1 } } })),
        docs.step("deleteWhere", json!({ "where": { "tags[]": 9 } })),
        docs.step("expire", json!({ "id": "b", "ttlMs": 5 })),
        docs.kv().step("expire", json!({ "id": "k", "ttlMs": 5 })),
        docs.step("check", json!({ "id": "a", "expectedRevision": null })),
    ];
    assert_eq!(docs.atomic(json!(steps)).await.unwrap()["failedAt"], 7);
    assert_eq!([docs.ids().await, docs.found("new").await], ["", ""]);
    steps.pop();
    let outcome = docs.atomic(json!(steps)).await.unwrap();
    assert_eq!(outcome["results"], json!([null, null, 1, 1, 0, false, true]));
    assert_eq!([docs.ids().await, docs.found("new").await], ["a", "a"]);
    t.wait(5);
    assert_eq!(docs.kv().get("k").await, Value::Null);
}
