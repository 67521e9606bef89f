//! The statements that sweeps, re-encryption and the listener run on a table.

use super::binder::runs;
use super::read::by_ids;
use super::{Binder, Dialect, Table};
use crate::backend::{Effort, Read, Statement};
use crate::json::{self, Document};
use crate::key::Key;

/// The tables that one statement looks at. D1 allows it 100 columns.
pub(crate) const TABLES: usize = 32;

/// A row's id, the revision that it was seen with, and the id of a row that keeps it.
type Unchanged<'a> = (&'a str, &'a str, Option<&'a str>);

pub(crate) struct Upkeep<'a> {
    pub(crate) dialect: &'a dyn Dialect,
    pub(crate) table: &'a Table,
}

impl Upkeep<'_> {
    pub(crate) fn clear(&self) -> Statement {
        format!("DELETE FROM {}", self.table.name()).into()
    }

    /// The `id` of each row that exists, in any order.
    pub(crate) fn existing(&self, keys: &[Key]) -> Read {
        let select =
            |_: &mut Binder<'_>, ids| format!("SELECT id FROM {} WHERE {ids}", self.table.name());
        Read::new(by_ids(self.dialect, keys, select), Effort::Unknown)
    }

    /// Removes each row that still has its revision and whose `unless` is no row's id. Each statement
    /// stands alone, and gives the ids that it removed.
    pub(crate) fn delete_unchanged(&self, removals: &[Unchanged<'_>]) -> Vec<Statement> {
        let (dialect, table) = (self.dialect, self.table.name());
        let statement = |run: &[Unchanged<'_>]| {
            let mut binder = Binder::new(dialect);
            let ids = binder.text(json::array(run.iter().map(|(id, ..)| json::quote(id))));
            let revisions = run.iter().map(|(id, revision, _)| (*id, *revision));
            let revisions = dialect.items(&binder.text(json::object_of_strings(revisions)));
            let leaders = run.iter().filter_map(|(id, _, unless)| Some((*id, (*unless)?)));
            let leaders = dialect.items(&binder.text(json::object_of_strings(leaders)));
            // `IS TRUE` makes PostgreSQL hash the list, where it might otherwise loop over it.
            binder.finish(format!(
                "DELETE FROM {table} WHERE {} \
                 AND ((id || ' ' || revision) IN (SELECT id || ' ' || data FROM ({revisions}) AS seen)) IS TRUE \
                 AND id NOT IN (SELECT id FROM ({leaders}) AS follower \
                 WHERE (SELECT 1 FROM {table} AS leader WHERE {}) = 1) RETURNING id",
                dialect.id_in(&ids),
                dialect.id_is("follower.data"),
            ))
        };
        // An id is sent three times, and an escape takes up to six bytes.
        let size = |(id, revision, unless): &Unchanged<'_>| {
            6 * (3 * id.len() + revision.len() + unless.map_or(0, str::len)) + 20
        };
        runs(removals, dialect.engine().list_bytes, size).map(statement).collect()
    }

    /// Replaces a row's data if it has this revision, and leaves its times. Gives its id.
    pub(crate) fn replace(&self, id: &str, revision: &str, document: &Document) -> Statement {
        let mut binder = Binder::new(self.dialect);
        let (data, test) = (binder.text(document.as_str()), binder.has_revision(id, revision));
        let (table, new) = (self.table.name(), self.dialect.new_revision());
        binder.finish(format!(
            "UPDATE {table} SET data = {data}, revision = {new} WHERE {test} RETURNING id"
        ))
    }

    /// One row, with the number of records that have expired by `now`.
    pub(crate) fn count_expired(&self, now: i64) -> Read {
        let mut binder = Binder::new(self.dialect);
        let (table, now) = (self.table.name(), binder.integer(now));
        let sql = format!("SELECT count(*) FROM {table} WHERE expires_at <= {now}");
        Read::new(vec![binder.finish(sql)], Effort::Unknown)
    }

    /// Removes at most `limit` expired records, and gives a row for each.
    pub(crate) fn delete_expired(&self, now: i64, limit: usize) -> Statement {
        let mut binder = Binder::new(self.dialect);
        let (table, now) = (self.table.name(), binder.integer(now));
        let some = format!("SELECT seq FROM {table} WHERE expires_at <= {now} LIMIT {limit}");
        // The test is repeated for a row that is renewed while the delete waits for it.
        let test = format!("seq IN ({some}) AND expires_at + 0 <= {now}");
        binder.finish(format!("DELETE FROM {table} WHERE {test} RETURNING seq"))
    }
}

/// One row, with the first expiry in each table, or null.
pub(crate) fn first_expiries(tables: &[&Table]) -> Read {
    one_row(tables.iter().map(|table| {
        format!("(SELECT min(expires_at) FROM {} WHERE expires_at IS NOT NULL)", table.name())
    }))
}

/// One row, with the text that each table's probe gives, or `''`.
pub(crate) fn probed(probes: &[(i64, String)]) -> Read {
    one_row(probes.iter().map(|(_, probe)| format!("coalesce({probe}, '')")))
}

/// A column for each of at most [`TABLES`] values.
fn one_row(values: impl Iterator<Item = String>) -> Read {
    let columns: Vec<_> = values.enumerate().map(|(at, it)| format!("{it} AS t{at}")).collect();
    Read::new(vec![format!("SELECT {}", columns.join(", ")).into()], Effort::Small)
}
