//! A plugin's entry in the catalog, without the numbers that tie it to one database.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::catalog::{KV, Owner, PluginRecord, TableName};
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::manifest::{Additions, Indexes, Manifest, Retries, TextIndex};
use crate::sql::Table;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Declared {
    pub(super) id: String,
    pub(super) version: Option<String>,
    pub(super) installed: bool,
    pub(super) secret_settings: Vec<String>,
    pub(super) collections: Vec<Collection>,
    /// Collections that hold documents and are no longer declared.
    pub(super) retained: Vec<String>,
    /// Every queue that has a table, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) queues: BTreeMap<String, Queue>,
    /// The host's additions, by collection.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) additions: BTreeMap<String, Additions>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Collection {
    pub(super) name: String,
    pub(super) indexes: Vec<Index>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) search: Option<TextIndex>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) changes: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Queue {
    retries: Retries,
    declared: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Index {
    pub(super) fields: Vec<String>,
    pub(super) unique: bool,
}

impl Declared {
    pub(super) fn of(owner: &Owner, record: &PluginRecord) -> Self {
        let manifest = record.manifest(&owner.to_string());
        let index = |index: &crate::Index| Index {
            fields: index.fields().map(str::to_owned).collect(),
            unique: index.is_unique(),
        };
        let collections = manifest.collections().iter().map(|collection| Collection {
            name: collection.name().to_owned(),
            indexes: collection.indexes().iter().map(index).collect(),
            search: collection.search().cloned(),
            changes: collection.has_changes(),
        });
        let queue = |(name, table): (&TableName, &Table)| {
            Some((
                name.as_str().to_owned(),
                Queue { retries: table.queue?, declared: record.declared.contains(name) },
            ))
        };
        Self {
            id: owner.to_string(),
            version: manifest.version(),
            installed: record.installed,
            secret_settings: manifest.secret_settings.iter().cloned().collect(),
            collections: collections.collect(),
            retained: record.retained().filter_map(TableName::collection).map(Into::into).collect(),
            additions: record.additions(),
            queues: record.tables.iter().filter_map(queue).collect(),
        }
    }

    pub(super) fn owner(&self) -> Result<Owner> {
        self.id.parse().ok().filter(Owner::is_data).ok_or_else(|| {
            let message = format!("{} is not a valid plugin id", Quoted(&self.id));
            Error::new(ErrorKind::InvalidManifest, message)
        })
    }

    /// The manifest that says the same, if the rules for manifests allow one.
    pub(super) fn manifest(&self) -> Result<Manifest> {
        self.owner()?;
        let mut builder = Manifest::builder("any");
        if let Some(version) = &self.version {
            builder = builder.version(version);
        }
        for Collection { name, indexes, search, changes } in &self.collections {
            let add = |all: Indexes, Index { fields, unique }: &Index| match unique {
                true => all.unique(fields),
                false => all.index(fields),
            };
            let searched = |all: Indexes, search: &TextIndex| {
                search.language().into_iter().fold(all.search(search.fields()), Indexes::language)
            };
            builder = builder.collection(name, |none| {
                let all = search.iter().fold(indexes.iter().fold(none, add), searched);
                if *changes { all.changes() } else { all }
            });
        }
        for (name, queue) in self.queues.iter().filter(|(_, queue)| queue.declared) {
            builder = builder.queue(name, queue.retries);
        }
        let secret_settings = self.secret_settings.iter().cloned().collect();
        Ok(Manifest { id: self.id.clone(), secret_settings, ..builder.build()? })
    }

    /// The entry for another database, whose tables and indexes take their numbers from `number`.
    pub(super) fn record(&self, number: &mut dyn FnMut() -> i64) -> Result<PluginRecord> {
        let mut record = PluginRecord::default().matching(&self.manifest()?, number);
        record.installed = self.installed;
        for name in self.retained.iter().filter(|name| *name != KV) {
            let retained = Manifest::builder("any").collection(name, |none| none).build()?;
            record = record.with_tables(&retained, number);
        }
        for (name, queue) in &self.queues {
            record = record
                .with_tables(&Manifest::builder("any").queue(name, queue.retries).build()?, number);
        }
        for (name, additions) in &self.additions {
            record = record.extended(name, additions, number);
        }
        Ok(record)
    }
}
