//! The stored format's version, and the migrations that lead to it.
//!
//! A migration is a file of SQL in its dialect's `migrations` folder, so that nothing in today's code
//! can change what a released one does. Lines of `---` set off its heading and each statement.

use std::time::{Duration, Instant};

use super::unfinished::Unfinished;
use crate::backend::{Effort, Executor, Fault, Read, Statement};
use crate::database::Database;
use crate::error::{Error, ErrorKind, Result};
use crate::sql::Dialect;
use crate::timer::sleep;

/// Between tries for a table that is in use, so that the calls which queued behind the last get through.
const PAUSE: Duration = Duration::from_millis(250);

/// Brings a database to the current format, from nothing if need be. That is one write, so a
/// migration that is cut short at any point has changed nothing.
pub(crate) async fn to_current(database: &Database, create: bool, receiving: bool) -> Result<()> {
    let (backend, dialect) = (&*database.backend, database.dialect);
    let (mut version, start) = (read_version(backend).await?, Instant::now());
    if version == 0 && !create {
        return Err(Error::config("the database holds no CubbyDB store")
            .with_suggestion("install a plugin or set a key first"));
    }
    while version != current(dialect) {
        check_known(dialect, version)?;
        let mut migration = statements(dialect, version);
        migration.extend((version == 0 && receiving).then(|| Unfinished::Any.mark()));
        let written = backend.change_schema(migration).await;
        // Another process may have run the same migration first, which is as good.
        let before = std::mem::replace(&mut version, read_version(backend).await?);
        match written {
            _ if version != before => {}
            Ok(_) => return Err(Error::corrupt("its format cannot be brought up to date")),
            Err(fault) if fault.is_lock_timeout() && start.elapsed() < database.tuning.timeout => {
                sleep(PAUSE).await;
            }
            Err(fault) if version == 0 => return Err(fault.into()),
            Err(fault) => {
                let (from, to) = (version, current(dialect));
                let error = Error::from(fault)
                    .context(format_args!("cannot upgrade the store from format {from} to {to}"));
                return Err(error.with_suggestion(
                    "it is unchanged; open it once where it can be written, as the owner of its tables, \
                     while no backup or import is running",
                ));
            }
        }
    }
    Ok(())
}

/// For a process that must not upgrade a store, since an earlier release could then no longer open it.
pub(crate) async fn refuse_older(database: &Database) -> Result<()> {
    let version = read_version(&*database.backend).await?;
    if !(1..current(database.dialect)).contains(&version) {
        return Ok(());
    }
    let message = format!("the store has format {version}, and reading it would upgrade it");
    Err(Error::config(message).with_suggestion("upgrade its host first, or open a copy of it"))
}

/// Refuses a format that a later release wrote.
pub(super) fn check_known(dialect: &dyn Dialect, version: i64) -> Result<()> {
    let current = current(dialect);
    if (0..=current).contains(&version) {
        return Ok(());
    }
    Err(Error::too_new(format!(
        "the store has format {version}, and this release reads up to {current}"
    )))
}

/// The error for a statement that failed, which may be because a later release has changed the format.
pub(crate) async fn blame_format(
    executor: &dyn Executor,
    dialect: &dyn Dialect,
    fault: Fault,
) -> Error {
    let error = Error::from(fault);
    if matches!(error.kind(), ErrorKind::Failure | ErrorKind::Corrupt)
        && let Ok(version) = read_version(executor).await
        && let Err(too_new) = check_known(dialect, version)
    {
        return too_new;
    }
    error
}

/// The format that this release writes.
fn current(dialect: &dyn Dialect) -> i64 {
    dialect.migrations().len() as i64
}

/// One write that takes a store from `version` to the current format, and fails if another has done so.
fn statements(dialect: &dyn Dialect, version: i64) -> Vec<Statement> {
    let mut statements = Vec::new();
    for file in dialect.migrations().iter().skip(version.unsigned_abs() as usize) {
        let lines: Vec<_> = file.lines().collect();
        let parts = lines.split(|line| *line == "---").skip(1);
        statements
            .extend(parts.map(|part| part.join("\n").trim_end_matches(';').to_owned().into()));
    }
    let sql =
        format!("UPDATE cubby_store SET format = {} WHERE format = {version}", current(dialect));
    statements.push(Statement { required: true, counted: true, ..sql.into() });
    statements
}

/// Format 0 is no store at all.
async fn read_version(executor: &dyn Executor) -> Result<i64> {
    let sql = "SELECT format FROM cubby_store".to_owned();
    match executor.read(Read::new(vec![sql.into()], Effort::Small)).await {
        Err(Fault::MissingTable) => Ok(0),
        rows => rows?.only()?.integer(0),
    }
}
