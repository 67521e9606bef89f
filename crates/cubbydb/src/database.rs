//! An open database: a backend, the dialect that it speaks, and its catalog.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::backend::{Backend, Tuning};
use crate::clock::Clock;
use crate::encryption::EncryptionKeys;
use crate::error::Result;
use crate::provider::StorageProvider;
use crate::quota::Quota;
use crate::retention::Retention;
use crate::sql::Dialect;
use crate::sql::catalog::Catalog;

/// What a store and all of its handles share.
pub(crate) struct Database {
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) dialect: &'static dyn Dialect,
    pub(crate) tuning: Tuning,
    /// The tables that have had their one warning about a `limit` that is too high.
    pub(crate) warned: Mutex<HashSet<i64>>,
    pub(crate) host: HostSettings,
}

/// The options that no backend has to know of.
#[derive(Debug, Clone, Default)]
pub(crate) struct HostSettings {
    pub(crate) clock: Clock,
    pub(crate) keys: Option<EncryptionKeys>,
    pub(crate) retention: Retention,
    /// The plugins that have a cap, by id.
    pub(crate) quotas: HashMap<String, Quota>,
    /// Where the host's keys are, if not in the database.
    pub(crate) provider: Option<Arc<dyn StorageProvider>>,
}

impl Database {
    pub(crate) fn new(
        backend: Arc<dyn Backend>,
        dialect: &'static dyn Dialect,
        tuning: Tuning,
    ) -> Self {
        Self { backend, dialect, tuning, warned: Mutex::default(), host: HostSettings::default() }
    }

    /// The time to give a write and to judge expiry by, in milliseconds since the Unix epoch.
    pub(crate) fn now(&self) -> i64 {
        self.host.clock.now().as_millis()
    }

    /// One plugin's record, or all of them.
    pub(crate) async fn catalog(&self, plugin: Option<&str>) -> Result<Catalog> {
        Catalog::read(&*self.backend, self.dialect, plugin).await
    }
}
