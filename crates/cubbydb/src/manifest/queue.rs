//! What a queue declares.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::limits;

/// The longest that doubling makes a backoff.
const LONGEST_BACKOFF: Duration = Duration::from_secs(3600);

/// How often, and how soon, a queue delivers a message again. The default is 8 attempts and a second.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[must_use]
pub struct Retries {
    pub(crate) max_attempts: u32,
    pub(crate) backoff_ms: u64,
}

impl Default for Retries {
    fn default() -> Self {
        Self { max_attempts: 8, backoff_ms: 1000 }
    }
}

impl Retries {
    /// How many times a message is delivered before it is dead.
    pub fn max_attempts(self, max_attempts: u32) -> Self {
        Self { max_attempts, ..self }
    }

    /// The pause after a first failure. It doubles with each further one, up to an hour.
    pub fn backoff(self, backoff: Duration) -> Self {
        Self { backoff_ms: backoff.as_millis().try_into().unwrap_or(u64::MAX), ..self }
    }

    pub(crate) fn checked(self) -> Result<Self> {
        if self.max_attempts == 0 {
            return Err(Error::invalid("\"maxAttempts\" must be at least 1"));
        }
        limits::check(self.max_attempts as usize, limits::ATTEMPTS, "attempts").map(|()| self)
    }

    /// The pause after this attempt has failed.
    pub(crate) fn after(self, attempt: u32) -> Duration {
        let first = Duration::from_millis(self.backoff_ms);
        let doubled = first.saturating_mul(2_u32.saturating_pow(attempt.saturating_sub(1)));
        doubled.min(LONGEST_BACKOFF.max(first))
    }
}
