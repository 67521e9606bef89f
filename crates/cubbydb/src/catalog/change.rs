//! The statements that take the catalog, and the objects that it calls for, from one state to another.

use std::collections::{BTreeMap, BTreeSet};

use super::{Catalog, Owner, PluginRecord, dropped, meters};
use crate::backend::Statement;
use crate::json;
use crate::sql::objects::{Kind, Object};
use crate::sql::{Binder, Dialect, Table};

/// Some owners' records before and after. A table is known by its number, so one that passes from one
/// owner to another stays as it is.
pub(super) struct Change<'a> {
    pub(super) dialect: &'a dyn Dialect,
    pub(super) before: &'a Catalog,
    /// Its next number is the first that the change has not taken.
    pub(super) after: &'a Catalog,
    /// What else to run, once the new objects exist and before the old ones go.
    pub(super) also: &'a [Statement],
}

impl Change<'_> {
    pub(super) fn is_empty(&self) -> bool {
        self.before.owners == self.after.owners && self.also.is_empty()
    }

    /// The whole change as one write, which is refused if the catalog has changed since it was read.
    /// Nothing is recorded before it exists, and nothing is dropped while it is recorded.
    pub(super) fn at_once(&self) -> Vec<Statement> {
        let mut statements = vec![self.reserve()];
        let new = self.only_in(self.after, self.before);
        let fills =
            self.changed_tables().into_iter().flat_map(|table| table.fills(self.dialect, &new));
        statements.extend(self.switch(&new, fills.collect()));
        let mut indexes = self.only_in(self.before, self.after);
        let kept = numbers(self.after);
        indexes.retain(|object| kept.contains(&object.table.number));
        statements.extend(indexes.iter().map(|index| index.drop(self.dialect).into()));
        statements
    }

    /// The change for a database that builds indexes beside its writers: a write that takes the
    /// numbers, the objects to build on tables that exist, and a write that does the rest. It leaves
    /// those that are no longer recorded.
    pub(super) fn in_steps(&self) -> (Statement, Vec<Object>, Vec<Statement>) {
        let new = self.only_in(self.after, self.before).into_iter();
        let existing = numbers(self.before);
        let (builds, rest): (_, Vec<_>) =
            new.partition(|object| existing.contains(&object.table.number));
        let mut finish = vec![fence(self.after.next_number + 1)];
        finish.extend(self.switch(&rest, Vec::new()));
        (self.reserve(), builds, finish)
    }

    /// The tables that are new, or have other indexes.
    pub(super) fn changed_tables(&self) -> Vec<&Table> {
        differing(self.after, self.before).into_iter().map(|(table, _)| table).collect()
    }

    pub(super) fn dropped_tables(&self) -> Vec<&Table> {
        let differing = differing(self.before, self.after).into_iter();
        differing.filter(|(_, twin)| twin.is_none()).map(|(table, _)| table).collect()
    }

    fn reserve(&self) -> Statement {
        advance(self.before.next_number, self.after.next_number + 1)
    }

    /// The objects that one side calls for and the other does not.
    fn only_in(&self, side: &Catalog, other: &Catalog) -> Vec<Object> {
        let mut objects = Vec::new();
        for (table, twin) in differing(side, other) {
            let shared = twin.map(|twin| twin.objects(self.dialect)).unwrap_or_default();
            objects.extend(table.objects(self.dialect).into_iter().filter(|object| {
                object.purpose.follows_catalog() && shared.iter().all(|s| s.name != object.name)
            }));
        }
        objects
    }

    /// Creates and fills these objects, writes the records, and drops the tables that nobody has any more.
    fn switch(&self, objects: &[Object], fills: Vec<String>) -> Vec<Statement> {
        let (before, after) = (&self.before.owners, &self.after.owners);
        let created = objects.iter().flat_map(Object::statements).chain(fills);
        let mut statements: Vec<_> = created.map(Statement::from).collect();
        // Old entries go first, since no two may have one number.
        for (owner, _) in before.iter().filter(|(owner, old)| after.get(owner) != Some(old)) {
            statements.extend(self.forget(owner));
        }
        for (owner, new) in after.iter().filter(|(owner, new)| before.get(owner) != Some(new)) {
            statements.extend(self.enter(owner, new));
        }
        statements.extend_from_slice(self.also);
        let gone = self.dropped_tables();
        let objects = gone.iter().flat_map(|table| table.objects(self.dialect));
        let tables: Vec<_> = objects.filter(|object| object.kind == Kind::Table).collect();
        for table in &tables {
            let rename = self.dialect.set_aside(table).filter(|_| tables.len() > dropped::AT_ONCE);
            statements.push(rename.unwrap_or_else(|| table.drop(self.dialect)).into());
        }
        statements.extend(gone.into_iter().map(meters::forget));
        statements
    }

    fn forget(&self, owner: &Owner) -> [Statement; 2] {
        ["cubby_collections WHERE plugin", "cubby_plugins WHERE id"]
            .map(|rows| self.statement(owner, |_, id| format!("DELETE FROM {rows} = {id}")))
    }

    fn enter(&self, owner: &Owner, record: &PluginRecord) -> Vec<Statement> {
        let tables = record.tables.iter().map(|(name, table)| {
            self.statement(owner, |binder, id| {
                let declared = u8::from(record.declared.contains(name));
                let indexes = binder.text(serde_json::json!(table.built()).to_string());
                let (name, number) = (binder.text(name.to_string()), binder.integer(table.number));
                format!(
                    "INSERT INTO cubby_collections (plugin, name, number, declared, indexes) \
                     VALUES ({id}, {name}, {number}, {declared}, {indexes})"
                )
            })
        });
        let itself = self.statement(owner, |binder, id| {
            let version =
                record.version.as_ref().map_or("NULL".to_owned(), |v| binder.text(v.to_string()));
            let secrets = record.secret_settings.iter().map(|name| json::quote(name));
            let (secrets, installed) =
                (binder.text(json::array(secrets)), u8::from(record.installed));
            format!(
                "INSERT INTO cubby_plugins (id, version, installed, secret_settings) \
                 VALUES ({id}, {version}, {installed}, {secrets})"
            )
        });
        tables.chain([itself]).collect()
    }

    /// A statement with the owner's id bound.
    fn statement(
        &self,
        owner: &Owner,
        sql: impl FnOnce(&mut Binder<'_>, &str) -> String,
    ) -> Statement {
        let mut binder = Binder::new(self.dialect);
        let id = binder.text(owner.to_string());
        let sql = sql(&mut binder, &id);
        binder.finish(sql)
    }
}

/// A write that is refused if the catalog has changed since it had this next number, and that makes
/// every change under way start again.
pub(crate) fn fence(next_number: i64) -> Statement {
    advance(next_number, next_number + 1)
}

/// Moves the catalog's next number on, unless someone else has.
fn advance(from: i64, to: i64) -> Statement {
    let sql = format!("UPDATE cubby_store SET next_number = {to} WHERE next_number = {from}");
    Statement { required: true, counted: true, ..sql.into() }
}

/// Each table of `side` that is not the same in `other`, with the one that has its number there.
fn differing<'c>(side: &'c Catalog, other: &'c Catalog) -> Vec<(&'c Table, Option<&'c Table>)> {
    let twins: BTreeMap<_, _> = other.tables().map(|(.., table)| (table.number, table)).collect();
    let pairs = side.tables().map(|(.., table)| (table, twins.get(&table.number).copied()));
    pairs.filter(|(table, twin)| Some(*table) != *twin).collect()
}

fn numbers(catalog: &Catalog) -> BTreeSet<i64> {
    catalog.tables().map(|(.., table)| table.number).collect()
}
