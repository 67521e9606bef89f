//! The indexes and the search that a host adds to a plugin's collection.

use cubbydb::ErrorKind::{AccessDenied, FieldNotIndexed, InvalidArgument, InvalidManifest};
use cubbydb::{Additions, Quota};
use serde_json::{Value, json};

use super::outside_writes::{having, with};
use crate::bench::{Bench, app, manifest};
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(they_serve_the_host_and_never_the_plugin),
    case!(they_outlast_loads_upgrades_and_a_removal_but_not_a_purge).rust(),
    case!(the_latest_replace_the_earlier_and_leave_what_the_plugin_declares).rust(),
    case!(they_cost_the_plugin_none_of_its_quota).rust(),
    case!(they_need_a_declared_collection_and_cannot_be_unique).rust(),
];

fn tags_and_text() -> Value {
    json!({ "indexes": ["tags[]"], "search": { "fields": ["text"] } })
}

async fn they_serve_the_host_and_never_the_plugin(t: Bench) {
    let before = t.indexed(json!(["v"])).await;
    before.put("0", with("a")).await;
    let report = t.extend(tags_and_text()).await;
    assert_eq!((report.built.len(), report.built_search), (1, vec!["docs".to_owned()]));
    before.put("1", with("a")).await;
    assert_eq!(having(&t.host().await, "a").await, "0 1");
    for docs in [before, t.indexed(json!(["v"])).await] {
        docs.refused(FieldNotIndexed, "count", json!({ "where": { "tags[]": "a" } })).await;
        docs.refused(FieldNotIndexed, "search", json!({ "text": "a" })).await;
    }
}

async fn they_outlast_loads_upgrades_and_a_removal_but_not_a_purge(t: Bench) {
    let store = t.store().await;
    t.indexed(json!([])).await.put("0", with("a")).await;
    t.extend(tags_and_text()).await;
    let without_it = manifest(json!({ "slug": "app", "version": "4.0.0" }));
    store.load(app("2.0.0", tags_and_text())).await.unwrap();
    for next in [app("3.0.0", json!({})), app("1.0.0", json!({})), without_it] {
        assert_eq!(having(&t.host().await, "a").await, "0");
        assert_eq!(store.load(next).await.unwrap().report().dropped_search, [""; 0]);
        t.assert_sound().await;
    }
    store.remove("app").await.unwrap();
    t.load(app("5.0.0", json!({}))).await.put("1", with("a")).await;
    assert_eq!(having(&t.host().await, "a").await, "0 1");
    assert_eq!(
        json!(store.plugins().await.unwrap()[0].additions),
        json!({ "docs": tags_and_text() })
    );

    store.purge("app").await.unwrap();
    t.indexed(json!([])).await;
    t.host().await.refused(FieldNotIndexed, "search", json!({ "text": "a" })).await;
}

async fn the_latest_replace_the_earlier_and_leave_what_the_plugin_declares(t: Bench) {
    let docs = t.tagged_and_searched().await;
    docs.put("0", with("a")).await;
    t.extend(json!({ "indexes": ["tags[]", "first"], "search": { "fields": ["text"] } })).await;
    let report = t.extend(json!({ "indexes": ["second"] })).await;
    assert_eq!((report.built.len(), report.dropped.len()), (1, 1));
    let host = t.host().await;
    host.refused(FieldNotIndexed, "count", json!({ "where": { "first": 1 } })).await;
    assert_eq!(host.matching(json!({ "second": null })).await, "0");
    t.extend(json!({})).await;
    assert_eq!([having(&docs, "a").await, having(&t.host().await, "a").await], ["0"; 2]);
    assert!(t.store().await.plugins().await.unwrap()[0].additions.is_empty());
    t.assert_sound().await;
}

async fn they_cost_the_plugin_none_of_its_quota(t: Bench) {
    let bytes = 1 + with("a").len() as u64;
    let t = t.capped(Quota::new().max_bytes(2 * bytes).count_indexes());
    t.indexed(json!([])).await.put("0", with("a")).await;
    t.extend(tags_and_text()).await;
    t.indexed(json!([])).await.put("1", with("a")).await;
    assert_eq!(t.store().await.stats().await.unwrap().plugins["app"].index_bytes, 0);
}

async fn they_need_a_declared_collection_and_cannot_be_unique(t: Bench) {
    t.indexed(json!([])).await;
    let store = t.store().await;
    for (path, kind) in [
        ("app/other", AccessDenied),
        ("app/$kv", AccessDenied),
        ("other/docs", AccessDenied),
        ("app", InvalidArgument),
    ] {
        assert_eq!(store.extend(path, Additions::default()).await.unwrap_err().kind(), kind);
        assert_eq!(store.collection::<Value>(path).await.unwrap_err().kind(), kind);
    }
    assert_eq!(store.plugins().await.unwrap().len(), 1);
    assert_eq!(Additions::parse(r#"{"uniqueIndexes":["v"]}"#).unwrap_err().kind(), InvalidManifest);
}
