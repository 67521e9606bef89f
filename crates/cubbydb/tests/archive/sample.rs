//! A store with one of everything, and ways to tell whether another is the same.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use cubbydb::archive::{self, Backup, Transfer};
use cubbydb::retention::Preset;
use cubbydb::{
    Collection, EncryptionKeys, Error, ErrorKind, Manifest, ManualClock, Options, Store,
};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempPath};

use crate::backends::{Backend, Database};

pub(crate) const KEY: &str = "the key that the tests encrypt with";
pub(crate) const SECRET: &str = "hunter2";
pub(crate) const ODD: &str = r#"{"z":1.50,"a":"\u0000 \"\\ é😀","n":9007199254740993}"#;
pub(crate) const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);
/// What [`fill`] stores.
pub(crate) const RECORDS: u64 = 16;

pub(crate) fn options() -> Options {
    Options::new().encryption(EncryptionKeys::new(KEY).unwrap())
}

/// A new database, opened as a target.
pub(crate) async fn receiving(backend: Backend) -> (Database, Store) {
    let database = backend.create().await;
    let store = Store::open_with(&database.url(), options().receiving(true)).await.unwrap();
    (database, store)
}

pub(crate) async fn empty(backend: Backend) -> (Database, Store) {
    let database = backend.create().await;
    let store = Store::open_with(&database.url(), options().clock(clock())).await.unwrap();
    (database, store)
}

pub(crate) fn clock() -> ManualClock {
    ManualClock::new("2026-01-29T10:00:00Z".parse().unwrap())
}

pub(crate) async fn filled(backend: Backend) -> (Database, Store) {
    let (database, clock) = (backend.create().await, clock());
    let store = Store::open_with(&database.url(), options().clock(clock.clone())).await.unwrap();
    fill(&store, &clock).await;
    (database, store)
}

pub(crate) fn shop() -> Manifest {
    let builder = Manifest::builder("@acme/shop").version("1.2.0").collection("empty", |c| c);
    let builder =
        builder.collection("items", |c| c.index(["kind", "n"]).index(["n"]).unique(["sku"]));
    builder.build().unwrap().with_secret_setting("apiKey")
}

pub(crate) async fn items<T>(store: &Store) -> Collection<T>
where
    T: serde::Serialize + serde::de::DeserializeOwned,
{
    store.plugin("@acme/shop").await.unwrap().unwrap().collection("items").unwrap()
}

pub(crate) async fn fill(store: &Store, clock: &ManualClock) {
    let old = Manifest::builder("@acme/shop").version("0.1.0").collection("old", |c| c);
    let old = store.load(old.build().unwrap()).await.unwrap();
    old.collection("old").unwrap().put("kept", &json!("no longer declared")).await.unwrap();

    let shop = store.load(shop()).await.unwrap();
    let items = shop.collection::<Value>("items").unwrap();
    for (n, id) in ["z", "gone", "a", "m", "'; é\n"].into_iter().enumerate() {
        items.put(id, &json!({ "kind": n % 2, "n": 9 - n, "sku": id })).await.unwrap();
        clock.advance(Duration::from_secs(60));
    }
    items.delete("gone").await.unwrap();
    items.put("z", &json!({ "kind": 0, "n": 9, "sku": "z2" })).await.unwrap();
    items.put("null", &Value::Null).await.unwrap();
    items.put(&"長".repeat(1024), &json!([1])).await.unwrap();
    let odd = RawValue::from_string(ODD.to_owned()).unwrap();
    shop.collection::<Box<RawValue>>("items").unwrap().put("odd", &odd).await.unwrap();
    shop.kv().set("state:count", &3).await.unwrap();
    shop.kv().set("settings:apiKey", SECRET).await.unwrap();
    shop.kv().with_ttl(CENTURY).set("state:lease", &true).await.unwrap();

    let removed = Manifest::builder("removed").collection("notes", |c| c.index(["n"]));
    let removed = store.load(removed.build().unwrap()).await.unwrap();
    removed.collection("notes").unwrap().put("n1", &json!({ "n": 1 })).await.unwrap();
    store.remove("removed").await.unwrap();

    for (key, value) in [("sessions:b", SECRET), ("bare", "\0 not JSON\n"), ("a/../ñ", "")] {
        store.provider().set(key, value).await.unwrap();
        clock.advance(Duration::from_secs(60));
    }
    store.token_records().await.unwrap().set("t1", "a hash").await.unwrap();
    store.record_preset(Preset::Triggerfish).await.unwrap();
}

