//! What the catalog records about an owner, and what it should record after a load.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use super::TableName;
use crate::manifest::{Additions, Declaration, Index, Manifest};
use crate::sql::{BuiltFeed, BuiltIndex, BuiltSearch, By, Table};

/// The version of a declaration that no manifest made, and that any manifest takes over from.
pub(crate) const REBUILT: &str = "0.0.0-0";

/// Gives a number that no table or index has had.
type Numbers<'a> = &'a mut dyn FnMut() -> i64;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct PluginRecord {
    pub(crate) version: Option<Version>,
    /// False once the plugin is removed, while its data stays.
    pub(crate) installed: bool,
    pub(crate) secret_settings: BTreeSet<String>,
    /// Every table, declared or not.
    pub(crate) tables: BTreeMap<TableName, Table>,
    pub(crate) declared: BTreeSet<TableName>,
}

impl From<&Declaration> for TableName {
    fn from(collection: &Declaration) -> Self {
        Self::Collection(collection.name.clone())
    }
}

impl PluginRecord {
    /// The manifest that this record was made from, with its collections in order of name.
    pub(crate) fn manifest(&self, id: &str) -> Manifest {
        self.declared_by(id, By::Plugin)
    }

    /// The same, or with [`By::Both`] one that has the host's additions too.
    pub(crate) fn declared_by(&self, id: &str, by: By) -> Manifest {
        let declared = self.tables.iter().filter(|(name, _)| self.declared.contains(*name));
        let declaration =
            |(name, table): (&TableName, &Table)| table.declaration(name.as_str(), by);
        Manifest {
            version: self.version.clone(),
            queues: declared
                .clone()
                .filter_map(|(name, table)| Some((name.as_str().to_owned(), table.queue?)))
                .collect(),
            collections: declared
                .filter(|(_, table)| table.queue.is_none())
                .map(declaration)
                .collect(),
            secret_settings: self.secret_settings.clone(),
            ..Manifest::named(id)
        }
    }

    /// The host's additions, for each collection that has any.
    pub(crate) fn additions(&self) -> BTreeMap<String, Additions> {
        let added = |(name, table): (&TableName, &Table)| {
            (name.to_string(), Additions(table.declaration("", By::Host)))
        };
        self.tables.iter().map(added).filter(|(_, additions)| !additions.is_empty()).collect()
    }

    /// This record with these as the host's additions to a collection.
    pub(crate) fn extended(
        mut self,
        name: &str,
        additions: &Additions,
        number: Numbers<'_>,
    ) -> Self {
        if let Some(table) = self.tables.get_mut(&TableName::Collection(name.to_owned())) {
            declare(table, By::Host, &additions.0, number);
        }
        self
    }

    /// The table of a collection that is declared.
    pub(crate) fn collection(&self, name: &str) -> Option<&Table> {
        let name = TableName::Collection(name.to_owned());
        self.tables.get(&name).filter(|_| self.declared.contains(&name))
    }

    /// The collections and then the queues that have a table and are no longer declared.
    pub(crate) fn retained(&self) -> impl Iterator<Item = &TableName> {
        self.tables.keys().filter(|name| **name != TableName::Kv && !self.declared.contains(*name))
    }

    /// Whether a migration made this up from the documents and indexes that it found.
    pub(crate) fn is_rebuilt(&self) -> bool {
        self.version.as_ref().is_some_and(|version| version.to_string() == REBUILT)
    }

    /// The recorded version, if it is higher than the manifest's. A missing version is the lowest.
    pub(crate) fn version_above(&self, manifest: &Manifest) -> Option<&Version> {
        self.version.as_ref().filter(|recorded| match &manifest.version {
            Some(loaded) => recorded.cmp_precedence(loaded).is_gt(),
            None => !self.is_rebuilt(),
        })
    }

    /// This record with a table for each of the manifest's collections, and no other change.
    pub(crate) fn with_tables(mut self, manifest: &Manifest, number: Numbers<'_>) -> Self {
        for name in [TableName::Kv].into_iter().chain(manifest.collections.iter().map(Into::into)) {
            self.tables.entry(name).or_insert_with(|| Table::bare(number()));
        }
        for (name, retries) in manifest.queues() {
            let table = || Table { queue: Some(retries), ..Table::bare(number()) };
            self.tables.entry(TableName::Queue(name.to_owned())).or_insert_with(table);
        }
        self
    }

