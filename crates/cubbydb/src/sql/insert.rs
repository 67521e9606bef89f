//! The writes that may create a row. Each is one upsert, which also takes the place of an expired row.

use std::collections::{HashMap, HashSet};

use super::Binder;
use super::binder::{all, runs};
use super::read::among;
use super::write::Writes;
use crate::backend::{Obstacle, Statement};
use crate::json::{self, Document};
use crate::key::Key;
use crate::write::{Edit, Put, Ttl};

const REPLACE: &str = "data = excluded.data, expires_at = excluded.expires_at";

/// Follows a table's name and a dot, to test the row that has the id of the one being inserted.
const EXPIRED: &str = "expires_at <= excluded.updated_at";

/// In a list with expiries, each document follows its own, or blanks, in this many characters.
pub(super) const EXPIRY_WIDTH: usize = 16;

pub(super) fn dated(time: Option<i64>, data: &str) -> String {
    format!("{:EXPIRY_WIDTH$}{data}", time.map_or(String::new(), |time| time.to_string()))
}

impl Writes<'_> {
    pub(super) fn put(&self, items: &[Put]) -> Vec<Statement> {
        // The first statement takes the locks of the whole batch.
        let mut locked: Vec<_> = items.iter().map(|put| &put.key).collect();
        let lists = 1 + usize::from(self.quota.is_some());
        let expiry = usize::from(items.iter().any(|put| put.ttl.is_some())) * EXPIRY_WIDTH / 2;
        let size =
            |put: &Put| lists * put.key.listed_bytes() + put.document.as_str().len() + expiry;
        let runs: Vec<_> = runs(items, self.dialect.engine().list_bytes, size).collect();
        let mut statements =
            Vec::from_iter((runs.len() > 1).then(|| self.batch_fits(items)).flatten());
        let is_tested = !statements.is_empty();
        for run in runs {
            for (at, part) in self.upsertable(run).into_iter().enumerate() {
                let mut binder = Binder::new(self.dialect);
                let lock = self.lock(&mut binder, &std::mem::take(&mut locked), true);
                let fits =
                    if at == 0 && !is_tested { self.all_fit(&mut binder, run) } else { None };
                let tests: Vec<_> = lock.into_iter().chain(fits).collect();
                let rows = match part {
                    [Put { key, document, ttl }] => {
                        let data = binder.text(document.as_str());
                        self.row(&mut binder, key, (&data, Some(document)), *ttl, &tests)
                    }
                    _ => self.rows(&mut binder, part, &tests),
                };
                let renews = part.iter().any(|put| put.ttl.is_some());
                statements.push(binder.finish(self.insert(&rows, REPLACE, "true", renews)));
            }
        }
        statements
    }

    /// Stores a document if its key is absent, and gives the revision.
    pub(super) fn create(&self, binder: &mut Binder<'_>, put: &Put) -> String {
        let Put { key, document, ttl } = put;
        let (data, lock) = (binder.text(document.as_str()), self.lock(binder, &[key], true));
        let fits = self.one_fits(binder, key, |binder| {
            let current = self.current(binder, key, None);
            format!("CASE WHEN NOT EXISTS (SELECT 1 FROM {current}) THEN {data} END")
        });
        let tests: Vec<_> = lock.into_iter().chain(fits).collect();
        let row = self.row(binder, key, (&data, Some(document)), *ttl, &tests);
        self.insert(&row, REPLACE, "false", true) + " RETURNING revision"
    }

    pub(super) fn upsert(&self, binder: &mut Binder<'_>, edit: &Edit, create: &Document) -> String {
        let (dialect, table, key) = (self.dialect, self.table.name(), &edit.key);
        let (patched, tests) = dialect.patch(binder, &edit.patch, self.patched_bytes);
        let (start, applies) = (dialect.row_of(&binder.text(create.as_str())), all(&tests));
        let created = format!("(SELECT {patched} FROM ({start}) AS start)");
        let lock = self.lock(binder, &[key], true);
        let fits = self.one_fits(binder, key, |binder| {
            let current = self.current(binder, key, None);
            format!(
                "CASE WHEN EXISTS (SELECT 1 FROM {current}) \
                 THEN (SELECT {patched} FROM {current} AND {applies}) ELSE {created} END"
            )
        });
        let tests: Vec<_> = lock.into_iter().chain(fits).collect();
        let row = self.row(binder, key, (&created, None), edit.ttl, &tests);

        let data = self.unless_expired("data", &dialect.of_conflicting(&table, &patched));
        let expiry = match edit.ttl {
            Some(_) => "excluded.expires_at".to_owned(),
            None => self.unless_expired("expires_at", &format!("{table}.expires_at")),
        };
        let changes = format!("data = {data}, expires_at = {expiry}");
        let applies = dialect.of_conflicting(&table, &applies);
        let insert = self.insert(&row, &changes, &applies, edit.ttl.is_some());
        format!("{insert} RETURNING {}", dialect.patched_data(self.patched_bytes))
    }

    /// Splits a run before each repeated id, where one statement cannot take it. Dropping the earlier
    /// item would miss a unique clash that putting them in turn would meet.
    fn upsertable<'i>(&self, run: &'i [Put]) -> Vec<&'i [Put]> {
        if self.dialect.engine().upserts_repeated_ids {
            return vec![run];
        }
        let (mut parts, mut start, mut seen) = (Vec::new(), 0, HashSet::new());
        for (at, Put { key, .. }) in run.iter().enumerate() {
            if !seen.insert(key.as_str()) {
                parts.push(&run[start..at]);
                (start, seen) = (at, HashSet::from([key.as_str()]));
            }
        }
        parts.push(&run[start..]);
        parts
    }

    /// Holds a batch of several statements against a quota as a whole, if its ids fit in one list.
    fn batch_fits(&self, items: &[Put]) -> Option<Statement> {
        if items.iter().map(|put| put.key.listed_bytes()).sum::<usize>()
            > self.dialect.engine().list_bytes
        {
            return None;
        }
        let mut binder = Binder::new(self.dialect);
        let fits = self.all_fit(&mut binder, items)?;
        Some(Statement { only_reads: true, ..binder.finish(format!("SELECT 1 WHERE {fits}")) })
    }

    /// A quota is held against what the items leave behind, in which the last with each id counts.
    fn all_fit(&self, binder: &mut Binder<'_>, items: &[Put]) -> Option<String> {
        self.fits(binder, |binder| {
            let last: HashMap<_, _> =
                items.iter().map(|put| (put.key.as_str(), put.document.as_str())).collect();
            let bytes = last.iter().map(|(id, data)| id.len() + self.charged(data)).sum();
            let [records, bytes] = [last.len(), bytes].map(|total| binder.integer(total as i64));
            let stored = format!("SELECT {records} AS records, {bytes} AS bytes");
            (stored, among(self.dialect, binder, last.into_keys()))
        })
    }

    /// `data` comes with its document, unless the database has to work that out.
    fn row(
        &self,
        binder: &mut Binder<'_>,
        key: &Key,
        (data, document): (&str, Option<&Document>),
        ttl: Option<Ttl>,
        tests: &[String],
    ) -> String {
        let (id, revision) = (binder.text(key.as_str()), self.dialect.new_revision());
        let (now, expiry) = (self.now(binder), self.expiry(binder, ttl));
        let keys = match (self.stored_keys(), document) {
            (Some(keys), Some(document)) => format!(", {}", keys.of(binder, document)),
            (Some(_), None) => ", NULL".to_owned(),
            (None, _) => String::new(),
        };
        let values = format!("{id}, {data}, {expiry}, {revision}, {now}, {now}{keys}");
        match tests {
            [] => format!("VALUES ({values})"),
            _ => format!("SELECT {values} WHERE {}", all(tests)),
        }
    }

    /// Each document goes as a string, so that the engine leaves its text as it is.
    fn rows(&self, binder: &mut Binder<'_>, items: &[Put], tests: &[String]) -> String {
        let members = items.iter().map(|put| (put.key.as_str(), put.document.as_str()));
        let (list, columns) = if items.iter().any(|put| put.ttl.is_some()) {
            let dated = members
                .zip(items)
                .map(|((id, data), put)| (id, dated(put.ttl.map(|ttl| ttl.after(self.now)), data)));
            let columns = format!(
                "substr(data, {EXPIRY_WIDTH} + 1), \
                 CAST(nullif(trim(substr(data, 1, {EXPIRY_WIDTH})), '') AS BIGINT)"
            );
            (json::object_of_strings(dated), columns)
        } else {
            (json::object_of_strings(members), "data, NULL".to_owned())
        };
        let (list, now) = (binder.text(list), self.now(binder));
        let (items, keys) = match self.stored_keys() {
            Some(keys) => {
                let documents: Vec<_> = items.iter().map(|put| &put.document).collect();
                (keys.items(binder, &list, &documents), ", keys")
            }
            None => (self.dialect.items(&list), ""),
        };
        // Without a WHERE, SQLite would take ON CONFLICT for the start of a join's ON.
        let (revision, test) = (self.dialect.new_revision(), all(tests));
        format!(
            "SELECT id, {columns}, {revision}, {now}, {now}{keys} FROM ({items}) AS items WHERE {test}"
        )
    }

    /// Inserts `rows`. One whose id is taken makes `changes` to that row, if it has expired or passes
    /// the test. An expired row becomes a new record, at the end of creation order.
    ///
    /// SQLite moves a row whenever a statement assigns its `seq`, even to the same value. There, a
    /// write that is not likely to meet an expired row leaves `seq` out, and fails if it does.
    fn insert(&self, rows: &str, changes: &str, test: &str, renews: bool) -> String {
        let (table, id) = (self.table.name(), self.dialect.id_index());
        let renews = renews || self.renews || !self.dialect.engine().avoids_assigning_seq;
        let (renewal, if_expired) = if renews {
            let [seq, created_at] = ["seq", "created_at"]
                .map(|column| self.unless_expired(column, &format!("{table}.{column}")));
            (format!(", seq = {seq}, created_at = {created_at}"), "true".to_owned())
        } else {
            (String::new(), self.dialect.raise(Obstacle::Expired.literal()))
        };
        // Keys that stay as they were are worked out by the database.
        let (keys, new_keys) = match self.stored_keys() {
            Some(_) if changes == REPLACE => (", keys", ", keys = excluded.keys"),
            Some(_) => (", keys", ""),
            None => ("", ""),
        };
        format!(
            "INSERT INTO {table} (id, data, expires_at, revision, created_at, updated_at{keys}) {rows} \
             ON CONFLICT ({id}) DO UPDATE SET {changes}{new_keys}, revision = excluded.revision, \
             updated_at = excluded.updated_at{renewal} \
             WHERE CASE WHEN {table}.{EXPIRED} THEN {if_expired} ELSE {test} END"
        )
    }

    /// `value`, or the column's value in the new row if the one with its id has expired.
    fn unless_expired(&self, column: &str, value: &str) -> String {
        format!("CASE WHEN {}.{EXPIRED} THEN excluded.{column} ELSE {value} END", self.table.name())
    }
}