/// `count` documents in `bulk/docs`, which makes several batches of a few thousand.
pub(crate) async fn add_bulk(store: &Store, count: usize) -> Collection {
    let manifest = Manifest::builder("bulk").collection("docs", |c| c.index(["text"]));
    let docs = store.load(manifest.build().unwrap()).await.unwrap().collection("docs").unwrap();
    let items: Vec<_> = (0..count).map(|n| (format!("d{n}"), json!({ "n": n }))).collect();
    docs.put_many(items).await.unwrap();
    docs
}

pub(crate) async fn backed_up(store: &Store) -> TempPath {
    let file = NamedTempFile::new().unwrap().into_temp_path();
    archive::backup(store, &file, &Transfer::new()).await.unwrap();
    file
}

pub(crate) async fn restore(
    file: &Path,
    target: &Store,
    transfer: &Transfer,
) -> cubbydb::Result<u64> {
    Ok(archive::restore(&Backup::open(file).await?, target, transfer).await?.records)
}

pub(crate) fn unzipped(file: &Path) -> String {
    let mut text = String::new();
    flate2::read::GzDecoder::new(std::fs::File::open(file).unwrap())
        .read_to_string(&mut text)
        .unwrap();
    text
}

/// Every declaration and every column of every record.
pub(crate) async fn contents(store: &Store) -> Vec<String> {
    let text = unzipped(&backed_up(store).await);
    let mut lines: Vec<_> = text.lines().skip(1).map(str::to_owned).collect();
    lines.pop();
    lines
}

#[track_caller]
pub(crate) fn assert_fails<T>(result: Result<T, Error>, kind: ErrorKind, parts: &[&str]) {
    let error = result.err().expect("it should have failed");
    assert_eq!(error.kind(), kind, "{error}");
    for part in parts {
        assert!(error.to_string().contains(part), "{part:?} is not in: {error}");
    }
}

pub(crate) async fn assert_unfinished(database: &Database) {
    assert_fails(
        Store::open(&database.url()).await,
        ErrorKind::Corrupt,
        &["not finished", "again"],
    );
}

/// Checks through the public calls alone that a store holds what [`fill`] stores.
pub(crate) async fn assert_whole(store: &Store) {
    use cubbydb::{Query, field};
    let plugins = store.plugins().await.unwrap();
    let listed: Vec<_> =
        plugins.iter().map(|p| (p.manifest.id(), p.installed, p.retained.join(""))).collect();
    assert_eq!(listed, [("@acme/shop", true, "old".into()), ("removed", false, "notes".into())]);
    let shop = store.load(shop()).await.unwrap();
    assert!(shop.report().built.is_empty() && shop.report().dropped.is_empty());

    let docs = items::<Value>(store).await;
    let ids = async |query| {
        docs.query(query).await.unwrap().items.into_iter().map(|item| item.id).collect::<Vec<_>>()
    };
    assert_eq!(
        ids(Query::new()).await,
        ["z", "a", "m", "'; é\n", "null", &"長".repeat(1024), "odd"]
    );
    assert_eq!(ids(Query::new().filter(field("kind").eq(0)).asc("n")).await, ["'; é\n", "a", "z"]);
    assert_eq!(items::<Box<RawValue>>(store).await.get("odd").await.unwrap().unwrap().get(), ODD);
    assert_fails(docs.put("a", &json!({ "sku": "m" })).await, ErrorKind::UniqueViolation, &["sku"]);
    assert_eq!(shop.kv().get("state:count").await.unwrap(), Some(3));
    assert_eq!(shop.kv().get::<String>("settings:apiKey").await.unwrap().unwrap(), SECRET);

    let expired = async |by: &str| store.plan_sweep(by.parse().unwrap()).await.unwrap().expired;
    assert_eq!(expired("2127-01-01T00:00:00Z").await - expired("2126-01-01T00:00:00Z").await, 1);

    let provider = store.provider();
    assert_eq!(provider.list("").await.unwrap(), ["a/../ñ", "bare", "sessions:b"]);
    assert_eq!(provider.get("bare").await.unwrap().unwrap(), "\0 not JSON\n");
    assert_eq!(store.recorded_preset().await.unwrap(), Some(Preset::Triggerfish));
    let token = store.token_records().await.unwrap().get::<String>("t1").await.unwrap();
    assert_eq!(token.unwrap(), "a hash");
}

pub(crate) async fn written_at(store: &Store, key: &str) -> String {
    store.provider().record(key).await.unwrap().unwrap().written_at.unwrap().to_string()
}
