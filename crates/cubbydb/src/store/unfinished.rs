//! Keeps a store that holds only part of its data from passing for a whole one.

use crate::database::Database;
use crate::error::{Error, ErrorKind, Result};
use crate::provider::StorageProvider;
use crate::sql::catalog::unfinished::Unfinished;

/// Holds the id of a mark in a provider that is outside the database, since that may not last.
pub(crate) const UNFINISHED_KEY: &str = "$cubbydb:unfinished";

pub(crate) async fn check(
    database: &Database,
    provider: Option<&dyn StorageProvider>,
) -> Result<()> {
    let marks = database.backend.read(Unfinished::read()).await?;
    let mut mark = marks.first().map(|row| row.text(0).map(str::to_owned)).transpose()?;
    if let Some(provider) = provider {
        mark = provider.get(UNFINISHED_KEY).await?.or(mark);
    }
    let Some(mark) = mark else { return Ok(()) };
    let work = Unfinished::with_id(&mark).unwrap_or(Unfinished::Any).work();
    let message = format!("{work} into this store has not finished");
    Err(Error::new(ErrorKind::Corrupt, message)
        .with_suggestion("if it is no longer running, run it again"))
}
