//! Every way to change a table tells those who watch it, and nothing else does.

use std::time::Duration;

use serde_json::{Value, json};

use crate::catalog::Owner;
use crate::{Filter, Manifest, ManualClock, Options, Store, Update, field};

#[tokio::test]
async fn each_commit_is_signalled_and_nothing_else_is() {
    let clock = ManualClock::new("2026-01-01T00:00:00Z".parse().unwrap());
    let store = Store::open_with("memory:", Options::new().clock(clock.clone())).await.unwrap();
    let manifest = Manifest::builder("app").collection("docs", |c| c.unique(["u"]));
    let plugin = store.load(manifest.build().unwrap()).await.unwrap();
    let docs = plugin.collection::<Value>("docs").unwrap();
    let record = store.0.record(&Owner::Plugin("app".into())).await.unwrap().unwrap();
    let mut watcher =
        store.0.commits.watch(record.collection("docs").unwrap().number, String::new());
    let mut was_told = || watcher.borrow_and_update().has_changed();

    docs.put("a", &json!({ "u": 1 })).await.unwrap();
    assert!(was_told(), "a put");
    let put = r#"{"jsonrpc":"2.0","method":"storage.put","params":{"collection":"docs","id":"b","data":2}}"#;
    plugin.bridge().handle(put).await;
    assert!(was_told(), "a put over the bridge");
    assert!(
        plugin
            .atomic([plugin.kv().step().set("k", &1), docs.step().delete("b")])
            .await
            .unwrap()
            .is_applied()
    );
    assert!(was_told(), "a later step");

    docs.put("c", &json!({ "u": 1 })).await.unwrap_err();
    docs.update_if("a", field("u").eq(2), Update::new().set("n", 1)).await.unwrap();
    plugin.kv().set("k", &2).await.unwrap();
    assert!(!was_told(), "a clash, a failed guard and another table");

    for commits in [false, true] {
        let transaction = plugin.begin().await.unwrap();
        transaction.collection("docs").unwrap().put("t", &1).await.unwrap();
        assert!(!was_told(), "a write that is not yet committed");
        if commits {
            transaction.commit().await.unwrap();
        }
        assert_eq!(was_told(), commits, "the end of a transaction");
    }
    let mut import = docs.with_ttl(Duration::from_secs(1)).import().await.unwrap();
    import.put(1, "i", &json!(1)).await.unwrap();
    import.commit().await.unwrap();
    assert!(was_told(), "an import");
    clock.advance(Duration::from_secs(2));
    store.sweep_expired().await.unwrap();
    assert!(was_told(), "a sweep");
    docs.delete_where(Filter::all()).await.unwrap();
    assert!(was_told(), "a filtered delete");

    let host = store.0.commits.watch(crate::catalog::HOST_TABLE.number, String::new());
    store.provider().set("k", "v").await.unwrap();
    assert!(host.has_changed().unwrap() && !was_told(), "a key of the host's");
    store.purge("app").await.unwrap();
    assert!(was_told(), "a purge");
}
