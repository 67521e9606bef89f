//! Settings for opening a store.

use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use crate::clock::Clock;
use crate::database::HostSettings;
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::provider::StorageProvider;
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
    pub(super) durability: Durability,
    pub(super) create: bool,
    pub(super) timeout: Duration,
    pub(super) host: HostSettings,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            durability: Durability::Full,
            create: true,
            timeout: Duration::from_secs(30),
            host: HostSettings::default(),
        }
    }
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// What an acknowledged write survives. In a URL: `?durability=normal`.
    pub fn durability(self, durability: Durability) -> Self {
        Self { durability, ..self }
    }

    /// Whether to create the store when there is none. On by default.
    pub fn create(self, create: bool) -> Self {
        Self { create, ..self }
    }

    /// How long a call waits for a database that another process holds, before it fails with
    /// [`ErrorKind::Unavailable`]. 30 seconds by default. In a URL: `?timeout_ms=5000`.
    pub fn timeout(self, timeout: Duration) -> Self {
        // The engines count this in 32 bits of milliseconds.
        Self { timeout: timeout.min(Duration::from_millis(i32::MAX as u64)), ..self }
    }

    /// Whether the store would be created if there were none.
    pub fn creates(&self) -> bool {
        self.create
    }

    /// Where write times and sweeps get the time from.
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
        self
    }

    /// Encrypts the host's values and plugins' secret settings. Collections are not encrypted,
    /// because the database must read what it indexes.
    #[cfg(feature = "encryption")]
    pub fn encryption(mut self, keys: crate::EncryptionKeys) -> Self {
        self.host.keys = Some(keys);
        self
    }

    /// Applies one setting from a URL.
    pub(super) fn with_parameter(self, name: &str, value: &str) -> Result<Self> {
        let refuse = |message: String| Error::new(ErrorKind::InvalidConfig, message);
        let number = || value.parse().map_err(|_| refuse(format!("{name} must be a whole number")));
        match name {
            "durability" => Ok(self.durability(value.parse()?)),
            "timeout_ms" => Ok(self.timeout(Duration::from_millis(number()?))),
            _ => Err(refuse(format!("unknown setting {} in the database URL", Quoted(name)))),
        }
    }
}
