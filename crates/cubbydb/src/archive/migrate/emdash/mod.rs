//! EmDash's tables as plugins: which there are, and what each declares.

mod back;
mod leaves;
mod order;
mod rows;
mod seen;
mod site;
mod surrogates;

use std::collections::BTreeMap;

pub use back::hand_back;
pub(super) use leaves::Leaves;
pub(super) use seen::Seen;

use super::LeftBehind;
use super::origin::Source;
use crate::archive::declared::{Collection, Declared, Index};
use crate::archive::stream::Place;
use crate::backend::Row;
use crate::catalog::REBUILT;
use crate::error::{Error, Result};
use crate::manifest::Manifest;
use crate::plugin::SETTINGS;
use crate::sql::archive::foreign::OPTION_PREFIX;

/// The collection in which older sandboxes kept a plugin's key-value store.
const LEGACY_KV: &str = "__kv";

/// What a first look at the source finds.
pub(super) struct Survey {
    plugins: BTreeMap<String, Found>,
    records: u64,
    leaves: Leaves,
    has_revisions: bool,
    /// Whether EmDash has copied the legacy pairs, all but the settings, into `options`. It keeps
    /// the old rows, so one that has no option has been deleted since.
    has_moved_kv: bool,
}

struct Found {
    declared: Declared,
    /// Each collection that holds documents, with the reason if it cannot be declared.
    collections: Vec<(String, Option<Error>)>,
    has_options: bool,
    has_legacy_kv: bool,
}

impl Found {
    /// Makes a change to the declaration, unless no manifest could then say the same.
    fn declare(&mut self, collection: &str, index: Option<Index>) -> Result<()> {
        let mut changed = self.declared.clone();
        match changed.collections.iter_mut().find(|known| known.name == collection) {
            Some(known) => known.indexes.extend(index),
            None => changed.collections.push(Collection {
                name: collection.to_owned(),
                indexes: Vec::from_iter(index),
                search: None,
                changes: false,
            }),
        }
        self.check_id()?;
        changed.manifest()?;
        self.declared = changed;
        Ok(())
    }

    /// The store's own entries, such as that of its tokens, are not EmDash's to fill.
    fn check_id(&self) -> Result<()> {
        Manifest::builder(&self.declared.id).build().map(drop)
    }
}

impl Survey {
    pub(super) async fn of(
        source: &Source,
        leaves: &Leaves,
        left: &mut Vec<LeftBehind>,
    ) -> Result<Self> {
        let has_moved_kv = has_moved_kv(source).await?;
        let has_revisions = source.has("_plugin_storage", &["revision"]).await?
            && source.has("options", &["revision"]).await?;
        let mut survey = Self {
            plugins: BTreeMap::new(),
            records: 0,
            leaves: leaves.clone(),
            has_revisions,
            has_moved_kv,
        };
        for row in source.read(source.sql.collections()).await?.iter() {
            if leaves::is_sign_in_provider(row.text(0)?) {
                continue;
            }
            survey.records += row.integer(2)?.unsigned_abs();
            let (plugin, name) = (survey.plugin(row.text(0)?), row.text(1)?);
            if name == LEGACY_KV {
                plugin.has_legacy_kv = true;
            } else {
                let refusal = plugin.declare(name, None).err();
                plugin.collections.push((name.to_owned(), refusal));
            }
        }
        for row in source.read(source.sql.indexes()).await?.iter() {
            let (id, collection, name) = (row.text(0)?, row.text(1)?, row.text(2)?);
            if !leaves::is_sign_in_provider(id)
                && let Err(error) =
                    index(row).and_then(|i| survey.plugin(id).declare(collection, Some(i)))
            {
                let reason = format!("this index cannot be declared: {}", error.message());
                left.push(LeftBehind::new(Place(id, collection), name, &reason));
            }
        }
        each_option(source, leaves, |id, key, value| survey.note_option(id, key, value)).await?;
        Ok(survey)
    }

    pub(super) fn records(&self) -> u64 {
        self.records
    }

    fn note_option(&mut self, id: &str, key: &str, value: &str) {
        self.records += 1;
        let plugin = self.plugin(id);
        plugin.has_options = true;
        // Whoever sets it again must not store it in clear.
        let secret = key.strip_prefix(SETTINGS).filter(|_| rows::is_sealed(value));
        plugin.declared.secret_settings.extend(secret.map(str::to_owned));
    }

    fn plugin(&mut self, id: &str) -> &mut Found {
        self.plugins.entry(id.to_owned()).or_insert_with(|| Found {
            declared: Declared {
                id: id.to_owned(),
                version: Some(REBUILT.to_string()),
                installed: true,
                ..Declared::default()
            },
            collections: Vec::new(),
            has_options: false,
            has_legacy_kv: false,
        })
    }
}

async fn has_moved_kv(source: &Source) -> Result<bool> {
    Ok(source.has("_emdash_migrations", &["name"]).await?
        && source.read(source.sql.has_moved_kv()).await?.len() > 0)
}

/// Calls `each` with the plugin, key and value of every pair that is not left to EmDash.
async fn each_option(
    source: &Source,
    leaves: &Leaves,
    mut each: impl FnMut(&str, &str, &str),
) -> Result<()> {
    let mut after = String::new();
    loop {
        let found = source.read(source.sql.options(OPTION_PREFIX, false, &after)).await?;
        for row in found.iter() {
            let name = row.text(0)?.strip_prefix(OPTION_PREFIX);
            if let Some((id, key)) = name.and_then(|name| name.split_once(':'))
                && !leaves.has_pair(id, key)
            {
                each(id, key, row.text(1).unwrap_or_default());
            }
        }
        let Some(last) = found.iter().last() else { return Ok(()) };
        last.text(0)?.clone_into(&mut after);
    }
}

fn index(row: Row<'_>) -> Result<Index> {
    let fields = serde_json::from_str(row.text(3)?);
    let fields = fields.map_err(|_| Error::invalid("its fields are not a list of names"))?;
    Ok(Index { fields, unique: row.text(2)?.starts_with("uidx_") })
}
