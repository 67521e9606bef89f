//! A backend of your own in five methods, registered under a URL scheme and held to the
//! conformance suite. This one keeps every key in a single JSON file.
//!
//!     cargo run --example custom_provider --features conformance

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use cubbydb::provider::{Address, Registry, async_trait, conformance};
use cubbydb::{Error, ErrorKind, Options, Result, StorageProvider, Store};

type Entries = BTreeMap<String, String>;

struct JsonFile {
    path: PathBuf,
    entries: Mutex<Entries>,
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Failure, cause.to_string())
}

impl JsonFile {
    /// Opens `jsonfile:PATH`.
    async fn open(address: Address) -> Result<Self> {
        let path = PathBuf::from(address.url().trim_start_matches("jsonfile:"));
        let text = if path.exists() { fs::read(&path).map_err(failure)? } else { "{}".into() };
        Ok(Self { path, entries: Mutex::new(serde_json::from_slice(&text).map_err(failure)?) })
    }

    fn change(&self, change: impl FnOnce(&mut Entries)) -> Result<()> {
        let mut entries = self.entries.lock().map_err(failure)?;
        change(&mut entries);
        let new = self.path.with_extension("new");
        fs::write(&new, serde_json::to_vec(&*entries).map_err(failure)?).map_err(failure)?;
        fs::rename(new, &self.path).map_err(failure)
    }
}

#[async_trait]
impl StorageProvider for JsonFile {
    async fn get(&self, key: &str) -> Result<Option<String>> {
        Ok(self.entries.lock().map_err(failure)?.get(key).cloned())
    }

    async fn set(&self, key: &str, value: &str) -> Result<()> {
        self.change(|entries| drop(entries.insert(key.to_owned(), value.to_owned())))
    }

    async fn delete(&self, key: &str) -> Result<()> {
        self.change(|entries| drop(entries.remove(key)))
    }

    async fn list(&self, prefix: &str) -> Result<Vec<String>> {
        let entries = self.entries.lock().map_err(failure)?;
        Ok(entries.keys().filter(|key| key.starts_with(prefix)).cloned().collect())
    }

    async fn clear(&self) -> Result<()> {
        self.change(Entries::clear)
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let folder = tempfile::tempdir().map_err(failure)?;
    let url = format!("jsonfile:{}", folder.path().join("state.json").display());

    // Give this to `Home::with_registry`, and a configuration can name `jsonfile:` URLs.
    let registry = Registry::new().register("jsonfile", JsonFile::open);
    let provider = registry.open(url.as_str()).await?;
    conformance::run(&*provider).await?;

    let store = Store::open_with("memory:", Options::new().provider(provider)).await?;
    store.provider().set("skills:weather", "installed").await?;
    assert_eq!(registry.open(url.as_str()).await?.list("").await?, ["skills:weather"]);
    println!("jsonfile: passes all {} checks", conformance::all().count());
    Ok(())
}

#[test]
fn a_backend_of_five_methods_passes_the_conformance_suite() -> Result<()> {
    main()
}
