//! What a plugin with a quota uses, and the test that keeps its writes within the caps.
//!
//! `cubby_usage` has rows for each metered table, which add up to its records and its bytes.

use super::write::Writes;
use super::{Binder, Dialect, Table};
use crate::backend::{Effort, Obstacle, Read, Statement};
use crate::key::Key;

pub(super) const CREATE: [&str; 2] = [
    "CREATE TABLE cubby_usage (number BIGINT NOT NULL, records BIGINT NOT NULL, \
     bytes BIGINT NOT NULL)",
    "CREATE INDEX cubby_usage_number ON cubby_usage (number)",
];

/// Each of a plugin's tables as `c`, with its usage as `u`. The plugin's id follows.
const OF_PLUGIN: &str = "FROM cubby_collections AS c \
    LEFT JOIN cubby_usage AS u ON u.number = c.number WHERE c.plugin =";

/// The triggers that keep up the usage of the table with this number.
pub(crate) struct Meter<'a> {
    pub(crate) dialect: &'a dyn Dialect,
    pub(crate) table: i64,
}

impl Meter<'_> {
    /// The number of each of a plugin's tables, and how many rows of usage it has.
    pub(crate) fn all_of(dialect: &dyn Dialect, plugin: &str) -> Read {
        let mut binder = Binder::new(dialect);
        let plugin = binder.text(plugin);
        let sql =
            format!("SELECT c.number, count(u.number) {OF_PLUGIN} {plugin} GROUP BY c.number");
        Read::new(vec![binder.finish(sql)], Effort::Unknown)
    }

    /// One row, with how far the meter is from the table's number of rows.
    pub(crate) fn error(&self) -> Read {
        let (number, table) = (self.table, self.table().name());
        let sql = format!(
            "SELECT CAST(coalesce(sum(records), 0) - (SELECT count(*) FROM {table}) AS BIGINT) \
             FROM cubby_usage WHERE number = {number}"
        );
        Read::new(vec![sql.into()], Effort::Large)
    }

    /// One write that makes the triggers and measures the table, whether or not it has a meter.
    pub(crate) fn install(&self) -> Vec<Statement> {
        let (number, table) = (self.table, self.table());
        let totals = totals(self.dialect, &table);
        let measure = format!("INSERT INTO cubby_usage SELECT {number}, {totals}");
        let triggers = self.dialect.create_meter(&table).into_iter().map(Statement::from);
        triggers.chain([self.forget(), measure.into()]).collect()
    }

    pub(crate) fn remove(&self) -> Vec<Statement> {
        let triggers = self.dialect.drop_meter(&self.table()).into_iter().map(Statement::from);
        triggers.chain([self.forget()]).collect()
    }

    pub(super) fn forget(&self) -> Statement {
        format!("DELETE FROM cubby_usage WHERE number = {}", self.table).into()
    }

    fn table(&self) -> Table {
        Table { number: self.table, indexes: Vec::new() }
    }
}

/// What follows `SELECT` to give the `records` and the `bytes` of a table's rows.
fn totals(dialect: &dyn Dialect, table: &Table) -> String {
    let (id, data, table) = (dialect.size("id"), dialect.size("data"), table.name());
    format!("count(*) AS records, coalesce(sum({id} + {data}), 0) AS bytes FROM {table}")
}

impl Writes<'_> {
    /// For a plugin with a quota, a condition that holds or else fails the statement.
    ///
    /// `change` gives a query for the `records` and `bytes` that the statement would store, and a
    /// condition for the rows that those replace.
    pub(super) fn fits(
        &self,
        binder: &mut Binder<'_>,
        change: impl FnOnce(&mut Binder<'_>) -> (String, String),
    ) -> Option<String> {
        let (plugin, quota) = self.quota?;
        let ((stored, replaced), plugin) = (change(binder), binder.text(plugin));
        let mut cases = format!("WHEN used.unmetered > 0 THEN {}", Obstacle::Unmetered.literal());
        for (unit, cap, obstacle) in [
            ("records", quota.records, Obstacle::RecordCap),
            ("bytes", quota.bytes, Obstacle::ByteCap),
        ] {
            let Some(cap) = cap else { continue };
            let (growth, mark) = (format!("stored.{unit} - replaced.{unit}"), obstacle.literal());
            cases += &format!(" WHEN {growth} > 0 AND used.{unit} + {growth} > {cap} THEN {mark}");
        }
        let totals = totals(self.dialect, self.table);
        Some(self.dialect.raise(&format!(
            "(SELECT CASE {cases} END FROM ({stored}) AS stored, \
             (SELECT {totals} WHERE {replaced}) AS replaced, \
             (SELECT sum(u.records) AS records, sum(u.bytes) AS bytes, \
             count(*) - count(u.number) AS unmetered {OF_PLUGIN} {plugin}) AS used)"
        )))
    }

    /// The same for one key. `document` gives what would be stored, or null if the step will not apply.
    pub(super) fn one_fits(
        &self,
        binder: &mut Binder<'_>,
        key: &Key,
        document: impl FnOnce(&mut Binder<'_>) -> String,
    ) -> Option<String> {
        self.fits(binder, |binder| {
            let (id, document) = (binder.text(key.as_str()), document(binder));
            let (id_size, size) = (self.dialect.size(&id), self.dialect.size("written"));
            let stored = format!(
                "SELECT count(written) AS records, coalesce(sum({id_size} + {size}), 0) AS bytes \
                 FROM (SELECT {document} AS written) AS one"
            );
            (stored, self.dialect.id_is(&id))
        })
    }
}
