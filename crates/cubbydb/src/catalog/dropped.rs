//! Tables that have left the catalog in greater number than one transaction can drop.
//!
//! The change renames them, which ends their use just as well, and they are then dropped one by one.

use crate::backend::{Effort, Read};
use crate::database::Database;
use crate::error::Result;

/// The most tables that a change drops itself.
pub(super) const AT_ONCE: usize = 32;

/// Drops those of this change, and of any that was cut short. A failure loses nothing but space.
pub(crate) async fn clear(database: &Database) {
    if let Err(error) = drop_each(database).await {
        tracing::warn!("removed tables take up room until the next purge or restore: {error}");
    }
}

async fn drop_each(database: &Database) -> Result<()> {
    let (backend, dialect) = (&database.backend, database.dialect);
    let Some(sql) = dialect.tables_set_aside() else { return Ok(()) };
    for row in backend.read(Read::new(vec![sql.into()], Effort::Large)).await?.iter() {
        let drop_it = format!("DROP TABLE IF EXISTS {}", row.text(0)?);
        backend.change_schema(vec![drop_it.into()]).await.map(drop)?;
    }
    Ok(())
}
