//! An index on an array's elements. No engine has one of its own, so it is a table of entries that
//! triggers keep, whoever writes.
//!
//! An entry has the index's sort keys, and the `seq` and `revision` of its document. One with another
//! revision than the document's counts for nothing. That lets a build copy rows that others are
//! changing, without locking any.

use super::index_bytes::{ENTRY, OTHER};
use super::read::Reads;
use super::{Binder, BuiltIndex, Dialect, Table};
use crate::backend::{Effort, Obstacle, Read};
use crate::limits;
use crate::manifest::Term;

/// The elements of a term's array, in a row that has the column `data`.
pub(crate) struct Elements {
    /// What follows `FROM` to give a row for each. It ends in a `WHERE` and a test.
    pub(super) rows: String,
    /// The sort key of the term's value in such a row.
    pub(super) key: String,
    /// The bytes of that value if it is a string, and else null.
    pub(super) size: String,
}

impl BuiltIndex {
    /// Each field, with the column of an entry that has its sort key.
    pub(super) fn columns(&self) -> impl Iterator<Item = (&Term, String)> {
        self.fields.iter().enumerate().map(|(at, term)| (term, format!("v{at}")))
    }

    pub(super) fn column_list(&self) -> String {
        self.columns().map(|(_, column)| column).collect::<Vec<_>>().join(", ")
    }

    /// A statement that enters the documents which `rows` gives, as a `FROM` would. It may stand in a
    /// trigger.
    pub(super) fn enter(&self, dialect: &dyn Dialect, rows: &str) -> String {
        format!(
            "INSERT INTO {} {}",
            self.name(),
            dialect.new_entries(&self.entries_of(dialect, rows))
        )
    }

    /// What follows `SELECT` to give their entries.
    fn entries_of(&self, dialect: &dyn Dialect, rows: &str) -> String {
        let Some(elements) = self.elements().map(|term| dialect.elements(term)) else {
            return String::new();
        };
        let (mut others, mut keys, mut sizes) = (String::new(), Vec::new(), String::new());
        for (term, column) in self.columns() {
            if term.has_elements() {
                keys.push(elements.key.clone());
            } else {
                others += &format!(", {} AS {column}", dialect.key_in_trigger(term));
                sizes += &format!(" + {}", dialect.string_size(term, OTHER));
                keys.push(column);
            }
        }
        let (mark, most) = (Obstacle::ElementBytes.literal(), limits::ELEMENT_BYTES);
        let bytes = format!("(SELECT count(*) FROM {}) * ({ENTRY}{sizes})", elements.rows);
        let fits = match sizes.is_empty() {
            true => "true".to_owned(),
            false => dialect.raise(&format!("(SELECT {mark} WHERE {bytes} > {most})")),
        };
        // The limit keeps the engine from working the document's keys out for each element.
        let documents = format!(
            "SELECT seq, revision, data{others} FROM {rows} WHERE {fits} LIMIT {} OFFSET 0",
            i64::MAX
        );
        format!(
            "{}, seq, revision FROM ({documents}) AS document CROSS JOIN {}",
            keys.join(", "),
            elements.rows
        )
    }

    /// Enters the documents that no trigger has, while others go on writing.
    pub(crate) fn fill_beside_writers(&self, dialect: &dyn Dialect, table: &Table) -> String {
        let (entries, table) = (self.name(), table.name());
        let rows = format!(
            "(SELECT * FROM {table} AS stored \
         WHERE (SELECT 1 FROM {entries} WHERE -seq = -stored.seq LIMIT 1) IS NULL) AS missing"
        );
        self.enter(dialect, &rows)
    }
}

impl Reads<'_> {
    /// A row, if the entries of the documents in `after + 1 ..= last` are not the ones that they call for.
    pub(crate) fn wrong_entry(&self, index: &BuiltIndex, after: i64, last: i64) -> Read {
        let mut binder = Binder::new(self.dialect);
        let (table, after, last) = (self.table.name(), binder.integer(after), binder.integer(last));
        let rows =
            format!("(SELECT * FROM {table} WHERE seq > {after} AND seq <= {last}) AS stored");
        let wanted = format!("SELECT {}", index.entries_of(self.dialect, &rows));
        let found = format!(
            "SELECT {}, seq, revision FROM {} AS entry WHERE -seq < -{after} AND -seq >= -{last} \
             AND revision = (SELECT revision FROM {table} WHERE seq = entry.seq)",
            index.column_list(),
            index.name(),
        );
        let only = |one, other| {
            binder.clone().finish(format!("SELECT 1 FROM ({one} EXCEPT {other}) AS wrong LIMIT 1"))
        };
        Read::new(vec![only(&wanted, &found), only(&found, &wanted)], Effort::Large)
    }
}
