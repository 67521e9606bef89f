//! URLs, creating a file, sharing it with the host's own tables, and closing it.

use std::fs;

use cubbydb::{ErrorKind, Filter, Options, Store};
use futures_util::FutureExt;
use serde_json::json;

use crate::sqlite_file::File;

async fn plugins(url: &str) -> usize {
    Store::open(url).await.unwrap().plugins().await.unwrap().len()
}

#[tokio::test]
async fn every_spelling_of_a_url_opens_the_same_file_in_wal_mode() {
    let mut file = File::new();
    file.path = file.folder.path().join("new folder/é #1 100%.db");
    file.open("").await.unwrap();
    for prefix in ["", "sqlite:", "sqlite://"] {
        for settings in ["", "?durability=normal", "?durability=full&timeout_ms=5000"] {
            assert_eq!(plugins(&format!("{prefix}{}{settings}", file.url())).await, 1);
        }
    }
    let mode = file.run("").query_row("PRAGMA journal_mode", [], |row| row.get::<_, String>(0));
    assert_eq!(mode.unwrap(), "wal");
}

#[tokio::test]
async fn each_memory_store_is_its_own() {
    let first = Store::open("memory:").await.unwrap();
    first.load(cubbydb::Manifest::builder("app").build().unwrap()).await.unwrap();
    assert_eq!(plugins("memory:").await, 0);
}

#[tokio::test]
async fn a_wrong_url_is_refused_before_anything_is_created() {
    let file = File::new();
    for (url, cause) in [
        (format!("{}?durability=off", file.url()), "durability"),
        (format!("{}?durabilty=normal", file.url()), "durabilty"),
        (format!("{}?timeout_ms=soon", file.url()), "timeout_ms"),
        (file.folder.path().display().to_string(), "directory"),
        ("nosuch://ann:hunter2@db.invalid/app".to_owned(), "nosuch:"),
        ("sqlite:".to_owned(), "no file"),
        (String::new(), "no file"),
    ] {
        let error = Store::open(&url).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidConfig, "{error}");
        assert!(
            error.message().contains(cause) && !error.to_string().contains("hunter2"),
            "{error}"
        );
    }
    assert_eq!(fs::read_dir(file.folder.path()).unwrap().count(), 0);
}

#[tokio::test]
async fn without_create_only_an_existing_store_opens() {
    let file = File::new();
    let open = || Store::open_with(file.url(), Options::new().create(false));
    assert_eq!(open().await.unwrap_err().kind(), ErrorKind::InvalidConfig);
    assert!(!file.path.exists());
    for contents in ["", "CREATE TABLE posts (title TEXT)"] {
        file.run(contents);
        let bytes = fs::read(&file.path).unwrap();
        assert_eq!(open().await.unwrap_err().kind(), ErrorKind::InvalidConfig);
        assert!(fs::read(&file.path).unwrap() == bytes);
    }
    file.open("").await.unwrap();
    assert_eq!(open().await.unwrap().plugins().await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_hosts_own_tables_and_version_are_left_alone() {
    let file = File::new();
    let host = file.run(
        "CREATE TABLE docs (id TEXT); INSERT INTO docs VALUES ('mine'); PRAGMA user_version = 42",
    );
    let (store, docs) = file.open("").await.unwrap();
    docs.put("a", &json!(1)).await.unwrap();
    host.execute_batch("ALTER TABLE docs ADD COLUMN title TEXT; VACUUM").unwrap();
    assert_eq!(docs.get("a").await.unwrap(), Some(json!(1)));

    let text = |sql| host.query_row(sql, [], |row| row.get::<_, String>(0)).unwrap();
    let not_ours = "SELECT group_concat(name) FROM sqlite_schema WHERE name NOT GLOB 'cubby_*' AND name NOT GLOB 'sqlite_*'";
    assert_eq!(text(not_ours), "docs");
    store.purge("app").await.unwrap();
    assert_eq!(text("SELECT id || user_version FROM docs, pragma_user_version"), "mine42");
}

#[tokio::test]
async fn close_waits_for_writes_in_flight_and_leaves_one_file() {
    let (file, data) = (File::new(), json!(1));
    let (store, docs) = file.open("").await.unwrap();
    let ids: Vec<_> = (0..50).map(|n| n.to_string()).collect();
    let other = file.run("BEGIN IMMEDIATE");
    let mut writes: Vec<_> = ids.iter().map(|id| Box::pin(docs.put(id, &data))).collect();
    assert!(writes.iter_mut().all(|write| write.now_or_never().is_none()));
    drop(other);
    store.close().await.unwrap();
    futures_util::future::try_join_all(writes).await.unwrap();
    assert_eq!(fs::read_dir(file.folder.path()).unwrap().count(), 1);

    for error in [docs.put("late", &data).await.unwrap_err(), docs.get("0").await.unwrap_err()] {
        assert!(error.message().contains("closed"), "{error}");
    }
    store.close().await.unwrap();
    assert_eq!(file.open("").await.unwrap().1.count(Filter::all()).await.unwrap(), 50);
}
