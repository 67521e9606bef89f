//! What queues and feeds cost on PostgreSQL and on D1, whose statements are SQLite's.

use std::time::Duration;

use cubbydb::{Manifest, Message, Plugin, Receive, Retries, Retry, Since, Store};
use futures_util::future::try_join_all;
use libtest_mimic::Trial;
use serde_json::json;

use crate::backends::{Backend, Database};
use crate::pauses::{receiver, waiting, watcher};
use crate::proxy::Proxy;
use crate::until;

pub(crate) fn trials() -> Vec<Trial> {
    let postgres = crate::trials!("CUBBYDB_TEST_POSTGRES":
        postgres_reads_few_rows_however_many_there_are,
        a_thousand_waiters_share_one_connection_that_hears_commits_and_comes_back,
    );
    let d1 = crate::trials!("CUBBYDB_TEST_D1": d1_reads_few_rows_however_many_there_are);
    postgres.into_iter().chain(d1).collect()
}

/// How many messages there are in each state, and how many documents and deletions.
const MANY: usize = 1000;
/// What all of [`work`] may read.
const FEW: i64 = 400;

async fn open(url: &str) -> (Store, Plugin) {
    let once = Retries::default().max_attempts(1);
    let manifest = Manifest::builder("app").collection("docs", |c| c.changes()).queue("jobs", once);
    let store = Store::open(url).await.unwrap();
    let plugin = store.load(manifest.build().unwrap()).await.unwrap();
    (store, plugin)
}

/// Gives cursors from before the documents and from after them.
async fn fill(plugin: &Plugin) -> [String; 2] {
    let (docs, jobs) =
        (plugin.collection::<u8>("docs").unwrap(), plugin.queue::<u8>("jobs").unwrap());
    let send =
        async |delay| jobs.send_many(vec![Message::new(0).delay(delay); MANY]).await.unwrap();
    send(Duration::from_secs(3600)).await;
    send(Duration::ZERO).await;
    let dying = Receive::new().limit(MANY).lease(Duration::from_millis(1));
    assert_eq!(jobs.receive(dying).await.unwrap().len(), MANY);
    send(Duration::ZERO).await;

    let before = docs.changes(Since::now()).await.unwrap().cursor;
    docs.put_many((0..2 * MANY).map(|n| (n.to_string(), 0))).await.unwrap();
    docs.delete_many((0..MANY).map(|n| n.to_string())).await.unwrap();
    [before, docs.changes(Since::now()).await.unwrap().cursor]
}

/// Makes each call on a few rows.
async fn work(plugin: &Plugin, [before, after]: &[String; 2]) {
    let (docs, jobs) =
        (plugin.collection::<u8>("docs").unwrap(), plugin.queue::<u8>("jobs").unwrap());
    let one = jobs.receive(Receive::new()).await.unwrap().remove(0);
    let ten = jobs.receive(Receive::new().limit(10)).await.unwrap();
    assert_eq!(jobs.ack_many(ten.iter().map(|it| &it.receipt)).await.unwrap(), 10);
    assert!(jobs.extend(&one.receipt, Duration::from_secs(60)).await.unwrap());
    assert!(jobs.retry(&one.receipt, Retry::new()).await.unwrap());
    assert_eq!(jobs.requeue([&one.id, "absent"]).await.unwrap(), 1);
    let cursor = jobs.dead(3, None).await.unwrap().cursor;
    assert_eq!(jobs.dead(3, cursor.as_deref()).await.unwrap().items.len(), 3);
    jobs.send(Message::new(1).id(one.id)).await.unwrap();

    for since in [Since::start(), Since::cursor(before)] {
        let cursor = docs.changes(since.limit(3)).await.unwrap().cursor;
        assert_eq!(docs.changes(Since::cursor(cursor).limit(3)).await.unwrap().changes.len(), 3);
    }
    docs.put("1999", &1).await.unwrap();
    assert!(docs.changes(Since::cursor(after)).await.unwrap().changes.len() <= 1);
}

