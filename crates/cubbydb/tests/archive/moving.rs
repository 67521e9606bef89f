//! What arrives is what was there.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cubbydb::archive::{self, Transfer};
use cubbydb::{ErrorKind, Query, Store};
use serde_json::{Value, json};

use crate::backends::Backend;
use crate::sample::{
    self, RECORDS, assert_fails, assert_whole, backed_up, contents, items, restore,
};

crate::trials! {
    crate::any => [
        everything_survives_a_copy_a_backup_and_a_restore,
        revisions_and_cursors_stay_valid,
        a_target_with_records_is_replaced_only_when_asked,
        many_records_and_the_largest_come_in_batches,
    ],
    |backend| matches!(backend, Backend::Sqlite | Backend::Postgres) => [
        a_backup_is_of_one_moment_while_writers_go_on,
        a_store_can_be_replaced_by_its_own_copy,
    ],
}

async fn everything_survives_a_copy_a_backup_and_a_restore(backend: Backend) {
    let (database, original) = sample::filled(Backend::Sqlite).await;
    let table =
        database.sql("SELECT number FROM cubby_collections WHERE name = 'items'").await.unwrap();
    let expire = "SET expires_at = 4102444800000, revision = 'an operator''s' WHERE id = 'm'";
    database.sql(&format!("UPDATE cubby_c{table} {expire}")).await;
    let expected = contents(&original).await;
    assert!(expected.iter().any(|line| line.starts_with(
        r#"[4,"m","an operator's",1769680980000,1769680980000,4102444800000,"{\"kind\""#
    )));
    assert!(!expected.concat().contains(sample::SECRET));

    let (_first, copied) = sample::receiving(backend).await;
    let report = archive::copy(&original, &copied, &Transfer::new()).await.unwrap();
    assert_eq!((report.records, report.snapshot, report.warnings.len()), (RECORDS, true, 0));

    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let report = archive::backup(&copied, &file, &Transfer::new()).await.unwrap();
    assert_eq!(report.snapshot, backend.has_transactions());
    assert_eq!(report.warnings.concat().contains("snapshot"), !report.snapshot);

    let (last, mut restored) = sample::receiving(backend).await;
    assert_eq!(restore(&file, &restored, &Transfer::new()).await.unwrap(), RECORDS);
    if backend.opens_twice() {
        restored = Store::open_with(&last.url(), sample::options()).await.unwrap();
    }
    assert_eq!(contents(&restored).await, expected);
    assert_whole(&restored).await;
    assert_eq!(sample::written_at(&restored, "bare").await, "2026-01-29T10:06:00.000Z");
    restored.provider().set("new", "comes after the restored ones").await.unwrap();
}

async fn revisions_and_cursors_stay_valid(backend: Backend) {
    let (_source, source) = sample::filled(backend).await;
    let docs = items::<Value>(&source).await;
    let revision = docs.get_versioned("a").await.unwrap().unwrap().revision;
    let by_n = docs.query(Query::new().asc("n").limit(2)).await.unwrap().cursor.unwrap();
    for id in ["x1", "x2", "x3"] {
        docs.put(id, &json!({})).await.unwrap();
    }
    let past_the_end = docs.query(Query::new().limit(9)).await.unwrap().cursor.unwrap();
    docs.delete_many(["x1", "x2", "x3"]).await.unwrap();

    let (_target, target) = sample::receiving(backend).await;
    archive::copy(&source, &target, &Transfer::new()).await.unwrap();
    let docs = items::<Value>(&target).await;
    let next = async |query: Query| docs.query(query).await.unwrap().items.remove(0).id;
    assert_eq!(next(Query::new().asc("n").cursor(by_n)).await, "a");
    docs.put("new", &json!({})).await.unwrap();
    assert_eq!(next(Query::new().cursor(past_the_end)).await, "new");
    assert!(docs.compare_and_set("a", Some(&revision), &json!(1)).await.unwrap().is_some());
    assert!(docs.compare_and_set("a", Some(&revision), &json!(2)).await.unwrap().is_none());
}

