//! From a home's configuration to an open store.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cubbydb::provider::Address;
use cubbydb::{EncryptionKeys, Options, Result, StorageProvider, Store};

use crate::config::{Backend, Reference};
use crate::{Folder, Home, Secrets, blocking, refuse, triggerfish};

impl Home {
    /// Opens the store that the configuration describes, creating it if need be.
    pub async fn open(&self) -> Result<Store> {
        self.open_with(Options::new()).await
    }

    /// Like [`open`](Self::open). What the configuration sets goes on top of `options`, so a host
    /// can bring retention rules of its own and still let its users change them.
    pub async fn open_with(&self, mut options: Options) -> Result<Store> {
        let home = self.clone();
        let config = blocking(move || home.config()).await?;
        let secrets = Secrets::new(self, config.vault.clone())?;
        if let Some((key, previous)) = config.keys.split_first() {
            let mut keys = key.with(&secrets, EncryptionKeys::new).await?;
            for key in previous {
                keys = key.with(&secrets, |text| keys.with_previous(text)).await?;
            }
            options = options.encryption(keys);
        }
        if let Some(durability) = config.durability {
            options = options.durability(durability);
        }
        if let (None, Some(backend)) = (&self.database, &config.provider) {
            let provider = self.open_provider(backend, &secrets, &options).await?;
            options = options.provider(provider);
        }
        for (plugin, quota) in config.quotas() {
            options = options.quota(plugin, *quota);
        }
        options = options.retention(config.retention().clone());

        let address = match (&self.database, &config.database) {
            (Some(url), _) => return Store::open_with(url, options).await,
            (None, Some(backend)) => self.address(backend, &secrets).await?,
            (None, None) => {
                if options.creates() {
                    self.folder(Folder::Data)?;
                }
                Address::new(file_url(&self.database_file(), "")?)
            }
        };
        if self.migrating || !triggerfish::has_table(self.database_file()).await? {
            return address.open_store(options).await;
        }
        let opened = address.open_store(options.create(false)).await;
        triggerfish::if_migrated(opened, &self.database_file()).await
    }

    async fn open_provider(
        &self,
        backend: &Backend,
        secrets: &Secrets,
        options: &Options,
    ) -> Result<Arc<dyn StorageProvider>> {
        let address = self.address(backend, secrets).await?;
        let opened = if self.registry.knows(&address) {
            self.registry.open(address).await
        } else {
            address
                .open_store(options.clone().receiving(false))
                .await
                .map(|store| store.stored_provider())
        };
        opened.map_err(|error| error.context("storage.provider"))
    }

    /// A backend with its secrets looked up, and with a relative path starting from the home.
    async fn address(&self, backend: &Backend, secrets: &Secrets) -> Result<Address> {
        let url = match file_of(&backend.url) {
            Some((path, query)) => file_url(&self.resolve(path), query)?,
            None => backend.url.clone(),
        };
        let mut address = Address::new(url);
        for (name, value) in &backend.settings {
            address = address.with(name, value);
        }
        for (name, secret) in &backend.secrets {
            address = secret.with(secrets, |value| Ok(address.with(name, value))).await?;
        }
        Ok(address)
    }

    pub(crate) fn resolve(&self, path: &str) -> PathBuf {
        match path.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, user)) => user.join(rest),
            None => self.root().join(path),
        }
    }
}

impl Reference {
    /// What `take` makes of the secret's value. An error points at the reference.
    async fn with<T>(&self, secrets: &Secrets, take: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        let name = &self.name;
        let taken = match secrets.get(name).await? {
            Some(value) => take(&value).map_err(|e| e.context(format_args!("the secret {name:?}"))),
            None => Err(refuse(format!("there is no secret {name:?}"))
                .with_suggestion(format!("store it with `cubbydb secret set {name}`"))),
        };
        taken.map_err(|error| error.with_location(self.location.clone()))
    }
}

/// The path and the settings of a URL that names a SQLite file.
fn file_of(url: &str) -> Option<(&str, &str)> {
    let file = match url::Url::parse(url).as_ref().map(url::Url::scheme) {
        Ok("sqlite" | "file") => url.split_once(':')?.1,
        // One letter is a Windows drive.
        Ok(scheme) if scheme.len() > 1 => return None,
        _ if url.contains("://") => return None,
        _ => url,
    };
    let file = file.strip_prefix("//").unwrap_or(file);
    let (path, query) = file.rsplit_once('?').unwrap_or((file, ""));
    (!matches!(path, "" | ":memory:")).then_some((path, query))
}

/// Settings follow the last `?`, so one in a folder's name stays part of the path.
fn file_url(path: &Path, query: &str) -> Result<String> {
    let text = path.to_str().ok_or_else(|| refuse(format!("the path {path:?} is not UTF-8")))?;
    Ok(format!("{text}?{query}"))
}
