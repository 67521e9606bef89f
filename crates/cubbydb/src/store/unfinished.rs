//! Keeps a store that holds only part of its data from passing for a whole one.

use crate::database::Database;
use crate::error::{Error, ErrorKind, Result};
use crate::provider::StorageProvider;
use crate::sql::catalog::unfinished;

/// Marks a provider that is outside the database, which may have no database that lasts.
pub(crate) const UNFINISHED_KEY: &str = "$cubbydb:unfinished";

pub(crate) async fn check(
    database: &Database,
    provider: Option<&dyn StorageProvider>,
) -> Result<()> {
    let mut is_marked = database.backend.read(unfinished::read()).await?.len() > 0;
    if let Some(provider) = provider {
        is_marked |= provider.get(UNFINISHED_KEY).await?.is_some();
    }
    if !is_marked {
        return Ok(());
    }
    let message = "a restore, a copy or a migration into this store has not finished";
    Err(Error::new(ErrorKind::Corrupt, message)
        .with_suggestion("if it is no longer running, run it again"))
}
