//! What a sweep does to plugins' data.

use cubbydb::retention::{Period, Retention, Rule};
use cubbydb::{Collection, Manifest, Query};
use futures_util::TryStreamExt;
use serde_json::{Value, json};

use crate::place::{DAY, Host, Place};

crate::cases! {
    Place::is_database => [
        a_collection_keeps_its_newest_documents_up_to_an_age,
        a_rule_touches_only_a_declared_collection_of_its_own_plugin,
    ],
    Place::is_shared_database => [expired_records_go_without_any_rule],
}

async fn entries(host: &Host, plugin: &str) -> Collection<Value> {
    let manifest = Manifest::builder(plugin).collection("entries", |c| c.index(["at"])).build();
    host.store.load(manifest.unwrap()).await.unwrap().collection("entries").unwrap()
}

async fn ids(collection: &Collection<Value>) -> Vec<String> {
    collection.iterate(Query::new()).map_ok(|item| item.id).try_collect().await.unwrap()
}

async fn a_collection_keeps_its_newest_documents_up_to_an_age(host: Host) {
    let rule = Rule::new().max_age(Period::days(90)).keep_newest(3);
    let host = host.with_rules(Retention::new().collection("@acme/log", "entries", rule)).await;
    let log = entries(&host, "@acme/log").await;
    log.put_many((0..1200).rev().map(|n| (n.to_string(), json!({})))).await.unwrap();
    host.clock.advance(DAY);
    log.put("700", &json!({})).await.unwrap();
    host.swept_after(0).await;
    assert_eq!(ids(&log).await, ["700", "1", "0"]);
    host.swept_after(89).await;
    assert_eq!(ids(&log).await, ["700"]);
}

async fn a_rule_touches_only_a_declared_collection_of_its_own_plugin(host: Host) {
    let rule = Rule::new().max_age(Period::days(1)).from("at");
    let rules = Retention::new().collection("log", "entries", rule.clone());
    let host = host.with_rules(rules.collection("removed", "entries", rule)).await;
    let mut all = Vec::new();
    for plugin in ["log", "log2", "removed"] {
        let collection = entries(&host, plugin).await;
        let documents = [("dated", json!({ "at": host.clock.now() })), ("undated", json!(7))];
        collection.put_many(documents).await.unwrap();
        all.push(collection);
    }
    let kv = host.store.plugin("log").await.unwrap().unwrap().kv();
    kv.set("sessions:a", &1).await.unwrap();
    host.store.remove("removed").await.unwrap();

    host.clock.advance(DAY * 400);
    let report = host.store.sweep().await.unwrap();
    assert_eq!((report.removed, report.tally("log/entries").unwrap().undated), (1, 1));
    assert_eq!(report.notes, ["removed/entries: no installed plugin declares this collection"]);
    assert_eq!(ids(&all[0]).await, ["undated"]);
    assert_eq!((ids(&all[1]).await.len(), ids(&all[2]).await.len()), (2, 2));
    assert_eq!(kv.get("sessions:a").await.unwrap(), Some(1));
}

async fn expired_records_go_without_any_rule(host: Host) {
    let log = entries(&host, "log").await;
    log.put_many((0..700).map(|n| (n.to_string(), json!({})))).await.unwrap();
    let number = host.database.sql("SELECT number FROM cubby_collections WHERE name = 'entries'");
    let table = format!("cubby_c{}", number.await.unwrap());
    let expiry = (host.clock.now() + DAY).as_millis();
    host.database.sql(&format!("UPDATE {table} SET expires_at = {expiry} WHERE id <> '7'")).await;

    assert_eq!(host.store.sweep().await.unwrap().expired, 0);
    host.clock.advance(DAY);
    assert_eq!(host.store.plan_sweep(host.clock.now()).await.unwrap().expired, 699);
    assert_eq!(host.store.sweep().await.unwrap().expired, 699);
    assert_eq!(host.database.sql(&format!("SELECT count(*) FROM {table}")).await, Some(1));
}
