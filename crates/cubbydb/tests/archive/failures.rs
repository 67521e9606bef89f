//! A transfer that fails or is cut short leaves nothing that passes for whole.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cubbydb::archive::{self, Stage, Transfer};
use cubbydb::{ErrorKind, Store};
use serde_json::json;
use tokio::sync::Notify;

use crate::backends::Backend;
use crate::sample::{self, assert_fails, assert_unfinished, assert_whole, contents};

crate::trials! {
    Backend::opens_twice => [
        a_new_target_cut_short_at_any_stage_refuses_to_open_until_it_is_finished,
        a_replacement_cut_short_leaves_what_was_there,
    ],
    |backend| matches!(backend, Backend::Postgres | Backend::D1 | Backend::D1Rest) => [
        a_record_past_the_targets_limit_is_named,
    ],
    crate::is_sqlite => [
        a_record_that_changes_on_its_way_is_noticed,
        a_record_written_to_the_target_meanwhile_is_not_lost,
        a_later_transfer_stops_an_earlier_one,
    ],
}

const TABLES: &str = "SELECT count(*) FROM cubby_collections";

/// Drops a copy once it reaches a stage, which gives it as little chance to tidy up as a kill does.
async fn cut_short(source: &Store, target: &Store, stage: Stage) {
    let (reached, signal) = (Arc::new(Notify::new()), Transfer::new().replace(true));
    let notify = Arc::clone(&reached);
    let transfer = signal.on_progress(move |progress| {
        if progress.stage == stage && progress.done > 0 {
            notify.notify_one();
        }
    });
    tokio::select! {
        biased;
        () = reached.notified() => {}
        result = archive::copy(source, target, &transfer) => panic!("it ended: {result:?}"),
    }
}

async fn a_new_target_cut_short_at_any_stage_refuses_to_open_until_it_is_finished(
    backend: Backend,
) {
    let (source_database, source) = sample::filled(Backend::Sqlite).await;
    let (database, target) = sample::receiving(backend).await;
    assert_unfinished(&database).await;
    for stage in [Stage::Copying, Stage::Verifying] {
        cut_short(&source, &target, stage).await;
        assert_unfinished(&database).await;
    }
    let onward = archive::copy(&target, &source, &Transfer::new().replace(true)).await;
    assert_fails(onward, ErrorKind::Corrupt, &["not finished"]);

    archive::copy(&source, &target, &Transfer::new()).await.unwrap();
    assert_whole(&Store::open_with(&database.url(), sample::options()).await.unwrap()).await;
    assert_eq!(database.sql(TABLES).await, source_database.sql(TABLES).await);
}

async fn a_replacement_cut_short_leaves_what_was_there(backend: Backend) {
    let (_source, source) = sample::empty(Backend::Memory).await;
    sample::add_bulk(&source, 10).await;
    source.provider().set("bare", "another value").await.unwrap();
    let (database, target) = sample::filled(backend).await;
    let before = contents(&target).await;
    cut_short(&source, &target, Stage::Verifying).await;
    let reopened = Store::open_with(&database.url(), sample::options()).await.unwrap();
    assert_eq!(contents(&reopened).await, before);
    assert!(reopened.check().await.unwrap().notes.concat().contains("cut short"));
    assert_whole(&reopened).await;
}

async fn a_record_past_the_targets_limit_is_named(backend: Backend) {
    let (_source, source) = sample::empty(Backend::Memory).await;
    let docs = sample::add_bulk(&source, 50).await;
    let length = if backend == Backend::Postgres { 9000 } else { 2_000_000 };
    let mut random = fastrand::Rng::with_seed(1);
    let text: String = std::iter::repeat_with(|| random.alphanumeric()).take(length).collect();
    docs.put("d31", &json!({ "text": text })).await.unwrap();

    let (database, target) = sample::filled(backend).await;
    let tables = database.sql(TABLES).await;
    let copied = archive::copy(&source, &target, &Transfer::new().replace(true)).await;
    assert_fails(copied, ErrorKind::LimitExceeded, &[r#""d31" of "bulk/docs""#, "limit"]);
    assert_eq!(database.sql(TABLES).await, tables);
    assert_whole(&target).await;
}

/// Copies the sample to a new file, on which `sql` runs when all has arrived. `TABLE` is `items`.
async fn meddled_with(sql: &'static str) -> (crate::backends::Database, cubbydb::Result<()>) {
    let (_source, source) = sample::filled(Backend::Memory).await;
    let (database, target) = sample::empty(Backend::Sqlite).await;
    let (url, calls) = (database.url(), AtomicUsize::new(0));
    let transfer = Transfer::new().on_progress(move |progress| {
        if progress.stage == Stage::Verifying && calls.fetch_add(1, Relaxed) == 0 {
            let connection = rusqlite::Connection::open(&url).unwrap();
            let find = "SELECT 'cubby_c' || number FROM cubby_collections WHERE name = 'items'";
            let table: String = connection.query_row(find, [], |row| row.get(0)).unwrap();
            connection.execute_batch(&sql.replace("TABLE", &table)).unwrap();
        }
    });
    let copied = archive::copy(&source, &target, &transfer).await.map(drop);
    (database, copied)
}

async fn a_record_that_changes_on_its_way_is_noticed(_: Backend) {
    for (sql, words) in [
        ("DELETE FROM TABLE WHERE id = 'a'", "7 records were sent to the target, and it holds 6"),
        ("UPDATE TABLE SET data = '0' WHERE id = 'a'", "checksum"),
    ] {
        let (database, copied) = meddled_with(sql).await;
        assert_fails(copied, ErrorKind::Failure, &["@acme/shop/items", words]);
        assert_unfinished(&database).await;
    }
}

async fn a_record_written_to_the_target_meanwhile_is_not_lost(_: Backend) {
    let (database, copied) =
        meddled_with("INSERT INTO cubby_c0 (id, data) VALUES ('k', '\"v\"')").await;
    assert_fails(copied, ErrorKind::InvalidArgument, &["holds data"]);
    assert_eq!(database.sql("SELECT count(*) FROM cubby_c0").await, Some(1));
}

async fn a_later_transfer_stops_an_earlier_one(_: Backend) {
    let sql = "UPDATE cubby_collections SET number = 999 WHERE name = 'notes'";
    let (database, copied) = meddled_with(sql).await;
    assert_fails(copied, ErrorKind::Failure, &["another restore"]);
    assert_unfinished(&database).await;
}
