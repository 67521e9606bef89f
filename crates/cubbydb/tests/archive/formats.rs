//! Files in each released format, which every later release must open whole.
//!
//! `fixtures/vN.db`, `vN.sql` and `vN.cubby` hold the same records, on SQLite, on PostgreSQL and as a
//! backup, and are never made again. Format 1 has what [`sample::fill`] stores, and format 2 adds [`desk::fill`].
//!
//! For a new format, have [`write_fixtures`] add what it brings. Then run the SQLite case of
//! `each_released_database_opens_whole` with `CUBBYDB_WRITE_FIXTURES=1`, PostgreSQL running and `pg_dump` on the path.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use cubbydb::ErrorKind::{self, Unsupported};
use cubbydb::archive::{self, Transfer};
use cubbydb::{Query, Quota, Store, field};
use serde_json::Value;

use crate::backends::{Backend, Database, connect};
use crate::desk;
use crate::sample::{self, assert_fails};

/// Each with its count of records.
const FORMATS: [(i64, u64); 2] = [(1, sample::RECORDS), (2, sample::RECORDS + desk::RECORDS)];
const CURRENT: i64 = 2;

crate::trials! {
    |backend| matches!(backend, Backend::Sqlite | Backend::Postgres) => [each_released_database_opens_whole],
    |backend| backend == Backend::Postgres => [an_upgrade_waits_for_a_long_read_without_holding_others_up],
    Backend::opens_twice => [
        a_running_process_refuses_a_store_that_a_later_release_has_upgraded,
        what_a_release_does_not_know_in_the_catalog_is_refused_and_kept,
    ],
    crate::any => [each_released_backup_is_restored_whole],
}

fn fixture(format: i64, extension: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/v{format}.{extension}"))
}

async fn schema(database: &Database) -> String {
    let client = connect(&database.url()).await;
    client.query_one("SELECT current_schema()::text", &[]).await.unwrap().get(0)
}

/// Makes the current format's from the last one's.
async fn write_fixtures() {
    let file = |extension| fixture(CURRENT, extension);
    assert!(!file("db").exists(), "a released fixture is never replaced");
    let database = released(Backend::Sqlite, CURRENT - 1).await;
    let options = sample::options().quota("desk", Quota::new().max_records(1000));
    let store = Store::open_with(&database.url(), options.clone().clock(sample::clock())).await;
    let store = store.unwrap();
    desk::fill(&store).await;
    let filled = sample::backed_up(&store).await;
    desk::leave_traces(&store).await;
    archive::backup(&store, file("cubby"), &Transfer::new()).await.unwrap();
    store.close().await.unwrap();
    fs::copy(database.url(), file("db")).unwrap();

    let database = Backend::Postgres.create().await;
    let store = Store::open_with(&database.url(), options.receiving(true)).await.unwrap();
    sample::restore(&filled, &store, &Transfer::new()).await.unwrap();
    desk::leave_traces(&store).await;
    let schema = schema(&database).await;
    let arguments = ["--column-inserts", "--no-owner", "--schema", &schema, &database.url()];
    let dump = Command::new("pg_dump").args(arguments).output().unwrap();
    assert!(dump.status.success(), "{dump:?}");
    let dump = String::from_utf8(dump.stdout).unwrap().replace(&schema, "fixture");
    // Its comments have the server's version, and what follows a backslash is for `psql`.
    let is_sql = |line: &&str| !line.starts_with("--") && !line.starts_with(['\\', '\n']);
    fs::write(file("sql"), dump.split_inclusive('\n').filter(is_sql).collect::<String>()).unwrap();
}

/// A database as that release left it.
async fn released(backend: Backend, format: i64) -> Database {
    let database = backend.create().await;
    if backend == Backend::Sqlite {
        fs::copy(fixture(format, "db"), database.url()).unwrap();
        return database;
    }
    let (client, schema) = (connect(&database.url()).await, schema(&database).await);
    let dump = fs::read_to_string(fixture(format, "sql")).unwrap();
    let dump =
        dump.replace("CREATE SCHEMA fixture;", "").replace("fixture.", &format!("{schema}."));
    client.batch_execute(&dump).await.unwrap();
    database
}

/// Cursors and a revision that format 1 gave out, which a program may have kept.
async fn assert_tokens_of_format_1_hold(store: &Store) {
    let items = sample::items::<Value>(store).await;
    for (query, cursor, next) in [
        (Query::new(), "WzNdmQ6XAA", "m"),
        (Query::new().desc("n"), "WzcsbnVsbF1Exvwg", "odd"),
        (Query::new().filter(field("kind").eq(0)).asc("n"), "WzUsNV0tpjhQ", "a"),
        (Query::new().asc("sku"), "WzQsIm0iXeL7_Ro", "z"),
    ] {
        assert_eq!(items.query(query.cursor(cursor)).await.unwrap().items[0].id, next);
    }
    let revision = "a38a65ec60d93c57ae21448d".parse().unwrap();
    assert!(items.compare_and_delete("z", &revision).await.unwrap());
}

