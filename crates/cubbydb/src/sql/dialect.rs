//! What differs between SQL engines.

use super::{Binder, Table};
use crate::backend::Statement;
use crate::json::Document;
use crate::key::Key;
use crate::manifest::FieldName;
use crate::query::{Patch, SortKey};

/// The pieces of SQL that the shared builders are put together from.
pub(crate) trait Dialect: Send + Sync {
    /// The character before a parameter's number.
    fn parameter_mark(&self) -> char;

    /// An expression whose order is that of a field's [`SortKey`].
    fn sort_key(&self, field: &FieldName) -> String;

    /// The same, in a form that the engine will not use to pick or bound an index.
    fn unindexed_sort_key(&self, field: &FieldName) -> String;

    /// A key that is not a string or a number, as a literal.
    fn constant(&self, key: &SortKey) -> Option<&'static str>;

    /// A string or a number, to compare with a sort key.
    fn operand(&self, binder: &mut Binder<'_>, key: &SortKey) -> String;

    /// What follows a sort key to test that it is one of `keys`.
    fn one_of(&self, binder: &mut Binder<'_>, keys: &[SortKey]) -> String;

    /// A table to read through the named index.
    fn through_index(&self, table: &str, index: &str) -> String;

    /// An expression that gives a new random revision for each row.
    fn new_revision(&self) -> &'static str;

    /// A condition that the row's id is one of a JSON array's.
    fn id_in(&self, ids: &str) -> String;

    /// The most bytes to put in a parameter that holds a list.
    fn list_bytes(&self) -> usize;

    /// A query that gives the `id` and `data` of each item, in order.
    fn items(&self, binder: &mut Binder<'_>, items: &[(Key, Document)]) -> String;

    /// The patched document, and the conditions under which the patch applies.
    fn patch(&self, binder: &mut Binder<'_>, patch: &Patch) -> (String, Vec<String>);

    /// The `data` column, or an error if it is over the limit.
    fn checked_data(&self) -> String;

    /// Creates a collection's table, without its declared indexes.
    fn create_table(&self, table: &Table) -> Vec<Statement>;
}
