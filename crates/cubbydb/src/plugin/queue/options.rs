//! The arguments of a queue's calls.

use std::time::Duration;

pub(super) const DEFAULT_LEASE: Duration = Duration::from_secs(30);

/// A message to send.
#[derive(Debug, Clone)]
#[must_use]
pub struct Message<B> {
    pub(super) body: B,
    pub(crate) id: Option<String>,
    pub(super) delay: Duration,
}

impl<B> Message<B> {
    /// One with this body and a new id, which is due at once.
    pub fn new(body: B) -> Self {
        Self { body, id: None, delay: Duration::ZERO }
    }

    /// Gives it an id. While a message with that id is in the queue, dead or not, sending changes nothing.
    pub fn id(self, id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    /// Makes it due this much later.
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }
}

/// How many messages to lease, for how long, and how long to wait for one.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Receive {
    pub(super) limit: usize,
    pub(super) lease: Duration,
    pub(super) wait: Duration,
}

impl Receive {
    /// One message, for 30 seconds, without waiting.
    pub fn new() -> Self {
        Self { limit: 1, lease: DEFAULT_LEASE, wait: Duration::ZERO }
    }

    /// At most this many, up to [`RECEIVE_MESSAGES`](crate::limits::RECEIVE_MESSAGES) and a page's bytes.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    /// How long nobody else gets them.
    pub fn lease(self, lease: Duration) -> Self {
        Self { lease, ..self }
    }

    /// Waits this long for a message if none is due, up to [`WAIT_MS`](crate::limits::WAIT_MS).
    pub fn wait(self, wait: Duration) -> Self {
        Self { wait, ..self }
    }
}

impl Default for Receive {
    fn default() -> Self {
        Self::new()
    }
}

/// When a message is to come again, and why.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Retry {
    pub(super) delay: Option<Duration>,
    pub(super) error: Option<String>,
}

impl Retry {
    /// After the queue's backoff, with no new error.
    pub fn new() -> Self {
        Self::default()
    }

    /// After this long instead.
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay: Some(delay), ..self }
    }

    /// What went wrong. The first [`ERROR_BYTES`](crate::limits::ERROR_BYTES) are kept for a dead letter.
    pub fn error(self, error: impl ToString) -> Self {
        Self { error: Some(error.to_string()), ..self }
    }
}
