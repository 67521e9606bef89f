//! PostgreSQL: building indexes beside writers, and the plans that use them.

use std::time::Duration;

use cubbydb::ErrorKind::{OutcomeUnknown, UniqueViolation};
use cubbydb::Store;
use libtest_mimic::Trial;
use serde_json::json;

use crate::backends::{Backend, Database, connect};
use crate::proxy::Proxy;
use crate::{app, as_admin, docs_table, open, shapes, until, until_blocked};

const SLEEPERS: &str = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";

pub(crate) fn trials() -> Vec<Trial> {
    let mut trials = crate::trials!("CUBBYDB_TEST_POSTGRES":
        writers_go_on_while_an_index_is_built,
        the_next_load_drops_the_index_of_a_build_that_was_cut_short,
        the_next_load_waits_for_a_build_that_has_yet_to_begin,
        the_indexes_of_a_load_that_is_still_being_committed_are_kept,
        a_load_does_not_deadlock_with_a_build_that_outlives_its_loader,
        a_page_reads_about_its_own_rows_with_and_without_statistics,
    );
    trials.extend(crate::trials!("CUBBYDB_TEST_POOLER": a_build_through_a_pooler_is_waited_for_before_it_begins));
    trials
}

/// An operator's open write, which a build has to wait for.
async fn hold_up_builds(database: &Database) -> tokio_postgres::Client {
    let operator = connect(&database.url()).await;
    let insert = format!(
        "BEGIN; INSERT INTO {} (id, data) VALUES ('held', '0')",
        docs_table(database).await
    );
    operator.batch_execute(&insert).await.unwrap();
    operator
}

