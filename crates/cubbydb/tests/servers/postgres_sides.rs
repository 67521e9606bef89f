//! PostgreSQL: building an index on elements and a search beside writers.

use cubbydb::{Collection, Manifest, Search, Store, field};
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::backends::{Backend, Database};
use crate::{app, docs_table, open, until, until_blocked};

pub(crate) fn trials() -> Vec<Trial> {
    let direct = crate::trials!("CUBBYDB_TEST_POSTGRES":
        no_write_during_a_build_is_lost,
        the_next_load_finishes_a_build_that_was_killed,
        a_transaction_from_before_the_build_leaves_no_wrong_entry,
    );
    let pooled = crate::trials!("CUBBYDB_TEST_POOLER":
        no_write_during_a_build_through_a_pooler_is_lost,
        the_next_load_through_a_pooler_finishes_a_build_that_was_killed,
    );
    direct.into_iter().chain(pooled).collect()
}

fn upgrade() -> Manifest {
    app("1.1.0", r#"{"indexes":["tags[]"],"search":{"fields":["tags"]}}"#)
}

fn with(word: &str) -> Value {
    json!({ "tags": [word] })
}

/// The documents `a`, `b` and `c` with the word `old`, and a second store to load the upgrade.
async fn filled(database: &Database) -> (Collection, Store) {
    let (_, docs) = open(&database.url()).await;
    docs.put_many(["a", "b", "c"].map(|id| (id, with("old")))).await.unwrap();
    (docs, Store::open(&database.url()).await.unwrap())
}

/// How many documents have `old` and `new`, by their elements and by a search alike.
async fn counts(store: &Store) -> [usize; 2] {
    let check = store.check().await.unwrap();
    assert!(check.is_sound() && !check.notes.concat().contains("being built"), "{check:?}");
    let docs = store.collection::<Value>("app/docs").await.unwrap();
    let count = async |word| {
        let found = docs.search(Search::new(word)).await.unwrap().items.len();
        assert_eq!(docs.count(field("tags[]").eq(word)).await.unwrap(), found as u64, "{word}");
        found
    };
    [count("old").await, count("new").await]
}

/// An operator's open transaction, which has run some SQL.
async fn holding(database: &Database, sql: &str) -> tokio_postgres::Client {
    let operator = database.operator().await;
    operator.batch_execute(&format!("BEGIN; {sql}")).await.unwrap();
    operator
}

/// Holds a load up after it has filled its entries, and before the catalog names them.
const CATALOG: &str = "LOCK cubby_plugins IN SHARE MODE";

async fn until_waiting_for(database: &Database, table: &str) {
    let waits = format!(
        "SELECT count(*) FROM pg_locks WHERE relation = '{table}'::regclass AND NOT granted"
    );
    until(database, &waits).await;
}

async fn no_write_during_a_build_is_lost() {
    write_during_a_build(Backend::Postgres.create().await).await;
}

async fn no_write_during_a_build_through_a_pooler_is_lost() {
    write_during_a_build(Backend::Pooled.create().await).await;
}

async fn write_during_a_build(database: Database) {
    let ((docs, store), table) = (filled(&database).await, docs_table(&database).await);
    let update = format!("UPDATE {table} SET data = '{}' WHERE id = 'a'", with("new"));
    let (writer, catalog) = (holding(&database, &update).await, holding(&database, CATALOG).await);
    let write = async {
        until_blocked(&database).await;
        docs.put("before the triggers", &with("new")).await.unwrap();
        writer.batch_execute("COMMIT").await.unwrap();
        until_waiting_for(&database, "cubby_plugins").await;
        docs.put("b", &with("new")).await.unwrap();
        docs.delete("c").await.unwrap();
        docs.put("after the fill", &with("old")).await.unwrap();
        catalog.batch_execute("COMMIT").await.unwrap();
    };
    tokio::join!(store.load(upgrade()), write).0.unwrap();
    assert_eq!(counts(&store).await, [1, 3]);
}

async fn a_transaction_from_before_the_build_leaves_no_wrong_entry() {
    let database = Backend::Postgres.create().await;
    let ((_, store), table) = (filled(&database).await, docs_table(&database).await);
    let snapshot = format!("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; TABLE {table}");
    let operator = holding(&database, &snapshot).await;
    store.load(upgrade()).await.unwrap();
    // Its triggers cannot see the entries that they should remove.
    let writes = format!(
        "UPDATE {table} SET data = '{}' WHERE id = 'a'; DELETE FROM {table} WHERE id = 'b'; COMMIT",
        with("new")
    );
    operator.batch_execute(&writes).await.unwrap();
    assert_eq!(counts(&store).await, [1, 1]);
}

async fn the_next_load_finishes_a_build_that_was_killed() {
    kill_builds(Backend::Postgres).await;
}

async fn the_next_load_through_a_pooler_finishes_a_build_that_was_killed() {
    kill_builds(Backend::Pooled).await;
}

async fn kill_builds(backend: Backend) {
    let marks = "FROM pg_tables WHERE schemaname = current_schema() AND tablename ~ '_marks$'";
    for reaches_the_words in [false, true] {
        let database = backend.create().await;
        let (docs, store) = filled(&database).await;
        let (catalog, mut table) = (holding(&database, CATALOG).await, "cubby_plugins".to_owned());
        let hold_up = async {
            until_waiting_for(&database, &table).await;
            if !reaches_the_words {
                return catalog;
            }
            let number = format!("SELECT substring(tablename, '[0-9]+') {marks}");
            table = format!("cubby_s{}", database.sql(&number).await.unwrap());
            let words = holding(&database, &format!("LOCK {table} IN SHARE MODE")).await;
            catalog.batch_execute("COMMIT").await.unwrap();
            until_waiting_for(&database, &table).await;
            words
        };
        let operator = tokio::select! {
            _ = store.load(upgrade()) => panic!("the build did not wait"),
            operator = hold_up => operator,
        };
        let kill = format!(
            "SELECT pg_terminate_backend(pid, 60000) FROM pg_locks \
             WHERE relation = '{table}'::regclass AND NOT granted; COMMIT"
        );
        operator.batch_execute(&kill).await.unwrap();

        docs.put("a", &with("new")).await.unwrap();
        let next = Store::open(&database.url()).await.unwrap();
        next.load(upgrade()).await.unwrap();
        assert_eq!(counts(&next).await, [2, 1]);
        assert_eq!(database.sql(&format!("SELECT count(*) {marks}")).await, Some(1));
    }
}
