//! What can be said of a store without reading its records.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Operator;
use crate::error::Result;
use crate::quota::Quota;
use crate::store::PluginInfo;
use crate::upkeep::{self, Disk};

/// It costs the same at any number of records. [`Store::stats`](crate::Store::stats) counts those.
#[derive(Debug, Clone, Serialize)]
pub struct Outline {
    /// The database's usual name, such as `SQLite`.
    pub backend: &'static str,
    /// The space that it takes.
    pub disk: Disk,
    /// Every plugin that it holds data for.
    pub plugins: Vec<PluginInfo>,
    /// The quotas that this process knows of, by plugin.
    pub quotas: BTreeMap<String, Caps>,
}

/// A plugin's [`Quota`].
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Caps {
    /// The most records.
    pub records: Option<u64>,
    /// The most bytes.
    pub bytes: Option<u64>,
    /// Whether those include the bytes in its indexes.
    pub counts_indexes: bool,
}

impl Operator {
    /// The store's backend, size, plugins and quotas.
    pub async fn outline(&self) -> Result<Outline> {
        let database = self.database();
        let caps = |(id, &Quota { records, bytes, counts_indexes }): (&String, &Quota)| {
            (id.clone(), Caps { records, bytes, counts_indexes })
        };
        Ok(Outline {
            backend: database.dialect.engine().name,
            disk: upkeep::disk(database).await?,
            plugins: self.0.plugins().await?,
            quotas: database.host.quotas.iter().map(caps).collect(),
        })
    }
}
