//! Work on the whole file, which gets a connection of its own.
//!
//! A new connection has no cached page that could hide damage on the disk. And unlike the writer's,
//! it keeps temporary data in a file, which for `VACUUM` is a copy of the database.

use std::path::Path;
use std::time::Duration;

use super::identity::Identity;
use super::{Settings, connection, file};
use crate::backend::{Fault, Files, Rows};

pub(super) fn run(
    files: &Identity,
    settings: &Settings,
    statements: Vec<String>,
) -> Result<Rows, Fault> {
    files.check()?;
    let connection = file::reopen(files.path(), settings)?;
    connection.busy_timeout(Duration::ZERO)?;
    let mut rows = Rows::default();
    for statement in statements.into_iter().map(Into::into) {
        connection::retry_while_busy(settings.timeout, || {
            rows = Rows::default();
            connection::run(&connection, &statement, &mut rows, |_| false)
        })?;
    }
    Ok(rows)
}

pub(super) fn files(path: &Path) -> Files {
    let (data, wal) = file::lengths(path);
    Files { data, wal: Some(wal) }
}
