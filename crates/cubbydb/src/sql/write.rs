//! The statements that carry out a write's steps. Each sets a new revision itself.

use super::binder::{all, runs};
use super::read::by_ids;
use super::{Binder, Dialect, Table};
use crate::backend::Statement;
use crate::json::Document;
use crate::key::{Key, Revision};
use crate::write::Step;

/// Builds writes to one table at one moment.
pub(crate) struct Writes<'a> {
    pub(crate) dialect: &'a dyn Dialect,
    pub(crate) table: &'a Table,
    pub(crate) now: i64,
}

const REPLACE: &str = "DO UPDATE SET data = excluded.data, revision = excluded.revision, updated_at = excluded.updated_at";

impl Writes<'_> {
    pub(crate) fn statements(&self, step: &Step) -> Vec<Statement> {
        let table = self.table.name();
        let mut binder = Binder::new(self.dialect);
        let sql = match step {
            Step::Put(items) => return self.put(items),
            Step::Delete(keys) => {
                return by_ids(self.dialect, keys, |ids| {
                    format!("DELETE FROM {table} WHERE {ids} RETURNING 1")
                });
            }
            Step::PutIf { key, expected: None, document } => {
                let row = self.row(&mut binder, key, document);
                self.insert(&row, "DO NOTHING RETURNING revision")
            }
            Step::PutIf { key, expected: Some(expected), document } => {
                let (data, test) =
                    (binder.text(document.as_str()), has_revision(&mut binder, key, expected));
                self.update(&mut binder, &data, &test, "revision")
            }
            Step::DeleteIf { key, expected } => {
                format!(
                    "DELETE FROM {table} WHERE {} RETURNING 1",
                    has_revision(&mut binder, key, expected)
                )
            }
            Step::UpdateIf { key, guard, patch } => {
                let (data, mut tests) = self.dialect.patch(&mut binder, patch);
                tests.extend(binder.conditions(guard, &[]));
                let test = format!("id = {} AND {}", binder.text(key.as_str()), all(&tests));
                self.update(&mut binder, &data, &test, &self.dialect.checked_data())
            }
        };
        vec![Statement { required: true, ..binder.finish(sql) }]
    }

    fn put(&self, items: &[(Key, Document)]) -> Vec<Statement> {
        let statement = |run: &[(Key, Document)]| {
            let mut binder = Binder::new(self.dialect);
            let rows = match run {
                [(key, document)] => self.row(&mut binder, key, document),
                _ => {
                    let (items, now) =
                        (self.dialect.items(&mut binder, run), binder.integer(self.now));
                    let revision = self.dialect.new_revision();
                    // Without a WHERE, SQLite would take ON CONFLICT for the start of a join's ON.
                    format!(
                        "SELECT id, data, {revision}, {now}, {now} FROM ({items}) AS items WHERE true"
                    )
                }
            };
            binder.finish(self.insert(&rows, REPLACE))
        };
        let size = |(key, document): &(Key, Document)| key.listed_bytes() + document.as_str().len();
        runs(items, self.dialect.list_bytes(), size).map(statement).collect()
    }

    fn row(&self, binder: &mut Binder<'_>, key: &Key, document: &Document) -> String {
        let (id, data, now) =
            (binder.text(key.as_str()), binder.text(document.as_str()), binder.integer(self.now));
        format!("VALUES ({id}, {data}, {}, {now}, {now})", self.dialect.new_revision())
    }

    fn insert(&self, rows: &str, if_present: &str) -> String {
        let table = self.table.name();
        format!(
            "INSERT INTO {table} (id, data, revision, created_at, updated_at) {rows} ON CONFLICT (id) {if_present}"
        )
    }

    fn update(&self, binder: &mut Binder<'_>, data: &str, test: &str, result: &str) -> String {
        let (table, revision, now) =
            (self.table.name(), self.dialect.new_revision(), binder.integer(self.now));
        format!(
            "UPDATE {table} SET data = {data}, revision = {revision}, updated_at = {now} WHERE {test} RETURNING {result}"
        )
    }
}

fn has_revision(binder: &mut Binder<'_>, key: &Key, revision: &Revision) -> String {
    format!("id = {} AND revision = {}", binder.text(key.as_str()), binder.text(revision.as_str()))
}
