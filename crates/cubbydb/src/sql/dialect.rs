//! What differs between SQL engines.

use super::elements::Elements;
use super::feed::Feeds;
use super::inspect::Inspect;
use super::objects::Schema;
use super::page::Page;
use super::{Binder, Engine, Table};
use crate::backend::{Row, Statement};
use crate::json::Document;
use crate::key::Key;
use crate::manifest::Term;
use crate::query::{Condition, Patch, SortKey};

/// The pieces of SQL that the shared builders are put together from. The defaults are plain SQL.
pub(crate) trait Dialect: Schema + Feeds + Inspect + Send + Sync {
    /// The pieces that moving whole tables needs.
    #[cfg(feature = "archive")]
    fn bulk(&self) -> &'static dyn super::archive::Bulk;

    fn engine(&self) -> &Engine;

    /// The UTF-8 bytes in some text.
    fn size(&self, text: &str) -> String;

    /// A condition that holds if `mark` is null. Otherwise it fails the statement with that
    /// [`Obstacle`](crate::backend::Obstacle).
    fn raise(&self, mark: &str) -> String;

    // Sort keys.

    /// An expression whose order is that of the [`SortKey`] of a term without `[]`.
    fn sort_key(&self, term: &Term) -> String;

    /// The same, in a form that may stand in a trigger.
    fn key_in_trigger(&self, term: &Term) -> String {
        self.sort_key(term)
    }

    /// A sort key in a form that the engine will not use to pick or bound an index.
    fn unindexed(&self, key: &str) -> String;

    /// For a term with `[]`. All of it may stand in a trigger.
    fn elements(&self, term: &Term) -> Elements;

    /// A value to compare with a sort key. One that is not a string or a number is a literal.
    fn operand(&self, binder: &mut Binder<'_>, key: &SortKey) -> String;

    /// The sort key of the empty string as a literal. Numbers, and nothing else, come before it.
    fn least_string(&self) -> &'static str;

    /// What follows a sort key to test that it is one of a list's.
    fn one_of(&self, binder: &mut Binder<'_>, list: &Condition) -> String;

    /// What to select for a sort key, so that [`key_in`](Self::key_in) can read it exactly.
    fn key_out(&self, key: &str) -> String {
        key.to_owned()
    }

    fn key_in(&self, row: Row<'_>, column: usize) -> crate::Result<SortKey>;

    /// The bytes of a term's value if it is a string, and else `otherwise`.
    fn string_size(&self, term: &Term, otherwise: usize) -> String;

    /// Where a row has a column `keys`: how a writer fills it.
    fn stored_keys(&self) -> Option<&dyn StoredKeys> {
        None
    }

    // Ids.

    /// A condition that the row has this id.
    fn id_is(&self, id: &str) -> String {
        format!("id = {id}")
    }

    /// A condition that the row's id is one of a JSON array's.
    fn id_in(&self, ids: &str) -> String;

    /// The expressions of the unique index on ids.
    fn id_index(&self) -> String {
        "id".to_owned()
    }

    /// The start of an id that the index sorts by, if it does not hold whole ids.
    fn id_start(&self, _id: &str) -> Option<String> {
        None
    }

    // Reads.

    /// What follows `FROM` to give each string or number of a JSON array as `value`.
    fn listed(&self, array: &str) -> String;

    /// What follows a column to look up each value of a query in that column's index.
    fn in_query(&self, query: &str) -> String;

    /// What follows `FROM` to give, for each of some rows, those of a table that an index finds by a test.
    fn for_each(&self, rows: &str, table: &str, test: &str) -> String {
        format!("{rows} CROSS JOIN {table} WHERE {test}")
    }

    /// Tests that an index bounds, in a form that meets the rows in the order in which they are stored.
    fn in_stored_order(&self, _table: &Table, tests: Vec<String>) -> Vec<String> {
        tests
    }

    /// A table to read through the named index, where the engine can be told to.
    fn through_index(&self, table: &str, _index: &str) -> String {
        table.to_owned()
    }

    /// Statements whose rows, one after another, are the page's `id`, `data` and `seq`.
    fn page(&self, page: &Page<'_>) -> Vec<Statement>;

    /// The sum of a sort key's numbers. `numbers` is a `FILTER` clause for the rows that have one.
    fn total(&self, key: &str, numbers: &str) -> String;

    // Writes.

    /// An expression that gives a new random revision for each row.
    fn new_revision(&self) -> &'static str;

    /// A query that gives the `id` and `data` of each member of a JSON object, in order.
    fn items(&self, object: &str) -> String;

    /// What follows `INSERT INTO` a table of entries. `select` follows a `SELECT`, and may repeat a row.
    fn new_entries(&self, select: &str) -> String;

    /// A condition that always holds, and first waits for other writers of these ids, or of any.
    fn lock(&self, _: &mut Binder<'_>, _: &Table, _keys: Option<&[&Key]>) -> Option<String> {
        None
    }

    /// What follows a `SELECT` to keep its rows as they are, where writers run side by side.
    fn row_lock(&self) -> Option<&'static str> {
        None
    }

    /// What follows a `SELECT` to take for a change only the rows that no other writer has.
    fn skip_locked(&self) -> &'static str {
        ""
    }

    /// A query that gives a document as a row, for a patch to read.
    fn row_of(&self, document: &str) -> String {
        format!("SELECT {document} AS data")
    }

    /// The same for each `data` that a query gives.
    fn rows_of(&self, documents: &str) -> String {
        documents.to_owned()
    }

    /// An expression on a row, for the one that an upsert has met.
    fn of_conflicting(&self, _table: &str, expression: &str) -> String {
        expression.to_owned()
    }

    /// The patched document, and the conditions under which the patch applies.
    fn patch(
        &self,
        binder: &mut Binder<'_>,
        patch: &Patch,
        max_bytes: usize,
    ) -> (String, Vec<String>);

    /// The `data` column after a patch. Either this or the patch fails if it is too large.
    fn patched_data(&self, _max_bytes: usize) -> String {
        "data".to_owned()
    }
}

/// A column of sort keys, which the database works out for any writer that does not bring them.
pub(crate) trait StoredKeys: Sync {
    /// The column's value for a document.
    fn of(&self, binder: &mut Binder<'_>, document: &Document) -> String;

    /// As [`Dialect::items`], with the `keys` of each of these, its documents.
    fn items(&self, binder: &mut Binder<'_>, object: &str, documents: &[&Document]) -> String;

    /// The column's value after a patch.
    fn patched(&self, binder: &mut Binder<'_>, patch: &Patch) -> String;

    /// The name of a column for one term's key, if it can have one. An index on an expression cannot
    /// answer a count without the rows, and one on a column can.
    fn column(&self, term: &Term) -> Option<String>;

    /// An expression for the names of such columns in the table with this number, between spaces.
    fn columns_of(&self, number: &str) -> String;

    /// The term that such a column is for.
    fn term_in(&self, column: &str) -> Option<Term>;

    /// A query for the number of each of these tables that takes the column from the writer.
    fn among(&self, binder: &mut Binder<'_>, tables: &[i64]) -> String;

    /// What makes a table do so, but for its triggers. It gives up soon if the table is in use.
    fn hand_over(&self, table: &Table) -> Vec<String>;
}
