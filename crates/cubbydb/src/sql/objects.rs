//! A table's objects in the database, as data. Loads, purges, restores, meters and checks all work
//! from this one list.

use std::fmt;

use super::read::unique_terms;
use super::{BuiltIndex, BuiltSearch, Dialect, Table};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Table,
    Index,
    Trigger,
    Function,
}

impl Kind {
    pub(crate) fn named(word: &str) -> Option<Self> {
        let all = [Self::Table, Self::Index, Self::Trigger, Self::Function];
        all.into_iter().find(|kind| kind.to_string() == word)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// When an object exists.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// As long as its table does.
    Base,
    /// While the catalog records the index.
    Declared,
    /// While the catalog records the index on elements, the search or the feed that triggers keep in it.
    Side,
    /// While the table's plugin has a quota.
    Meter,
    /// Once the table takes its sort keys from the writer.
    Keys,
}

impl Purpose {
    /// Whether the catalog alone says when such an object exists.
    pub(crate) fn follows_catalog(self) -> bool {
        matches!(self, Self::Base | Self::Declared | Self::Side)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Object {
    pub(crate) kind: Kind,
    pub(crate) purpose: Purpose,
    pub(crate) name: String,
    /// The collection's table, without its indexes.
    pub(crate) table: Table,
    /// The name of the table that it is or is on, which may be a side table.
    pub(crate) on: String,
    pub(crate) unique: bool,
    /// What follows its name in the statement that creates it.
    definition: String,
    /// What it needs that its `CREATE` cannot say.
    then: Option<String>,
}

/// What differs between engines in their tables, indexes and triggers.
pub(crate) trait Schema {
    /// The table itself, and then the objects that it has whatever its indexes are.
    fn own_objects(&self, table: &Table) -> Vec<Object>;

    /// The table of an index on elements, and then its indexes and triggers.
    fn entries(&self, table: &Table, index: &BuiltIndex) -> Vec<Object>;

    /// The tables of a search, and then its triggers.
    fn words(&self, table: &Table, search: &BuiltSearch) -> Vec<Object>;

    /// The triggers that keep the table's usage. `indexed` gives what a row counts beside its text.
    fn meters(&self, table: &Table, indexed: Option<&str>) -> Vec<Object>;

    /// The columns of an index on these sort keys, which must end in the creation sequence.
    fn index_columns(&self, keys: &str) -> String;

    /// Refuses indexes with which the table could not be written.
    fn check_indexes(&self, _table: &Table) -> crate::Result<()> {
        Ok(())
    }

    /// Where one transaction can drop only so many tables: how to set one aside for later, and a query
    /// for the names of those that have been.
    fn set_aside(&self, _table: &Object) -> Option<String> {
        None
    }

    fn tables_set_aside(&self) -> Option<String> {
        None
    }

    /// What names a trigger in a `DROP`.
    fn trigger_name(&self, trigger: &Object) -> String {
        trigger.name.clone()
    }

    /// Keeps other writers out of a table until the end of the transaction, where they run side by side.
    fn lock_table(&self, _table: &Table) -> Option<String> {
        None
    }

    /// Builds the indexes that are part of the table's own definition again.
    fn reindex(&self, table: &Table) -> String;

    /// The migrations' text, from format 0 on.
    fn migrations(&self) -> &'static [&'static str];

    /// The functions that the migrations have made.
    fn functions(&self) -> &'static [&'static str] {
        &[]
    }
}

impl Table {
    /// Every object that the table may have, in an order in which they can be created.
    pub(crate) fn objects(&self, dialect: &dyn Dialect) -> Vec<Object> {
        let mut objects = dialect.own_objects(self);
        objects.extend(dialect.meters(self, None));
        let declared = |name, unique, columns: String| Object {
            purpose: Purpose::Declared,
            name,
            ..self.own_index("", unique, &columns)
        };
        objects.extend(self.feed.iter().flat_map(|feed| dialect.feed(self, feed)));
        for search in &self.searches {
            objects.extend(dialect.words(self, search));
        }
        for index in &self.indexes {
            if index.elements().is_some() {
                objects.extend(dialect.entries(self, index));
                continue;
            }
            let (keys, scalars) = unique_terms(dialect, self, index);
            let columns = format!("({})", dialect.index_columns(&keys));
            objects.push(declared(index.name(), false, columns));
            if let Some(name) = index.unique_name() {
                objects.push(declared(name, true, format!("({keys}) WHERE {scalars}")));
            }
        }
        objects
    }

