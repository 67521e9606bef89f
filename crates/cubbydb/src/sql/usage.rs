//! What a plugin with a quota uses, and the test that keeps its writes within the caps.
//!
//! `cubby_usage` has rows for each metered table, which add up to its records and its bytes. If the
//! quota counts indexes, one more row has minus the table's number, and as `records` the way of counting.

use super::index_bytes::IndexBytes;
use super::write::Writes;
use super::{Binder, Dialect, Table};
use crate::backend::Obstacle;
use crate::key::Key;

/// Each of a plugin's tables as `c`, with its usage as `u`. The plugin's id follows.
pub(crate) const OF_PLUGIN: &str = "FROM cubby_collections AS c \
    LEFT JOIN cubby_usage AS u ON u.number = c.number WHERE c.plugin =";

/// What follows `SELECT` to give the `records` and the `bytes` of a table's rows.
pub(crate) fn totals(
    dialect: &dyn Dialect,
    table: &Table,
    indexed: Option<&IndexBytes<'_>>,
) -> String {
    let (id, data, table) = (dialect.size("id"), dialect.size("data"), table.name());
    let indexed = indexed.map(|bytes| format!(" + {}", bytes.in_row(dialect))).unwrap_or_default();
    format!(
        "count(*) AS records, CAST(coalesce(sum({id} + {data}{indexed}), 0) AS BIGINT) AS bytes FROM {table}"
    )
}

impl Writes<'_> {
    /// How the table's indexes count towards the quota, if they do.
    fn indexed(&self) -> Option<IndexBytes<'_>> {
        self.quota
            .filter(|(_, quota)| quota.counts_indexes)
            .and_then(|_| IndexBytes::of(self.table))
    }

    /// The bytes that a document counts as, without its id.
    pub(super) fn charged(&self, document: &str) -> usize {
        document.len() + self.indexed().map_or(0, |indexed| indexed.in_document(document))
    }

    /// For a plugin with a cap on bytes, a condition that it has passed that.
    pub(super) fn is_over_quota(&self, binder: &mut Binder<'_>) -> Option<String> {
        let (plugin, quota) = self.quota?;
        let cap = quota.bytes?;
        Some(format!("(SELECT sum(u.bytes) {OF_PLUGIN} {}) > {cap}", binder.text(plugin)))
    }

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
        let indexed = self.indexed();
        if quota.counts_indexes {
            let (number, mark) = (self.table.number, Obstacle::Unmetered.literal());
            cases += &format!(
                " WHEN NOT EXISTS (SELECT 1 FROM cubby_usage WHERE number = -{number}) THEN {mark}"
            );
        }
        for (unit, cap, obstacle) in [
            ("records", quota.records, Obstacle::RecordCap),
            ("bytes", quota.bytes, Obstacle::ByteCap),
        ] {
            let Some(cap) = cap else { continue };
            let (growth, mark) = (format!("stored.{unit} - replaced.{unit}"), obstacle.literal());
            cases += &format!(" WHEN {growth} > 0 AND used.{unit} + {growth} > {cap} THEN {mark}");
        }
        let totals = totals(self.dialect, self.table, indexed.as_ref());
        Some(self.dialect.raise(&format!(
            "(SELECT CASE {cases} END FROM ({stored}) AS stored, \
             (SELECT {totals} WHERE {replaced}) AS replaced, \
             (SELECT sum(u.records) AS records, sum(u.bytes) AS bytes, \
             count(*) - count(u.number) AS unmetered {OF_PLUGIN} {plugin}) AS used)"
        )))
    }

    /// The same for a patch of the rows that `matches` gives, as a `FROM` would.
    pub(super) fn patches_fit(
        &self,
        binder: &mut Binder<'_>,
        patched: &str,
        matches: &str,
    ) -> Option<String> {
        // Only the growth is added up, so that the filter stands here once: D1 limits a statement's size.
        self.fits(binder, |_| {
            let indexed = self.indexed().map(|indexed| format!(" + {}", indexed.in_row(self.dialect)));
            let (size, indexed) = (self.dialect.size("data"), indexed.unwrap_or_default());
            let growth = format!(
                "SELECT 0 AS records, coalesce(sum({} - replaced), 0) AS bytes \
                 FROM (SELECT {patched} AS written, {size}{indexed} AS replaced FROM {matches}) AS each_match",
                self.charged_for_written()
            );
            (growth, "false".to_owned())
        })
    }

    /// [`charged`](Self::charged) as an expression on a document in the column `written`.
    fn charged_for_written(&self) -> String {
        let indexed = self.indexed().map(|indexed| {
            let (bytes, row) = (indexed.in_row(self.dialect), self.dialect.row_of("written"));
            format!(" + (SELECT {bytes} FROM ({row}) AS fresh)")
        });
        self.dialect.size("written") + &indexed.unwrap_or_default()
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
            let (id_size, size) = (self.dialect.size(&id), self.charged_for_written());
            let stored = format!(
                "SELECT count(written) AS records, coalesce(sum({id_size} + {size}), 0) AS bytes \
                 FROM (SELECT {document} AS written) AS one"
            );
            (stored, self.dialect.id_is(&id))
        })
    }
}
