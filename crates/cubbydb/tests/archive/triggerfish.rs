//! Triggerfish's table as the host's keys.

use std::fs;

use cubbydb::archive::{self, Migration, Origin, Transfer};
use cubbydb::retention::Preset;
use cubbydb::{ErrorKind, Store, provider};

use crate::backends::{Backend, Database};
use crate::sample::{self, assert_fails};

crate::trials! {
    crate::any => [keys_come_over_once_and_the_source_is_only_read],
    crate::is_sqlite => [
        the_store_may_be_in_the_same_file,
        keys_go_to_the_configured_provider,
        what_is_not_its_database_is_refused,
        a_source_that_fails_halfway_leaves_a_store_that_says_so,
    ],
}

async fn source(more: usize) -> Database {
    let database = Backend::Sqlite.create().await;
    let sql = format!(
        "PRAGMA journal_mode = WAL; CREATE TABLE kv (key TEXT PRIMARY KEY, value TEXT NOT NULL);
         CREATE TABLE memory_records (id);
         INSERT INTO kv VALUES ('sessions:s1', '{{\"createdAt\":\"2020-01-01T00:00:00.000Z\"}}'),
           ('cron:daily', '{{}}'), ('lineage-hash:h', 'lin_1'), ('bare', 'a' || char(0) || 'é'),
           ('', 'no key'), ('blob', x'00ff');
         WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < {more})
         INSERT INTO kv SELECT 'more:' || i, 'value ' || i FROM n WHERE i > 0"
    );
    rusqlite::Connection::open(database.url()).unwrap().execute_batch(&sql).unwrap();
    database
}

pub(crate) fn counts(migration: &Migration) -> [u64; 4] {
    [migration.added, migration.updated, migration.unchanged, migration.kept]
}

async fn migrate(source: &Database, store: &Store, replace: bool) -> cubbydb::Result<Migration> {
    let origin = Origin::triggerfish(source.url()).await?;
    archive::migrate(&origin, store, &Transfer::new().replace(replace)).await
}

async fn keys_come_over_once_and_the_source_is_only_read(backend: Backend) {
    let (source, (_target, store)) = (source(0).await, sample::receiving(backend).await);
    let before = fs::read(source.url()).unwrap();
    let migration = migrate(&source, &store, false).await.unwrap();
    assert_eq!(counts(&migration), [4, 0, 0, 0]);
    let left: Vec<_> = migration.left_behind.iter().map(ToString::to_string).collect();
    let expected = [
        r#""" of the host's keys: an id or key must not be empty"#,
        r#""blob" of the host's keys: its value is not text"#,
    ];
    assert_eq!(left, expected);
    assert_eq!(store.provider().get("bare").await.unwrap().unwrap(), "a\0é");
    assert_ne!(store.stored_provider().get("lineage-hash:h").await.unwrap().unwrap(), "lin_1");
    assert_eq!(store.recorded_preset().await.unwrap(), Some(Preset::Triggerfish));

    store.provider().set("bare", "changed since").await.unwrap();
    assert_eq!(counts(&migrate(&source, &store, false).await.unwrap()), [0, 0, 3, 1]);
    assert_eq!(store.provider().get("bare").await.unwrap().unwrap(), "changed since");
    assert_eq!(counts(&migrate(&source, &store, true).await.unwrap()), [0, 1, 3, 0]);
    assert_eq!(store.provider().get("bare").await.unwrap().unwrap(), "a\0é");
    assert!(fs::read(source.url()).unwrap() == before);
}

async fn the_store_may_be_in_the_same_file(_: Backend) {
    let source = source(4500).await;
    let store = Store::open_with(&source.url(), sample::options().receiving(true)).await.unwrap();
    assert_eq!(migrate(&source, &store, false).await.unwrap().added, 4504);
    assert_eq!(source.sql("SELECT count(*) FROM kv").await, Some(4506));
    assert_eq!(source.sql("SELECT seq FROM cubby_c0 WHERE id = 'more:4500'").await, Some(4504));
    let store = Store::open_with(&source.url(), sample::options()).await.unwrap();
    assert_eq!(store.provider().get("more:2001").await.unwrap().unwrap(), "value 2001");
}

async fn keys_go_to_the_configured_provider(_: Backend) {
    let (source, outside) = (source(0).await, provider::memory());
    let store =
        Store::open_with("memory:", sample::options().provider(outside.clone())).await.unwrap();
    migrate(&source, &store, false).await.unwrap();
    assert_eq!(
        outside.list("").await.unwrap(),
        ["bare", "cron:daily", "lineage-hash:h", "sessions:s1"]
    );
    assert_eq!(store.provider().get("lineage-hash:h").await.unwrap().unwrap(), "lin_1");
}

async fn what_is_not_its_database_is_refused(_: Backend) {
    let (url, source) = (Backend::Sqlite.create().await, source(0).await);
    let file = url.url();
    assert_fails(Origin::triggerfish(&file).await, ErrorKind::InvalidConfig, &["test.db"]);
    assert!(!fs::exists(&file).unwrap());
    fs::write(&file, "no database at all").unwrap();
    assert_fails(Origin::triggerfish(&file).await, ErrorKind::Corrupt, &["not a SQLite database"]);
    fs::write(&file, "").unwrap();
    assert_fails(Origin::triggerfish(&file).await, ErrorKind::InvalidConfig, &["no table kv"]);
    assert_fails(Origin::emdash(&source.url()).await, ErrorKind::InvalidConfig, &["not EmDash's"]);
    assert_fails(Origin::emdash("mysql://u:pw@h/d").await, ErrorKind::InvalidConfig, &["URL"]);
}

async fn a_source_that_fails_halfway_leaves_a_store_that_says_so(backend: Backend) {
    let (source, (database, store)) = (source(4500).await, sample::empty(backend).await);
    source.sql("UPDATE kv SET value = CAST(x'ff' AS TEXT) WHERE key = 'more:4400'").await;
    assert_fails(migrate(&source, &store, false).await, ErrorKind::Corrupt, &["cannot read"]);
    sample::assert_unfinished(&database).await;
    // Another kind of transfer does not make up for it.
    let keys = Transfer::new().keys_only(true).replace(true);
    archive::copy(&sample::empty(Backend::Memory).await.1, &store, &keys).await.unwrap();
    assert_fails(Store::open(&database.url()).await, ErrorKind::Corrupt, &["from Triggerfish"]);
    migrate(&source, &store, false).await.unwrap_err();

    let (used_database, used) = sample::filled(backend).await;
    migrate(&source, &used, false).await.unwrap_err();
    Store::open(&used_database.url()).await.unwrap();

    source.sql("DELETE FROM kv WHERE key = 'more:4400'").await;
    let again = migrate(&source, &store, false).await.unwrap();
    assert!(again.unchanged > 0 && again.added + again.unchanged == 4503);
    Store::open(&database.url()).await.unwrap();
}
