//! An import stores everything or nothing.

use cubbydb::{ErrorKind, Filter, Import};
use serde_json::json;

use crate::sqlite_file::File;

/// Enough to be sent to the database in several parts.
async fn put_1000(import: &mut Import<serde_json::Value>) {
    for n in 0..1000 {
        import.put(n, &n.to_string(), &json!({ "u": n, "filler": "x".repeat(600) })).await.unwrap();
    }
}

#[tokio::test]
async fn nothing_shows_until_the_commit_and_then_all_does_in_order() {
    let file = File::new();
    let (_, docs) = file.open("").await.unwrap();
    let mut import = docs.import().await.unwrap();
    put_1000(&mut import).await;
    import.put(1000, "0", &json!("later")).await.unwrap();
    assert_eq!(docs.count(Filter::all()).await.unwrap(), 0);
    assert_eq!(import.commit().await.unwrap(), 1001);
    assert_eq!(docs.count(Filter::all()).await.unwrap(), 1000);
    assert_eq!(docs.query(cubbydb::Query::new()).await.unwrap().items[0].data, "later");
}

#[tokio::test]
async fn a_dropped_import_stores_nothing_and_lets_waiting_writes_through() {
    let file = File::new();
    let (_, docs) = file.open("").await.unwrap();
    let mut import = docs.import().await.unwrap();
    put_1000(&mut import).await;
    let data = json!({ "u": 0 });
    let (waiting, ()) = tokio::join!(biased; docs.put("waiting", &data), async { drop(import) });
    waiting.unwrap();
    assert_eq!(docs.count(Filter::all()).await.unwrap(), 1);
}

#[tokio::test]
async fn a_clash_is_traced_to_its_record_and_stores_nothing() {
    let file = File::new();
    let (_, docs) = file.open("").await.unwrap();
    let mut import = docs.import().await.unwrap();
    put_1000(&mut import).await;
    import.put(7000, "clash", &json!({ "u": 5 })).await.unwrap();
    import.put(7001, "fine", &json!({})).await.unwrap();
    let error = import.commit().await.unwrap_err();
    assert_eq!((error.kind(), error.item()), (ErrorKind::UniqueViolation, Some(7000)));
    assert_eq!(docs.count(Filter::all()).await.unwrap(), 0);
}

#[tokio::test]
async fn an_import_cannot_be_committed_past_a_bad_record() {
    let file = File::new();
    let (_, docs) = file.open("").await.unwrap();
    let mut import = docs.import().await.unwrap();
    put_1000(&mut import).await;
    let error = import.put(7000, "", &json!(1)).await.unwrap_err();
    assert_eq!((error.kind(), error.item()), (ErrorKind::InvalidArgument, Some(7000)));
    assert!(import.commit().await.is_err());
    assert_eq!(docs.count(Filter::all()).await.unwrap(), 0);
}
