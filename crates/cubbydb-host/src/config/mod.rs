//! The `storage:` section of a host's YAML file.

mod astray;
mod backend;
mod file;
mod quotas;
mod retention;
mod tree;
mod variables;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

pub(crate) use backend::{Backend, Reference, Source, Vault};
use cubbydb::retention::{Period, Retention};
use cubbydb::{Durability, Quota, Result};
use tree::Node;

/// A checked `storage:` section. It holds no secret but those that variables gave, and shows none.
#[derive(Debug, Clone, Default)]
pub struct Config {
    pub(crate) database: Option<Backend>,
    pub(crate) durability: Option<Durability>,
    pub(crate) provider: Option<Backend>,
    /// The current encryption key, and then the previous ones.
    pub(crate) keys: Vec<Reference>,
    pub(crate) vault: Option<Vault>,
    pub(crate) keep_deletions: Option<Duration>,
    retention: Retention,
    quotas: BTreeMap<String, Quota>,
}

impl Config {
    /// Reads a YAML file's `storage:` section and ignores the rest. The file need not exist.
    /// An error about its contents has a [location](cubbydb::Error::location).
    pub(crate) fn read(file: &Path) -> Result<Self> {
        file::with_storage(file, Self::from_section)
    }

    /// Reads `storage.secrets` alone.
    pub(crate) fn read_vault(file: &Path) -> Result<Option<Vault>> {
        file::with_storage(file, |storage| {
            // A misspelt section must not send a secret to the folder.
            let [_, _, _, _, secrets, ..] = storage.fields(SECTIONS)?;
            Ok(secrets.map(Vault::from_section).transpose()?.flatten())
        })
    }

    /// Reads `storage.database` and `storage.provider` alone.
    pub(crate) fn read_backends(file: &Path) -> Result<Vec<Backend>> {
        file::with_storage(file, |storage| {
            let [database, _, provider, ..] = storage.fields(SECTIONS)?;
            database
                .map(Backend::database)
                .into_iter()
                .chain(provider.map(Backend::provider))
                .collect()
        })
    }

    /// The retention rules.
    pub fn retention(&self) -> &Retention {
        &self.retention
    }

    /// The caps on plugins, by plugin id.
    pub fn quotas(&self) -> &BTreeMap<String, Quota> {
        &self.quotas
    }

    fn from_section(storage: Node<'_>) -> Result<Self> {
        let [database, durability, provider, encryption, secrets, retention, quotas, deletions] =
            storage.fields(SECTIONS)?;
        Ok(Self {
            database: database.map(Backend::database).transpose()?,
            durability: durability.map(|node| node.parse(str::parse)).transpose()?,
            provider: provider.map(Backend::provider).transpose()?,
            keys: encryption.map(keys).transpose()?.unwrap_or_default(),
            vault: secrets.map(Vault::from_section).transpose()?.flatten(),
            keep_deletions: deletions.map(duration).transpose()?,
            retention: retention.map(retention::from_section).transpose()?.unwrap_or_default(),
            quotas: quotas.map(quotas::from_section).transpose()?.unwrap_or_default(),
        })
    }
}

const SECTIONS: [&str; 8] = [
    "database",
    "durability",
    "provider",
    "encryption",
    "secrets",
    "retention",
    "quotas",
    "keepDeletions",
];

fn duration(node: Node<'_>) -> Result<Duration> {
    node.parse(str::parse).map(Period::duration)
}

fn keys(encryption: Node<'_>) -> Result<Vec<Reference>> {
    let [key, previous] = encryption.fields(["key", "previousKeys"])?;
    let key = key.ok_or_else(|| encryption.refuse("needs a \"key\""))?;
    let previous = previous.map(Node::items).transpose()?.unwrap_or_default();
    [key].into_iter().chain(previous).map(|node| Reference::new(node, "storage-key")).collect()
}
