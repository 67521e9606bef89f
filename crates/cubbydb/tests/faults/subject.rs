//! The store that the faults are aimed at.

use cubbydb::{Collection, Manifest, Options, Plugin, Result, Store};

#[derive(Clone)]
pub(crate) struct Subject {
    pub(crate) store: Store,
    pub(crate) plugin: Plugin,
    pub(crate) docs: Collection,
}

/// The plugin. Going from one `edition` to the next drops two indexes and builds two.
pub(crate) fn manifest(edition: u64) -> Manifest {
    let [first, second] = if edition.is_multiple_of(2) { ["n", "id"] } else { ["id", "n"] };
    let manifest = Manifest::builder("app")
        .collection("docs", |c| c.index(["n"]).index([first, second]).unique([first, "id2"]))
        .collection("other", |c| c);
    manifest.build().unwrap()
}

impl Subject {
    pub(crate) async fn open(url: &str) -> Self {
        Self::open_with(url, Options::new()).await.unwrap()
    }

    pub(crate) async fn open_with(url: &str, options: Options) -> Result<Self> {
        let store = Store::open_with(url, options).await?;
        let plugin = store.load(manifest(0)).await?;
        Ok(Self { docs: plugin.collection("docs")?, store, plugin })
    }

    /// The engine finds nothing wrong, and the catalog agrees with the tables and indexes.
    pub(crate) async fn assert_sound(&self) {
        let check = self.store.check().await.unwrap();
        assert!(check.is_sound(), "{:?}", check.problems);
    }
}
