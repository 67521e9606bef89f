//! Other programs' tables in the store's file, which neither a backup nor an erasure reaches.

use crate::backend::Executor;
use crate::error::Result;
use crate::sql::{Dialect, inspect};

pub(crate) async fn foreign_tables(
    executor: &dyn Executor,
    dialect: &dyn Dialect,
) -> Result<Vec<String>> {
    let Some(sql) = dialect.foreign_tables() else { return Ok(Vec::new()) };
    let rows = executor.read(inspect::query(sql)).await?;
    rows.iter().map(|row| row.text(0).map(str::to_owned)).collect()
}
