//! The statements that carry out a write's steps. Each sets a new revision itself. Those that may
//! create a row are in `insert`, and those that take a filter in `filtered`.

use super::binder::{all, live};
use super::dialect::StoredKeys;
use super::read::by_ids;
use super::{Binder, Dialect, Table};
use crate::backend::Statement;
use crate::json::Document;
use crate::key::{Key, Revision};
use crate::manifest::Index;

use crate::quota::Quota;
use crate::write::{Put, Step, Ttl};

/// Builds writes to one table at one moment.
pub(crate) struct Writes<'a> {
    pub(crate) dialect: &'a dyn Dialect,
    pub(crate) table: &'a Table,
    /// The indexes that a filter is planned by, and whether statements may name them.
    pub(crate) declared: &'a [Index],
    pub(crate) name_indexes: bool,
    /// Whether the table takes its documents' sort keys from the writer.
    pub(crate) brings_keys: bool,
    pub(crate) now: i64,
    /// Whether a write must take the place of an expired row with its id. Otherwise it may fail
    /// with [`Obstacle::Expired`](crate::backend::Obstacle::Expired), where that makes it cheaper.
    pub(crate) renews: bool,
    /// The plugin's id and its caps, if it has any.
    pub(crate) quota: Option<(&'a str, Quota)>,
    /// The most bytes that a patch may leave in a document.
    pub(crate) patched_bytes: usize,
}

/// The new values of a row's columns. Those left out stay as they are.
pub(super) struct Changes {
    pub(super) data: String,
    pub(super) keys: Option<String>,
    pub(super) expiry: Option<String>,
}

