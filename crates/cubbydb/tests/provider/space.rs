//! `stats` and `compact`.

use std::collections::BTreeMap;

use cubbydb::upkeep::Usage;
use cubbydb::{Collection, ErrorKind, Manifest, Query};
use serde_json::{Value, json};

use crate::backends::{Backend, connect};
use crate::place::{DAY, Host, Place};

crate::cases! {
    |place| !matches!(place, Place::Encrypted) => [the_hosts_keys_are_counted_by_namespace],
    Place::is_database => [
        records_and_bytes_are_counted_by_plugin_and_collection,
        after_most_is_deleted_and_compacted_the_database_is_smaller_and_the_same,
    ],
    Place::is_shared_database => [expired_records_are_counted_apart],
    Place::is_sqlite_file => [
        a_large_collection_is_counted_in_steps,
        the_file_and_its_log_shrink_beside_a_writer,
    ],
    |place| place.is_sqlite_file() || place.is_postgres() => [a_long_read_makes_compacting_give_up],
}

pub(crate) fn manifest(id: &str) -> Manifest {
    Manifest::builder(id).collection("docs", |c| c.index(["n"]).unique(["u"])).build().unwrap()
}

pub(crate) async fn docs(host: &Host, id: &str) -> Collection<Value> {
    host.store.load(manifest(id)).await.unwrap().collection("docs").unwrap()
}

pub(crate) async fn table(host: &Host) -> String {
    let number = host.database.sql("SELECT number FROM cubby_collections WHERE name = 'docs'");
    format!("cubby_c{}", number.await.unwrap())
}

fn numbers(usage: &Usage) -> [u64; 3] {
    [usage.records, usage.bytes, usage.expired]
}

fn listed(groups: &BTreeMap<String, Usage>) -> Vec<(&str, [u64; 3])> {
    groups.iter().map(|(name, usage)| (name.as_str(), numbers(usage))).collect()
}

async fn the_hosts_keys_are_counted_by_namespace(host: Host) {
    for (key, value) in
        [("a:1", "é"), ("a:2:3", "\"\0"), ("A:1", ""), ("é:", "x"), ("b", ""), (":c", "")]
    {
        host.set(key, value).await;
    }
    let stats = host.store.stats().await.unwrap();
    let expected = [("", [2, 7, 0]), ("A", [1, 5, 0]), ("a", [2, 22, 0]), ("é", [1, 6, 0])];
    assert_eq!(listed(&stats.namespaces), expected);
    assert_eq!((numbers(&stats.total), stats.plugins.len()), ([6, 40, 0], 0));
}

async fn records_and_bytes_are_counted_by_plugin_and_collection(host: Host) {
    docs(&host, "acme")
        .await
        .put_many([("é", json!({ "u": "€" })), ("a:b", json!(1))])
        .await
        .unwrap();
    host.store.plugin("acme").await.unwrap().unwrap().kv().set("k", &true).await.unwrap();
    docs(&host, "acme-corp").await.put("x", &json!(null)).await.unwrap();
    host.store.remove("acme-corp").await.unwrap();
    host.store.token_records().await.unwrap().set("hash", &1).await.unwrap();

    let stats = host.store.stats().await.unwrap();
    assert_eq!(stats.plugins.keys().collect::<Vec<_>>(), ["acme", "acme-corp"]);
    let (acme, removed) = (&stats.plugins["acme"], &stats.plugins["acme-corp"]);
    assert_eq!(listed(&acme.collections), [("docs", [2, 17, 0])]);
    assert_eq!([acme.kv, acme.total].each_ref().map(numbers), [[1, 5, 0], [3, 22, 0]]);
    assert_eq!(listed(&removed.collections), [("docs", [1, 5, 0])]);
    assert_eq!(numbers(&stats.total), [4, 27, 0]);
    assert!(stats.disk.bytes > 4096);
}

async fn expired_records_are_counted_apart(host: Host) {
    docs(&host, "app").await.put_many([("a", json!(1)), ("b", json!(22))]).await.unwrap();
    let (table, expiry) = (table(&host).await, (host.clock.now() + DAY).as_millis());
    host.database.sql(&format!("UPDATE {table} SET expires_at = {expiry} WHERE id = 'b'")).await;
    assert_eq!(numbers(&host.store.stats().await.unwrap().total), [2, 5, 0]);
    host.clock.advance(DAY);
    assert_eq!(numbers(&host.store.stats().await.unwrap().total), [1, 2, 1]);
}

