//! What a plugin can reach: its declared collections and queues, and its key-value store.

mod atomic;
mod changes;
mod collection;
mod groups;
mod import;
mod kv;
#[cfg(test)]
mod plan_tests;
mod queries;
mod queue;
mod results;
mod search;
mod secrets;
mod steps;
mod transaction;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

pub use atomic::{Outcome, StepResult};
pub use changes::{Change, Changes, Since};
pub use collection::Collection;
pub use groups::Group;
pub use import::Import;
pub use kv::Kv;
pub use queue::{
    Consume, DeadLetter, DeadLetters, Delivery, Message, Queue, QueueStats, QueueStep, Receive,
    Retry,
};
pub use results::{Description, Entry, IndexChange, Item, LoadReport, Page, Versioned};
pub use search::{Hit, Hits};
pub(crate) use secrets::{SETTINGS, Secrets};
pub use steps::{CollectionStep, KvStep, Step};
pub use transaction::Transaction;

use crate::catalog::{Owner, PluginRecord, TableName};
use crate::database::Database;
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::manifest::{Declaration, Manifest};
use crate::table::{BoundTable, Handle, Route, Waiting};

/// One plugin's storage. Nothing that can be reached from it belongs to another plugin or to the host.
///
/// It checks calls against the manifest that it was loaded with. Clones are cheap.
#[derive(Clone)]
pub struct Plugin {
    loaded: Arc<Loaded>,
    route: Route,
    waiting: Option<Arc<dyn Waiting>>,
}

struct Loaded {
    manifest: Manifest,
    report: LoadReport,
    collections: HashMap<String, Arc<BoundTable>>,
    queues: HashMap<String, Arc<BoundTable>>,
    kv: Arc<BoundTable>,
}

impl Plugin {
    pub(crate) fn new(
        database: &Arc<Database>,
        owner: &Owner,
        manifest: Manifest,
        mut record: PluginRecord,
        report: LoadReport,
    ) -> Result<Self> {
        let mut bind = |name: TableName, declared: Option<&Declaration>| -> Result<_> {
            let table = record.tables.remove(&name);
            let table =
                table.ok_or_else(|| Error::corrupt("a collection is missing from the catalog"))?;
            Ok(Arc::new(BoundTable::new(database, owner, &name, table, declared)))
        };
        let kv = bind(TableName::Kv, None)?;
        let collections =
            manifest.collections.iter().map(|c| Ok((c.name.clone(), bind(c.into(), Some(c))?)));
        let collections = collections.collect::<Result<_>>()?;
        let queues = manifest
            .queues
            .keys()
            .map(|name| Ok((name.clone(), bind(TableName::Queue(name.clone()), None)?)));
        let queues = queues.collect::<Result<_>>()?;
        let loaded = Arc::new(Loaded { manifest, report, collections, queues, kv });
        Ok(Self { loaded, route: Route::Direct, waiting: None })
    }

    /// The plugin's id, which is its namespace.
    pub fn id(&self) -> &str {
        self.loaded.manifest.id()
    }

    /// The manifest that calls are checked against.
    pub fn manifest(&self) -> &Manifest {
        &self.loaded.manifest
    }

    /// What the load that gave this handle built, dropped and warned of.
    pub fn report(&self) -> &LoadReport {
        &self.loaded.report
    }

    /// A declared collection, with documents of type `T`.
    ///
    /// `serde_json::Value` takes any document, and `Box<serde_json::value::RawValue>` keeps its text.
    pub fn collection<T>(&self, name: &str) -> Result<Collection<T>> {
        let bound =
            self.loaded.collections.get(name).ok_or_else(|| self.undeclared("collection", name))?;
        Ok(Collection::new(self.handle(bound)))
    }

    /// A declared queue, with bodies of type `T`.
    pub fn queue<T>(&self, name: &str) -> Result<Queue<T>> {
        let found = self.loaded.queues.get(name).zip(self.manifest().queues.get(name));
        let (bound, retries) = found.ok_or_else(|| self.undeclared("queue", name))?;
        Ok(Queue::new(self.handle(bound), *retries))
    }

    fn undeclared(&self, what: &str, name: &str) -> Error {
        let message =
            format!("the plugin \"{}\" has not declared the {what} {}", self.id(), Quoted(name));
        Error::new(ErrorKind::AccessDenied, message)
            .with_suggestion("add it to \"storage\" in the manifest")
    }

    pub(crate) fn waiting(&self, waiting: Arc<dyn Waiting>) -> Self {
        Self { waiting: Some(waiting), ..self.clone() }
    }

    /// The plugin's key-value store. By convention, `settings:` keys hold what users configure and
    /// `state:` keys what the plugin keeps for itself.
    pub fn kv(&self) -> Kv {
        Kv::new(self.clone(), "")
    }

    /// The part of the key-value store under `settings:`, with keys given without that prefix.
    pub fn settings(&self) -> Kv {
        Kv::new(self.clone(), SETTINGS)
    }

    /// Whether two handles are of one plugin in one open store. It is for the sandbox.
    #[doc(hidden)]
    pub fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(self.database(), other.database()) && self.id() == other.id()
    }

    fn handle(&self, bound: &Arc<BoundTable>) -> Handle {
        Handle {
            bound: Arc::clone(bound),
            route: self.route.clone(),
            ttl: None,
            waiting: self.waiting.clone(),
        }
    }

    fn database(&self) -> &Arc<Database> {
        &self.loaded.kv.database
    }
}

impl fmt::Debug for Plugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plugin").field("id", &self.id()).finish_non_exhaustive()
    }
}