impl Writes<'_> {
    pub(crate) fn statements(&self, step: &Step) -> Vec<Statement> {
        let mut binder = Binder::new(self.dialect);
        let sql = match step {
            Step::Put(items) => return self.put(items),
            Step::Delete(keys) => return self.delete(keys),
            Step::DeleteWhere(conditions) => return self.delete_where(conditions),
            Step::UpdateWhere { conditions, patch, ttl } => {
                return vec![self.update_where(conditions, patch, *ttl)];
            }
            Step::Queue(step) => return self.queue_step(step),
            Step::Expire { key, ttl } => return vec![self.expire(key, *ttl)],
            Step::Check { key, expected } => return self.check(key, expected.as_ref()),
            Step::PutIf { put, expected: None } => self.create(&mut binder, put),
            Step::Upsert { edit, create } => self.upsert(&mut binder, edit, create),
            Step::PutIf { put: Put { key, document, ttl }, expected: Some(expected) } => {
                let data = binder.text(document.as_str());
                let test = binder.has_revision(key.as_str(), expected.as_str());
                let expiry = Some(self.expiry(&mut binder, *ttl));
                let keys = self.stored_keys().map(|keys| keys.of(&mut binder, document));
                self.update(&mut binder, key, Changes { data, keys, expiry }, &test, "revision")
            }
            Step::DeleteIf { key, expected } => {
                let rows = self.current(&mut binder, key, Some(expected));
                format!("DELETE FROM {rows} RETURNING 1")
            }
            Step::UpdateIf { edit, guard } => {
                let (data, mut tests) =
                    self.dialect.patch(&mut binder, &edit.patch, self.patched_bytes);
                tests.extend(binder.conditions(self.table, guard, &[]));
                let test = format!("{} AND {}", binder.id_is(edit.key.as_str()), all(&tests));
                let expiry = edit.ttl.map(|ttl| self.expiry(&mut binder, Some(ttl)));
                let result = self.dialect.patched_data(self.patched_bytes);
                let keys = self.stored_keys().map(|keys| keys.patched(&mut binder, &edit.patch));
                self.update(&mut binder, &edit.key, Changes { data, keys, expiry }, &test, &result)
            }
        };
        vec![Statement { required: true, ..binder.finish(sql) }]
    }

    /// What goes before several steps, where writers run side by side. It locks all their ids, table
    /// by table in the order given, so that two such writes cannot deadlock. `None` stands for any id.
    pub(crate) fn lock_all<'k>(
        dialect: &dyn Dialect,
        tables: impl Iterator<Item = (&'k Table, Option<Vec<&'k Key>>)>,
    ) -> Option<Statement> {
        let mut binder = Binder::new(dialect);
        let lock = |(table, keys): (_, Option<Vec<_>>)| {
            Some(format!("CAST({} AS INTEGER)", dialect.lock(&mut binder, table, keys.as_deref())?))
        };
        let locks: Vec<_> = tables.map(lock).collect::<Option<_>>()?;
        (!locks.is_empty()).then(|| binder.finish(format!("SELECT {}", locks.join(", "))))
    }

    /// Gives a row if the document was there.
    fn expire(&self, key: &Key, ttl: Option<Ttl>) -> Statement {
        let mut binder = Binder::new(self.dialect);
        let (table, stamp) = (self.table.name(), self.stamp(&mut binder));
        let (expiry, test) = (self.expiry(&mut binder, ttl), binder.id_is(key.as_str()));
        let live = live(&self.now(&mut binder));
        binder.finish(format!(
            "UPDATE {table} SET {stamp}, expires_at = {expiry} WHERE {test} AND {live} RETURNING 1"
        ))
    }

    /// Gives a row for each document: 1, or 0 if it had expired.
    fn delete(&self, keys: &[Key]) -> Vec<Statement> {
        let mut locked: Vec<_> = keys.iter().collect();
        by_ids(self.dialect, keys, |binder, ids| {
            let lock = self.lock(binder, &std::mem::take(&mut locked), false);
            let tests: Vec<_> = lock.into_iter().chain([ids]).collect();
            let (table, tests, live) = (self.table.name(), all(&tests), live(&self.now(binder)));
            format!("DELETE FROM {table} WHERE {tests} RETURNING CAST({live} AS INTEGER)")
        })
    }

    fn check(&self, key: &Key, expected: Option<&Revision>) -> Vec<Statement> {
        let mut binder = Binder::new(self.dialect);
        let rows = self.current(&mut binder, key, expected);
        let sql = match (expected, self.dialect.row_lock()) {
            (Some(_), lock) => format!("SELECT 1 FROM {rows} {}", lock.unwrap_or_default()),
            (None, None) => format!("SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM {rows})"),
            // An absent row cannot be locked, but others wait for one that was inserted, even after
            // it has been deleted again.
            (None, Some(_)) => {
                let put = Put { key: key.clone(), document: Document::placeholder(), ttl: None };
                let steps = [Step::PutIf { put, expected: None }, Step::Delete(vec![key.clone()])];
                let writes = Writes { quota: None, ..*self };
                return steps.iter().flat_map(|step| writes.statements(step)).collect();
            }
        };
        vec![Statement { required: true, only_reads: true, ..binder.finish(sql) }]
    }

    /// What follows `FROM` to give a key's row, unless it has expired or has another revision.
    pub(super) fn current(
        &self,
        binder: &mut Binder<'_>,
        key: &Key,
        revision: Option<&Revision>,
    ) -> String {
        let test = match revision {
            Some(revision) => binder.has_revision(key.as_str(), revision.as_str()),
            None => binder.id_is(key.as_str()),
        };
        format!("{} WHERE {test} AND {}", self.table.name(), live(&self.now(binder)))
    }

    /// Where writers run side by side, batches lock their ids in one order so that they cannot
    /// deadlock. An insert locks its id so that a unique index never takes two first writes of the
    /// same document for a clash.
    pub(super) fn lock(
        &self,
        binder: &mut Binder<'_>,
        keys: &[&Key],
        inserts: bool,
    ) -> Option<String> {
        let may_clash = inserts && self.table.has_unique_index();
        (keys.len() > usize::from(!may_clash))
            .then(|| self.dialect.lock(binder, self.table, Some(keys)))?
    }

    pub(super) fn stored_keys(&self) -> Option<&dyn StoredKeys> {
        self.dialect.stored_keys().filter(|_| self.brings_keys)
    }

    pub(super) fn now(&self, binder: &mut Binder<'_>) -> String {
        binder.now(self.now)
    }

    /// The assignments that every update makes.
    pub(super) fn stamp(&self, binder: &mut Binder<'_>) -> String {
        format!("revision = {}, updated_at = {}", self.dialect.new_revision(), self.now(binder))
    }

    pub(super) fn assignments(
        &self,
        binder: &mut Binder<'_>,
        Changes { data, keys, expiry }: Changes,
    ) -> String {
        let expiry = expiry.map(|expiry| format!(", expires_at = {expiry}"));
        let keys = keys.map(|keys| format!(", keys = {keys}"));
        let [expiry, keys] = [expiry, keys].map(Option::unwrap_or_default);
        format!("data = {data}, {}{expiry}{keys}", self.stamp(binder))
    }

    pub(super) fn expiry(&self, binder: &mut Binder<'_>, ttl: Option<Ttl>) -> String {
        ttl.map_or_else(|| "NULL".to_owned(), |ttl| binder.integer(ttl.after(self.now)))
    }

    fn update(
        &self,
        binder: &mut Binder<'_>,
        key: &Key,
        changes: Changes,
        test: &str,
        result: &str,
    ) -> String {
        let (table, live, data) = (self.table.name(), live(&self.now(binder)), &changes.data);
        let document =
            |_: &mut Binder<'_>| format!("(SELECT {data} FROM {table} WHERE {test} AND {live})");
        let fits = self.one_fits(binder, key, document).map(|fits| format!(" AND {fits}"));
        let (fits, changes) = (fits.unwrap_or_default(), self.assignments(binder, changes));
        format!("UPDATE {table} SET {changes} WHERE {test} AND {live}{fits} RETURNING {result}")
    }
}
