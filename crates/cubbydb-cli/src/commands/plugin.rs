//! `plugin install`, `list`, `remove` and `check`.

use std::path::PathBuf;

use cubbydb::{Declaration, Manifest, PluginInfo};
use serde_json::{Value, json};

use crate::context::Context;
use crate::failure::Result;
use crate::output::{indexes, messages};
use crate::target::not_installed;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make the database match a plugin's manifest
    Install {
        #[command(flatten)]
        source: Source,
        /// Apply the manifest even if a higher version is installed
        #[arg(long)]
        force: bool,
    },
    /// List the plugins that the database holds data for
    List,
    /// Uninstall a plugin, keeping its data
    Remove {
        /// The plugin's id
        id: String,
        /// Delete its data too
        #[arg(long)]
        purge: bool,
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
    /// Check a manifest, without opening a database
    Check {
        /// A manifest, or the folder that holds it
        path: PathBuf,
    },
    /// Explain each change of storage, and fail if the version bump is too small for it
    Diff(super::diff::Diff),
    /// Print TypeScript types in which a filter on an unindexed field does not compile
    Types(super::types::Types),
}

#[derive(clap::Args)]
pub(crate) struct Source {
    /// A manifest, or the folder that holds it
    pub(super) path: PathBuf,
    /// Use this id in place of the one that the plugin claims
    #[arg(long = "as", value_name = "ID")]
    id: Option<String>,
}

impl Source {
    pub(super) fn read(&self) -> Result<Manifest> {
        let manifest = Manifest::read(&self.path)?;
        Ok(match &self.id {
            Some(id) => manifest.with_id(id)?,
            None => manifest,
        })
    }
}

impl Command {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        match self {
            Self::Install { source, force } => install(context, source.read()?, force).await,
            Self::List => list(context).await,
            Self::Remove { id, purge: false, .. } => remove(context, &id).await,
            Self::Remove { id, purge: true, yes } => purge(context, &id, yes).await,
            Self::Check { path } => check(context, &Manifest::read(path)?),
            Self::Diff(diff) => diff.run(context),
            Self::Types(types) => types.run(context),
        }
    }
}

async fn install(context: &mut Context, manifest: Manifest, force: bool) -> Result {
    let store = context.create_store().await?;
    let plugin = if force { store.force_load(manifest).await } else { store.load(manifest).await }?;
    let manifest = plugin.manifest();
    let mut about = json!({ "id": manifest.id(), "version": manifest.version() });
    let queues = manifest.queues().map(|(name, _)| name).collect();
    let feeds = manifest.collections().iter().filter(|it| it.has_changes()).map(Declaration::name);
    let lists: [(_, _, Vec<_>); 2] =
        [("queues", "Queues", queues), ("changes", "Change feeds", feeds.collect())];
    let mut sentences = Vec::new();
    for (key, heading, names) in lists.into_iter().filter(|(.., names)| !names.is_empty()) {
        sentences.push(format!("{heading}: {}", names.join(", ")));
        about[key] = names.into();
    }
    let unchanged = format!("Loaded {}; no index changed", title(manifest));
    let changed = format!("Installed {}", title(manifest));
    indexes::report(&mut context.out, about, plugin.report(), [&unchanged, &changed])?;
    if context.out.wants_json() {
        return Ok(());
    }
    sentences.iter().try_for_each(|sentence| context.out.line(sentence))
}

async fn list(context: &mut Context) -> Result {
    let plugins = context.store().await?.plugins().await?;
    if context.out.wants_json() {
        return plugins.iter().try_for_each(|plugin| context.out.json(plugin));
    }
    let row = |PluginInfo { manifest, installed, retained, additions, .. }: &PluginInfo| {
        let named = |collection: &Declaration| {
            let features = match (collection.search().is_some(), collection.has_changes()) {
                (true, true) => " (search, changes)",
                (true, false) => " (search)",
                (false, true) => " (changes)",
                (false, false) => "",
            };
            format!("{}{features}", collection.name())
        };
        let queues = manifest.queues().map(|(name, _)| format!("{name} (queue)"));
        let declared: Vec<_> = manifest.collections().iter().map(named).chain(queues).collect();
        let extended: Vec<_> = additions.keys().map(String::as_str).collect();
        let state = if *installed { "installed" } else { "removed" };
        let (id, version) = (manifest.id().to_owned(), manifest.version().unwrap_or_default());
        [
            id,
            version,
            state.to_owned(),
            declared.join(", "),
            retained.join(", "),
            extended.join(", "),
        ]
    };
    let header = ["id", "version", "state", "storage", "retained", "extended"];
    context.out.table(header, plugins.iter().map(row))
}

async fn remove(context: &mut Context, id: &str) -> Result {
    if !context.store().await?.remove(id).await? {
        return Err(not_installed(id));
    }
    let sentence = format!("Removed {id}; its data stays until it is removed with --purge");
    context.out.json_or(&json!({ "id": id, "purged": false }), &sentence)
}

async fn purge(context: &mut Context, id: &str, confirmed: bool) -> Result {
    let store = context.store().await?;
    if !store.plugins().await?.iter().any(|plugin| plugin.manifest.id() == id) {
        return Err(not_installed(id));
    }
    if !confirmed {
        messages::confirm(&format!("delete every document and key of the plugin {id:?}"))?;
    }
    store.purge(id).await?;
    context.out.json_or(&json!({ "id": id, "purged": true }), &format!("Removed {id} and its data"))
}

fn check(context: &mut Context, manifest: &Manifest) -> Result {
    for warning in manifest.warnings() {
        tracing::warn!("{warning}");
    }
    if context.out.wants_json() {
        return context.out.json(manifest);
    }
    context.out.line(&format!("{} is valid", title(manifest)))?;
    let storage = &json!(manifest)["storage"];
    let row = |collection: &Declaration| {
        let listed = |list: &str| {
            let indexes = storage[collection.name()][list].as_array().into_iter().flatten();
            indexes.map(Value::to_string).collect::<Vec<_>>().join(", ")
        };
        let search = collection.search().map(ToString::to_string).unwrap_or_default();
        let changes = if collection.has_changes() { "yes" } else { "" }.to_owned();
        [collection.name().to_owned(), listed("indexes"), listed("uniqueIndexes"), search, changes]
    };
    let header = ["collection", "indexes", "unique", "text", "changes"];
    context.out.table(header, manifest.collections().iter().map(row))?;
    if manifest.queues().len() == 0 {
        return Ok(());
    }
    let rows = manifest.queues().map(|(name, _)| {
        let setting = |key: &str| storage[name]["queue"][key].to_string();
        [name.to_owned(), setting("maxAttempts"), setting("backoffMs")]
    });
    context.out.table(["queue", "maxAttempts", "backoffMs"], rows)
}

pub(super) fn title(manifest: &Manifest) -> String {
    let id = manifest.id();
    manifest.version().map_or_else(|| id.to_owned(), |version| format!("{id} {version}"))
}

/// For the commands that run other people's plugins.
#[derive(clap::Args)]
pub(crate) struct IndexCap {
    /// The most indexes that a plugin may have
    #[arg(long, value_name = "N", default_value = "256", help_heading = "Limits")]
    max_indexes: usize,
}

impl IndexCap {
    pub(super) fn on(&self, options: &cubbydb::Options) -> cubbydb::Options {
        options.clone().max_indexes(self.max_indexes)
    }
}
