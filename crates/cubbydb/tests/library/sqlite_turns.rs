//! Who waits for whom on SQLite, and for how long.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use cubbydb::{Aggregate, Collection, ErrorKind, Manifest, Store};
use futures_util::FutureExt;
use futures_util::future::join_all;
use serde_json::json;

use crate::sqlite_file::File;

async fn filled(store: &Store, id: &str, documents: usize) -> Collection {
    let manifest = Manifest::builder(id).collection("docs", |c| c).build().unwrap();
    let docs = store.load(manifest).await.unwrap().collection("docs").unwrap();
    docs.put_many((0..documents).map(|n| (n.to_string(), json!({ "n": n })))).await.unwrap();
    docs
}

async fn scan(docs: &Collection) {
    docs.aggregate(Aggregate::new().sum("n")).await.unwrap();
}

#[tokio::test]
async fn a_plugins_scans_do_not_all_go_before_anothers_calls() {
    let file = File::new();
    for url in [file.url(), "memory:"] {
        let store = Store::open(url).await.unwrap();
        let (greedy, other) =
            (filled(&store, "greedy", 5000).await, filled(&store, "other", 500).await);
        let done = AtomicUsize::new(0);
        let scans = (0..100).map(|_| scan(&greedy).map(|()| done.fetch_add(1, SeqCst)));
        let beside = async {
            other.get("0").await.unwrap();
            scan(&other).await;
            done.load(SeqCst)
        };
        let (_, done_before) = tokio::join!(join_all(scans), beside);
        assert!(done_before < 80, "{done_before} scans went first on {url}");
    }
}

#[tokio::test]
async fn the_wal_stays_bounded_beside_scans_that_never_pause() {
    let file = File::new();
    let store = Store::open(&format!("{}?durability=normal", file.url())).await.unwrap();
    let (writer, done) = (filled(&store, "writer", 0).await, AtomicBool::new(false));
    let scans = ["a", "b", "c", "d"].map(async |id| {
        let docs = filled(&store, id, 5000).await;
        while !done.load(SeqCst) {
            scan(&docs).await;
        }
    });
    let write = async {
        let mut longest = 0;
        // 400 MB in all, of which each write replaces the last.
        for letter in ["a", "b"].iter().cycle().take(800) {
            writer.put("big", &json!(letter.repeat(500_000))).await.unwrap();
            longest = longest.max(file.path.with_extension("db-wal").metadata().unwrap().len());
        }
        done.store(true, SeqCst);
        longest
    };
    let (_, longest) = tokio::join!(join_all(scans), write);
    assert!(longest < 250 << 20, "the WAL reached {longest} bytes");
}

#[tokio::test]
async fn a_write_that_times_out_behind_an_import_is_never_applied() {
    let file = File::new();
    let (_store, docs) = file.open("?timeout_ms=100").await.unwrap();
    let import = docs.import().await.unwrap();
    let many = docs.put_many((0..100).map(|n| (n.to_string(), json!({}))));
    let late = json!(1);
    let (one, many) = tokio::join!(docs.put("late", &late), many);
    for error in [one.unwrap_err(), many.unwrap_err()] {
        assert!(
            error.kind() == ErrorKind::Unavailable && error.message().contains("turn"),
            "{error}"
        );
    }
    import.commit().await.unwrap();
    docs.put("after", &json!(1)).await.unwrap();
    assert_eq!(docs.get_many(["late", "0", "after"]).await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_burst_of_small_writes_may_take_longer_than_the_timeout() {
    let file = File::new();
    let (_store, docs) = file.open("?timeout_ms=2000").await.unwrap();
    let puts = (0..5000).map(async |n| docs.put(&n.to_string(), &json!({ "u": n })).await.unwrap());
    assert_eq!(join_all(puts).await.len(), 5000);
}

#[tokio::test]
async fn a_brief_write_does_not_overtake_one_whose_caller_has_left() {
    let file = File::new();
    let (_store, docs) = file.open("?durability=normal").await.unwrap();
    let large = json!("x".repeat(100_000));
    for round in 0..50 {
        let _ = docs.put("a", &large).now_or_never();
        docs.put("a", &json!(round)).await.unwrap();
        docs.put("b", &large).await.unwrap();
        assert_eq!(docs.get("a").await.unwrap(), Some(json!(round)));
    }
}

#[tokio::test]
async fn small_calls_on_a_large_document_leave_the_callers_thread_and_apply_once() {
    let file = File::new();
    let (_store, docs) = file.open("?durability=normal").await.unwrap();
    docs.put("a", &json!({ "n": 0, "text": "x".repeat(4 << 20) })).await.unwrap();
    assert!(docs.get("a").now_or_never().is_none());
    let counted = docs.upsert("a", cubbydb::Update::new().inc("n", 1)).await.unwrap().unwrap();
    assert_eq!(counted["n"], 1);
    assert_eq!(docs.get("a").await.unwrap(), Some(counted));
}

#[test]
fn a_runtime_without_a_timer_is_enough() {
    let file = File::new();
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let docs = filled(&Store::open(file.url()).await.unwrap(), "app", 1000).await;
        join_all((0..20).map(|_| scan(&docs))).await;
        let deletes = (0..1000).map(async |n| docs.delete(&n.to_string()).await.unwrap());
        assert_eq!(join_all(deletes).await, [true; 1000]);
    });
}

#[test]
fn a_sweeper_goes_on_without_a_timer() {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let store = cubbydb::Store::open("memory:").await.unwrap();
        let mut sweeper = store.start_sweeper(std::time::Duration::from_millis(1)).unwrap();
        for _ in 0..3 {
            assert_eq!(sweeper.next_report().await.unwrap().removed, 0);
        }
    });
}

#[test]
fn a_compaction_waits_for_a_reader_on_a_runtime_without_a_timer() {
    let file = File::new();
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let (store, docs) = file.open("?timeout_ms=500").await.unwrap();
        docs.put("a", &json!({})).await.unwrap();
        let reader = file.run("BEGIN");
        reader.query_row("SELECT format FROM cubby_store", [], |_| Ok(())).unwrap();
        assert_eq!(store.compact().await.unwrap_err().kind(), ErrorKind::Unavailable);
    });
}

#[tokio::test]
async fn closing_waits_for_writes_that_are_waiting_for_their_turn() {
    let file = File::new();
    let (store, docs) = file.open("").await.unwrap();
    let batch =
        |first| docs.put_many((first..first + 100).map(|n: u32| (n.to_string(), json!({}))));
    let batches = futures_util::future::try_join_all((0..20).map(|n| batch(100 * n)));
    tokio::try_join!(biased; batches, store.close()).unwrap();
    let (_store, docs) = file.open("").await.unwrap();
    assert_eq!(docs.count(cubbydb::Filter::all()).await.unwrap(), 2000);
}