    /// The statements that enter every document into those of these objects that are tables of entries.
    pub(crate) fn fills(&self, dialect: &dyn Dialect, objects: &[Object]) -> Vec<String> {
        self.among(objects).map(|index| index.enter(dialect, &self.name())).collect()
    }

    /// The indexes on elements whose tables are among these objects.
    pub(crate) fn among(&self, objects: &[Object]) -> impl Iterator<Item = &BuiltIndex> {
        let is_listed =
            |index: &&BuiltIndex| objects.iter().any(|object| object.name == index.name());
        self.indexes.iter().filter(|index| index.elements().is_some()).filter(is_listed)
    }

    pub(super) fn itself(&self, definition: String) -> Object {
        let (kind, purpose, name) = (Kind::Table, Purpose::Base, self.name());
        let table = Table::bare(self.number);
        Object {
            kind,
            purpose,
            on: name.clone(),
            name,
            table,
            unique: false,
            definition,
            then: None,
        }
    }

    pub(super) fn side_table(
        &self,
        name: &str,
        definition: String,
        then: Option<String>,
    ) -> Object {
        let (name, on) = (name.to_owned(), name.to_owned());
        Object { purpose: Purpose::Side, name, on, then, ..self.itself(definition) }
    }

    pub(super) fn side_index(&self, side: &str, suffix: &str, columns: &str) -> Object {
        let object = self.side_table(side, format!("ON {side} {columns}"), None);
        Object { kind: Kind::Index, name: format!("{side}_{suffix}"), ..object }
    }

    /// Finds a document's entries. It is on `-seq`, so that no engine walks it for creation order.
    pub(super) fn entries_by_document(&self, entries: &str) -> Object {
        self.side_index(entries, "document", "((-seq))")
    }

    pub(super) fn side_trigger(&self, side: &str, suffix: &str, definition: String) -> Object {
        Object {
            name: format!("{side}_{suffix}"),
            ..self.trigger(Purpose::Side, suffix, definition)
        }
    }

    pub(super) fn own_index(&self, suffix: &str, unique: bool, columns: &str) -> Object {
        let table = self.name();
        let (name, definition) = (format!("{table}_{suffix}"), format!("ON {table} {columns}"));
        Object { kind: Kind::Index, name, unique, ..self.itself(definition) }
    }

    /// The index on the few rows that expire.
    pub(super) fn expiry_index(&self) -> Object {
        self.own_index("expiry", false, "(expires_at) WHERE expires_at IS NOT NULL")
    }

    pub(super) fn trigger(&self, purpose: Purpose, suffix: &str, definition: String) -> Object {
        let name = format!("{}_{suffix}", self.name());
        Object { kind: Kind::Trigger, purpose, name, ..self.itself(definition) }
    }
}

impl Object {
    pub(crate) fn create(&self) -> String {
        self.create_with("")
    }

    pub(super) fn unique(self) -> Self {
        Self { unique: true, ..self }
    }

    pub(super) fn followed_by(self, then: Option<String>) -> Self {
        Self { then, ..self }
    }

    /// Its `CREATE`, and whatever has to follow that.
    pub(crate) fn statements(&self) -> impl Iterator<Item = String> + use<> {
        [self.create()].into_iter().chain(self.then.clone())
    }

    /// For an index, on an engine that builds one beside writers.
    pub(crate) fn create_concurrently(&self) -> String {
        self.create_with("CONCURRENTLY ")
    }

    /// For a trigger that may exist already.
    pub(crate) fn replace(&self, dialect: &dyn Dialect) -> Vec<String> {
        match dialect.engine().replaces_triggers {
            true => vec![format!("CREATE OR REPLACE TRIGGER {} {}", self.name, self.definition)],
            false => vec![self.drop(dialect), self.create()],
        }
    }

    pub(crate) fn drop(&self, dialect: &dyn Dialect) -> String {
        let name =
            if self.kind == Kind::Trigger { dialect.trigger_name(self) } else { self.name.clone() };
        format!("DROP {} IF EXISTS {name}", self.keyword())
    }

    fn create_with(&self, how: &str) -> String {
        let unique = if self.unique { "UNIQUE " } else { "" };
        format!("CREATE {unique}{} {how}{} {}", self.keyword(), self.name, self.definition)
    }

    fn keyword(&self) -> String {
        self.kind.to_string().to_uppercase()
    }
}
