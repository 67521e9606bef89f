//! Opens the database, and tells a new file from a damaged one.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};

use super::sharing::Admission;
use super::{Settings, connection};
use crate::backend::Fault;
use crate::error::{Error, ErrorKind};

pub(super) const FLAGS: OpenFlags =
    OpenFlags::SQLITE_OPEN_READ_WRITE.union(OpenFlags::SQLITE_OPEN_NO_MUTEX);

/// The writer's connection, and the path for other connections to open.
pub(super) fn open(settings: &Settings) -> Result<(Connection, Option<PathBuf>), Fault> {
    let Some(path) = &settings.path else {
        return Ok((connection::configure(Connection::open_in_memory()?)?, None));
    };
    let refuse = |cause: std::io::Error| Error::new(ErrorKind::InvalidConfig, cause.to_string());
    // An absolute path is never taken for a URI, and outlives a change of working directory.
    let path = std::path::absolute(path).map_err(refuse)?;
    let mut flags = FLAGS;
    if path.is_dir() {
        return Err(refuse(std::io::ErrorKind::IsADirectory.into()).into());
    } else if settings.create {
        flags |= OpenFlags::SQLITE_OPEN_CREATE;
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(refuse)?;
    } else if !path.exists() {
        return Err(Error::new(ErrorKind::InvalidConfig, "there is no such database").into());
    }
    let mut admission = Admission::start(&path)?;
    let connection = admission.admit(&path, connect(&path, flags, settings)?)?;
    drop(admission);
    if settings.create {
        use_wal(&connection, settings)?;
    }
    set_durability(&connection, settings)?;
    // The first read makes the files beside a new database.
    connection::first_read(&connection)?;
    // With links followed, so that the store stays with its file when one of them changes.
    let path = connection.path().map_or(path, PathBuf::from);
    Ok((connection, Some(path)))
}

/// One more connection that may write to a database that is open.
pub(super) fn reopen(path: &Path, settings: &Settings) -> Result<Connection, Fault> {
    let connection = connect(path, FLAGS, settings)?;
    set_durability(&connection, settings)?;
    Ok(connection)
}

fn connect(path: &Path, flags: OpenFlags, settings: &Settings) -> Result<Connection, Fault> {
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(settings.timeout)?;
    check_length(&connection, path)?;
    Ok(connection::configure(connection)?)
}

pub(super) fn set_durability(connection: &Connection, settings: &Settings) -> rusqlite::Result<()> {
    // `fullfsync` matters on macOS alone, where a plain sync stops at the drive's cache.
    connection.execute_batch(if settings.sync {
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON"
    } else {
        "PRAGMA synchronous = NORMAL; PRAGMA checkpoint_fullfsync = ON"
    })
}

/// The path of one of SQLite's files for a database, such as its `-wal`.
pub(super) fn beside(path: &Path, suffix: &str) -> PathBuf {
    // They are beside the file itself, not beside a link to it.
    let mut name = path.canonicalize().unwrap_or_else(|_| path.to_owned()).into_os_string();
    name.push(suffix);
    name.into()
}

/// The bytes in the file and in its WAL.
pub(super) fn lengths(path: &Path) -> (u64, u64) {
    // Only metadata is read: closing a second descriptor would drop SQLite's locks on the file.
    let length = |path: &Path| fs::metadata(path).map_or(0, |file| file.len());
    (length(path), length(&beside(path, "-wal")))
}

/// SQLite notices missing pages, but reads a partial last page as zeros and a one-byte file as new.
pub(super) fn check_length(connection: &Connection, path: &Path) -> Result<(), Fault> {
    let page: u32 = connection.pragma_query_value(None, "page_size", |row| row.get(0))?;
    // While there is a WAL, a partial page is a checkpoint that was cut short and will be redone.
    let (data, wal) = lengths(path);
    if !data.is_multiple_of(page.into()) && wal == 0 {
        let cause = "the file is cut short or is not a SQLite database";
        return Err(Error::corrupt(cause).into());
    }
    Ok(())
}

fn use_wal(connection: &Connection, settings: &Settings) -> Result<(), Fault> {
    // Two processes that switch a new file at once get "busy" without the busy handler being asked.
    let mode: String = connection::retry_while_busy(settings.timeout, || {
        connection.pragma_update_and_check(None, "journal_mode", "WAL", |row| row.get(0))
    })?;
    if mode != "wal" {
        let message = "its file system does not support SQLite's write-ahead log";
        return Err(Error::new(ErrorKind::Unsupported, message).into());
    }
    Ok(())
}
