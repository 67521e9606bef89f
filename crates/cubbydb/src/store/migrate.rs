//! Brings a database to the current format, from nothing if need be.

use crate::backend::Fault;
use crate::database::Database;
use crate::error::{Error, ErrorKind, Result};
use crate::sql::catalog::format;
use crate::sql::catalog::unfinished::Unfinished;

pub(super) async fn to_current(database: &Database, create: bool, receiving: bool) -> Result<()> {
    let mut version = read_version(database).await?;
    if version == 0 && !create {
        return Err(Error::config("the database holds no CubbyDB store")
            .with_suggestion("install a plugin or set a key first"));
    }
    while let Some(mut migration) = format::migration(database.dialect, version) {
        migration.extend((version == 0 && receiving).then(|| Unfinished::Any.mark()));
        let written = database.backend.change_schema(migration).await;
        // Another process may have run the same migration first, which is as good.
        let before = std::mem::replace(&mut version, read_version(database).await?);
        if version == before {
            written.map(drop)?;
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
