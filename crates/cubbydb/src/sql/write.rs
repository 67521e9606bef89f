//! The statements that carry out a write's steps. Each sets a new revision itself.

use std::collections::HashSet;

use super::binder::{all, runs};
use super::read::by_ids;
use super::{Binder, Dialect, Table};
use crate::backend::Statement;
use crate::json::{self, Document};
use crate::key::Key;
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
                let mut locked: Vec<_> = keys.iter().collect();
                return by_ids(self.dialect, keys, |binder, ids| {
                    let lock = self.lock(binder, &std::mem::take(&mut locked), false);
                    let tests: Vec<_> = lock.into_iter().chain([ids]).collect();
                    format!("DELETE FROM {table} WHERE {} RETURNING 1", all(&tests))
                });
            }
            Step::PutIf { key, expected: None, document } => {
                let lock = self.lock(&mut binder, &[key], true);
                let row = self.row(&mut binder, key, document, lock);
                self.insert(&row, "DO NOTHING RETURNING revision")
            }
            Step::PutIf { key, expected: Some(expected), document } => {
                let (data, test) = (
                    binder.text(document.as_str()),
                    binder.has_revision(key.as_str(), expected.as_str()),
                );
                self.update(&mut binder, &data, &test, "revision")
            }
            Step::DeleteIf { key, expected } => {
                format!(
                    "DELETE FROM {table} WHERE {} RETURNING 1",
                    binder.has_revision(key.as_str(), expected.as_str())
                )
            }
            Step::UpdateIf { key, guard, patch } => {
                let (data, mut tests) = self.dialect.patch(&mut binder, patch);
                tests.extend(binder.conditions(guard, &[]));
                let test = format!("{} AND {}", binder.id_is(key.as_str()), all(&tests));
                self.update(&mut binder, &data, &test, &self.dialect.patched_data())
            }
        };
        vec![Statement { required: true, ..binder.finish(sql) }]
    }

    fn put(&self, items: &[(Key, Document)]) -> Vec<Statement> {
        // The first statement takes the locks of the whole batch.
        let mut locked: Vec<_> = items.iter().map(|(key, _)| key).collect();
        let statement = |run: &[(Key, Document)]| {
            let mut binder = Binder::new(self.dialect);
            let lock = self.lock(&mut binder, &std::mem::take(&mut locked), true);
            let rows = match run {
                [(key, document)] => self.row(&mut binder, key, document, lock),
                _ => {
                    // Each document goes as a string, so that the engine leaves its text as it is.
                    let members =
                        run.iter().map(|(key, document)| (key.as_str(), document.as_str()));
                    let items = self.dialect.items(&binder.text(json::object_of_strings(members)));
                    let (revision, now) = (self.dialect.new_revision(), binder.integer(self.now));
                    // Without a WHERE, SQLite would take ON CONFLICT for the start of a join's ON.
                    let test = all(lock.as_slice());
                    format!(
                        "SELECT id, data, {revision}, {now}, {now} FROM ({items}) AS items WHERE {test}"
                    )
                }
            };
            binder.finish(self.insert(&rows, REPLACE))
        };
        let size = |(key, document): &(Key, Document)| key.listed_bytes() + document.as_str().len();
        let runs = runs(items, self.dialect.list_bytes(), size);
        runs.flat_map(|run| self.upsertable(run)).map(statement).collect()
    }

    /// Splits a run before each repeated id, where one statement cannot take it. Dropping the earlier
    /// item would miss a unique clash that putting them in turn would meet.
    fn upsertable<'i>(&self, run: &'i [(Key, Document)]) -> Vec<&'i [(Key, Document)]> {
        if self.dialect.upserts_repeated_ids() {
            return vec![run];
        }
        let (mut parts, mut start, mut seen) = (Vec::new(), 0, HashSet::new());
        for (at, (key, _)) in run.iter().enumerate() {
            if !seen.insert(key.as_str()) {
                parts.push(&run[start..at]);
                (start, seen) = (at, HashSet::from([key.as_str()]));
            }
        }
        parts.push(&run[start..]);
        parts
    }

    /// Where writers run side by side, batches lock their ids in one order so that they cannot
    /// deadlock. An insert locks its id so that a unique index never takes two first writes of the
    /// same document for a clash.
    fn lock(&self, binder: &mut Binder<'_>, keys: &[&Key], inserts: bool) -> Option<String> {
        let may_clash = inserts && self.table.indexes.iter().any(|index| index.unique.is_some());
        (keys.len() > usize::from(!may_clash))
            .then(|| self.dialect.lock(binder, self.table, keys))?
    }

    fn row(
        &self,
        binder: &mut Binder<'_>,
        key: &Key,
        document: &Document,
        lock: Option<String>,
    ) -> String {
        let (id, data, now) =
            (binder.text(key.as_str()), binder.text(document.as_str()), binder.integer(self.now));
        let values = format!("{id}, {data}, {}, {now}, {now}", self.dialect.new_revision());
        lock.map_or_else(
            || format!("VALUES ({values})"),
            |lock| format!("SELECT {values} WHERE {lock}"),
        )
    }

    fn insert(&self, rows: &str, if_present: &str) -> String {
        let (table, id) = (self.table.name(), self.dialect.id_index());
        format!(
            "INSERT INTO {table} (id, data, revision, created_at, updated_at) {rows} ON CONFLICT ({id}) {if_present}"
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
