//! An open database: a backend, the dialect that it speaks, and the host's settings.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

use crate::backend::{Backend, Tuning};
use crate::clock::Clock;
use crate::commits::Commits;
use crate::encryption::EncryptionKeys;
use crate::error::{Error, ErrorKind, Result};
use crate::provider::StorageProvider;
use crate::quota::Quota;
use crate::retention::Retention;
use crate::setup::Setup;
use crate::shares::Shares;
use crate::sql::Dialect;
use crate::timer::within;

/// What a store and all of its handles share.
pub(crate) struct Database {
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) dialect: &'static dyn Dialect,
    pub(crate) tuning: Tuning,
    /// The tables that have had their one warning about a `limit` that is too high.
    pub(crate) warned: Mutex<HashSet<i64>>,
    pub(crate) host: HostSettings,
    pub(crate) commits: Commits,
    pub(crate) shares: Shares,
    /// The tables that are known to take their sort keys from the writer.
    pub(crate) takes_keys: Mutex<HashSet<i64>>,
    /// For each table with a search, by number.
    pub(crate) backlogs: Mutex<HashMap<i64, Arc<Backlog>>>,
    /// Before this moment, no record that this process knows of expires.
    pub(crate) next_expiry: AtomicI64,
    pub(crate) is_closed: AtomicBool,
    /// A write holds this shared from before it waits for its turn, so that closing can wait for it.
    pub(crate) writes: tokio::sync::RwLock<()>,
    /// What the store had recorded when it was opened, and these settings do not give.
    pub(crate) lacking: Mutex<BTreeSet<Setup>>,
}

/// What this process knows to be waiting for a table's word indexes.
#[derive(Default)]
pub(crate) struct Backlog {
    pub(crate) weight: AtomicUsize,
    /// Held by whoever is merging.
    pub(crate) turn: Arc<tokio::sync::Mutex<()>>,
}

/// The options that no backend has to know of.
#[derive(Debug, Clone, Default)]
pub(crate) struct HostSettings {
    pub(crate) clock: Clock,
    pub(crate) keys: Option<EncryptionKeys>,
    pub(crate) retention: Retention,
    /// Whether the host has said what its rules are, even if that is none.
    pub(crate) states_retention: bool,
    /// The plugins that have a cap, by id.
    pub(crate) quotas: HashMap<String, Quota>,
    /// The most indexes that any one plugin may have.
    pub(crate) max_indexes: Option<usize>,
    /// How long a change feed remembers a deletion, if not for a week.
    pub(crate) keep_deletions: Option<Duration>,
    /// Where the host's keys are, if not in the database.
    pub(crate) provider: Option<Arc<dyn StorageProvider>>,
}

impl HostSettings {
    pub(crate) fn keep_deletions(&self) -> Duration {
        self.keep_deletions.unwrap_or(Duration::from_secs(7 * 24 * 3600))
    }

    pub(crate) fn gives(&self, setup: Setup) -> bool {
        match setup {
            Setup::Encryption => self.keys.is_some(),
            Setup::Retention => !self.retention.is_empty(),
            Setup::Provider => self.provider.is_some(),
        }
    }
}

impl Database {
    pub(crate) fn new(
        backend: Arc<dyn Backend>,
        dialect: &'static dyn Dialect,
        tuning: Tuning,
        host: HostSettings,
    ) -> Self {
        Self {
            shares: Shares::new(backend.capacity(), tuning.patience()),
            backend,
            dialect,
            tuning,
            host,
            warned: Mutex::default(),
            commits: Commits::default(),
            takes_keys: Mutex::default(),
            backlogs: Mutex::default(),
            next_expiry: AtomicI64::new(i64::MIN),
            is_closed: AtomicBool::new(false),
            writes: Default::default(),
            lacking: Mutex::default(),
        }
    }

    /// Keeps loads out until the result is dropped, on a backend where a load takes several writes.
    pub(crate) async fn lock_catalog(&self) -> Result<Option<Box<dyn Send>>> {
        let Some(online) = self.backend.online_indexes() else { return Ok(None) };
        Ok(Some(online.lock().await?))
    }

    /// Whether a loop that runs as long as the store does has no reason to fail with this.
    pub(crate) fn outlasts(&self, error: &Error) -> bool {
        error.is_retryable()
            || error.kind() == ErrorKind::OutcomeUnknown
            || *self.commits.closing.borrow()
    }

    /// Makes a call of such a loop, again and again while the database is away. Gives nothing once the
    /// store is closing.
    pub(crate) async fn outlasting<T, F: Future<Output = Result<T>>>(
        &self,
        call: impl Fn() -> F,
    ) -> Option<Result<T>> {
        let (mut closing, mut pause) =
            (self.commits.closing.subscribe(), Duration::from_millis(50));
        while !*closing.borrow() {
            match call().await {
                Err(error) if self.outlasts(&error) => {
                    tracing::debug!("a long poll goes on: {error}")
                }
                result => return Some(result),
            }
            within(pause, closing.changed()).await;
            pause = Duration::from_secs(2).min(2 * pause);
        }
        None
    }

    /// After records have appeared that were not noted one by one.
    pub(crate) fn expect_any_expiry(&self) {
        self.next_expiry.store(i64::MIN, Ordering::SeqCst);
    }

    /// The time to give a write and to judge expiry by, in milliseconds since the Unix epoch.
    pub(crate) fn now(&self) -> i64 {
        self.host.clock.now().as_millis()
    }
}
