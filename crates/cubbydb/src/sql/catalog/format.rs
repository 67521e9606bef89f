//! The stored format's version, and the migrations that lead to it.

use crate::backend::{Effort, Read, Statement};
use crate::sql::{Dialect, usage};

/// The migration at position N takes a store from format N to N + 1. Format 0 is no store at all.
/// A released migration is never edited.
const MIGRATIONS: &[fn(&dyn Dialect) -> Vec<String>] = &[create_catalog];

/// The format that this release writes.
pub(crate) const CURRENT: i64 = MIGRATIONS.len() as i64;

pub(crate) fn read_version() -> Read {
    Read::new(vec!["SELECT format FROM cubby_store".to_owned().into()], Effort::Small)
}

/// One write that takes a store from `version` to the next, and fails if another has done so.
pub(crate) fn migration(dialect: &dyn Dialect, version: i64) -> Option<Vec<Statement>> {
    let migrate = MIGRATIONS.get(usize::try_from(version).ok()?)?;
    let advance =
        format!("UPDATE cubby_store SET format = format + 1 WHERE format = {version} RETURNING 1");
    let statements = migrate(dialect).into_iter().map(Statement::from);
    Some(statements.chain([Statement { required: true, ..advance.into() }]).collect())
}

fn create_catalog(dialect: &dyn Dialect) -> Vec<String> {
    let statements = [
        "CREATE TABLE cubby_store (format BIGINT NOT NULL, next_number BIGINT NOT NULL, \
         retention_preset TEXT)",
        "INSERT INTO cubby_store VALUES (0, 1, NULL)",
        "CREATE TABLE cubby_plugins (id TEXT NOT NULL PRIMARY KEY, version TEXT, \
         installed BIGINT NOT NULL, secret_settings TEXT NOT NULL)",
        "CREATE TABLE cubby_collections (plugin TEXT NOT NULL, name TEXT NOT NULL, \
         number BIGINT NOT NULL UNIQUE, declared BIGINT NOT NULL, indexes TEXT NOT NULL, \
         PRIMARY KEY (plugin, name))",
    ];
    statements
        .into_iter()
        .chain(usage::CREATE)
        .map(str::to_owned)
        .chain(dialect.functions())
        .chain(super::host::create(dialect))
        .collect()
}
