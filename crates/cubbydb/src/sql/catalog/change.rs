//! The statements that take a plugin from one record to another. Loading, removing and purging are
//! all this one thing.

use std::collections::BTreeMap;

use super::PluginRecord;
use crate::backend::Statement;
use crate::json;
use crate::sql::read::unique_terms;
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

impl Change<'_> {
    /// One write, which is refused if the catalog has changed since it was read.
    pub(crate) fn statements(&self) -> Vec<Statement> {
        let (read, next) = self.numbers;
        let reserve = format!(
            "UPDATE cubby_store SET next_number = {next} WHERE next_number = {read} RETURNING 1"
        );
        let mut statements = vec![Statement { required: true, ..reserve.into() }];
        let (old_indexes, new_indexes) = (self.indexes(self.before), self.indexes(self.after));
        for table in missing_from(self.before, self.after) {
            statements.extend(self.dialect.create_table(table));
        }
        for name in old_indexes.keys().filter(|name| !new_indexes.contains_key(*name)) {
            statements.push(format!("DROP INDEX IF EXISTS {name}").into());
        }
        for (_, create) in
            new_indexes.into_iter().filter(|(name, _)| !old_indexes.contains_key(name))
        {
            statements.push(create.into());
        }
        for table in missing_from(self.after, self.before) {
            statements.push(format!("DROP TABLE IF EXISTS {}", table.name()).into());
        }
        statements.extend(self.record());
        statements
    }

    /// The statement that creates each index of a record, by the index's name.
    fn indexes(&self, record: &PluginRecord) -> BTreeMap<String, String> {
        let mut indexes = BTreeMap::new();
        for table in record.tables.values() {
            let on = table.name();
            for index in &table.indexes {
                let (keys, scalars) = unique_terms(self.dialect, index);
                // SQLite ends every index with the row's sequence by itself.
                indexes.insert(
                    index.name(),
                    format!("CREATE INDEX {} ON {on} ({keys})", index.name()),
                );
                if let Some(name) = index.unique_name() {
                    let create =
                        format!("CREATE UNIQUE INDEX {name} ON {on} ({keys}) WHERE {scalars}");
                    indexes.insert(name, create);
                }
            }
        }
        indexes
    }

    /// Replaces the plugin's rows in the catalog.
    fn record(&self) -> Vec<Statement> {
        let mut statements = vec![
            self.statement(|_, id| format!("DELETE FROM cubby_collections WHERE plugin = {id}")),
            self.statement(|_, id| format!("DELETE FROM cubby_plugins WHERE id = {id}")),
        ];
        let record = self.after;
        if record.tables.is_empty() {
            return statements;
        }
        statements.push(self.statement(|binder, id| {
            let version =
                record.version.as_ref().map_or("NULL".to_owned(), |v| binder.text(v.to_string()));
            let secrets = binder
                .text(json::array(record.secret_settings.iter().map(|name| json::quote(name))));
            format!(
                "INSERT INTO cubby_plugins VALUES ({id}, {version}, {}, {secrets})",
                u8::from(record.installed)
            )
        }));
        statements.extend(record.tables.iter().map(|(name, table)| {
            self.statement(|binder, id| {
                let declared = u8::from(record.declared.contains(name));
                let indexes = binder.text(serde_json::json!(table.indexes).to_string());
                let (name, number) = (binder.text(name), binder.integer(table.number));
                format!("INSERT INTO cubby_collections VALUES ({id}, {name}, {number}, {declared}, {indexes})")
            })
        }));
        statements
    }

    /// A statement with the plugin's id bound.
    fn statement(&self, sql: impl FnOnce(&mut Binder<'_>, &str) -> String) -> Statement {
        let mut binder = Binder::new(self.dialect);
        let id = binder.text(self.plugin);
        let sql = sql(&mut binder, &id);
        binder.finish(sql)
    }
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
