//! A feed's reader is killed at random moments and resumed, beside writers whose commits overlap.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use cubbydb::{ErrorKind, Plugin, Query, Since, Store};
use fastrand::Rng;
use futures_util::TryStreamExt;
use futures_util::future::try_join_all;
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::backends::{Backend, Database};
use crate::kills::setting;
use crate::victim::{self, Victim};

const ROLE: &str = "CUBBYDB_TEST_READER";

pub(crate) fn trials() -> Vec<Trial> {
    let backends = [Backend::Sqlite, Backend::Postgres, Backend::Pooled, Backend::D1];
    crate::on_each(
        &backends,
        "a_killed_reader_resumes_and_ends_with_the_collection",
        kill_repeatedly,
    )
}

/// Prints each page until it is killed, if this process is a reader.
pub(crate) fn play() -> bool {
    let Some((url, cursor)) = victim::orders::<(String, String)>(ROLE) else { return false };
    crate::run(async {
        let docs = victim::open(&url).await.1.collection::<Value>("docs").unwrap();
        let mut pages = docs.watch(Since::cursor(cursor).limit(7)).await.unwrap();
        while let Some(page) = pages.try_next().await.unwrap() {
            println!("{}", json!(page));
        }
    });
    true
}

/// What outlasts a reader.
#[derive(Default)]
struct Saved {
    documents: BTreeMap<String, Value>,
    cursor: String,
}

impl Saved {
    fn apply(&mut self, page: &Value) {
        for change in page["changes"].as_array().unwrap() {
            let id = change["id"].as_str().unwrap().to_owned();
            match change.get("data") {
                Some(data) => self.documents.insert(id, data.clone()),
                None => self.documents.remove(&id),
            };
        }
        page["cursor"].as_str().unwrap().clone_into(&mut self.cursor);
    }
}

struct Writers {
    backend: Backend,
    database: Database,
    table: String,
    store: Store,
    plugin: Plugin,
    are_done: AtomicBool,
}

impl Writers {
    /// Few writes share an id, so that a later change seldom makes up for one that was missed.
    async fn write(&self, random: &mut Rng) -> cubbydb::Result<()> {
        let (docs, table) = (self.plugin.collection::<Value>("docs")?, &self.table);
        let ([a, b], n) = ([(); 2].map(|()| random.u16(..300).to_string()), json!(random.u32(..)));
        let sql = match random.u8(..10) {
            0 => return docs.put_many([(a, &n), (b, &n)]).await,
            1 => return docs.delete(&a).await.map(drop),
            2 => return docs.with_ttl(Duration::from_millis(1)).put(&a, &n).await,
            3 => return self.store.sweep().await.map(drop),
            4 => {
                let steps = [docs.step().put(&a, &n), docs.step().check(&b, None)];
                return self.plugin.atomic(steps).await.map(drop);
            }
            5 => format!("UPDATE {table} SET data = '{n}' WHERE id = '{a}'"),
            6 => format!("UPDATE {table} SET id = 'renamed {n}' WHERE id = '{a}'"),
            _ if self.backend.has_transactions() => {
                let transaction = self.plugin.begin().await?;
                transaction.collection::<Value>("docs")?.put(&a, &n).await?;
                tokio::time::sleep(Duration::from_millis(random.u64(..20))).await;
                return if random.u8(..4) > 0 { transaction.commit().await } else { Ok(()) };
            }
            _ => return docs.put(&a, &n).await,
        };
        // On SQLite the operator blocks a thread while it waits for a transaction.
        let runtime = tokio::runtime::Handle::current();
        tokio::task::block_in_place(|| runtime.block_on(self.database.sql(&sql)));
        Ok(())
    }
}

async fn kill_repeatedly(backend: Backend) {
    let mut random = Rng::with_seed(setting("CUBBYDB_SEED", 1));
    let database = backend.create().await;
    let (url, (store, plugin)) = (database.url(), victim::open(&database.url()).await);
    let docs = plugin.collection::<Value>("docs").unwrap();
    docs.put_many((0..60).map(|n| ((5 * n).to_string(), json!(n)))).await.unwrap();
    let mut unrelated = None;
    if backend.is_postgres() {
        let operator = unrelated.insert(database.operator().await);
        operator.batch_execute("BEGIN; SELECT pg_current_xact_id()").await.unwrap();
    }
    let number = database.sql("SELECT number FROM cubby_collections WHERE name = 'docs'").await;
    let (table, are_done) = (format!("cubby_c{}", number.unwrap()), AtomicBool::new(false));
    let writers = Arc::new(Writers { backend, database, table, store, plugin, are_done });
    let start = |_| {
        let (writers, mut random) = (Arc::clone(&writers), random.fork());
        tokio::spawn(async move {
            while !writers.are_done.load(Relaxed) {
                if let Err(error) = writers.write(&mut random).await {
                    assert_eq!(error.kind(), ErrorKind::SerializationFailure, "{error}");
                }
            }
        })
    };
    let tasks: Vec<_> = (0..if backend.is_postgres() { 4 } else { 2 }).map(start).collect();

    let (mut saved, most_pages) = (Saved::default(), if backend == Backend::D1 { 4 } else { 20 });
    for _ in 0..setting("CUBBYDB_KILLS", 6) {
        let reader = Victim::<Value>::start(ROLE, &url, json!(saved.cursor));
        reader.kill(&mut random, most_pages).iter().for_each(|page| saved.apply(page));
    }
    writers.are_done.store(true, Relaxed);
    try_join_all(tasks).await.unwrap();
    tokio::time::sleep(Duration::from_millis(2)).await;
    writers.store.sweep().await.unwrap();
    loop {
        let page = docs.changes(Since::cursor(&saved.cursor)).await.unwrap();
        saved.apply(&json!(page));
        if !page.has_more {
            break;
        }
    }
    let stored = docs.iterate(Query::new()).map_ok(|item| (item.id, item.data));
    assert_eq!(saved.documents, stored.try_collect().await.unwrap());
}
