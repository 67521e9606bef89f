//! Files that are not what they should be.

use std::fs;
use std::io::Write;

use cubbydb::archive::{self, Backup, Transfer};
use cubbydb::{ErrorKind, Result};
use flate2::Compression;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};

use crate::backends::Backend;
use crate::sample::{self, assert_fails, backed_up, unzipped};

crate::trials! {
    crate::is_sqlite => [
        no_cut_and_no_changed_byte_goes_unnoticed,
        an_edit_inside_the_compression_is_noticed,
        a_newer_format_and_other_files_are_named,
        a_right_checksum_does_not_excuse_wrong_lines,
        a_backup_that_is_swapped_after_its_check_is_refused,
        a_failed_backup_leaves_the_old_file_and_no_other,
    ],
}

async fn good() -> tempfile::TempPath {
    backed_up(&sample::filled(Backend::Memory).await.1).await
}

fn zipped(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

async fn restored(bytes: &[u8]) -> Result<u64> {
    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    fs::write(&file, bytes).unwrap();
    let backup = Backup::open(&file).await?;
    let target = sample::receiving(Backend::Memory).await.1;
    Ok(archive::restore(&backup, &target, &Transfer::new()).await?.records)
}

async fn no_cut_and_no_changed_byte_goes_unnoticed(_: Backend) {
    let file = good().await;
    let (bytes, text) = (fs::read(&file).unwrap(), unzipped(&file));
    for at in 0..bytes.len() {
        assert!(restored(&bytes[..at]).await.is_err(), "cut at {at}");
        let mut changed = bytes.clone();
        changed[at] ^= 1;
        // Some bits say nothing of the content: gzip's header, padding, a choice between equal matches.
        if restored(&changed).await.is_ok() {
            fs::write(&file, changed).unwrap();
            assert!(unzipped(&file) == text, "changed at {at}");
        }
    }
    assert_fails(restored(&bytes[..bytes.len() / 2]).await, ErrorKind::Corrupt, &["cut short"]);
    assert_fails(restored(&bytes.repeat(2)).await, ErrorKind::Corrupt, &["follows"]);
}

async fn an_edit_inside_the_compression_is_noticed(_: Backend) {
    let text = unzipped(&good().await);
    assert_eq!(restored(&zipped(&text)).await.unwrap(), sample::RECORDS);
    let record = text.lines().find(|line| line.contains("state:count")).unwrap();
    for edited in [text.replace("z2", "z3"), text.replace(&format!("{record}\n"), "")] {
        assert_fails(restored(&zipped(&edited)).await, ErrorKind::Corrupt, &["checksum"]);
    }
    let without_end = &text[..text.find(r#"{"end""#).unwrap()];
    assert_fails(restored(&zipped(without_end)).await, ErrorKind::Corrupt, &["cut short"]);
}

async fn a_newer_format_and_other_files_are_named(_: Backend) {
    let newer = zipped("{\"cubbydbBackup\":3,\"anything\":[]}\n");
    assert_fails(restored(&newer).await, ErrorKind::Unsupported, &["format 3", "newer"]);
    for other in [Vec::new(), b"{\"id\":1}\n".to_vec(), zipped(""), zipped(&"x".repeat(9999))] {
        assert_fails(restored(&other).await, ErrorKind::InvalidArgument, &["not a CubbyDB backup"]);
    }
    let (database, _store) = sample::filled(Backend::Sqlite).await;
    assert_fails(
        Backup::open(database.url()).await,
        ErrorKind::InvalidArgument,
        &["SQLite database"],
    );
    assert_fails(Backup::open("no such file").await, ErrorKind::Failure, &["no such file"]);
}

/// The text with the last line that the format asks for.
fn sealed(text: &str) -> Vec<u8> {
    let body = &text[..text.find(r#"{"end""#).unwrap()];
    let records = body.lines().filter(|line| line.starts_with('[')).count();
    let hash: String = Sha256::digest(body).iter().map(|byte| format!("{byte:02x}")).collect();
    zipped(&format!("{body}{{\"end\":{{\"records\":{records},\"sha256\":\"{hash}\"}}}}\n"))
}

async fn a_right_checksum_does_not_excuse_wrong_lines(_: Backend) {
    let text = unzipped(&good().await);
    assert_eq!(restored(&sealed(&text)).await.unwrap(), sample::RECORDS);
    for (from, to, words) in [
        (r#"["sku"]"#, r#"["sku')--"]"#, "must be names joined by dots"),
        (r#""id":"removed""#, r#""id":"$unfinished""#, "plugin id"),
        (r#""id":"removed""#, r#""id":"@acme/shop""#, "not in order"),
        (r#"{"collection":{"name":"old""#, r#"{"collection":{"name":"other""#, "not in order"),
        (r#","n1","#, r#","","#, "must not be empty"),
        (r#","n1","#, ",1,", "cannot be read"),
    ] {
        assert_fails(
            restored(&sealed(&text.replace(from, to))).await,
            ErrorKind::Corrupt,
            &[words],
        );
    }
    let clash = restored(&sealed(&text.replace("z2", "m"))).await;
    assert_fails(clash, ErrorKind::UniqueViolation, &[r#""m" of "@acme/shop/items""#, "sku"]);
}

async fn a_backup_that_is_swapped_after_its_check_is_refused(_: Backend) {
    let file = good().await;
    let backup = Backup::open(&file).await.unwrap();
    fs::copy(good().await, &file).unwrap();
    let target = sample::receiving(Backend::Memory).await.1;
    let restored = archive::restore(&backup, &target, &Transfer::new()).await;
    assert_fails(restored, ErrorKind::Failure, &["replaced"]);
}

async fn a_failed_backup_leaves_the_old_file_and_no_other(_: Backend) {
    let ((database, store), folder) =
        (sample::filled(Backend::Sqlite).await, tempfile::tempdir().unwrap());
    let over_the_store = archive::backup(&store, database.url(), &Transfer::new()).await;
    assert_fails(over_the_store, ErrorKind::Failure, &["it is a SQLite database"]);

    let file = folder.path().join("nightly");
    fs::write(&file, "the last good one").unwrap();
    // This is found only when the last table is read.
    let table =
        database.sql("SELECT number FROM cubby_collections WHERE name = 'notes'").await.unwrap();
    database.sql(&format!("UPDATE cubby_c{table} SET data = CAST(x'ff' AS TEXT)")).await;
    assert_fails(archive::backup(&store, &file, &Transfer::new()).await, ErrorKind::Corrupt, &[]);
    assert_eq!(fs::read_to_string(&file).unwrap(), "the last good one");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}
