//! From a URL to an open database in the current format.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Durability, Options};
use crate::backend::Fault;
use crate::backend::sqlite::{Settings, Sqlite};
use crate::database::Database;
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::sql::SQLITE;
use crate::sql::catalog::format;

pub(super) async fn open(url: &str, options: Options) -> Result<Database> {
    match split_scheme(url) {
        None if url == ":memory:" => sqlite(None, options).await,
        None => sqlite_file(url, options).await,
        Some(("sqlite" | "file", rest)) => {
            sqlite_file(rest.strip_prefix("//").unwrap_or(rest), options).await
        }
        Some(("memory", "")) => sqlite(None, options).await,
        // The rest of the URL may hold a password, so it is not shown.
        Some((scheme, _)) => {
            let message = format!(
                "cannot open a database URL that starts with {}",
                Quoted(&format!("{scheme}:"))
            );
            let error = Error::new(ErrorKind::InvalidConfig, message);
            Err(error.with_suggestion(
                "use a file's path, sqlite:PATH, or memory: with nothing after it",
            ))
        }
    }
}

/// One letter before a colon is a Windows drive.
fn split_scheme(url: &str) -> Option<(&str, &str)> {
    let is_scheme =
        |text: &str| text.len() > 1 && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'+');
    url.split_once(':').filter(|(scheme, _)| is_scheme(scheme))
}

async fn sqlite_file(url: &str, mut options: Options) -> Result<Database> {
    let (path, parameters) = url.rsplit_once('?').unwrap_or((url, ""));
    for parameter in parameters.split('&').filter(|parameter| !parameter.is_empty()) {
        let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        options = options.with_parameter(name, value)?;
    }
    match path {
        "" => Err(Error::new(ErrorKind::InvalidConfig, "the database URL names no file")),
        ":memory:" => sqlite(None, options).await,
        _ => sqlite(Some(path.into()), options)
            .await
            .map_err(|e| e.context(format_args!("cannot open {path:?}"))),
    }
}

async fn sqlite(path: Option<PathBuf>, options: Options) -> Result<Database> {
    let create = options.create || path.is_none();
    let sync = options.durability == Durability::Full;
    let backend = Sqlite::open(Settings { path, create, sync, timeout: options.timeout }).await?;
    migrated(Database::new(Arc::new(backend), &SQLITE), create).await
}

async fn migrated(database: Database, create: bool) -> Result<Database> {
    match migrate(&database, create).await {
        Ok(()) => Ok(database),
        Err(error) => {
            // The first error is the one worth reporting.
            let _ = database.backend.close().await;
            Err(error)
        }
    }
}

async fn migrate(database: &Database, create: bool) -> Result<()> {
    let mut version = read_version(database).await?;
    if version == 0 && !create {
        return Err(Error::new(ErrorKind::InvalidConfig, "it holds no CubbyDB store"));
    }
    while let Some(migration) = format::migration(database.dialect, version) {
        let written = database.backend.write(migration).await;
        // Another process may have run the same migration first, which is as good.
        let before = std::mem::replace(&mut version, read_version(database).await?);
        if version == before {
            written?;
            return Err(Error::corrupt("its format cannot be brought up to date"));
        }
    }
    if version != format::CURRENT {
        let message = format!(
            "the store has format {version}, and this release reads up to {}",
            format::CURRENT
        );
        return Err(
            Error::new(ErrorKind::Unsupported, message).with_suggestion("use a newer CubbyDB")
        );
    }
    Ok(())
}

async fn read_version(database: &Database) -> Result<i64> {
    match database.backend.read(format::read_version()).await {
        Err(Fault::MissingTable) => Ok(0),
        rows => rows?.only()?.integer(0),
    }
}
