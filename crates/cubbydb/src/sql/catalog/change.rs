//! The statements that take a plugin from one record to another. Loading, removing and purging are
//! all this one thing.

use std::collections::BTreeMap;

use super::PluginRecord;
use crate::backend::Statement;
use crate::json;
use crate::sql::read::unique_terms;
use crate::sql::usage::Meter;
use crate::sql::{Binder, Dialect, Table};

/// A plugin's record before and after. A record without tables stands for no record.
pub(crate) struct Change<'a> {
    pub(crate) dialect: &'a dyn Dialect,
    pub(crate) plugin: &'a str,
    pub(crate) before: &'a PluginRecord,
    pub(crate) after: &'a PluginRecord,
    /// The catalog's next number when `before` was read, and the one it has after this change.
    pub(crate) numbers: (i64, i64),
}

/// An index of the database, as opposed to one of a manifest.
pub(crate) struct IndexDefinition {
    pub(crate) table: String,
    unique: bool,
    /// What follows `CREATE INDEX`.
    rest: String,
}

impl IndexDefinition {
    /// `how` is empty or `CONCURRENTLY`.
    pub(crate) fn create(&self, how: &str) -> String {
        format!("CREATE {}INDEX {how} {}", if self.unique { "UNIQUE " } else { "" }, self.rest)
    }
}

impl Change<'_> {
    /// The whole change as one write, which is refused if the catalog has changed since it was read.
    /// Nothing is recorded before it exists, and nothing is dropped while it is recorded.
    pub(crate) fn at_once(&self) -> Vec<Statement> {
        let (read, next) = self.numbers;
        let mut statements = vec![advance(read, next)];
        statements.extend(self.switch(|_| true));
        let (old, new) = (self.indexes(self.before), self.indexes(self.after));
        let dropped = old.keys().filter(|name| !new.contains_key(*name));
        statements.extend(dropped.map(|name| format!("DROP INDEX IF EXISTS {name}").into()));
        statements
    }

    /// The change for a database that builds indexes beside its writers: a write that takes the
    /// numbers, the indexes to build on tables that exist, and a write that does the rest. It leaves
    /// the indexes that are no longer recorded.
    pub(crate) fn in_steps(&self) -> (Statement, Vec<IndexDefinition>, Vec<Statement>) {
        let (read, next) = self.numbers;
        let exists = |index: &IndexDefinition| {
            self.before.tables.values().any(|table| table.name() == index.table)
        };
        let finish =
            [advance(next, next + 1)].into_iter().chain(self.switch(|index| !exists(index)));
        (advance(read, next), self.new_indexes().filter(exists).collect(), finish.collect())
    }

    /// A write that is refused if the catalog has changed since it had this next number, and that
    /// makes every change under way start again.
    pub(crate) fn fence(next_number: i64) -> Statement {
        advance(next_number, next_number + 1)
    }

    /// Each index of a record, by its name.
    pub(crate) fn indexes(&self, record: &PluginRecord) -> BTreeMap<String, IndexDefinition> {
        let mut indexes = BTreeMap::new();
        for table in record.tables.values() {
            let mut add = |name: String, unique, columns| {
                let rest = format!("{name} ON {} {columns}", table.name());
                indexes.insert(name, IndexDefinition { table: table.name(), unique, rest });
            };
            for index in &table.indexes {
                let (keys, scalars) = unique_terms(self.dialect, index);
                add(index.name(), false, format!("({})", self.dialect.index_columns(&keys)));
                if let Some(name) = index.unique_name() {
                    add(name, true, format!("({keys}) WHERE {scalars}"));
                }
            }
        }
        indexes
    }

    fn new_indexes(&self) -> impl Iterator<Item = IndexDefinition> {
        let old = self.indexes(self.before);
        self.indexes(self.after)
            .into_iter()
            .filter(move |(name, _)| !old.contains_key(name))
            .map(|(_, index)| index)
    }

    /// Creates the new tables and some of the new indexes, records the plugin, and drops old tables.
    fn switch(&self, builds: impl Fn(&IndexDefinition) -> bool) -> Vec<Statement> {
        let tables = missing_from(self.before, self.after)
            .flat_map(|table| self.dialect.create_table(table));
        let indexes = self.new_indexes().filter(builds).map(|index| index.create("").into());
        let drop = |table: &Table| {
            let usage = Meter { dialect: self.dialect, table: table.number }.forget();
            [format!("DROP TABLE IF EXISTS {}", table.name()).into(), usage]
        };
        tables
            .chain(indexes)
            .chain(self.record())
            .chain(missing_from(self.after, self.before).flat_map(drop))
            .collect()
    }

    /// Brings the plugin's rows in the catalog up to date.
    fn record(&self) -> Vec<Statement> {
        let record = self.after;
        if record.tables.is_empty() {
            return vec![
                self.statement(|_, id| {
                    format!("DELETE FROM cubby_collections WHERE plugin = {id}")
                }),
                self.statement(|_, id| format!("DELETE FROM cubby_plugins WHERE id = {id}")),
            ];
        }
        let collections = record.tables.iter().map(|(name, table)| {
            self.statement(|binder, id| {
                let declared = u8::from(record.declared.contains(name));
                let indexes = binder.text(serde_json::json!(table.indexes).to_string());
                let (name, number) = (binder.text(name), binder.integer(table.number));
                format!(
                    "INSERT INTO cubby_collections VALUES ({id}, {name}, {number}, {declared}, {indexes}) \
                     ON CONFLICT (plugin, name) DO UPDATE SET number = excluded.number, \
                     declared = excluded.declared, indexes = excluded.indexes"
                )
            })
        });
        let plugin = self.statement(|binder, id| {
            let version =
                record.version.as_ref().map_or("NULL".to_owned(), |v| binder.text(v.to_string()));
            let secrets = binder
                .text(json::array(record.secret_settings.iter().map(|name| json::quote(name))));
            format!(
                "INSERT INTO cubby_plugins VALUES ({id}, {version}, {}, {secrets}) \
                 ON CONFLICT (id) DO UPDATE SET version = excluded.version, \
                 installed = excluded.installed, secret_settings = excluded.secret_settings",
                u8::from(record.installed)
            )
        });
        collections.chain([plugin]).collect()
    }

    /// A statement with the plugin's id bound.
    fn statement(&self, sql: impl FnOnce(&mut Binder<'_>, &str) -> String) -> Statement {
        let mut binder = Binder::new(self.dialect);
        let id = binder.text(self.plugin);
        let sql = sql(&mut binder, &id);
        binder.finish(sql)
    }
}

/// Moves the catalog's next number on, unless someone else has.
fn advance(from: i64, to: i64) -> Statement {
    let sql =
        format!("UPDATE cubby_store SET next_number = {to} WHERE next_number = {from} RETURNING 1");
    Statement { required: true, ..sql.into() }
}

/// The tables of `source` that `record` lacks.
fn missing_from<'a>(
    record: &'a PluginRecord,
    source: &'a PluginRecord,
) -> impl Iterator<Item = &'a Table> {
    source
        .tables
        .iter()
        .filter(|(name, _)| !record.tables.contains_key(*name))
        .map(|(_, table)| table)
}
