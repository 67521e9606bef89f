//! What a change feed gives.

use cubbydb::ErrorKind::{FieldNotIndexed, UniqueViolation};
use cubbydb::{Since, limits};
use futures_util::TryStreamExt;
use serde_json::{Value, json};

use crate::backends::Backend;
use crate::bench::Bench;
use crate::client::item;
use crate::matrix::{Case, case};
use crate::reader::Reader;

pub(super) const CASES: &[Case] = &[
    case!(each_kind_of_write_gives_its_changes_and_no_others).pooled(),
    case!(a_batch_that_fails_or_only_checks_gives_none).only(Backend::takes_large_writes),
    case!(an_operators_sql_is_seen).rust().shared().pooled(),
    case!(writes_between_the_pages_of_the_start_and_of_a_large_write_are_not_lost).pooled(),
    case!(transactions_that_commit_out_of_order_are_not_skipped)
        .rust()
        .only(Backend::is_postgres)
        .pooled(),
    case!(large_documents_come_a_page_of_bytes_at_a_time).rust().only(Backend::takes_large_writes),
    case!(now_skips_what_is_there_and_a_watch_gives_each_page_with_changes).rust(),
    case!(the_hosts_feed_serves_the_host_and_never_the_plugin),
];

async fn each_kind_of_write_gives_its_changes_and_no_others(t: Bench) {
    let (docs, _) = t.live().await;
    let mut reader = Reader::caught_up(&docs).await;
    let items = [json!({ "id": "b", "data": { "u": 2 } }), json!({ "id": "c", "data": null })];
    for (method, params, expected) in [
        ("put", json!({ "id": "a", "data": { "u": 1 } }), "a"),
        ("put", json!({ "id": "a", "data": { "u": 1 } }), ""),
        ("putMany", json!({ "items": items }), "b c"),
        ("compareAndSet", json!({ "id": "a", "expectedRevision": null, "data": 1 }), ""),
        ("updateIf", json!({ "id": "a", "where": { "u": 2 }, "set": { "v": 1 } }), ""),
        ("updateWhere", json!({ "where": { "u": { "gt": 0 } }, "set": { "v": 1 } }), "a b"),
        ("upsert", json!({ "id": "d", "set": { "v": 1 } }), "d"),
        ("deleteMany", json!({ "ids": ["d", "absent"] }), "-d"),
        ("deleteWhere", json!({ "where": { "u": 2 } }), "-b"),
        ("put", json!({ "id": "d", "data": "#", "ttlMs": 5 }), "d"),
        ("put", json!({ "id": "e", "data": "", "ttlMs": 5 }), "e"),
    ] {
        docs.call(method, &params).await;
        assert_eq!(reader.read().await, expected, "{method} {params}");
    }
    docs.refused(UniqueViolation, "put", item("z", json!({ "u": 1 }))).await;
    reader.assert_equal().await;

    t.wait(5);
    Reader::caught_up(&docs).await.assert_equal().await;
    docs.put("e", json!("")).await;
    t.store().await.sweep().await.unwrap();
    assert_eq!(reader.read().await, "-d e");
    reader.assert_equal().await;
}

async fn a_batch_that_fails_or_only_checks_gives_none(t: Bench) {
    let (docs, _) = t.live().await;
    docs.put("a", 1).await;
    let mut reader = Reader::caught_up(&docs).await;
    let check =
        |id, revision: Value| docs.step("check", json!({ "id": id, "expectedRevision": revision }));
    let checks = json!([check("absent", Value::Null), check("a", docs.revision("a").await.into())]);
    assert_eq!(docs.atomic(checks).await.unwrap()["applied"], true);
    let failing = json!([docs.step("put", item("b", 1)), check("a", Value::Null)]);
    assert_eq!(docs.atomic(failing).await.unwrap()["applied"], false);
    assert_eq!(reader.read().await, "");
    let creating = json!([check("b", Value::Null), docs.step("put", item("b", 1))]);
    assert_eq!(docs.atomic(creating).await.unwrap()["applied"], true);
    assert_eq!(reader.read().await, "b");
}

async fn an_operators_sql_is_seen(t: Bench) {
    let (docs, _) = t.live().await;
    docs.fill(0..4).await;
    let mut reader = Reader::caught_up(&docs).await;
    for (sql, expected) in [
        ("INSERT INTO docs (id, data) VALUES ('4', '4')".into(), "4"),
        ("UPDATE docs SET data = '1' WHERE id < '2'".into(), "0"),
        ("DELETE FROM docs WHERE id = '1'".into(), "-1"),
        (t.backend.replaces_a_row("docs", "('2', '9')"), "2"),
        ("UPDATE docs SET id = 'x' WHERE id = '3'".into(), "-3 x"),
        ("UPDATE docs SET revision = 'mine'".into(), ""),
        ("UPDATE docs SET expires_at = 1 WHERE id = '4'".into(), "-4"),
        (format!("{} docs", t.backend.empties_a_table()), "-0 -2 -4 -x"),
    ] {
        t.sql_on_docs(&sql).await;
        assert_eq!(reader.read().await, expected, "{sql}");
        reader.assert_equal().await;
    }
    t.assert_sound().await;
}

