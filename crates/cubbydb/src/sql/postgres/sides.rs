//! The tables that triggers keep beside a collection's own.

use super::NEW_REVISION;
use crate::sql::objects::Object;
use crate::sql::words::first_state;
use crate::sql::{BuiltIndex, BuiltSearch, Dialect, Table};

/// The events that change a table, and the rows that a trigger's function may read for each.
pub(super) const EVENTS: [(&str, &str); 4] = [
    ("insert", "REFERENCING NEW TABLE AS added"),
    ("update", "REFERENCING NEW TABLE AS added OLD TABLE AS removed"),
    ("delete", "REFERENCING OLD TABLE AS removed"),
    ("truncate", ""),
];

/// A trigger for each of the [`EVENTS`], which has `cubby_follow` run some statements.
pub(super) fn triggers(
    table: &Table,
    side: &str,
    statements: [&[&str]; 4],
) -> impl Iterator<Item = Object> {
    EVENTS.into_iter().zip(statements).map(move |((event, rows), statements)| {
        let quoted = statements.iter().map(|sql| format!("'{}'", sql.replace('\'', "''")));
        let (name, quoted) = (table.name(), quoted.collect::<Vec<_>>().join(", "));
        let time = if rows.is_empty() { "BEFORE" } else { "AFTER" };
        let definition = format!(
            "{time} {event} ON {name} {rows} FOR EACH STATEMENT EXECUTE FUNCTION cubby_follow({quoted})"
        );
        table.side_trigger(side, event, definition)
    })
}

/// No index is unique, so that a build and a writer never wait for each other.
pub(super) fn entries(dialect: &dyn Dialect, table: &Table, index: &BuiltIndex) -> Vec<Object> {
    let entries = index.name();
    let column = |(_, column)| format!("{column} text COLLATE \"C\" NOT NULL, ");
    let columns: String = index.columns().map(column).collect();
    let columns = format!("({columns}seq bigint NOT NULL, revision text NOT NULL)");
    // Statistics would mislead a cached plan, and a publication refuses deletes without an identity.
    let forget: String =
        index.columns().map(|(_, it)| format!("ALTER {it} SET STATISTICS 0, ")).collect();
    let settle = format!("ALTER TABLE {entries} {forget}REPLICA IDENTITY FULL");
    let mut objects = vec![
        table.side_table(&entries, columns, Some(settle)),
        table.side_index(&entries, "keys", &format!("({}, seq)", index.column_list())),
        table.entries_by_document(&entries),
    ];
    let enter = &index.enter(dialect, "added");
    let clear = &format!("DELETE FROM {entries}");
    let leave = &format!("{clear} WHERE -seq = ANY (ARRAY(SELECT -seq FROM removed))");
    objects.extend(triggers(table, &entries, [&[enter], &[leave, enter], &[leave], &[clear]]));
    objects
}

pub(super) fn words(table: &Table, search: &BuiltSearch) -> Vec<Object> {
    let (words, marks) = (search.name(), search.marks());
    let columns =
        "(word text COLLATE \"C\", block bigint, content text NOT NULL, PRIMARY KEY (word, block))";
    let state = first_state(search, NEW_REVISION);
    let mark_columns =
        "(mark bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, seq bigint NOT NULL)";
    let mut objects = vec![
        table.side_table(&words, columns.to_owned(), Some(state)),
        table.side_table(&marks, mark_columns.to_owned(), None),
    ];
    let [added, both, removed, every] =
        ["added", "added UNION SELECT seq FROM removed", "removed", &table.name()]
            .map(|rows| format!("INSERT INTO {marks} (seq) SELECT seq FROM {rows}"));
    objects.extend(triggers(table, &words, [&[&added], &[&both], &[&removed], &[&every]]));
    objects
}