async fn assert_whole(store: &Store, format: i64) {
    if format >= 2 {
        desk::assert_whole(store).await;
        assert!(store.purge("desk").await.unwrap());
    }
    sample::assert_whole(store).await;
    assert_tokens_of_format_1_hold(store).await;
}

async fn each_released_database_opens_whole(backend: Backend) {
    if backend == Backend::Sqlite && std::env::var_os("CUBBYDB_WRITE_FIXTURES").is_some() {
        write_fixtures().await;
    }
    for (format, _) in FORMATS {
        let database = released(backend, format).await;
        let store = Store::open_with(&database.url(), sample::options()).await.unwrap();
        assert_eq!(database.sql("SELECT format FROM cubby_store").await, Some(CURRENT));
        assert_eq!(store.check().await.unwrap().problems, []);

        // Its backup is from the same moment, so they agree in every revision and time.
        let restored = sample::receiving(Backend::Memory).await.1;
        sample::restore(&fixture(format, "cubby"), &restored, &Transfer::new()).await.unwrap();
        assert_eq!(sample::contents(&store).await, sample::contents(&restored).await);
        if format >= 2 && backend == Backend::Sqlite {
            desk::assert_feed_goes_on(&store).await;
        }
        assert_whole(&store, format).await;
    }
}

async fn each_released_backup_is_restored_whole(backend: Backend) {
    for (format, records) in FORMATS {
        let (_database, store) = sample::receiving(backend).await;
        let restored = sample::restore(&fixture(format, "cubby"), &store, &Transfer::new()).await;
        assert_eq!(restored.unwrap(), records);
        assert_eq!(store.check().await.unwrap().problems, []);
        assert_whole(&store, format).await;
    }
}

async fn a_running_process_refuses_a_store_that_a_later_release_has_upgraded(backend: Backend) {
    let (database, store) = sample::filled(backend).await;
    let items = sample::items::<Value>(&store).await;
    let table = database.sql("SELECT number FROM cubby_collections WHERE name = 'items'").await;
    database
        .sql(&format!("ALTER TABLE cubby_c{} RENAME COLUMN data TO body", table.unwrap()))
        .await;
    database.sql("UPDATE cubby_store SET format = format + 1").await;
    let says = [&format!("has format {}", CURRENT + 1), "newer CubbyDB"];
    assert_fails(items.get("a").await, Unsupported, &says);
    assert_fails(items.put("a", &Value::Null).await, Unsupported, &says);
    assert_fails(store.load(sample::shop()).await, Unsupported, &says);
    assert_fails(store.purge("removed").await, Unsupported, &says);
    assert_fails(store.sweep().await, Unsupported, &says);
    assert_fails(store.check().await, Unsupported, &says);
    assert_fails(
        archive::copy(&store, &sample::receiving(Backend::Memory).await.1, &Transfer::new()).await,
        Unsupported,
        &says,
    );
}

async fn what_a_release_does_not_know_in_the_catalog_is_refused_and_kept(backend: Backend) {
    let (database, store) = sample::filled(backend).await;
    let entries = "SELECT sum(length(name || indexes || plugin)) FROM cubby_collections";
    for [column, from, to] in
        [["indexes", r#""number":"#, r#""words":true,"number":"#], ["name", "empty", "$queue"]]
    {
        let rewrite = |from, to| {
            format!("UPDATE cubby_collections SET {column} = replace({column}, '{from}', '{to}')")
        };
        database.sql(&rewrite(from, to)).await;
        let before = database.sql(entries).await;
        assert_fails(store.remove("@acme/shop").await, Unsupported, &["newer CubbyDB"]);
        assert_eq!(database.sql(entries).await, before);
        database.sql(&rewrite(to, from)).await;
    }
    sample::assert_whole(&store).await;
    database.sql("INSERT INTO cubby_plugins VALUES ('$later', NULL, 0, '[]')").await;
    assert_fails(store.plugins().await, Unsupported, &["$later", "newer CubbyDB"]);
}

async fn an_upgrade_waits_for_a_long_read_without_holding_others_up(backend: Backend) {
    let database = released(backend, 1).await;
    let backup = connect(&database.url()).await;
    backup.batch_execute("BEGIN; SELECT * FROM cubby_store").await.unwrap();
    let impatient = Store::open(&database.url_with("timeout_ms=1500")).await;
    assert_fails(impatient, ErrorKind::Unavailable, &["from format 1", "backup"]);
    let end_backup = async {
        let waiting = "SELECT count(*) FROM pg_locks WHERE relation = 'cubby_store'::regclass AND NOT granted";
        while database.sql(waiting).await == Some(0) {}
        assert_eq!(database.sql("SELECT format FROM cubby_store").await, Some(1));
        backup.batch_execute("COMMIT").await.unwrap();
    };
    let url = database.url();
    sample::assert_whole(
        &tokio::join!(Store::open_with(&url, sample::options()), end_backup).0.unwrap(),
    )
    .await;
}
