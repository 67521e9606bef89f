//! An open store.

use cubbydb::archive::{self, Transfer};
use cubbydb::{Additions, Manifest, Options, Timestamp};
use napi::Result;
use napi_derive::napi;
use serde_json::json;

use crate::{Bridge, blocking, job, migrate, thrown};

/// An open database.
#[napi]
pub struct Store {
    pub(crate) store: cubbydb::Store,
}

#[napi]
impl Store {
    /// Opens a store, creating it if need be.
    #[napi]
    pub async fn open(url: String) -> Result<Store> {
        let options = Options::new().sharing_connections();
        Ok(Self { store: cubbydb::Store::open_with(&url, options).await.map_err(thrown)? })
    }

    /// Loads a manifest, given as a path or as its text, under `id` if there is one.
    #[napi]
    pub async fn load(
        &self,
        source: String,
        is_path: bool,
        id: Option<String>,
        force: bool,
    ) -> Result<Bridge> {
        let manifest = blocking(move || {
            let manifest = if is_path { Manifest::read(source) } else { Manifest::parse(&source) }?;
            id.iter().try_fold(manifest, |manifest, id| manifest.with_id(id))
        });
        let (store, manifest) = (&self.store, manifest.await?);
        let plugin =
            if force { store.force_load(manifest).await } else { store.load(manifest).await };
        Ok(plugin.map_err(thrown)?.into())
    }

    /// An installed plugin.
    #[napi]
    pub async fn plugin(&self, id: String) -> Result<Option<Bridge>> {
        Ok(self.store.plugin(&id).await.map_err(thrown)?.map(Bridge::from))
    }

    /// Replaces the host's additions to `PLUGIN/COLLECTION`. They and the report are JSON.
    #[napi]
    pub async fn extend(&self, path: String, additions: String) -> Result<String> {
        let store = self.store.clone();
        job(async move || store.extend(&path, Additions::parse(&additions)?).await).await
    }

    /// An installed plugin with the host's additions, for the host's own handles.
    #[napi]
    pub async fn extended_plugin(&self, id: String) -> Result<Option<Bridge>> {
        Ok(self.store.extended_plugin(&id).await.map_err(thrown)?.map(Bridge::from))
    }

    /// Uninstalls a plugin, and keeps its data.
    #[napi]
    pub async fn remove(&self, id: String) -> Result<bool> {
        self.store.remove(&id).await.map_err(thrown)
    }

    /// Uninstalls a plugin, and deletes its data.
    #[napi]
    pub async fn purge(&self, id: String) -> Result<bool> {
        self.store.purge(&id).await.map_err(thrown)
    }

    /// The bridge to the host's keys.
    #[napi]
    pub fn host(&self) -> Bridge {
        self.store.host_bridge().into()
    }

    /// What a sweep would remove at a time in ISO 8601, or now, as JSON.
    #[napi]
    pub async fn plan(&self, as_of: Option<String>) -> Result<String> {
        let as_of = as_of.map_or(Ok(self.store.now()), |text| text.parse::<Timestamp>());
        let report = self.store.plan_sweep(as_of.map_err(thrown)?).await;
        Ok(json!(report.map_err(thrown)?).to_string())
    }

    /// Sweeps, and gives the report as JSON.
    #[napi]
    pub async fn sweep(&self) -> Result<String> {
        Ok(json!(self.store.sweep().await.map_err(thrown)?).to_string())
    }

    /// Frees the space of expired records, and gives their number as JSON.
    #[napi]
    pub async fn sweep_expired(&self) -> Result<String> {
        Ok(self.store.sweep_expired().await.map_err(thrown)?.to_string())
    }

    /// Every plugin that the store holds data for, as JSON.
    #[napi]
    pub async fn plugins(&self) -> Result<String> {
        Ok(json!(self.store.plugins().await.map_err(thrown)?).to_string())
    }

    /// What the store holds, as JSON.
    #[napi]
    pub async fn stats(&self) -> Result<String> {
        let store = self.store.clone();
        job(async move || store.stats().await).await
    }

    /// Looks for damage, and gives what it found as JSON.
    #[napi]
    pub async fn check(&self) -> Result<String> {
        let store = self.store.clone();
        job(async move || store.check().await).await
    }

    /// Writes a backup, and gives the report as JSON.
    #[napi]
    pub async fn backup(&self, file: String) -> Result<String> {
        let store = self.store.clone();
        job(async move || archive::backup(&store, file, &Transfer::new()).await).await
    }

    /// Brings in an EmDash site's plugin data. The options and the report are JSON.
    #[napi(js_name = "migrateFromEmDash")]
    pub async fn migrate_from_emdash(&self, source: String, options: String) -> Result<String> {
        let store = self.store.clone();
        job(async move || migrate::from_emdash(&store, &source, &options).await).await
    }

    /// Makes every long poll answer, now and from now on.
    #[napi]
    pub fn end_waits(&self) {
        self.store.end_waits();
    }

    /// Waits for the writes in flight, and closes the database.
    #[napi]
    pub async fn close(&self) -> Result<()> {
        self.store.close().await.map_err(thrown)
    }
}
