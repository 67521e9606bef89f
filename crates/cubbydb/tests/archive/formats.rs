//! Files in each released format, which every later release must open whole.
//!
//! `fixtures/vN.db` and `fixtures/vN.cubby` hold what [`sample::fill`] stores, and are never made again.
//! For a new format, `CUBBYDB_WRITE_FIXTURES=N` writes its pair.

use std::fs;
use std::path::{Path, PathBuf};

use cubbydb::Store;
use cubbydb::archive::{self, Transfer};

use crate::backends::Backend;
use crate::sample::{self, RECORDS};

const FORMATS: [&str; 1] = ["1"];

crate::trials! {
    crate::is_sqlite => [each_released_database_opens_whole],
    crate::any => [each_released_backup_is_restored_whole],
}

fn fixture(format: &str, extension: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/v{format}.{extension}"))
}

async fn write_fixtures(format: &str) {
    assert!(!fixture(format, "db").exists(), "a released fixture is never replaced");
    let (database, store) = sample::filled(Backend::Sqlite).await;
    archive::backup(&store, fixture(format, "cubby"), &Transfer::new()).await.unwrap();
    store.compact().await.unwrap();
    store.close().await.unwrap();
    fs::copy(database.url(), fixture(format, "db")).unwrap();
}

async fn each_released_database_opens_whole(_: Backend) {
    if let Ok(format) = std::env::var("CUBBYDB_WRITE_FIXTURES") {
        write_fixtures(&format).await;
    }
    for format in FORMATS {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("old.db");
        fs::copy(fixture(format, "db"), &file).unwrap();
        let store = Store::open_with(file.to_str().unwrap(), sample::options()).await.unwrap();
        assert_eq!(store.check().await.unwrap().problems, []);

        // Its backup is from the same moment, so they agree in every revision and time.
        let restored = sample::receiving(Backend::Memory).await.1;
        sample::restore(&fixture(format, "cubby"), &restored, &Transfer::new()).await.unwrap();
        assert_eq!(sample::contents(&store).await, sample::contents(&restored).await);
        sample::assert_whole(&store).await;
    }
}

async fn each_released_backup_is_restored_whole(backend: Backend) {
    for format in FORMATS {
        let (_database, store) = sample::receiving(backend).await;
        let restored = sample::restore(&fixture(format, "cubby"), &store, &Transfer::new()).await;
        assert_eq!(restored.unwrap(), RECORDS);
        assert_eq!(store.check().await.unwrap().problems, []);
        sample::assert_whole(&store).await;
    }
}
