//! The statements that measure, check and compact a store.

mod postgres;
mod sqlite;

use std::time::Duration;

use super::index_bytes::IndexBytes;
use super::objects::Kind;
use super::{Binder, Dialect, Table};
use crate::backend::{Effort, Read, Row};
use crate::error::{Error, Result};

/// Records counted by one statement, which so stays far below any timeout.
pub(crate) const COUNTED_AT_ONCE: u64 = 50_000;

/// What an engine can tell about itself. Lists of statements are for [`Backend::run_apart`].
///
/// [`Backend::run_apart`]: crate::backend::Backend::run_apart
pub(crate) trait Inspect {
    /// The function that gives the place of one text in another.
    fn position(&self) -> &'static str;

    /// A query for the rows that [`Found::read`] reads.
    fn objects(&self) -> String;

    /// Whether the engine's account of an index is that of the statement `wanted`.
    fn is_same_index(&self, found: &str, wanted: &str) -> bool;

    /// A query for the other roles that may read or write the store's tables, where there are roles.
    fn grantees(&self) -> Option<String> {
        None
    }

    /// A query for the names of other programs' tables in the store's file, where it has a file.
    fn foreign_tables(&self) -> Option<String> {
        None
    }

    /// A query for the bytes that the store takes, and how many of those are unused, if known.
    fn disk_usage(&self) -> Option<String>;

    /// The engine's own check of the whole database. Each row but `ok` tells of damage.
    fn check_database(&self) -> Option<String> {
        None
    }

    /// If the engine needs an extension to check indexes: a query for the name of its function, which
    /// has no row when that is not at hand, and what to tell the operator then.
    fn index_checker(&self) -> Option<(String, &'static str)> {
        None
    }

    /// What the engine keeps of deleted rows, unless a compaction leaves nothing of them.
    #[cfg(feature = "operator")]
    fn keeps_deleted(&self) -> Option<&'static str>;

    /// Where the engine may keep samples of index keys: a query that has a row if it does, and the statement
    /// that removes ours.
    #[cfg(feature = "operator")]
    fn samples(&self) -> Option<[&'static str; 2]> {
        None
    }

    /// The statements that give unused space back, in runs, or why there is nothing to do. A run that
    /// ends in a row that does not start with 0 was held up, and is to be repeated.
    fn compact(&self, tables: &[&Table], wait: Duration) -> Result<Vec<Vec<String>>, &'static str>;
}

/// A table, an index, a trigger or a function as the engine has it.
pub(crate) struct Found {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    /// The table that it is or belongs to. A function has none.
    pub(crate) table: String,
    pub(crate) unique: bool,
    /// False for an index whose build did not finish, and for a trigger that is turned off.
    pub(crate) usable: bool,
    /// For an index, a statement that would create it.
    pub(crate) sql: String,
}

impl Found {
    /// From a row with these fields in order.
    pub(crate) fn read(row: Row<'_>) -> Result<Self> {
        let kind = Kind::named(row.text(0)?);
        Ok(Self {
            kind: kind.ok_or_else(|| Error::corrupt("its schema is unreadable"))?,
            name: row.text(1)?.to_owned(),
            table: row.text(2)?.to_owned(),
            unique: row.integer(3)? != 0,
            usable: row.integer(4)? != 0,
            // PostgreSQL has none for an index that is being dropped.
            sql: row.text(5).unwrap_or_default().to_owned(),
        })
    }
}

pub(crate) fn query(sql: String) -> Read {
    Read::new(vec![sql.into()], Effort::Large)
}

/// Fails if an index is out of order or lacks a row. `function` is from [`Inspect::index_checker`].
pub(crate) fn check_index(function: &str, index: &str) -> String {
    format!("SELECT {function}('{index}'::regclass, true)")
}

/// Counts the next records after the sequence `after`. Each row has a namespace, or `''` without
/// `by_namespace`, and then its live records, their bytes, its expired records, its last sequence,
/// and the bytes that the live ones have in indexes.
pub(crate) fn usage(
    dialect: &dyn Dialect,
    table: &Table,
    by_namespace: bool,
    now: i64,
    after: Option<i64>,
) -> Read {
    let mut binder = Binder::new(dialect);
    let (id, data) = (dialect.size("id"), dialect.size("data"));
    let indexed = IndexBytes::of(table).map_or("0".to_owned(), |bytes| bytes.in_row(dialect));
    let (table, now) = (table.name(), binder.integer(now));
    let name = match by_namespace {
        true => format!("rtrim(substr(id, 1, {}(id, ':')), ':')", dialect.position()),
        false => "''".to_owned(),
    };
    let rest = after.map_or("true".to_owned(), |seq| format!("seq > {}", binder.integer(seq)));
    let sql = format!(
        "SELECT name, sum(live) AS records, sum(live * size) AS bytes, \
         sum(1 - live) AS expired, max(seq) AS latest, CAST(sum(live * entries) AS BIGINT) AS entries \
         FROM (SELECT seq, {name} AS name, {id} + {data} AS size, {indexed} AS entries, \
         CASE WHEN expires_at <= {now} THEN 0 ELSE 1 END AS live \
         FROM {table} WHERE {rest} ORDER BY seq LIMIT {COUNTED_AT_ONCE}) AS part GROUP BY name"
    );
    Read::new(vec![binder.finish(sql)], Effort::Large)
}
