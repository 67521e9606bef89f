//! Keeps a home whose data is still in Triggerfish's own table from looking empty.

use std::path::{Path, PathBuf};

use cubbydb::retention::Preset;
use cubbydb::{ErrorKind, Result, Store};
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::{blocking, cannot, refuse};

/// Whether this SQLite file has Triggerfish's table `kv(key, value)`.
pub(crate) async fn has_table(file: PathBuf) -> Result<bool> {
    const COLUMNS: &str =
        "SELECT count(*) = 2 FROM pragma_table_info('kv') WHERE name IN ('key', 'value')";
    if !file.is_file() {
        return Ok(false);
    }
    blocking(move || {
        // A connection that is opened for reading alone leaves the log's files behind.
        let connection = Connection::open_with_flags(&file, OpenFlags::SQLITE_OPEN_READ_WRITE);
        match connection.and_then(|c| c.query_row(COLUMNS, [], |row| row.get(0))) {
            Ok(found) => Ok(found),
            Err(cause) => match cause.sqlite_error_code() {
                // Opening the store reports these in its own words.
                Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => Ok(false),
                _ => Err(cannot("read", &file, cause)),
            },
        }
    })
    .await
}

/// The store, if a migration has finished, which it marks by recording its preset.
pub(crate) async fn if_migrated(opened: Result<Store>, file: &Path) -> Result<Store> {
    let mut message =
        format!("{file:?} holds Triggerfish's own table, which has not been migrated");
    match opened {
        Ok(store) if store.recorded_preset().await? == Some(Preset::Triggerfish) => {
            return Ok(store);
        }
        Ok(store) => store.close().await?,
        Err(error) if error.kind() == ErrorKind::InvalidConfig => {
            message += &format!(" ({})", error.message());
        }
        Err(error) => return Err(error),
    }
    Err(refuse(message).with_suggestion(format!("run `cubbydb migrate-from triggerfish {file:?}`")))
}
