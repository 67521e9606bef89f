//! From a configuration to a store.

use std::fs;
use std::time::Duration;

use cubbydb::provider::{Address, Registry};
use cubbydb::retention::{Preset, Retention, Rule};
use cubbydb::{
    ClearValues, Error, ErrorKind, Manifest, ManualClock, Options, Since, Store, Timestamp,
};
use cubbydb_host::{Folder, Home};

use crate::{KEY, all_bytes, configured, holds};

#[tokio::test]
async fn the_configuration_alone_says_where_plugins_and_keys_are() {
    let (home, _folder) = configured(
        "storage: { database: \"db/app.db?timeout_ms=9\", provider: { url: \"sqlite:keys.db\" } }",
    );
    let store = home.open().await.unwrap();
    store.load(Manifest::builder("forms").build().unwrap()).await.unwrap();
    store.provider().set("a", "1").await.unwrap();
    for (file, plugins, keys) in [("db/app.db", 1, 0), ("keys.db", 0, 1)] {
        let store = Store::open(home.root().join(file).to_str().unwrap()).await.unwrap();
        let found =
            (store.plugins().await.unwrap().len(), store.provider().list("").await.unwrap().len());
        assert_eq!(found, (plugins, keys));
    }
    assert!(!home.database_file().exists());
}

#[tokio::test]
async fn a_configured_quota_caps_that_plugin_alone() {
    let (home, _folder) = configured("storage: { quotas: { forms: { maxRecords: 1 } } }");
    let store = home.open().await.unwrap();
    for (id, refusal) in [("forms", Some(ErrorKind::QuotaExceeded)), ("other", None)] {
        let kv = store.load(Manifest::builder(id).build().unwrap()).await.unwrap().kv();
        kv.set("a", &1).await.unwrap();
        assert_eq!(kv.set("b", &2).await.err().map(|error| error.kind()), refusal);
    }
}

#[tokio::test]
async fn a_feed_remembers_deletions_for_as_long_as_is_configured() {
    let (home, _folder) = configured("storage: { keepDeletions: 30d }");
    let clock = ManualClock::new(Timestamp::from_millis(1_800_000_000_000));
    let store = home.open_with(Options::new().clock(clock.clone())).await.unwrap();
    let manifest = Manifest::builder("app").collection("notes", |c| c.changes()).build().unwrap();
    let notes = store.load(manifest).await.unwrap().collection::<u8>("notes").unwrap();
    notes.put("a", &1).await.unwrap();
    let since = Since::cursor(notes.changes(Since::now()).await.unwrap().cursor);
    notes.delete("a").await.unwrap();
    for (days, refusal) in [(0, None), (29, None), (2, Some(ErrorKind::InvalidCursor))] {
        clock.advance(Duration::from_secs(days * 24 * 3600));
        store.sweep_expired().await.unwrap();
        assert_eq!(notes.changes(since.clone()).await.err().map(|error| error.kind()), refusal);
    }
    let (unclear, _folder) = configured("storage: { keepDeletions: 30 }");
    assert_eq!(unclear.open().await.unwrap_err().location().unwrap().line, 1);
}

#[tokio::test]
async fn a_registered_backend_is_given_its_secrets() {
    let (home, _folder) =
        configured("storage:\n  provider: { url: \"mine://x\", password: \"secret:p\" }");
    let home = home.with_registry(Registry::new().register("mine", async |address: Address| {
        let seen = format!("{} {}", address.url(), address.setting("password").unwrap());
        Err::<cubbydb::Encrypted, _>(Error::new(ErrorKind::Unavailable, seen))
    }));
    let missing = home.open().await.unwrap_err();
    assert_eq!(missing.location().unwrap().line, 2);
    assert_eq!(missing.suggestion(), Some("store it with `cubbydb secret set p`"));
    home.secrets().unwrap().set("p", "hunter2").await.unwrap();
    assert_eq!(home.open().await.unwrap_err().message(), "storage.provider: mine://x hunter2");
}

#[tokio::test]
async fn a_hosts_own_rules_hold_under_the_configuration() {
    let (home, _folder) =
        configured("storage: { retention: { namespaces: { exec: { maxAge: 1d } } } }");
    let own =
        Retention::new().namespace("cron", Rule::forever()).namespace("exec", Rule::forever());
    let report =
        home.open_with(Options::new().retention(own)).await.unwrap().sweep().await.unwrap();
    assert_eq!(report.tally("cron").unwrap().rule, "forever");
    assert_eq!(report.tally("exec").unwrap().rule, "1 day from the last write");
}

#[tokio::test]
async fn the_configured_key_encrypts_and_can_be_rotated() {
    let (home, _folder) = configured("storage: { encryption: { key: \"secret:old\" } }");
    let secrets = home.secrets().unwrap();
    secrets.set("old", "short").await.unwrap();
    assert!(home.open().await.unwrap_err().message().contains("32 characters"));
    secrets.set("old", KEY).await.unwrap();
    secrets.set("new", &KEY.repeat(2)).await.unwrap();
    let store = home.open().await.unwrap();
    store.provider().set("a", "hunter2").await.unwrap();
    store.close().await.unwrap();
    assert!(!holds(&all_bytes(home.root()), "hunter2") && !holds(&all_bytes(home.root()), KEY));

    let open = async |keys: &str| {
        fs::write(home.config_file(), format!("storage: {{ encryption: {{ {keys} }} }}")).unwrap();
        home.open().await.unwrap()
    };
    let wrong = open("key: secret:new").await.provider().get("a").await.unwrap_err();
    assert!(wrong.message().contains("wrong encryption key"));
    let both = open("key: { secret: new }, previousKeys: [{ secret: old }]").await;
    assert_eq!(both.reencrypt(ClearValues::Refuse).await.unwrap(), 1);
    assert_eq!(
        open("key: secret:new").await.provider().get("a").await.unwrap().unwrap(),
        "hunter2"
    );
}

#[tokio::test]
async fn triggerfishs_own_table_fails_the_open_until_it_is_migrated() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path()).unwrap().with_name("triggerfish").unwrap();
    home.folder(Folder::Data).unwrap();
    let table = "PRAGMA journal_mode = WAL; CREATE TABLE kv (key TEXT PRIMARY KEY, value TEXT NOT NULL); \
                 INSERT INTO kv VALUES ('cron:job', '{}')";
    rusqlite::Connection::open(home.database_file()).unwrap().execute_batch(table).unwrap();
    let assert_refused = async || {
        let error = Home::at(folder.path()).unwrap().open().await.unwrap_err();
        let (file, root) = (home.database_file(), home.root());
        let advice = format!("run `cubbydb migrate-from triggerfish {file:?} --home {root:?}`");
        assert_eq!(error.suggestion(), Some(&*advice));
    };
    let before = all_bytes(home.root());
    assert_refused().await;
    assert!(all_bytes(home.root()) == before);

    let migration = home.clone().for_migration().open().await.unwrap();
    assert_refused().await;
    migration.record_preset(Preset::Triggerfish).await.unwrap();
    assert_eq!(
        home.open().await.unwrap().sweep().await.unwrap().tally("cron").unwrap().rule,
        "forever"
    );
}
