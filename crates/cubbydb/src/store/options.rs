//! Settings for opening a store.

use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use crate::backend::Tuning;
use crate::clock::Clock;
use crate::database::HostSettings;
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::provider::StorageProvider;
use crate::quota::Quota;
use crate::retention::Retention;

/// What an acknowledged write survives.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Durability {
    /// A crash of the process, and a loss of power.
    #[default]
    Full,
    /// A crash of the process. A loss of power may undo the latest writes, but never part of one.
    Normal,
}

impl FromStr for Durability {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "full" => Ok(Self::Full),
            "normal" => Ok(Self::Normal),
            _ => {
                let message =
                    format!("durability must be \"full\" or \"normal\", not {}", Quoted(text));
                Err(Error::new(ErrorKind::InvalidConfig, message))
            }
        }
    }
}

/// Settings for [`Store::open_with`](crate::Store::open_with). A setting in the URL wins over one here.
#[derive(Debug, Clone)]
#[must_use]
pub struct Options {
    pub(super) create: bool,
    pub(super) receiving: bool,
    pub(super) upgrades: bool,
    pub(super) expire_every: Duration,
    #[cfg_attr(not(feature = "postgres"), allow(dead_code))]
    pub(super) shares_connections: bool,
    pub(super) tuning: Tuning,
    pub(super) host: HostSettings,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            create: true,
            receiving: false,
            upgrades: true,
            expire_every: Duration::from_secs(60),
            shares_connections: false,
            tuning: Tuning::default(),
            host: HostSettings::default(),
        }
    }
}

/// The engines count a timeout in 32 bits of milliseconds.
const LONGEST_TIMEOUT: Duration = Duration::from_millis(i32::MAX as u64);

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// What an acknowledged write survives. In a URL: `?durability=normal`.
    pub fn durability(mut self, durability: Durability) -> Self {
        self.tuning.sync = durability == Durability::Full;
        self
    }

    /// Whether to create the store when there is none. On by default.
    pub fn create(self, create: bool) -> Self {
        Self { create, ..self }
    }

    /// Whether the store is opened as the target of a restore, a copy or a migration.
    ///
    /// A store in which one of those was cut short opens in no other way. A store that is created in
    /// this way is one of them until its data has arrived.
    pub fn receiving(self, receiving: bool) -> Self {
        Self { receiving, ..self }
    }

    /// Refuses a store of an older format, which opening would upgrade. It is for a read-only console.
    #[doc(hidden)]
    pub fn without_upgrade(self) -> Self {
        Self { upgrades: false, ..self }
    }

    /// How long a call may wait for its turn or for a SQLite file that another process holds, run on
    /// PostgreSQL, or take to reach D1 and come back. 30 seconds by default. In a URL: `?timeout_ms=5000`.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.tuning.timeout = timeout.min(LONGEST_TIMEOUT);
        self
    }

    /// How long a [`Transaction`](crate::Transaction) may stay open before it is rolled back.
    /// 5 seconds by default. In a URL: `?transaction_timeout_ms=1000`.
    pub fn transaction_timeout(mut self, timeout: Duration) -> Self {
        self.tuning.transaction_timeout = timeout.min(LONGEST_TIMEOUT);
        self
    }

    /// How often to try again, with growing pauses, after PostgreSQL gives up on a write that raced
    /// with another or D1 asks to slow down. 8 by default. In a URL: `?retries=3`.
    pub fn retries(mut self, retries: u32) -> Self {
        self.tuning.retries = retries;
        self
    }

    /// How often the open store frees the records that have expired, if any have. A minute by default,
    /// and zero for never. In a URL: `?expire_every_ms=0`.
    pub fn expire_every(self, interval: Duration) -> Self {
        Self { expire_every: interval.min(LONGEST_TIMEOUT), ..self }
    }

    /// How long a change feed remembers a deletion, and so how long its readers may stay away. A week by
    /// default. In a URL: `?keep_deletions_ms=86400000`.
    pub fn keep_deletions(mut self, time: Duration) -> Self {
        self.host.keep_deletions = Some(time);
        self
    }

    /// The most indexes that any one plugin may have, in all its collections. One with more is not
    /// loaded, and gets no handle. There is no cap by default. In a URL: `?max_indexes=100`.
    pub fn max_indexes(mut self, indexes: usize) -> Self {
        self.host.max_indexes = Some(indexes);
        self
    }

    /// Shares PostgreSQL's connections with other stores that are opened alike. They must all live on
    /// one runtime. It is for the addon.
    #[doc(hidden)]
    pub fn sharing_connections(self) -> Self {
        Self { shares_connections: true, ..self }
    }

    /// PostgreSQL's password or D1's token, in place of one from the environment.
    pub fn password(mut self, password: impl Into<String>) -> Self {
        self.tuning.password = Some(password.into());
        self
    }

    /// Whether the store would be created if there were none. It is for `cubbydb-host`.
    #[doc(hidden)]
    pub fn creates(&self) -> bool {
        self.create
    }

    /// Where write times, expiry and sweeps get the time from.
    pub fn clock(mut self, clock: impl Into<Clock>) -> Self {
        self.host.clock = clock.into();
        self
    }

    /// Keeps the host's keys in this provider and not in the database.
    pub fn provider(mut self, provider: Arc<dyn StorageProvider>) -> Self {
        self.host.provider = Some(provider);
        self
    }

    /// The rules that a sweep applies. By default, those of the store's preset. A second call puts
    /// its rules on top of the first's.
    pub fn retention(mut self, retention: Retention) -> Self {
        self.host.retention = self.host.retention.overlaid(retention);
        self.host.states_retention = true;
        self
    }

    /// Caps what the plugin with this id may store through this store's handles. Give every process
    /// that writes for the plugin the same quota.
    pub fn quota(mut self, plugin: impl Into<String>, quota: Quota) -> Self {
        self.host.quotas.insert(plugin.into(), quota);
        self.host.quotas.retain(|_, quota| quota.bytes.or(quota.records).is_some());
        self
    }

    /// Encrypts the host's values and plugins' secret settings. Collections are not encrypted,
    /// because the database must read what it indexes.
    #[cfg(feature = "encryption")]
    pub fn encryption(mut self, keys: crate::EncryptionKeys) -> Self {
        self.host.keys = Some(keys);
        self
    }

    /// Applies a URL's settings, and gives back those that are not for every backend.
    pub(super) fn with_parameters(
        mut self,
        parameters: Vec<(String, String)>,
    ) -> Result<(Self, Vec<(String, String)>)> {
        let mut rest = Vec::new();
        for (name, value) in parameters {
            let refuse =
                |_| Error::new(ErrorKind::InvalidConfig, format!("{name} must be a whole number"));
            let millis = || value.parse().map(Duration::from_millis).map_err(refuse);
            match name.as_str() {
                "durability" => self = self.durability(value.parse()?),
                "timeout_ms" => self = self.timeout(millis()?),
                "transaction_timeout_ms" => self = self.transaction_timeout(millis()?),
                "expire_every_ms" => self = self.expire_every(millis()?),
                "keep_deletions_ms" => self = self.keep_deletions(millis()?),
                "max_indexes" => self = self.max_indexes(value.parse().map_err(refuse)?),
                "retries" => self = self.retries(value.parse().map_err(refuse)?),
                _ => rest.push((name, value)),
            }
        }
        Ok((self, rest))
    }
}
