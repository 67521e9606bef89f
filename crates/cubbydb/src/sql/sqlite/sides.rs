//! The tables that triggers keep beside a collection's own.

use crate::sql::objects::Object;
use crate::sql::words::first_state;
use crate::sql::{BuiltIndex, BuiltSearch, Dialect, Table};

/// The two triggers of an update give the same entries in either order. An update that brings no
/// revision is left to the one that then gives it one.
pub(super) fn entries(dialect: &dyn Dialect, table: &Table, index: &BuiltIndex) -> Vec<Object> {
    let (name, entries) = (table.name(), index.name());
    let columns: String = index.columns().map(|(_, column)| format!("{column} ANY, ")).collect();
    let columns = format!(
        "({columns}seq INTEGER, revision TEXT NOT NULL, PRIMARY KEY ({}, seq)) STRICT, WITHOUT ROWID",
        index.column_list()
    );
    let new = "(SELECT NEW.seq AS seq, NEW.revision AS revision, NEW.data AS data)";
    let enter = index.enter(dialect, new);
    let leave = format!("DELETE FROM {entries} WHERE -seq = -OLD.seq");
    let changed = format!("UPDATE ON {name} WHEN NEW.revision <> OLD.revision");
    let trigger = |suffix, event: &str, body: &str| {
        table.side_trigger(&entries, suffix, format!("AFTER {event} BEGIN {body}; END"))
    };
    vec![
        table.side_table(&entries, columns, None),
        table.entries_by_document(&entries),
        trigger("insert", &format!("INSERT ON {name}"), &enter),
        trigger("update", &changed, &enter),
        trigger("outdate", &changed, &format!("{leave} AND revision <> NEW.revision")),
        trigger("delete", &format!("DELETE ON {name}"), &leave),
    ]
}

pub(super) fn words(dialect: &dyn Dialect, table: &Table, search: &BuiltSearch) -> Vec<Object> {
    let (name, words, marks) = (table.name(), search.name(), search.marks());
    let columns = "(word TEXT, block INTEGER, content TEXT NOT NULL, PRIMARY KEY (word, block)) \
                   STRICT, WITHOUT ROWID";
    let state = first_state(search, dialect.new_revision());
    let trigger = |suffix, event: &str, rows: &str| {
        let body = format!("INSERT INTO {marks} (seq) {rows}");
        table.side_trigger(&words, suffix, format!("{event} ON {name} BEGIN {body}; END"))
    };
    vec![
        table.side_table(&words, columns.to_owned(), Some(state)),
        // A merge removes its marks by number after a while, so no later mark may have one of those.
        table.side_table(
            &marks,
            "(mark INTEGER PRIMARY KEY AUTOINCREMENT, seq INTEGER NOT NULL) STRICT".to_owned(),
            None,
        ),
        // SQLite tells no other trigger of the row that a `REPLACE` removes.
        trigger("replace", "BEFORE INSERT", &format!("SELECT seq FROM {name} WHERE id = NEW.id")),
        trigger("insert", "AFTER INSERT", "VALUES (NEW.seq)"),
        trigger(
            "update",
            "AFTER UPDATE OF seq, data",
            "SELECT NEW.seq UNION ALL SELECT OLD.seq WHERE OLD.seq <> NEW.seq",
        ),
        trigger("delete", "AFTER DELETE", "VALUES (OLD.seq)"),
    ]
}
