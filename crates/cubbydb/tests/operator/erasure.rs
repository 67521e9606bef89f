//! `erase`.

use std::fs;
use std::path::Path;

use cubbydb::{ErrorKind, Search, Since};
use serde_json::{Value, json};

use crate::Rig;
use crate::backends::Backend;
use crate::finding::{SCATTERED, find, scatter};

pub(crate) async fn only_the_records_that_hold_the_text_go(t: &Rig) {
    let app = scatter(t).await;
    let erasure = t.operator.erase("zoe@example.com", drop).await.unwrap();
    assert_eq!(erasure.erased, SCATTERED.len() as u64);
    assert_eq!(erasure.notes.is_empty(), matches!(t.backend, Backend::Memory | Backend::Sqlite));
    assert_eq!(find(t, "zoe").await, [""; 0]);
    let others = ["app/$kv/other", "app/docs/other", "app/$queue:mail/other", "$host/$kv/other"];
    assert_eq!(find(t, "other").await, others);
    let found = app.collection::<Value>("docs").unwrap().search(Search::new("example.com")).await;
    assert_eq!(Vec::from_iter(found.unwrap().items.into_iter().map(|hit| hit.id)), ["other"]);
    assert_eq!(t.store.check().await.unwrap().problems, []);
}

pub(crate) async fn a_feed_forgets_the_ids_that_hold_it(t: &Rig) {
    let app = t.load("app", json!({ "docs": { "changes": true } })).await;
    let docs = app.collection::<Value>("docs").unwrap();
    docs.put_many([("1", json!("al")), ("bo", json!(0))]).await.unwrap();
    let cursor = docs.changes(Since::now()).await.unwrap().cursor;
    t.operator.erase("al", drop).await.unwrap();
    let page = docs.changes(Since::cursor(cursor)).await.unwrap();
    assert_eq!(json!(page.changes), json!([{ "id": "1", "deleted": true }]));
    // The reader cannot be told of this deletion without its id, so it starts again.
    t.operator.erase("bo", drop).await.unwrap();
    let refused = docs.changes(Since::cursor(page.cursor)).await.unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::InvalidCursor);
}

pub(crate) async fn nothing_of_it_stays_in_the_files(t: &Rig) {
    let docs = scatter(t).await.collection::<Value>("docs").unwrap();
    // What was changed or deleted earlier is in free pages, the word index and the feed.
    let many = |to: &'static str| {
        (0..2000).map(move |n| (format!("n{n}"), json!({ "to": to, "cc": [to] })))
    };
    docs.put_many(many("zoe")).await.unwrap();
    docs.put("was zoe", &json!({ "to": "zoe ".repeat(5000) })).await.unwrap();
    t.store.reindex().await.unwrap();
    docs.delete("was zoe").await.unwrap();
    docs.put_many(many("al")).await.unwrap();
    t.database.sql("CREATE TABLE theirs (text)").await;
    t.database.sql("ANALYZE").await;
    assert!(t.database.sql("SELECT count(*) FROM sqlite_stat4").await > Some(0));
    let holders = || {
        let url = t.database.url();
        let files = fs::read_dir(Path::new(&url).parent().unwrap()).unwrap();
        let holds = |bytes: Vec<u8>| {
            memchr::memmem::find(&bytes.to_ascii_lowercase(), b"zoe@").is_some()
                || [&b" zoe"[..], b"\"zoe", b"zoe "]
                    .iter()
                    .any(|it| memchr::memmem::find(&bytes, it).is_some())
        };
        files.filter(|file| holds(fs::read(file.as_ref().unwrap().path()).unwrap())).count()
    };
    assert!(holders() > 0);
    let notes = t.operator.erase("zoe", drop).await.unwrap().notes;
    assert_eq!(holders(), 0);
    assert_eq!(notes, ["other programs' tables in the file were not searched: theirs"]);
    assert_eq!(docs.count(cubbydb::field("cc[]").eq("al")).await.unwrap(), 2000);
}
