//! The host's handle on a database.

mod additions;
pub(crate) mod connect;
#[cfg(feature = "encryption")]
mod encryption;
mod host;
pub(crate) mod lifecycle;
mod options;
mod registry;
mod report;
mod retention;
mod setup;
mod succession;
mod tokens;
mod upkeep;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

pub use options::{Durability, Options};
pub use registry::Registry;

use crate::catalog::Owner;
use crate::database::Database;
use crate::error::Result;
use crate::manifest::{Additions, Manifest};
use crate::plugin::{Kv, Plugin};
use crate::sql::By;
use crate::timer::within;

/// An open database. It belongs to the host, which gives each plugin a [`Plugin`] and nothing more.
///
/// Clones share the same connections. Calls need a Tokio runtime.
#[derive(Clone)]
pub struct Store(pub(crate) Arc<Database>);

/// A plugin that a store holds data for.
#[derive(Debug, Clone, serde::Serialize)]
#[non_exhaustive]
pub struct PluginInfo {
    /// Its id, its version and the collections that it declares, in order of name.
    #[serde(flatten)]
    pub manifest: Manifest,
    /// False for a plugin that was removed and not purged.
    pub installed: bool,
    /// The collections and then the queues that are no longer declared. What they hold stays until the
    /// plugin is purged.
    pub retained: Vec<String>,
    /// What the host has [added](Store::extend), by collection.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub additions: BTreeMap<String, Additions>,
}

impl Store {
    /// Opens a store, creating it if need be.
    ///
    /// `url` is the path of a SQLite file, `sqlite:PATH`, `postgres://…` (feature `postgres`),
    /// `d1://ACCOUNT/DATABASE` (feature `d1`), or `memory:` for a store that touches no file and ends
    /// with its last handle. Settings may follow a path: `app.db?durability=normal`.
    pub async fn open(url: &str) -> Result<Self> {
        Self::open_with(url, Options::new()).await
    }

    /// Opens a store with settings other than the defaults.
    pub async fn open_with(url: &str, options: Options) -> Result<Self> {
        options.host.retention.check()?;
        Ok(Self(connect::open(url, options).await?))
    }

    /// Makes the database match a manifest, and gives the plugin's handle.
    ///
    /// New indexes are built and removed ones dropped, all or nothing; [`Plugin::report`] lists them.
    /// An unchanged manifest writes nothing. One with a lower version than the store has recorded,
    /// or with none, changes no index, so an old process that restarts during a deploy does no harm.
    pub async fn load(&self, manifest: Manifest) -> Result<Plugin> {
        lifecycle::load(&self.0, &Owner::Plugin(manifest.id.clone()), manifest, false).await
    }

    /// Like [`load`](Self::load), but also applies a manifest with a lower version.
    pub async fn force_load(&self, manifest: Manifest) -> Result<Plugin> {
        lifecycle::load(&self.0, &Owner::Plugin(manifest.id.clone()), manifest, true).await
    }

    /// The key-value store of an owner that is no plugin, made if need be.
    pub(crate) async fn own_records(&self, owner: &Owner) -> Result<Kv> {
        Ok(lifecycle::load(&self.0, owner, Manifest::named(&owner.to_string()), false).await?.kv())
    }

    /// The handle of an installed plugin, as any process last loaded it.
    pub async fn plugin(&self, id: &str) -> Result<Option<Plugin>> {
        self.installed(id, By::Plugin).await
    }

    /// Every plugin that the store holds data for, in order of id.
    pub async fn plugins(&self) -> Result<Vec<PluginInfo>> {
        let plugins =
            self.0.catalog(None).await?.owners.into_iter().filter_map(|(owner, record)| {
                Some(PluginInfo {
                    manifest: record.manifest(owner.plugin_id()?),
                    installed: record.installed,
                    retained: record.retained().map(|name| name.as_str().to_owned()).collect(),
                    additions: record.additions(),
                })
            });
        Ok(plugins.collect())
    }

    /// Uninstalls a plugin and drops its indexes. Its data stays, and returns when it is loaded again.
    /// Gives whether it was installed.
    pub async fn remove(&self, id: &str) -> Result<bool> {
        let Some(owner) = Owner::plugin(id) else { return Ok(false) };
        lifecycle::remove(&self.0, &owner).await
    }

    /// Uninstalls a plugin and deletes all of its data and its tokens. Gives whether there was anything to delete.
    pub async fn purge(&self, id: &str) -> Result<bool> {
        let Some(owner) = Owner::plugin(id) else { return Ok(false) };
        self.revoke_tokens_of(id).await?;
        lifecycle::purge(&self.0, &owner).await
    }

    /// Makes every long poll answer, now and from now on. It is for a transport that is about to close.
    #[doc(hidden)]
    pub fn end_waits(&self) {
        self.0.commits.close();
    }

    /// Waits for the writes in flight and closes the database. Later calls on any handle fail.
    ///
    /// Dropping every handle closes it too, without waiting. No acknowledged write is lost either way.
    pub async fn close(&self) -> Result<()> {
        self.0.is_closed.store(true, SeqCst);
        self.end_waits();
        // The backend finishes the writes that it has, so they only need time to reach it. That is
        // limited, since a caller may come back to a write only after closing.
        self.0.shares.let_writes_through();
        let _all_done = within(Duration::from_secs(1), self.0.writes.write()).await;
        Ok(self.0.backend.close().await?)
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").finish_non_exhaustive()
    }
}
