//! The statements of a scan, each of which reads a short stretch of a table.

use super::Binder;
use super::binder::all;
use super::read::Reads;
use crate::backend::{Effort, Read};
use crate::query::{Conditions, Direction, ScannedQuery};

impl Reads<'_> {
    /// For each of the next rows in creation order: its `seq`, its bytes, and 1 if it matches.
    pub(crate) fn stretch(&self, query: &ScannedQuery, after: Option<i64>, rows: usize) -> Read {
        let mut binder = Binder::new(self.dialect);
        let mut tests = Vec::from_iter(self.live(&mut binder));
        tests.extend(binder.conditions(self.table, &query.conditions, &[]));
        let (sign, direction) = match query.ties {
            Direction::Ascending => ('>', "ASC"),
            Direction::Descending => ('<', "DESC"),
        };
        let rest = after.map_or("true".into(), |seq| format!("seq {sign} {}", binder.integer(seq)));
        let (size, tests, rows) =
            (self.dialect.size("data"), all(&tests), binder.integer(rows as i64));
        let sql = format!(
            "SELECT seq, {size} AS size, CASE WHEN {tests} THEN 1 ELSE 0 END AS matches \
             FROM {} WHERE {rest} ORDER BY seq {direction} LIMIT {rows}",
            self.table.name()
        );
        Read::new(vec![binder.finish(sql)], Effort::Large)
    }

    /// `seq`, `id` and `data` of those of these documents that still match, in any order.
    pub(crate) fn scanned(&self, sequences: &[i64], conditions: &Conditions) -> Read {
        let mut binder = Binder::new(self.dialect);
        let rows = self.among(&mut binder, sequences, conditions);
        Read::new(vec![binder.finish(format!("SELECT seq, id, data FROM {rows}"))], Effort::Large)
    }
}
