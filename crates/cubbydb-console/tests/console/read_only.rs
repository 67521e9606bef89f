//! A read-only console leaves the database's files as they were.

use std::time::Duration;

use cubbydb::{ManualClock, Store, Timestamp};
use cubbydb_console::Options;
use serde_json::{Value, json};

use crate::rig::{Site, manifest, notes};

#[tokio::test]
async fn no_call_changes_a_byte() {
    let folder = tempfile::tempdir().unwrap();
    let (path, clock) =
        (folder.path().join("test.db"), ManualClock::new(Timestamp::from_millis(1)));
    let options = cubbydb::Options::new().clock(clock.clone()).expire_every(Duration::ZERO);
    let store = Store::open_with(path.to_str().unwrap(), options.clone()).await.unwrap();
    let collection = store.load(manifest()).await.unwrap().collection::<Value>("notes").unwrap();
    let note = json!({ "text": "a note" });
    collection.put("n1", &note).await.unwrap();
    // So many expired documents that a search would free them.
    let passing = (0..3000).map(|number| (number.to_string(), &note));
    collection.with_ttl(Duration::from_secs(1)).put_many(passing).await.unwrap();
    store.close().await.unwrap();
    clock.advance(Duration::from_secs(60));

    let store = Store::open_with(path.to_str().unwrap(), options).await.unwrap();
    let files = || ["test.db", "test.db-wal"].map(|it| std::fs::read(folder.path().join(it)).ok());
    let (site, before) = (Site::on(&store, Options::new().read_only(true)), files());
    // One input with all that any call takes.
    let input = notes(json!({
        "id": "n1", "revision": "r", "text": "note", "words": "note", "name": "jobs", "csv": true,
        "columns": [], "scope": "host", "additions": { "indexes": ["text"] },
    }));
    let reading = "outline stats check plan explain page count changes export record records queue \
        find export-found tokens";
    for name in reading.split(' ') {
        let (status, answer) = site.call(name, input.clone()).await;
        assert_eq!(status, 200, "{name}: {answer}");
    }
    let refused = "backup compact sweep add save delete requeue erase create-token revoke-token";
    for name in refused.split(' ') {
        let (status, answer) = site.call(name, input.clone()).await;
        assert_eq!(
            (status, &answer["error"]["message"]),
            (403, &json!("this console is read-only"))
        );
    }
    let (_, found) = site.call("page", input.clone()).await;
    assert_eq!(found["rows"].as_array().unwrap().len(), 1);
    assert!(files() == before);

    assert_eq!(Site::on(&store, Options::new()).call("page", input).await.1, found);
    assert!(files() != before, "the same search writes where it may");
}
