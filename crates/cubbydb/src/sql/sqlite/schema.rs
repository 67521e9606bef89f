//! Tables and triggers. They use only what SQLite 3.37 knows, as the indexes do, so that an
//! operator's own `sqlite3` can write them.
//!
//! A trigger's body is one plain statement, since D1 may split any other in the wrong place.

use super::NEW_REVISION;
use crate::backend::Statement;
use crate::sql::{Dialect, Table};

const NOW: &str = "CAST(round((julianday('now') - 2440587.5) * 86400000) AS INTEGER)";

pub(super) fn create_table(table: &Table) -> Vec<Statement> {
    let name = table.name();
    // The document comes last, so that the other columns are read without its overflow pages.
    let create = format!(
        "CREATE TABLE {name} (seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, \
             revision TEXT NOT NULL DEFAULT ({NEW_REVISION}), \
             created_at INTEGER NOT NULL DEFAULT ({NOW}), updated_at INTEGER NOT NULL DEFAULT ({NOW}), \
             expires_at INTEGER, data TEXT NOT NULL) STRICT"
    );
    let revise = format!(
        "CREATE TRIGGER {name}_revise AFTER UPDATE ON {name} WHEN NEW.revision = OLD.revision \
             BEGIN UPDATE {name} SET revision = {NEW_REVISION}, updated_at = {NOW} WHERE seq = NEW.seq; END"
    );
    vec![create.into(), table.expiry_index().into(), revise.into()]
}

pub(super) fn create_meter(dialect: &dyn Dialect, table: &Table) -> Vec<String> {
    let (name, number) = (table.name(), table.number);
    let [new, old] = ["NEW", "OLD"].map(|row| {
        let [id, data] = ["id", "data"].map(|column| dialect.size(&format!("{row}.{column}")));
        format!("({id} + {data})")
    });
    let changes = [
        ("INSERT", format!("records = records + 1, bytes = bytes + {new}")),
        ("DELETE", format!("records = records - 1, bytes = bytes - {old}")),
        ("UPDATE OF id, data", format!("bytes = bytes + {new} - {old}")),
    ];
    let create = |(trigger, (event, change))| {
        format!(
            "CREATE TRIGGER IF NOT EXISTS {trigger} AFTER {event} ON {name} \
             BEGIN UPDATE cubby_usage SET {change} WHERE number = {number}; END"
        )
    };
    meter_triggers(table).into_iter().zip(changes).map(create).collect()
}

pub(super) fn meter_triggers(table: &Table) -> [String; 3] {
    ["insert", "delete", "update"].map(|event| format!("{}_meter_{event}", table.name()))
}