async fn d1_reads_few_rows_however_many_there_are() {
    let proxy = Proxy::before(&Backend::D1.create().await.url()).await;
    let (_store, plugin) = open(&proxy.url).await;
    let cursors = fill(&plugin).await;
    proxy.take();
    work(&plugin, &cursors).await;
    let number = |rest: &str| rest.split([',', '}']).next().unwrap().parse::<i64>().unwrap();
    let rows: Vec<_> = proxy.take().received.split("\"rows_read\":").skip(1).map(number).collect();
    assert!((20..FEW).contains(&rows.iter().sum()), "{rows:?}");
}

/// The rows that have been read in queues, collections and feeds, once a store's sessions have ended.
async fn rows_read(database: &Database, store: Store, name: &str) -> i64 {
    store.close().await.unwrap();
    let sessions = format!("FROM pg_stat_activity WHERE application_name = '{name}'");
    until(database, &format!("SELECT (count(*) = 0)::int {sessions}")).await;
    let ours = "WHERE schemaname = current_schema() AND relname ~ '^cubby_[cs][0-9]'";
    let sum = format!(
        "SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables {ours}) \
         + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes {ours})"
    );
    database.sql(&sum).await.unwrap()
}

async fn postgres_reads_few_rows_however_many_there_are() {
    let (database, name) =
        (Backend::Postgres.create().await, format!("rows{}", std::process::id()));
    let url = database.url_with(&format!("application_name={name}&expire_every_ms=0"));
    let (store, plugin) = open(&url).await;
    let cursors = fill(&plugin).await;
    store.close().await.unwrap();
    let tables =
        "SELECT string_agg(tablename, ', ') FROM pg_tables WHERE schemaname = current_schema()";
    let tables: String = database.operator().await.query_one(tables, &[]).await.unwrap().get(0);
    for upkeep in ["VACUUM", "ANALYZE"] {
        database.sql(&format!("{upkeep} {tables}")).await;
        let before = rows_read(&database, open(&url).await.0, &name).await;
        let (store, plugin) = open(&url).await;
        work(&plugin, &cursors).await;
        let rows = rows_read(&database, store, &name).await - before;
        assert!((20..FEW).contains(&rows), "{rows} rows after {upkeep}");
    }
}

async fn a_thousand_waiters_share_one_connection_that_hears_commits_and_comes_back() {
    let (database, name) =
        (Backend::Postgres.create().await, format!("waits{}", std::process::id()));
    let settings = format!("application_name={name}&sslmode=disable&pool_size=2");
    let proxy = Proxy::before(&database.url_with(&settings)).await;
    let ((_, other), (store, plugin)) = (open(&database.url()).await, open(&proxy.url).await);
    let sessions = format!("FROM pg_stat_activity WHERE application_name = '{name}'");
    let listeners =
        format!("SELECT count(*) {sessions} AND query LIKE 'LISTEN%' AND state = 'idle'");
    let cut = format!(
        "SELECT count(pg_terminate_backend(pid, 60000)) {sessions} AND query LIKE 'LISTEN%'"
    );
    for (n, is_listening) in [true, false, true].into_iter().enumerate() {
        let calls = [receiver(&plugin).await, watcher(&plugin).await];
        if is_listening {
            until(&database, &listeners).await;
        } else {
            assert_eq!(database.sql(&cut).await, Some(1));
        }
        proxy.take();
        other.queue::<usize>("jobs").unwrap().send(Message::new(n)).await.unwrap();
        other.collection::<usize>("docs").unwrap().put("a", &n).await.unwrap();
        let answers = try_join_all(calls).await.unwrap();
        assert_eq!([&answers[0][0]["body"], &answers[1]["changes"][0]["data"]], [n; 2]);
        while is_listening && proxy.traffic.lock().received.matches(".cubby_c").count() < 2 {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    let changes = json!({ "collection": "docs", "after": "now" });
    let mut calls = waiting(&plugin, 500, "storage.changes", changes).await;
    calls.extend(waiting(&plugin, 500, "queue.receive", json!({ "queue": "jobs" })).await);
    plugin.kv().set("the pool is free", &true).await.unwrap();
    let connections = database.sql(&format!("SELECT count(*) {sessions}")).await.unwrap();
    assert!((2..=3).contains(&connections), "{connections} are not the pool's and a listener's");
    store.close().await.unwrap();
    assert!(try_join_all(calls).await.unwrap().iter().all(|answer| answer.get("code").is_none()));
    until(&database, &format!("SELECT (count(*) = 0)::int {sessions}")).await;
}
