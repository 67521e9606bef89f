//! A damaged file is an error, never an empty store, and is left as it was found.

use std::fs;

use cubbydb::{ErrorKind, Options, Query, Result, Store, field};
use futures_util::TryStreamExt;
use serde_json::json;

use crate::sqlite_file::File;

const PAGE: usize = 4096;

/// The bytes of a closed store with 100 documents.
async fn sound() -> Vec<u8> {
    let file = File::new();
    let (store, docs) = file.open("").await.unwrap();
    let items = (0..100).map(|n| (n.to_string(), json!({ "u": n, "filler": "x".repeat(300) })));
    docs.put_many(items).await.unwrap();
    store.close().await.unwrap();
    fs::read(&file.path).unwrap()
}

fn holding(bytes: &[u8]) -> File {
    let file = File::new();
    fs::write(&file.path, bytes).unwrap();
    file
}

async fn assert_refused(bytes: &[u8]) {
    let file = holding(bytes);
    for create in [true, false] {
        let error = Store::open_with(file.url(), Options::new().create(create)).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Corrupt, "{} bytes: {error}", bytes.len());
        assert!(fs::read(&file.path).unwrap() == bytes, "{} bytes were changed", bytes.len());
    }
}

#[tokio::test]
async fn a_truncated_file_is_refused() {
    let bytes = sound().await;
    let whole_pages = (PAGE..bytes.len()).step_by(PAGE);
    for length in whole_pages.chain([1, 15, 16, 99, 100, 512, PAGE - 1, PAGE + 1, bytes.len() - 1])
    {
        assert_refused(&bytes[..length]).await;
    }
}

#[tokio::test]
async fn a_file_of_something_else_is_refused() {
    let mut headless = sound().await;
    headless[..100].fill(0);
    for bytes in [&b"id,name\n1,Ann\n"[..], &[0; PAGE], &[0xAB; 3 * PAGE], &headless] {
        assert_refused(bytes).await;
    }
}

#[tokio::test]
async fn a_zeroed_page_gives_an_error_or_every_document() {
    async fn read_all(file: &File) -> Result<usize> {
        let (_, docs) = file.open("").await?;
        Ok(docs.iterate(Query::new().asc("u")).try_collect::<Vec<_>>().await?.len())
    }
    let (bytes, mut noticed) = (sound().await, 0);
    for start in (0..bytes.len()).step_by(PAGE) {
        let mut damaged = bytes.clone();
        damaged[start..start + PAGE].fill(0);
        let read = read_all(&holding(&damaged)).await.map_err(|error| error.kind());
        assert!(matches!(read, Ok(100) | Err(ErrorKind::Corrupt)), "at {start}: {read:?}");
        noticed += usize::from(read.is_err());
    }
    assert!(noticed >= 100 * 300 / PAGE);
}

#[tokio::test]
async fn a_newer_format_is_refused_and_left_alone() {
    let file = holding(&sound().await);
    file.run("UPDATE cubby_store SET format = 999");
    let bytes = fs::read(&file.path).unwrap();
    let error = file.open("").await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("newer"), "{error}");
    assert!(fs::read(&file.path).unwrap() == bytes);
}

#[tokio::test]
async fn a_damaged_catalog_is_never_taken_for_a_new_store() {
    let bytes = sound().await;
    for damage in [
        "DROP TABLE cubby_store",
        "DELETE FROM cubby_store",
        "DROP TABLE cubby_collections",
        "DROP TABLE {docs}",
        "UPDATE cubby_collections SET indexes = 'not JSON'",
    ] {
        let file = holding(&bytes);
        file.run(damage);
        let counted = async { file.open("").await?.1.count(field("u").gte(0)).await };
        let error = counted.await.expect_err(damage);
        assert!(
            matches!(error.kind(), ErrorKind::Corrupt | ErrorKind::Failure),
            "{damage}: {error}"
        );
    }
}