async fn writes_between_the_pages_of_the_start_and_of_a_large_write_are_not_lost(t: Bench) {
    let (docs, _) = t.live().await;
    let mut reader = Reader::new(&docs);
    for round in 0..2 {
        docs.fill([round; 9]).await;
        assert!(reader.page(4).await.1);
        docs.call("deleteMany", json!({ "ids": ["0", "5"] })).await;
        for id in ["1", "8", "new", "0"] {
            docs.put(id, round + 10).await;
        }
        assert!(reader.page(2).await.1);
        docs.delete("2").await;
        reader.read().await;
        reader.assert_equal().await;
        assert_eq!(reader.page(1).await, (String::new(), false));
    }
}

async fn transactions_that_commit_out_of_order_are_not_skipped(t: Bench) {
    let (docs, _) = t.live().await;
    let (mut reader, table) = (Reader::caught_up(&docs).await, t.table("docs").await);
    let begin = async |name: &str| {
        let operator = t.database.operator().await;
        let rows = format!("SELECT '{name}' || n, '1' FROM generate_series(1, 4) AS n");
        let insert = format!("BEGIN; SAVEPOINT s; INSERT INTO {table} (id, data) {rows}");
        operator.batch_execute(&insert).await.unwrap();
        operator
    };
    let (first, second, unfinished) = (begin("a").await, begin("b").await, begin("c").await);
    docs.put("d", 1).await;
    assert_eq!(reader.read().await, "d");
    second.batch_execute("COMMIT").await.unwrap();
    docs.put("e", 1).await;
    assert!(reader.page(2).await.1);
    // The oldest transaction now also writes what a later one has written.
    let overwrite = format!("UPDATE {table} SET data = '2' WHERE id IN ('b4', 'd', 'e'); COMMIT");
    first.batch_execute(&overwrite).await.unwrap();
    assert_eq!(reader.read().await, "a1 a2 a3 a4 b3 b4 d e");
    reader.assert_equal().await;
    unfinished.batch_execute("ROLLBACK").await.unwrap();
    assert_eq!(reader.read().await, "");
}

async fn large_documents_come_a_page_of_bytes_at_a_time(t: Bench) {
    let docs = t.live().await.0.plugin.collection::<String>("docs").unwrap();
    let now = docs.changes(Since::now()).await.unwrap().cursor;
    let large = "x".repeat(limits::PAGE_BYTES / 8 - 100);
    docs.put_many((0..9).map(|n| (n.to_string(), &large))).await.unwrap();
    for since in [Since::start(), Since::cursor(now)] {
        let first = docs.changes(since).await.unwrap();
        let rest = docs.changes(Since::cursor(&first.cursor)).await.unwrap();
        assert_eq!(
            [&first, &rest].map(|it| (it.changes.len(), it.has_more)),
            [(8, true), (1, false)]
        );
        assert!(first.changes.iter().all(|change| change.data.as_ref() == Some(&large)));
    }
}

async fn now_skips_what_is_there_and_a_watch_gives_each_page_with_changes(t: Bench) {
    let docs = t.live().await.0.plugin.collection::<u8>("docs").unwrap();
    docs.put("old", &0).await.unwrap();
    let now = docs.changes(Since::now()).await.unwrap();
    assert_eq!((now.changes.len(), now.has_more), (0, false));
    let mut watch = docs.watch(Since::now()).await.unwrap();
    docs.put("early", &0).await.unwrap();
    assert_eq!(watch.try_next().await.unwrap().unwrap().changes[0].id, "early");
    for n in 1..3 {
        let (page, put) = tokio::join!(watch.try_next(), docs.put("new", &n));
        put.unwrap();
        assert_eq!(json!(page.unwrap().unwrap().changes), json!([{ "id": "new", "data": n }]));
    }
    let mut lost = docs.watch(Since::cursor("damaged")).await.unwrap();
    assert!(lost.try_next().await.is_err() && lost.try_next().await.unwrap().is_none());
    assert_eq!(tokio::join!(watch.try_next(), t.close()).0.unwrap(), None);
}

async fn the_hosts_feed_serves_the_host_and_never_the_plugin(t: Bench) {
    let docs = t.indexed(json!([])).await;
    docs.put("a", 1).await;
    t.extend(json!({ "changes": true })).await;
    let mut reader = Reader::caught_up(&t.host().await).await;
    docs.put("b", 1).await;
    t.indexed(json!(["v"])).await.refused(FieldNotIndexed, "changes", "{}").await;
    assert_eq!(reader.read().await, "b");
    reader.assert_equal().await;

    // It is the same feed while either of them wants it.
    let declared = t.live().await.0;
    t.extend(json!({})).await;
    declared.delete("a").await;
    assert_eq!(Reader { docs: declared, ..reader }.read().await, "-a");
}