/// Drops a load whose build is held up. The server goes on with the build afterwards.
async fn abandon_a_build(database: &Database, store: &Store) {
    tokio::select! {
        _ = store.load(app("2.0.0", r#"{"uniqueIndexes":["v"]}"#)) => panic!("the build did not wait"),
        () = until_blocked(database) => {}
    }
}

async fn writers_go_on_while_an_index_is_built() {
    let database = Backend::Postgres.create().await;
    let (_, docs) = open(&database.url()).await;
    let (store, operator) =
        (Store::open(&database.url()).await.unwrap(), hold_up_builds(&database).await);
    let write = async {
        until_blocked(&database).await;
        docs.put("during", &json!({ "v": 7 })).await.unwrap();
        operator.batch_execute("COMMIT").await.unwrap();
    };
    let (plugin, ()) = tokio::join!(store.load(app("1.1.0", r#"{"indexes":["v"]}"#)), write);
    let indexed = plugin.unwrap().collection::<()>("docs").unwrap();
    assert_eq!(indexed.count(cubbydb::field("v").eq(7)).await.unwrap(), 1);
}

async fn the_next_load_drops_the_index_of_a_build_that_was_cut_short() {
    let database = Backend::Postgres.create().await;
    let (_, docs) = open(&database.url()).await;
    let store = Store::open(&database.url()).await.unwrap();
    let operator = hold_up_builds(&database).await;
    abandon_a_build(&database, &store).await;
    operator.batch_execute("COMMIT").await.unwrap();
    until(&database, "SELECT (count(*) = 0)::int FROM pg_stat_progress_create_index").await;
    let declared = "SELECT count(*) FROM pg_indexes WHERE schemaname = current_schema() AND indexname ~ '^cubby_[iu][0-9]'";
    assert_eq!(database.sql(declared).await, Some(1));

    store.load(app("1.0.0", "{}")).await.unwrap();
    assert_eq!(database.sql(declared).await, Some(0));
    docs.put_many([("a", json!({ "v": 1 })), ("b", json!({ "v": 1 }))]).await.unwrap();
}

async fn the_next_load_waits_for_a_build_that_has_yet_to_begin() {
    wait_for_a_build_to_begin(Backend::Postgres.create().await).await;
}

async fn a_build_through_a_pooler_is_waited_for_before_it_begins() {
    wait_for_a_build_to_begin(Backend::Pooled.create().await).await;
}

async fn wait_for_a_build_to_begin(database: Database) {
    open(&database.url()).await;
    let (store, vacuum) = (Store::open(&database.url()).await.unwrap(), database.operator().await);
    let table = docs_table(&database).await;
    let lock = format!("BEGIN; LOCK {table} IN SHARE UPDATE EXCLUSIVE MODE");
    vacuum.batch_execute(&lock).await.unwrap();
    abandon_a_build(&database, &store).await;
    let let_it_begin = async {
        tokio::time::sleep(Duration::from_millis(300)).await;
        vacuum.batch_execute("COMMIT").await.unwrap();
    };
    tokio::join!(store.load(app("1.0.0", "{}")), let_it_begin).0.unwrap();
    let ended =
        format!("SELECT (count(*) = 0)::int FROM pg_locks WHERE relation = '{table}'::regclass");
    until(&database, &ended).await;
    let problems = store.check().await.unwrap().problems;
    assert!(problems.is_empty(), "{problems:?}");
}

async fn the_indexes_of_a_load_that_is_still_being_committed_are_kept() {
    for is_dropped in [true, false] {
        let database = Backend::Postgres.create().await;
        open(&database.url()).await;
        let slow_commit = "CREATE FUNCTION nap() RETURNS trigger LANGUAGE plpgsql AS \
                           'BEGIN PERFORM pg_sleep(1); RETURN NULL; END'; \
                           CREATE CONSTRAINT TRIGGER nap AFTER INSERT ON cubby_plugins \
                           INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION nap()";
        database.sql(slow_commit).await;
        let proxy = Proxy::before(&database.url_with("sslmode=disable")).await;
        let store = Store::open(&proxy.url).await.unwrap();
        let manifest = || app("2.0.0", r#"{"uniqueIndexes":["v"]}"#);
        let interrupt = async {
            until(&database, SLEEPERS).await;
            if !is_dropped {
                proxy.cut_all();
                std::future::pending().await
            }
        };
        tokio::select! {
            loaded = store.load(manifest()) => assert_eq!(loaded.unwrap_err().kind(), OutcomeUnknown),
            () = interrupt => {}
        }
        let docs = store.load(manifest()).await.unwrap().collection("docs").unwrap();
        let twins = docs.put_many([("a", json!({ "v": 1 })), ("b", json!({ "v": 1 }))]).await;
        assert_eq!(twins.unwrap_err().kind(), UniqueViolation, "dropped: {is_dropped}");
    }
}

/// A database in which the statement that takes the loaders' lock lasts half a second.
async fn database_with_slow_lock() -> Database {
    let url = Backend::Postgres.server().unwrap();
    let (server, _) = url.rsplit_once('/').unwrap();
    let name = format!("slow{}", std::process::id());
    as_admin("postgres", &format!("CREATE DATABASE {name} OWNER cubby")).await;
    let slow = "ALTER FUNCTION pg_try_advisory_xact_lock(int, int) RENAME TO quick_lock; \
                CREATE FUNCTION pg_catalog.pg_try_advisory_xact_lock(int, int) RETURNS bool \
                LANGUAGE sql AS 'SELECT pg_sleep(0.5); SELECT quick_lock($1, $2)'";
    as_admin(&name, slow).await;
    Database::Postgres(format!("{server}/{name}"))
}

async fn a_load_does_not_deadlock_with_a_build_that_outlives_its_loader() {
    let database = database_with_slow_lock().await;
    open(&database.url()).await;
    let store = Store::open(&database.url()).await.unwrap();
    let operator = hold_up_builds(&database).await;
    abandon_a_build(&database, &store).await;
    let let_the_build_see_it = async {
        until(&database, SLEEPERS).await;
        operator.batch_execute("COMMIT").await.unwrap();
    };
    let load = store.load(app("1.1.0", r#"{"indexes":["w"]}"#));
    let (plugin, ()) = tokio::join!(load, let_the_build_see_it);
    assert_eq!(plugin.unwrap().report().built.len(), 1);
    assert!(store.check().await.unwrap().problems.is_empty());
}

async fn a_page_reads_about_its_own_rows_with_and_without_statistics() {
    let database = Backend::Postgres.create().await;
    let name = format!("pages{}", std::process::id());
    let url = database.url_with(&format!("application_name={name}"));
    let store = Store::open(&url).await.unwrap();
    let plugin = shapes::load(&store).await;
    let table = docs_table(&database).await;
    database.sql(&format!("ALTER TABLE {table} SET (autovacuum_enabled = off)")).await;
    let shapes = shapes::fill(&plugin).await;

    // A server process reports what it has read as it ends.
    let rows_read = async |store: Store| {
        store.close().await.unwrap();
        until(
            &database,
            &format!(
                "SELECT (count(*) = 0)::int FROM pg_stat_activity WHERE application_name = '{name}'"
            ),
        )
        .await;
        let total = format!(
            "SELECT sum(pg_stat_get_tuples_returned(oid)) FROM pg_class \
             WHERE relnamespace = current_schema()::regnamespace AND (relname ~ '^cubby_s[0-9]' \
             OR oid = '{table}'::regclass \
             OR oid IN (SELECT indexrelid FROM pg_index WHERE indrelid = '{table}'::regclass))"
        );
        database.sql(&total).await.unwrap() as usize
    };
    rows_read(store).await;
    for statistics in ["SELECT 1".to_owned(), format!("ANALYZE {table}")] {
        database.sql(&statistics).await;
        let mut before = rows_read(Store::open(&url).await.unwrap()).await;
        for shape in &shapes {
            let store = Store::open(&url).await.unwrap();
            shapes::query(&store.plugin("forms").await.unwrap().unwrap(), &shape.params).await;
            let after = rows_read(store).await;
            let rows = after - std::mem::replace(&mut before, after);
            let pages = if shape.has_elements() { 2 * shape.walks + 1 } else { shape.walks };
            assert!(
                (51..=55 * pages + shape.probed()).contains(&rows),
                "{} after {statistics}: {rows} rows",
                shape.name
            );
        }
    }
}