async fn a_target_with_records_is_replaced_only_when_asked(backend: Backend) {
    let (_source, source) = sample::filled(Backend::Memory).await;
    let (file, (_target, target)) = (backed_up(&source).await, sample::empty(backend).await);
    let bulk = sample::add_bulk(&target, 1).await;
    target.load(sample::shop()).await.unwrap();
    let refused = async || {
        let before = contents(&target).await;
        let restored = restore(&file, &target, &Transfer::new()).await;
        assert_fails(restored, ErrorKind::InvalidArgument, &["holds data", "--replace"]);
        assert_eq!(contents(&target).await, before);
    };
    refused().await;
    bulk.delete("d0").await.unwrap();
    target.provider().set("only", "a host key").await.unwrap();
    refused().await;

    restore(&file, &target, &Transfer::new().replace(true)).await.unwrap();
    assert_whole(&target).await;
    assert!(bulk.put("d0", &json!(1)).await.is_err());

    // An empty store leaves nothing, and declarations alone are in nobody's way.
    let (_empty, empty) = sample::empty(Backend::Memory).await;
    archive::copy(&empty, &target, &Transfer::new().replace(true)).await.unwrap();
    assert_eq!(target.recorded_preset().await.unwrap(), None);
    target.load(sample::shop()).await.unwrap();
    restore(&file, &target, &Transfer::new()).await.unwrap();
    assert_whole(&target).await;
}

async fn many_records_and_the_largest_come_in_batches(backend: Backend) {
    let (_source, source) = sample::empty(Backend::Memory).await;
    let docs = sample::add_bulk(&source, 4100).await;
    // Every character of these is escaped in a list.
    docs.put("escaped", &json!("\"".repeat(400_000))).await.unwrap();
    docs.put("more", &json!("\\".repeat(400_000))).await.unwrap();
    let largest = if backend.has_transactions() { 3 << 20 } else { cubbydb::limits::D1_ROW_BYTES };
    docs.put("big", &json!("x".repeat(largest - 5))).await.unwrap();
    docs.put("last", &json!(1)).await.unwrap();

    let (_target, target) = sample::receiving(backend).await;
    assert_eq!(archive::copy(&source, &target, &Transfer::new()).await.unwrap().records, 4104);
    assert!(contents(&target).await == contents(&source).await);
}

async fn a_backup_is_of_one_moment_while_writers_go_on(backend: Backend) {
    let (_source, store) = sample::filled(backend).await;
    let docs = sample::add_bulk(&store, 9000).await;
    let (before, runtime) = (contents(&store).await, tokio::runtime::Handle::current());
    let (writer, has_written) = (store.clone(), AtomicBool::new(false));
    // The backup cannot go on until these writes have been committed.
    let transfer = Transfer::new().on_progress(move |progress| {
        if progress.done > 0 && !has_written.swap(true, Relaxed) {
            runtime.block_on(async {
                docs.put("d8998", &json!("changed")).await.unwrap();
                docs.delete("d8999").await.unwrap();
                docs.put("new", &json!(1)).await.unwrap();
                writer.load(cubbydb::Manifest::builder("later").build().unwrap()).await.unwrap();
            });
        }
    });
    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    archive::backup(&store, &file, &transfer).await.unwrap();
    let (_target, target) = sample::receiving(Backend::Memory).await;
    restore(&file, &target, &Transfer::new()).await.unwrap();
    assert!(contents(&target).await == before && contents(&store).await != before);
}

async fn a_store_can_be_replaced_by_its_own_copy(backend: Backend) {
    let ((database, store), replace) =
        (sample::filled(backend).await, Transfer::new().replace(true));
    let itself = archive::copy(&store, &store, &replace).await;
    assert_fails(itself, ErrorKind::InvalidArgument, &["itself"]);
    let again = Store::open(&database.url()).await.unwrap();
    archive::copy(&store, &again, &replace).await.unwrap();
    assert_whole(&store).await;
}
