//! Single records, read and changed by an operator.

use std::time::Duration;

use cubbydb::operator::{Expected, HOST, KV};
use serde_json::{Value, json};

use crate::Rig;

const PLACES: [(&str, &str); 3] = [("app", "docs"), ("app", KV), (HOST, KV)];

pub(crate) async fn an_edit_never_overwrites_another_unseen(t: &Rig) {
    t.load("app", json!({ "docs": {} })).await;
    for (plugin, collection) in PLACES {
        let records = t.operator.records(plugin, collection).await.unwrap();
        assert!(records.set("k", "1.50", Expected::Nothing).await.unwrap());
        assert!(!records.set("k", "2", Expected::Nothing).await.unwrap());
        let seen = records.get("k").await.unwrap().unwrap();
        assert_eq!(seen.text.as_deref(), Some("1.50"));
        assert!(records.set("k", "3", Expected::Revision(&seen.revision)).await.unwrap());
        assert!(!records.set("k", "4", Expected::Revision(&seen.revision)).await.unwrap());
        assert!(!records.delete("k", Some(&seen.revision)).await.unwrap());
        let now = records.get("k").await.unwrap().unwrap();
        assert_eq!(now.text.as_deref(), Some("3"));
        assert!(records.delete("k", Some(&now.revision)).await.unwrap());
        assert!(!records.set("k", "5", Expected::Revision(&now.revision)).await.unwrap());
        assert!(records.get("k").await.unwrap().is_none());
    }
}

pub(crate) async fn an_edit_keeps_the_expiry_and_may_be_large(t: &Rig) {
    let docs = t.load("app", json!({ "docs": {} })).await.collection::<Value>("docs").unwrap();
    docs.with_ttl(Duration::from_secs(60)).put("k", &json!(1)).await.unwrap();
    t.clock.advance(Duration::from_secs(10));
    let records = t.operator.records("app", "docs").await.unwrap();
    let seen = records.get("k").await.unwrap().unwrap();
    let large = json!("x".repeat(1_500_000));
    assert!(
        records.set("k", &large.to_string(), Expected::Revision(&seen.revision)).await.unwrap()
    );
    let now = records.get("k").await.unwrap().unwrap();
    assert!(seen.expires_at.is_some() && now.updated_at > seen.updated_at);
    assert_eq!((now.expires_at, now.created_at), (seen.expires_at, seen.created_at));
    assert_eq!(docs.get("k").await.unwrap(), Some(large));
}

pub(crate) async fn secrets_are_stored_encrypted_and_never_given(t: &Rig) {
    let app = t.load("app", json!({})).await;
    let pairs = t.operator.records("app", KV).await.unwrap();
    pairs.set("settings:token", "\"s3cret\"", Expected::Anything).await.unwrap();
    assert_eq!(app.settings().get("token").await.unwrap(), Some(json!("s3cret")));
    // It stays hidden once the manifest no longer says that it is one.
    let plain = cubbydb::Manifest::parse(r#"{"slug": "app", "version": "2.0.0"}"#).unwrap();
    t.store.load(plain).await.unwrap();
    for pairs in [pairs, t.operator.records("app", KV).await.unwrap()] {
        let listed = pairs.list("", None, 10).await.unwrap().items;
        for stored in [&listed[0], &pairs.get("settings:token").await.unwrap().unwrap()] {
            assert!(stored.secret && stored.text.is_none());
        }
    }
}

pub(crate) async fn listings_go_by_key_and_prefix(t: &Rig) {
    t.load("app", json!({ "docs": {} })).await;
    for (plugin, collection) in PLACES {
        let records = t.operator.records(plugin, collection).await.unwrap();
        for key in ["a:3", "b", "a:1", "a:2"] {
            records.set(key, "0", Expected::Anything).await.unwrap();
        }
        for (after, ids, has_more) in [(None, "a:1 a:2", true), (Some("a:1"), "a:2 a:3", false)] {
            let listing = records.list("a:", after, 2).await.unwrap();
            let listed = Vec::from_iter(listing.items.into_iter().map(|it| it.id)).join(" ");
            assert_eq!((&*listed, listing.has_more), (ids, has_more));
        }
    }
}
