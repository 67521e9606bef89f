//! The seam between CubbyDB and a database. A backend runs statements; it does not know what they mean.

mod capacity;
#[cfg(feature = "d1")]
pub(crate) mod d1;
mod listener;
mod obstacle;
#[cfg(feature = "postgres")]
pub(crate) mod postgres;
mod rows;
pub(crate) mod sqlite;
mod tuning;
pub(crate) mod url;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
pub(crate) use capacity::{Capacity, no_turn};
pub(crate) use listener::{Heard, Listener};
pub(crate) use obstacle::Obstacle;
pub(crate) use rows::{Row, Rows};
pub(crate) use tuning::Tuning;

use crate::error::{Error, ErrorKind};
use crate::json::Document;
use crate::limits;

/// Plugins tell a clash by its message, and some know only this, SQLite's, spelling.
pub(crate) const UNIQUE_FAILED: &str = "UNIQUE constraint failed";

#[derive(Debug, Clone)]
pub(crate) enum Param {
    Integer(i64),
    /// Never holds U+0000: ids cannot, and JSON escapes it.
    Text(String),
}

#[derive(Debug, Clone)]
pub(crate) struct Statement {
    pub(crate) sql: String,
    pub(crate) params: Vec<Param>,
    /// In a write: unless this gives a row, or counts one, the whole write is undone. If it changes
    /// rows, it is counted or gives a row for each.
    pub(crate) required: bool,
    /// In a write: its result is one row, with the number of rows that it changed.
    pub(crate) counted: bool,
    /// In a write: it is a query, and changes nothing.
    #[cfg_attr(not(feature = "d1"), expect(dead_code))]
    pub(crate) only_reads: bool,
}

impl Statement {
    /// Whether this result undoes the write.
    fn is_unmet_by(&self, rows: &Rows) -> bool {
        let counts_none = |row: Row<'_>| self.counted && matches!(row.integer(0), Ok(0));
        self.required && rows.first().is_none_or(counts_none)
    }
}

impl From<String> for Statement {
    fn from(sql: String) -> Self {
        Self { sql, params: Vec::new(), required: false, counted: false, only_reads: false }
    }
}

/// Statements that read one snapshot, their rows joined in order, until there are enough.
#[derive(Debug)]
pub(crate) struct Read {
    pub(crate) statements: Vec<Statement>,
    pub(crate) max_rows: usize,
    pub(crate) max_bytes: usize,
    pub(crate) effort: Effort,
}

/// How much work a call is expected to be.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Effort {
    /// About as much as its rows, which are few.
    Small,
    /// It depends on how many documents match.
    Unknown,
    /// It follows the size of a collection.
    Large,
}

impl Read {
    pub(crate) fn new(statements: Vec<Statement>, effort: Effort) -> Self {
        Self { statements, max_rows: usize::MAX, max_bytes: usize::MAX, effort }
    }

    /// Whether to stop. The row that passes `max_bytes` is kept and is never the only one, so the
    /// caller can tell a full result from a cut one.
    pub(crate) fn is_satisfied_by(&self, rows: &Rows) -> bool {
        rows.len() >= self.max_rows || (rows.len() > 1 && rows.bytes() > self.max_bytes)
    }
}

/// Why statements failed, in the cases that the layers above act on.
#[derive(Debug, Clone)]
pub(crate) enum Fault {
    /// A unique index, named here, refused a row.
    Duplicate(String),
    MissingTable,
    MissingIndex,
    /// A patch would leave more bytes than its statement allows.
    DocumentTooLarge,
    Obstacle(Obstacle),
    Other(Error),
}

impl Fault {
    /// Whether a statement gave up waiting for a lock. Of the engines, only PostgreSQL says so.
    pub(crate) fn is_lock_timeout(&self) -> bool {
        matches!(self, Self::Other(error) if error.sql_state() == Some("55P03"))
    }

    /// Whether the write may have been applied in spite of this.
    pub(crate) fn is_in_doubt(&self) -> bool {
        matches!(self, Self::Other(error) if error.kind() == ErrorKind::OutcomeUnknown)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Duplicate(_) => Error::new(
                ErrorKind::UniqueViolation,
                format!("unique constraint failed ({UNIQUE_FAILED})"),
            ),
            Fault::MissingTable => Error::corrupt("a table is missing"),
            Fault::MissingIndex => Error::corrupt("an index is missing"),
            Fault::DocumentTooLarge => Document::too_large(),
            Fault::Obstacle(Obstacle::ElementBytes) => {
                let what = "bytes that a document repeats in an index on an array's elements";
                limits::exceeded(limits::ELEMENT_BYTES, what)
                    .with_suggestion("split the array between documents")
            }
            Fault::Obstacle(_) => Error::new(
                ErrorKind::Unavailable,
                "another process changed the plugin's tables meanwhile, and nothing was applied",
            ),
            Fault::Other(error) => error,
        }
    }
}

/// The rows of each statement of a write, unless it was undone.
pub(crate) type Written = Result<Vec<Rows>, Unmet>;

/// The position of the first required statement that gave no row.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Unmet(pub(crate) usize);

