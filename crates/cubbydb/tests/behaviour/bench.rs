//! What a case is given: an empty database, and clients of plugins in it.

use std::sync::Arc;
use std::time::Duration;

use cubbydb::{Additions, Clock, LoadReport, Manifest, ManualClock, Options, Quota, Store};
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::backends::{Backend, Database};
use crate::client::{Client, Transport};

#[derive(Clone)]
pub(crate) struct Bench {
    pub(crate) backend: Backend,
    pub(crate) transport: Transport,
    pub(crate) database: Arc<Database>,
    /// Opened on first use, so that a case can start from nothing.
    store: Arc<OnceCell<Store>>,
    clock: ManualClock,
    /// That of [`app`].
    quota: Quota,
}

/// The manifest of the plugin `app`, whose one collection `docs` has this declaration.
pub(crate) fn app(version: &str, docs: Value) -> Manifest {
    manifest(json!({ "slug": "app", "version": version, "storage": { "docs": docs } }))
}

/// [`app`] with a feed of `docs`, and the queue `jobs` with these settings.
pub(crate) fn live_app(version: &str, jobs: Value) -> Manifest {
    let storage =
        json!({ "docs": { "changes": true, "uniqueIndexes": ["u"] }, "jobs": { "queue": jobs } });
    manifest(json!({ "slug": "app", "version": version, "storage": storage }))
}

pub(crate) fn manifest(json: Value) -> Manifest {
    Manifest::parse(&json.to_string()).unwrap()
}

impl Bench {
    pub(crate) async fn new(backend: Backend, transport: Transport) -> Self {
        let database = Arc::new(backend.create().await);
        let (clock, quota) = (ManualClock::new(Clock::default().now()), Quota::new());
        Self { backend, transport, database, store: Arc::default(), clock, quota }
    }

    pub(crate) async fn store(&self) -> &Store {
        let options = Options::new().clock(self.clock.clone()).quota("app", self.quota);
        let open = async || Store::open_with(&self.database.url(), options).await.unwrap();
        self.store.get_or_init(open).await
    }

    /// Moves the stores' clock, which otherwise stands still.
    pub(crate) fn wait(&self, millis: u64) {
        self.clock.advance(Duration::from_millis(millis));
    }

    /// The stores' time in milliseconds.
    pub(crate) fn now(&self) -> i64 {
        self.clock.now().as_millis()
    }

    /// Runs a statement on [`app`]'s collection, whose table it calls `docs`.
    pub(crate) async fn sql_on_docs(&self, statement: &str) {
        self.database.sql(&statement.replace("docs", &self.table("docs").await)).await;
    }

    /// Like [`second`](Self::second), with a quota for [`app`].
    pub(crate) fn capped(&self, quota: Quota) -> Self {
        Self { quota, ..self.second() }
    }

    /// The same database through a store of its own, as another process has it.
    pub(crate) fn second(&self) -> Self {
        Self { store: Arc::default(), ..self.clone() }
    }

    pub(crate) async fn close(&self) {
        if let Some(store) = self.store.get() {
            store.close().await.unwrap();
        }
    }

    /// Loads a plugin, and gives a client of its collection `docs`.
    pub(crate) async fn load(&self, manifest: Manifest) -> Client {
        Client::new(self.store().await.load(manifest).await.unwrap(), self.transport)
    }

    /// Loads [`app`] with these indexes.
    pub(crate) async fn indexed(&self, indexes: Value) -> Client {
        self.load(app("1.0.0", json!({ "indexes": indexes }))).await
    }

    /// Loads [`live_app`], and gives its collection and its queue, which delivers a message twice.
    pub(crate) async fn live(&self) -> (Client, Client) {
        let docs = self.load(live_app("1.0.0", json!({ "maxAttempts": 2 }))).await;
        (docs.clone(), docs.queue("jobs"))
    }

    /// Loads [`app`] with an index on `tags[]` and a search of `text`.
    pub(crate) async fn tagged_and_searched(&self) -> Client {
        let docs = json!({ "indexes": ["tags[]"], "search": { "fields": ["text"] } });
        self.load(app("1.0.0", docs)).await
    }

    /// The host's client of [`app`]'s collection, with the additions that it has by now.
    pub(crate) async fn host(&self) -> Client {
        let plugin = self.store().await.extended_plugin("app").await.unwrap().unwrap();
        Client::new(plugin, self.transport)
    }

    pub(crate) async fn extend(&self, additions: Value) -> LoadReport {
        let additions = Additions::parse(&additions.to_string()).unwrap();
        self.store().await.extend("app/docs", additions).await.unwrap()
    }

    pub(crate) async fn assert_sound(&self) {
        assert_eq!(self.store().await.check().await.unwrap().problems, []);
    }

    /// A collection and a key-value store, for the rules that hold for both.
    pub(crate) async fn keyed(&self) -> [Client; 2] {
        let docs = self.indexed(json!(["v"])).await;
        [docs.kv(), docs]
    }

    /// The table of a collection of [`app`], for an operator's SQL.
    pub(crate) async fn table(&self, collection: &str) -> String {
        let find = "SELECT number FROM cubby_collections WHERE plugin = 'app' AND name =";
        format!("cubby_c{}", self.database.sql(&format!("{find} '{collection}'")).await.unwrap())
    }
}
