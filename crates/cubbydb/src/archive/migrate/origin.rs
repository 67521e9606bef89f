//! Finds the database to migrate from, and makes sure of what it is.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::emdash::Leaves;
use crate::backend::sqlite::{Settings, Snapshot, Sqlite};
use crate::backend::{Backend, Executor, Read, Rows, Session, Statement, Tuning};
use crate::error::{Error, ErrorKind, Result};
use crate::locator::Locator;
use crate::sql::archive::foreign::Foreign;
use crate::sql::{self, Dialect};

#[derive(Debug, Clone, Copy)]
pub(super) enum Program {
    EmDash,
    Triggerfish,
}

enum Location {
    File(PathBuf),
    #[cfg_attr(not(feature = "postgres"), expect(dead_code))]
    Server(Arc<dyn Backend>, &'static dyn Dialect),
}

impl Location {
    fn of_file(locator: Locator<'_>) -> Result<Self> {
        let Locator::File { path, settings } = locator else {
            let error = Error::new(ErrorKind::InvalidConfig, "cannot migrate from such a URL");
            return Err(error.with_suggestion(
                "give a SQLite file or, for EmDash, a postgres:// URL in a build that has that feature",
            ));
        };
        // A source takes no settings, so a `?` may be part of its name.
        let mut whole = path.clone().into_os_string();
        whole.push(format!("?{settings}"));
        Ok(Self::File(if Path::new(&whole).exists() { whole.into() } else { path }))
    }
}

/// A database of EmDash or Triggerfish that has been found to have their tables.
pub struct Origin {
    pub(super) program: Program,
    location: Location,
    pub(super) leaves: Leaves,
}

/// An origin as it is at one moment, or inside a transaction.
pub(super) struct Source {
    executor: Arc<dyn Executor>,
    pub(super) sql: Foreign,
    /// What to call it in an error. A server's URL may hold a password.
    name: String,
}

impl Origin {
    /// EmDash's SQLite file or, with the feature `postgres`, its `postgres://` URL.
    pub async fn emdash(source: &str) -> Result<Self> {
        let location = match Locator::parse(source)? {
            #[cfg(feature = "postgres")]
            Locator::Service { scheme: "postgres" | "postgresql" } => {
                let opened = crate::store::connect::postgres(source, crate::Options::new()).await;
                let (server, _) =
                    opened.map_err(|error| error.context("cannot read the source"))?;
                Location::Server(Arc::new(server), &sql::PostgresDialect)
            }
            other => Location::of_file(other)?,
        };
        let origin = Self { program: Program::EmDash, location, leaves: Leaves::default() };
        origin.having("_plugin_storage", &["plugin_id", "collection", "id", "data"]).await
    }

    /// Triggerfish's SQLite file. It may be the very file that holds the store.
    pub async fn triggerfish(file: impl AsRef<Path>) -> Result<Self> {
        let file = file.as_ref();
        let location = match file.to_str() {
            Some(text) if !file.exists() => Location::of_file(Locator::parse(text)?)?,
            _ => Location::File(file.to_owned()),
        };
        Self { program: Program::Triggerfish, location, leaves: Leaves::default() }
            .having("kv", &["key", "value"])
            .await
    }

    /// Leaves every plugin's settings in EmDash, for a site whose admin form goes on writing them.
    /// It is for the npm package.
    #[doc(hidden)]
    #[must_use]
    pub fn leave_settings(mut self) -> Self {
        self.leaves.settings = true;
        self
    }

    /// Leaves a plugin's key-value store in EmDash, and moves its collections alone.
    /// It is for the npm package.
    #[doc(hidden)]
    #[must_use]
    pub fn leave_kv_of(mut self, plugin: &str) -> Self {
        self.leaves.kv_of.insert(plugin.to_owned());
        self
    }

    async fn having(self, table: &'static str, columns: &[&str]) -> Result<Self> {
        let source = self.snapshot().await?;
        if !source.has(table, columns).await? {
            let (name, program, columns) = (&source.name, self.program, columns.join(", "));
            let message =
                format!("{name} is not {program:?}'s: it has no table {table}({columns})");
            return Err(Error::new(ErrorKind::InvalidConfig, message));
        }
        Ok(self)
    }

    pub(super) async fn snapshot(&self) -> Result<Source> {
        let (executor, dialect, name): (_, &dyn Dialect, _) = match &self.location {
            Location::File(path) => {
                let snapshot = Snapshot::of_file(path.clone()).await;
                (snapshot.map(|file| Arc::new(file) as _), &sql::SQLITE, format!("{path:?}"))
            }
            Location::Server(server, dialect) => {
                let snapshot = server.snapshot().await;
                let snapshot = snapshot.map(|held| held.unwrap_or_else(|| Arc::clone(server) as _));
                (snapshot, *dialect, "the source database".to_owned())
            }
        };
        let executor = executor.map_err(|fault| unreadable(&name, fault.into()))?;
        Ok(Source { executor, sql: Foreign(dialect), name })
    }

    /// Starts a transaction that writes, on a connection of its own even if a store is in this database.
    pub(super) async fn begin(&self) -> Result<(Option<Sqlite>, Arc<dyn Session>, Source)> {
        let (file, transaction, dialect): (_, _, &dyn Dialect) = match &self.location {
            Location::File(path) => {
                let (path, timeout) = (Some(path.clone()), Tuning::default().timeout);
                let settings =
                    Settings { path, create: false, sync: true, timeout, patience: timeout };
                let file = Sqlite::open(settings).await?;
                let transaction = file.begin(None).await?;
                (Some(file), transaction, &sql::SQLITE)
            }
            Location::Server(server, dialect) => (None, server.begin(None).await?, *dialect),
        };
        let (executor, name) = (Arc::clone(&transaction) as _, "the site's database".to_owned());
        Ok((file, transaction, Source { executor, sql: Foreign(dialect), name }))
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Origin").field("program", &self.program).finish_non_exhaustive()
    }
}

/// Leaves out the advice, which is meant for a store.
fn unreadable(name: &str, error: Error) -> Error {
    Error::new(error.kind(), format!("cannot read {name}: {}", error.message()))
}

impl Source {
    pub(super) async fn read(&self, read: Read) -> Result<Rows> {
        self.executor.read(read).await.map_err(|fault| unreadable(&self.name, fault.into()))
    }

    pub(super) async fn write(&self, statement: Statement) -> Result<()> {
        let written = self.executor.write(vec![statement]).await.map(drop);
        written
            .map_err(|fault| Error::from(fault).context(format_args!("cannot write {}", self.name)))
    }

    pub(super) async fn has(&self, table: &'static str, columns: &[&str]) -> Result<bool> {
        let found = self.read(self.sql.columns(table)).await?;
        let has =
            |column: &&str| found.iter().any(|row| row.text(0).is_ok_and(|name| name == *column));
        Ok(columns.iter().all(has))
    }
}