async fn a_large_collection_is_counted_in_steps(host: Host) {
    let keys = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 99999) \
                INSERT INTO cubby_c0 (id, data) SELECT printf('%d:%06d', i % 2, i), '\"\"' FROM n";
    host.database.sql(keys).await;
    let half = [50_000, 500_000, 0];
    assert_eq!(listed(&host.store.stats().await.unwrap().namespaces), [("0", half), ("1", half)]);
}

/// Stores 1,000 documents and deletes nine in ten.
async fn thinned(host: &Host) -> Collection<Value> {
    let docs = docs(host, "app").await;
    for first in (0..1000).step_by(250) {
        let document = |n: usize| json!({ "n": n % 7, "u": n, "text": "x".repeat(900) });
        docs.put_many((first..first + 250).map(|n| (n.to_string(), document(n)))).await.unwrap();
    }
    let most = (0..1000).filter(|n| n % 10 > 0).map(|n| n.to_string());
    assert_eq!(docs.delete_many(most).await.unwrap(), 900);
    docs
}

async fn after_most_is_deleted_and_compacted_the_database_is_smaller_and_the_same(host: Host) {
    let docs = thinned(&host).await;
    let revision = docs.get_versioned("10").await.unwrap().unwrap().revision;
    let cursor = docs.query(Query::new().desc("n").limit(60)).await.unwrap().cursor.unwrap();
    let rest = async || {
        let page = docs.query(Query::new().desc("n").cursor(cursor.clone())).await.unwrap();
        page.items.into_iter().map(|item| (item.id, item.data)).collect::<Vec<_>>()
    };
    let (expected, first) = (rest().await, host.store.compact().await.unwrap());

    if matches!(host.place, Place::Database(Backend::D1 | Backend::D1Rest)) {
        assert!(first.notes[0].contains("D1") && first.after == first.before);
    } else {
        // PostgreSQL keeps the rows that another test's open transaction could still see.
        let is_small = |bytes| bytes < first.before.bytes / 2;
        for _ in 0..100 {
            if is_small(host.store.compact().await.unwrap().after.bytes) {
                break;
            }
        }
        assert!(is_small(host.store.stats().await.unwrap().disk.bytes), "{first:?}");
    }
    assert_eq!((expected.len(), &rest().await), (40, &expected));
    assert_eq!(docs.get_versioned("10").await.unwrap().unwrap().revision, revision);
    let clash = docs.put("new", &json!({ "u": 10 })).await.unwrap_err();
    assert_eq!(clash.kind(), ErrorKind::UniqueViolation);
    assert_eq!(host.store.check().await.unwrap().problems, []);
}

async fn the_file_and_its_log_shrink_beside_a_writer(host: Host) {
    let docs = thinned(&host).await;
    let lengths =
        || ["", "-wal"].map(|end| std::fs::metadata(host.database.url() + end).unwrap().len());
    host.database.sql("PRAGMA wal_checkpoint").await;
    let ([file, log], done) = (lengths(), host.store.compact().await.unwrap());
    assert_eq!((done.before.bytes, done.before.log_bytes), (file + log, Some(log)));
    assert_eq!([done.after.bytes, 0], lengths());
    assert!(log > 0 && done.after.bytes < file / 4, "{done:?}");

    let write = async {
        for n in 0..50 {
            docs.put(&format!("later {n}"), &json!({})).await.unwrap();
        }
    };
    tokio::join!(host.store.compact(), write).0.unwrap();
    assert_eq!(docs.count(cubbydb::Filter::all()).await.unwrap(), 150);
}

async fn a_long_read_makes_compacting_give_up(host: Host) {
    docs(&host, "app").await;
    let url = host.database.url_with("timeout_ms=500");
    let store = cubbydb::Store::open(&url).await.unwrap();
    let read = "BEGIN; SELECT count(*) FROM cubby_c0";
    let reader: Box<dyn std::any::Any> = if host.place.is_postgres() {
        let client = connect(&host.database.url()).await;
        client.batch_execute(read).await.unwrap();
        Box::new(client)
    } else {
        let connection = rusqlite::Connection::open(host.database.url()).unwrap();
        connection.execute_batch("BEGIN").unwrap();
        connection.query_row("SELECT count(*) FROM cubby_c0", [], |_| Ok(())).unwrap();
        Box::new(connection)
    };
    assert_eq!(store.compact().await.unwrap_err().kind(), ErrorKind::Unavailable);
    host.set("a", "writers go on").await;
    drop(reader);
    host.store.compact().await.unwrap();
}
