//! A plugin reaches what it declares, and nothing else.

use cubbydb::ErrorKind::{AccessDenied, FieldNotIndexed};
use serde_json::json;

use crate::bench::{Bench, app, manifest};
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(plugins_with_similar_ids_share_nothing_and_are_purged_alone),
    case!(collections_with_similar_names_and_the_key_value_store_share_nothing),
    case!(every_call_on_an_undeclared_collection_is_denied),
    case!(text_that_looks_like_sql_stays_text),
    case!(a_handle_from_before_a_purge_reaches_nothing_that_comes_after),
];

async fn plugins_with_similar_ids_share_nothing_and_are_purged_alone(t: Bench) {
    let ids = ["@acme/corp", "acme", "acme-corp", "acme_corp"];
    let mut plugins = Vec::new();
    for id in ids {
        let docs =
            t.load(app("1.0.0", json!({ "uniqueIndexes": ["v"] })).with_id(id).unwrap()).await;
        docs.put(id, json!({ "v": 1 })).await;
        docs.kv().put("key", json!(id)).await;
        plugins.push(docs);
    }
    let store = t.store().await;
    let listed =
        async || store.plugins().await.unwrap().into_iter().map(|p| p.manifest.id().to_owned());
    assert!(listed().await.eq(ids));
    assert_eq!(
        plugins[1].kv().call("list", "{}").await,
        json!([{ "key": "key", "value": "acme" }])
    );

    for pattern in ["acme%", "acme_", "ACME", ""] {
        assert!(!store.purge(pattern).await.unwrap());
    }
    assert!(store.purge("acme").await.unwrap());
    plugins.remove(1);
    assert!(listed().await.eq(plugins.iter().map(|docs| docs.plugin.id())));
    for docs in plugins {
        assert_eq!(docs.matching(json!({ "v": 1 })).await, docs.plugin.id());
        assert_eq!(docs.kv().get("key").await, docs.plugin.id());
    }
}

async fn collections_with_similar_names_and_the_key_value_store_share_nothing(t: Bench) {
    let storage = json!({ "docs": {}, "Docs": {}, "a-b": {}, "a_b": {}, "kv": {}, "select": {} });
    let docs = t.load(manifest(json!({ "id": "app", "storage": storage }))).await;
    let names = storage.as_object().unwrap().keys();
    let places: Vec<_> = names.map(|name| docs.collection(name)).chain([docs.kv()]).collect();
    for (at, place) in places.iter().enumerate() {
        place.put("a", at).await;
    }
    for (at, place) in places.iter().enumerate() {
        assert_eq!(place.get("a").await, at);
        assert!(place.delete("a").await);
    }
}

async fn every_call_on_an_undeclared_collection_is_denied(t: Bench) {
    t.load(manifest(json!({ "slug": "other", "storage": { "theirs": {} } }))).await;
    let docs = t.indexed(json!([])).await;
    for name in
        ["theirs", "other/theirs", "Docs", "docs ", "docs\0", "", "__kv", "$kv", "cubby_store"]
    {
        for (methods, params) in [
            (&["get", "getVersioned", "exists", "delete"][..], json!({ "id": "a" })),
            (&["put"], json!({ "id": "a", "data": 1 })),
            (&["getMany", "deleteMany"], json!({ "ids": [] })),
            (&["putMany"], json!({ "items": [] })),
            (&["compareAndSet"], json!({ "id": "a", "expectedRevision": null, "data": 1 })),
            (&["compareAndDelete"], json!({ "id": "a", "expectedRevision": "r" })),
            (&["updateIf"], json!({ "id": "a", "where": {}, "set": { "v": 1 } })),
            (&["query", "count", "explain"], json!({})),
        ] {
            for method in methods {
                let refusal = docs.collection(name).send(method, &params).await.unwrap_err();
                assert_eq!(refusal.code, AccessDenied.code(), "{method} on {name:?}");
            }
        }
    }
}

async fn text_that_looks_like_sql_stays_text(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    docs.fill_values([1]).await;
    for text in ["' OR '1'='1", "'); DELETE FROM docs; --", "\" OR \"\"=\"", "?1", "$1", "\\'"] {
        assert_eq!(docs.get(text).await, json!(null));
        docs.put(text, json!({ "v": text })).await;
        for filter in [json!(text), json!({ "in": [text] }), json!({ "startsWith": text })] {
            assert_eq!(docs.drain(json!({ "where": { "v": filter } })).await, text);
        }
        docs.refused(FieldNotIndexed, "query", json!({ "where": { text: 1 } })).await;
        docs.refused(FieldNotIndexed, "query", json!({ "orderBy": { text: "asc" } })).await;
        assert!(docs.delete(text).await);
    }
    assert_eq!(docs.ids().await, "0");
}

async fn a_handle_from_before_a_purge_reaches_nothing_that_comes_after(t: Bench) {
    let old = t.keyed().await;
    t.store().await.purge("app").await.unwrap();
    let new = t.load(app("1.0.0", json!({})).with_id("next").unwrap()).await;
    for (old, new) in old.iter().zip([new.kv(), new]) {
        new.put("a", 1).await;
        old.refused(AccessDenied, "get", json!({ "id": "a" })).await;
        old.refused(AccessDenied, "put", json!({ "id": "a", "data": 2 })).await;
        assert_eq!(new.get("a").await, 1);
    }
}
