//! What the catalog records about a plugin, and what it should record after a load.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use crate::backend::{Effort, Executor, Read, Row, Rows};
use crate::error::{Error, Result};
use crate::manifest::{Declaration, Index, Manifest};
use crate::sql::{Binder, BuiltIndex, Dialect, Table};

/// The collection that holds a plugin's key-value store. No manifest can declare this name.
pub(crate) const KV: &str = "$kv";

/// Some plugins' records, read at one moment.
pub(crate) struct Catalog {
    /// The next number for a table or an index. Every change to the catalog raises it.
    pub(crate) next_number: i64,
    pub(crate) plugins: BTreeMap<String, PluginRecord>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct PluginRecord {
    pub(crate) version: Option<Version>,
    /// False once the plugin is removed, while its data stays.
    pub(crate) installed: bool,
    pub(super) secret_settings: BTreeSet<String>,
    /// Every collection that has a table, declared or not.
    pub(crate) tables: BTreeMap<String, Table>,
    pub(crate) declared: BTreeSet<String>,
}

impl Catalog {
    /// Reads one plugin's record, or all of them.
    pub(crate) async fn read(
        executor: &dyn Executor,
        dialect: &dyn Dialect,
        plugin: Option<&str>,
    ) -> Result<Self> {
        let mut binder = Binder::new(dialect);
        let which = plugin.map_or("true".to_owned(), |id| format!("p.id = {}", binder.text(id)));
        let sql = format!(
            "SELECT s.next_number, p.id, p.version, p.installed, p.secret_settings, \
             c.name, c.number, c.declared, c.indexes \
             FROM cubby_store AS s LEFT JOIN cubby_plugins AS p ON {which} \
             LEFT JOIN cubby_collections AS c ON c.plugin = p.id"
        );
        Self::from_rows(&executor.read(Read::new(vec![binder.finish(sql)], Effort::Unknown)).await?)
    }

    fn from_rows(rows: &Rows) -> Result<Self> {
        let mut plugins = BTreeMap::<String, PluginRecord>::new();
        for row in rows.iter().filter(|row| !row.is_null(1)) {
            let plugin = plugins.entry(row.text(1)?.to_owned()).or_default();
            if !row.is_null(2) {
                plugin.version = Some(Version::parse(row.text(2)?).map_err(unreadable)?);
            }
            plugin.installed = row.integer(3)? != 0;
            plugin.secret_settings = from_json(row, 4)?;
            if row.is_null(5) {
                continue;
            }
            let name = row.text(5)?;
            plugin.tables.insert(
                name.to_owned(),
                Table { number: row.integer(6)?, indexes: from_json(row, 8)? },
            );
            if row.integer(7)? != 0 {
                plugin.declared.insert(name.to_owned());
            }
        }
        Ok(Self { next_number: rows.only()?.integer(0)?, plugins })
    }
}

fn from_json<T: serde::de::DeserializeOwned>(row: Row<'_>, column: usize) -> Result<T> {
    serde_json::from_str(row.text(column)?).map_err(unreadable)
}

fn unreadable(_: impl std::error::Error) -> Error {
    Error::corrupt("an entry of the catalog cannot be read")
}

impl PluginRecord {
    /// The manifest that this record was made from, with its collections in order of name.
    pub(crate) fn manifest(&self, id: &str) -> Manifest {
        let declared = self.tables.iter().filter(|(name, _)| self.declared.contains(*name));
        let declaration = |(name, table): (&String, &Table)| Declaration {
            name: name.clone(),
            indexes: table.indexes.iter().map(BuiltIndex::declared).collect(),
        };
        Manifest {
            version: self.version.clone(),
            collections: declared.map(declaration).collect(),
            secret_settings: self.secret_settings.clone(),
            ..Manifest::named(id)
        }
    }

    /// The collections that have a table and are no longer declared.
    pub(crate) fn retained(&self) -> Vec<String> {
        let undeclared = |name: &&String| *name != KV && !self.declared.contains(*name);
        self.tables.keys().filter(undeclared).cloned().collect()
    }

    /// This record with a table for each of the manifest's collections, and no other change.
    pub(crate) fn with_tables(
        &self,
        manifest: &Manifest,
        number: &mut impl FnMut() -> i64,
    ) -> Self {
        let mut record = self.clone();
        for name in [KV].into_iter().chain(manifest.collections.iter().map(Declaration::name)) {
            let new_table = || Table { number: number(), indexes: Vec::new() };
            record.tables.entry(name.to_owned()).or_insert_with(new_table);
        }
        record
    }

    /// This record made to match the manifest. What stays keeps its number and its place.
    pub(crate) fn matching(&self, manifest: &Manifest, number: &mut impl FnMut() -> i64) -> Self {
        let mut tables = self.with_tables(manifest, number).tables;
        for (name, table) in &mut tables {
            let wanted = manifest.collection(name).map_or(&[][..], Declaration::indexes);
            table.indexes.retain(|built| wanted.iter().any(|index| index.fields == built.fields));
            for Index { fields, unique } in wanted {
                if table.index(fields).is_none() {
                    table.indexes.push(BuiltIndex {
                        fields: fields.clone(),
                        number: number(),
                        unique: None,
                    });
                }
                for built in table.indexes.iter_mut().filter(|built| built.fields == *fields) {
                    built.unique = unique.then(|| built.unique.unwrap_or_else(&mut *number));
                }
            }
        }
        Self {
            version: manifest.version.clone(),
            installed: true,
            secret_settings: manifest.secret_settings.clone(),
            tables,
            declared: manifest
                .collections
                .iter()
                .map(|collection| collection.name.clone())
                .collect(),
        }
    }

    /// This record with its documents kept and nothing declared.
    pub(crate) fn removed(&self) -> Self {
        let mut tables = self.tables.clone();
        tables.values_mut().for_each(|table| table.indexes.clear());
        Self { tables, secret_settings: self.secret_settings.clone(), ..Self::default() }
    }
}