/// Runs statements, on a database or inside a transaction. Dropping a future leaves nothing half done.
#[async_trait]
pub(crate) trait Executor: Send + Sync {
    async fn read(&self, read: Read) -> Result<Rows, Fault>;

    /// Applies the statements in order, all or nothing.
    async fn write(&self, statements: Vec<Statement>) -> Result<Written, Fault>;

    /// For a job that writes batch after batch. It does on the caller's time the work that those leave
    /// behind, which would otherwise pile up and then hold every writer.
    async fn catch_up(&self) -> Result<(), Fault> {
        Ok(())
    }

    /// Whether a write that fails leaves no chance to send another.
    fn ends_on_failure(&self) -> bool {
        false
    }
}

/// An open transaction. Dropping it rolls it back.
#[async_trait]
pub(crate) trait Session: Executor {
    async fn commit(&self) -> Result<(), Fault>;
}

#[async_trait]
pub(crate) trait Backend: Executor {
    fn capacity(&self) -> Capacity;

    /// The rows of a read that the backend can finish at once, on the caller's thread. If it tries and
    /// the read proves to be large, it says so in its `effort`.
    async fn read_briefly(&self, _read: &mut Read) -> Option<Rows> {
        None
    }

    /// A write of a few small documents by their ids.
    async fn write_small(&self, statements: Vec<Statement>) -> Result<Written, Fault> {
        self.write(statements).await
    }

    /// Starts a transaction. With a time `limit` it is serializable, and must not be used after a
    /// failure. Without one it is an import, in which a failed write undoes only itself.
    async fn begin(&self, limit: Option<Duration>) -> Result<Arc<dyn Session>, Fault>;

    /// The database as it is now, for any number of reads, unless the backend cannot hold it still.
    #[cfg(feature = "archive")]
    async fn snapshot(&self) -> Result<Option<Arc<dyn Executor>>, Fault> {
        Ok(None)
    }

    /// A write that changes tables, indexes and the catalog. Its rows are not wanted.
    async fn change_schema(&self, statements: Vec<Statement>) -> Result<Written, Fault> {
        self.write(statements).await
    }

    fn online_indexes(&self) -> Option<&dyn OnlineIndexes> {
        None
    }

    /// A way to hear of other processes' commits, and of those whose caller has gone.
    fn listen(&self) -> Box<dyn Listener>;

    /// Runs statements in turn, on one connection that nothing else is using and for as long as they
    /// take. Gives the rows of the last, except on PostgreSQL.
    async fn run_apart(&self, statements: Vec<String>) -> Result<Rows, Fault> {
        self.read(Read::new(statements.into_iter().map(Into::into).collect(), Effort::Large)).await
    }

    /// The size of the database, where SQL cannot tell it.
    async fn files(&self) -> Result<Option<Files>, Fault> {
        Ok(None)
    }

    /// Waits for the writes in flight. Later calls fail.
    async fn close(&self) -> Result<(), Fault>;
}

/// Sizes in bytes.
pub(crate) struct Files {
    pub(crate) data: u64,
    pub(crate) wal: Option<u64>,
}

/// A database that builds and drops indexes while others write.
#[async_trait]
pub(crate) trait OnlineIndexes: Sync {
    /// Waits until nobody else is changing the catalog, and keeps them out until this is dropped.
    async fn lock(&self) -> Result<Box<dyn Send>, Fault>;

    /// Runs a statement that builds an index on `table`, which the server may finish without its caller.
    async fn build(&self, table: &str, sql: &str) -> Result<(), Fault>;

    /// The tables with a build that has not ended, even if its index is not to be seen yet.
    async fn tables_in_build(&self) -> Result<Vec<String>, Fault>;

    /// Runs a statement outside any transaction, for as long as it takes.
    async fn run(&self, sql: &str) -> Result<(), Fault>;

    /// Applies statements that keep writers out of a table for a moment. While they wait for it, they
    /// step aside again and again, so that nobody queues behind them for long.
    async fn between_writers(&self, statements: Vec<Statement>) -> Result<(), Fault>;

    /// The name of every index on these tables, finished or not, and of every trigger, each with its table.
    async fn objects_on(&self, tables: Vec<String>) -> Result<Vec<(String, String)>, Fault>;
}

fn past_deadline() -> Fault {
    Error::new(ErrorKind::Unavailable, "the transaction passed its deadline and was rolled back")
        .into()
}

/// The innermost cause of a driver's error, which says what happened and quotes no address.
#[cfg(any(feature = "postgres", feature = "d1"))]
fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// A variable of the environment. An empty one counts as unset.
#[cfg(any(feature = "postgres", feature = "d1"))]
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|text| !text.is_empty())
}

/// Whether a host's name or address is this machine's own.
#[cfg(any(feature = "postgres", feature = "d1"))]
fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}

fn closed() -> Fault {
    Error::new(ErrorKind::Failure, "the store is closed").into()
}

/// The error for a failure that has no class. The database's words may name tables, so they go
/// to the log and not to the caller.
fn failure(summary: &str, detail: &dyn std::fmt::Display) -> Error {
    tracing::error!(detail = ?detail.to_string(), "the database failed: {summary}");
    Error::new(ErrorKind::Failure, format!("the database failed: {summary}"))
}
