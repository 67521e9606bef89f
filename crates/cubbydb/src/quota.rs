//! Caps on what a plugin may store.
//!
//! A cap is a setting of the process that writes, and is tested by the statement that writes. What
//! a capped plugin uses is kept up by triggers on its tables, so it stays right whoever writes.

use crate::error::{Error, ErrorKind};

/// The most that one plugin may store, in its collections, queues and key-value store together.
///
/// A write that would pass a cap fails with [`ErrorKind::QuotaExceeded`]. Deletes and writes that
/// shrink always succeed, and expired records do not count. On PostgreSQL, concurrent writers may
/// overshoot by what they have in flight.
///
/// ```
/// use cubbydb::{Options, Quota};
///
/// let quota = Quota::new().max_bytes(500_000_000).max_records(1_000_000);
/// let options = Options::new().quota("forms", quota);
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[must_use]
pub struct Quota {
    pub(crate) bytes: Option<u64>,
    pub(crate) records: Option<u64>,
    pub(crate) counts_indexes: bool,
}

impl Quota {
    /// No cap yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Caps the UTF-8 bytes of ids and JSON.
    pub fn max_bytes(self, bytes: u64) -> Self {
        Self { bytes: Some(bytes), ..self }
    }

    /// Makes the cap on bytes count what the plugin's indexes hold too, as
    /// [`PluginStats::index_bytes`](crate::upkeep::PluginStats::index_bytes) measures it.
    pub fn count_indexes(self) -> Self {
        Self { counts_indexes: true, ..self }
    }

    /// Caps the number of documents, messages and keys.
    pub fn max_records(self, records: u64) -> Self {
        Self { records: Some(records), ..self }
    }

    /// `unit` is that of `cap`.
    pub(crate) fn exceeded(plugin: &str, cap: Option<u64>, unit: &str) -> Error {
        let cap = cap.unwrap_or_default();
        let message = format!("the plugin \"{plugin}\" would pass its quota of {cap} {unit}");
        Error::new(ErrorKind::QuotaExceeded, message)
            .with_suggestion("delete some of its data, or have the host raise the quota")
    }
}
