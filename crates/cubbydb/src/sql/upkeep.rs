//! The statements that sweeps and re-encryption run on a table.

use super::read::by_ids;
use super::{Binder, Dialect, Table};
use crate::backend::{Effort, Read, Statement};
use crate::json::Document;
use crate::key::Key;

/// At three parameters each, these stay within D1's 100.
const REMOVALS_PER_STATEMENT: usize = 32;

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

    /// Removes each `(id, revision, unless)` that still has the revision and for which there is no
    /// row with the id `unless`. Gives the ids removed.
    pub(crate) fn delete_unchanged(&self, rows: &[(&str, &str, Option<&str>)]) -> Vec<Statement> {
        let table = self.table.name();
        let statement = |rows: &[(&str, &str, Option<&str>)]| {
            let mut binder = Binder::new(self.dialect);
            let mut tests = Vec::new();
            for (id, revision, unless) in rows {
                let mut test = binder.has_revision(id, revision);
                if let Some(unless) = unless {
                    let other = binder.id_is(unless);
                    test +=
                        &format!(" AND NOT EXISTS (SELECT 1 FROM {table} AS other WHERE {other})");
                }
                tests.push(test);
            }
            binder.finish(format!(
                "DELETE FROM {table} WHERE ({}) RETURNING id",
                tests.join(") OR (")
            ))
        };
        rows.chunks(REMOVALS_PER_STATEMENT).map(statement).collect()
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