    /// This record with what a lower version needs in order to work beside it: its tables, and the
    /// unique indexes of those collections that only it declares.
    pub(crate) fn hosting(self, manifest: &Manifest, number: Numbers<'_>) -> Self {
        let mut record = self.with_tables(manifest, number);
        for (name, table) in record.tables.iter_mut().filter(|t| !record.declared.contains(t.0)) {
            let wanted = declaration(manifest, name).into_iter().flat_map(Declaration::indexes);
            for index in wanted.filter(|index| index.unique) {
                add_index(table, By::Plugin, index, number);
            }
        }
        record
    }

    /// This record made to match the manifest. What stays keeps its number and its place.
    pub(crate) fn matching(self, manifest: &Manifest, number: Numbers<'_>) -> Self {
        let mut tables = self.with_tables(manifest, number).tables;
        for (name, table) in &mut tables {
            if table.queue.is_some() {
                table.queue = manifest.queues.get(name.as_str()).copied().or(table.queue);
                continue;
            }
            // A process of the previous version may still write to an undeclared collection, and must be
            // held to its unique indexes.
            let mut unique =
                Declaration { search: None, changes: false, ..table.declaration("", By::Plugin) };
            unique.indexes.retain(Index::is_unique);
            declare(table, By::Plugin, declaration(manifest, name).unwrap_or(&unique), number);
        }
        Self {
            version: manifest.version.clone(),
            installed: true,
            secret_settings: manifest.secret_settings.clone(),
            tables,
            declared: manifest
                .collections
                .iter()
                .map(Into::into)
                .chain(manifest.queues.keys().cloned().map(TableName::Queue))
                .collect(),
        }
    }

    /// This record with its documents and the host's additions kept, and nothing declared.
    pub(crate) fn removed(self) -> Self {
        let Self { mut tables, secret_settings, .. } = self;
        tables.values_mut().for_each(|table| withdraw(table, By::Plugin, &Declaration::new("")));
        Self { tables, secret_settings, ..Self::default() }
    }
}

fn declaration<'m>(manifest: &'m Manifest, table: &TableName) -> Option<&'m Declaration> {
    manifest.collection(table.collection()?)
}

/// Makes what the plugin or the host has on a table exactly this. What both want is built once.
fn declare(table: &mut Table, by: By, wanted: &Declaration, number: Numbers<'_>) {
    withdraw(table, by, wanted);
    for index in &wanted.indexes {
        add_index(table, by, index, number);
    }
    if wanted.changes {
        let feed = table.feed.get_or_insert_with(|| BuiltFeed { number: number(), by });
        feed.by = feed.by.with(by);
    }
    let Some(search) = &wanted.search else { return };
    match table.searches.iter_mut().find(|built| built.search == *search) {
        Some(built) => built.by = built.by.with(by),
        None => table.searches.push(BuiltSearch { search: search.clone(), number: number(), by }),
    }
}

/// Takes the plugin's or the host's name off all that is not in `kept`, and drops what nobody then wants.
fn withdraw(table: &mut Table, by: By, kept: &Declaration) {
    let leave = |of: &mut By| of.without(by).map(|rest| *of = rest).is_some();
    table.indexes.retain_mut(|built| {
        if kept.indexes.iter().any(|index| index.fields == built.fields) {
            return true;
        }
        built.unique = built.unique.filter(|_| by == By::Host);
        leave(&mut built.by)
    });
    table.feed.take_if(|feed| !(kept.changes || leave(&mut feed.by)));
    table.searches.retain_mut(|built| kept.search() == Some(&built.search) || leave(&mut built.by));
}

/// Gives the table this index. The plugin alone says whether it is unique.
fn add_index(table: &mut Table, by: By, Index { fields, unique }: &Index, number: Numbers<'_>) {
    if table.index(fields).is_none() {
        table.indexes.push(BuiltIndex {
            fields: fields.clone(),
            number: number(),
            unique: None,
            by,
        });
    }
    for built in table.indexes.iter_mut().filter(|built| built.fields == *fields) {
        built.by = built.by.with(by);
        if by == By::Plugin {
            built.unique = unique.then(|| built.unique.unwrap_or_else(&mut *number));
        }
    }
}
