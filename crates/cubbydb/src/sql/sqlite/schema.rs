//! Tables and triggers. They use only what SQLite 3.37 knows, as the indexes do, so that an
//! operator's own `sqlite3` can write them.
//!
//! A trigger's body is one plain statement, since D1 may split any other in the wrong place.

use super::{NEW_REVISION, SqliteDialect, sides};
use crate::limits;
use crate::sql::objects::{Object, Purpose, Schema};
use crate::sql::{BuiltIndex, BuiltSearch, Dialect, Table};

const NOW: &str = "CAST(round((julianday('now') - 2440587.5) * 86400000) AS INTEGER)";

impl Schema for SqliteDialect {
    fn own_objects(&self, table: &Table) -> Vec<Object> {
        let name = table.name();
        // The document comes last, so that the other columns are read without its overflow pages.
        let columns = format!(
            "(seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, \
             revision TEXT NOT NULL DEFAULT ({NEW_REVISION}), \
             created_at INTEGER NOT NULL DEFAULT ({NOW}), updated_at INTEGER NOT NULL DEFAULT ({NOW}), \
             expires_at INTEGER, data TEXT NOT NULL) STRICT"
        );
        let revise = format!(
            "AFTER UPDATE ON {name} WHEN NEW.revision = OLD.revision \
             BEGIN UPDATE {name} SET revision = {NEW_REVISION}, updated_at = {NOW} WHERE seq = NEW.seq; END"
        );
        let mut objects = vec![table.itself(columns), table.expiry_index()];
        match table.queue {
            Some(_) => objects.extend(table.queue_indexes()),
            None => objects.push(table.trigger(Purpose::Base, "revise", revise)),
        }
        objects
    }

    fn entries(&self, table: &Table, index: &BuiltIndex) -> Vec<Object> {
        sides::entries(self, table, index)
    }

    fn words(&self, table: &Table, search: &BuiltSearch) -> Vec<Object> {
        sides::words(self, table, search)
    }

    fn meters(&self, table: &Table, indexed: Option<&str>) -> Vec<Object> {
        let (name, number) = (table.name(), table.number);
        let [new, old] = ["NEW", "OLD"].map(|row| {
            let [id, data] = ["id", "data"].map(|column| self.size(&format!("{row}.{column}")));
            let indexed =
                indexed.map(|sql| format!(" + (SELECT {sql} FROM (SELECT {row}.data AS data))"));
            format!("({id} + {data}{})", indexed.unwrap_or_default())
        });
        let meter = |suffix, event: &str, change: String| {
            let body = format!("UPDATE cubby_usage SET {change} WHERE number = {number}");
            table.trigger(
                Purpose::Meter,
                suffix,
                format!("AFTER {event} ON {name} BEGIN {body}; END"),
            )
        };
        vec![
            meter(
                "meter_insert",
                "INSERT",
                format!("records = records + 1, bytes = bytes + {new}"),
            ),
            meter(
                "meter_delete",
                "DELETE",
                format!("records = records - 1, bytes = bytes - {old}"),
            ),
            meter("meter_update", "UPDATE OF id, data", format!("bytes = bytes + {new} - {old}")),
        ]
    }

    // SQLite ends every index with the row's sequence by itself.
    fn index_columns(&self, keys: &str) -> String {
        keys.to_owned()
    }

    fn check_indexes(&self, table: &Table) -> crate::Result<()> {
        let weight = |index: &BuiltIndex| match (index.elements(), index.unique) {
            (Some(_), _) => limits::D1_ELEMENTS_WEIGHT * index.fields.len(),
            (None, Some(_)) => 3 * index.fields.len(),
            (None, None) => index.fields.len(),
        };
        let fields = table.indexes.iter().filter(|_| self.is_d1).map(weight).sum();
        limits::check(
            fields,
            limits::D1_INDEX_FIELDS,
            "fields in all of a collection's indexes on D1",
        )
    }

    fn reindex(&self, table: &Table) -> String {
        format!("REINDEX {}", table.name())
    }

    fn migrations(&self) -> &'static [&'static str] {
        &[include_str!("migrations/1.sql"), include_str!("migrations/2.sql")]
    }
}
