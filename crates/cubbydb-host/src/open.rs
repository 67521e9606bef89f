//! From a home's configuration to an open store.

use std::sync::Arc;

use cubbydb::locator::{Locator, file_url};
use cubbydb::provider::Address;
use cubbydb::{EncryptionKeys, Options, Result, StorageProvider, Store};

use crate::config::{Backend, Reference, Source};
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
        if let Some(time) = config.keep_deletions {
            options = options.keep_deletions(time);
        }
        if let (None, Some(backend)) = (&self.database, &config.provider) {
            let provider = self.open_provider(backend, &secrets, &options).await?;
            options = options.provider(provider);
        }
        for (plugin, quota) in config.quotas() {
            options = options.quota(plugin, *quota);
        }
        // A home that says nothing of retention must not pass for one that has chosen the defaults.
        if !config.retention().is_empty() {
            options = options.retention(config.retention().clone());
        }

        let file = self.database_file();
        let address = match (&self.database, &config.database) {
            (Some(url), _) => return Store::open_with(url, options).await,
            (None, Some(backend)) => self.address(backend, &secrets).await?,
            (None, None) => {
                if options.creates() {
                    self.folder(Folder::Data)?;
                }
                let own = self.is_triggerfish().then(|| triggerfish::store_file(&file));
                Address::new(file_url(own.as_ref().unwrap_or(&file), "")?)
            }
        };
        let Some(unmoved) = self.unmoved else { return address.open_store(options).await };
        let (flag, is_triggerfish) = (format!("--home {:?}", self.root()), self.is_triggerfish());
        triggerfish::Gate { file, unmoved, flag, is_triggerfish }.open(&address, options).await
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
        let url = match self.locate(backend)? {
            Locator::File { path, settings } => file_url(&path, settings)?,
            _ => backend.url.0.clone(),
        };
        let mut address = Address::new(url);
        for (name, value) in &backend.settings {
            address = address.with(name, &value.0);
        }
        for (name, secret) in &backend.secrets {
            address = secret.with(secrets, |value| Ok(address.with(name, value))).await?;
        }
        Ok(address)
    }

    pub(crate) fn locate<'a>(&self, backend: &'a Backend) -> Result<Locator<'a>> {
        let Backend { url, written, location, .. } = backend;
        // Release 0.1.0 took a variable for part of a file's name, and the data is in that file.
        if *written != url.0
            && let Some(file) = Locator::literal_file_in(written, self.root())
        {
            tracing::warn!(
                "{location}: using the file called {written:?}, since it exists; to use the variable, \
                 move the data with `cubbydb copy` and remove that file"
            );
            return Ok(file);
        }
        Locator::parse_in(&url.0, self.root()).or_else(|error| match url.0.split_once(':') {
            // A registered scheme may be any text.
            Some((scheme, _)) if self.registry.knows(&Address::new(&url.0)) => {
                Ok(Locator::Service { scheme })
            }
            _ => Err(error.with_location(location.clone())),
        })
    }
}

impl Reference {
    /// What `take` makes of the secret's value. An error points at the reference.
    async fn with<T>(&self, secrets: &Secrets, take: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        let taken = match &self.source {
            Source::Environment(value) => take(&value.0),
            Source::Secret(name) => match secrets.get(name).await? {
                Some(value) => {
                    take(&value).map_err(|e| e.context(format_args!("the secret {name:?}")))
                }
                None => Err(refuse(format!("there is no secret {name:?}"))
                    .with_suggestion(format!("store it with `cubbydb secret set {name}`"))),
            },
        };
        taken.map_err(|error| error.with_location(self.location.clone()))
    }
}
