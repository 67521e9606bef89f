//! A queue's messages, and the writes to a queue as plain data.
//!
//! A message is a row like a document's, so that backups, quotas and checks need no second kind:
//!
//! | Column | Holds |
//! |---|---|
//! | `data` | `{"error": …, "body": …}`, with no comma inside the error |
//! | `updated_at` | when it is due, which for a leased one is the end of its lease |
//! | `revision` | once it has been delivered: a state, four digits of attempts, the time when it was last due, and a random part |
//!
//! The last attempt is known as such when it is leased. So a message is dead from the moment that lease
//! ends, and nobody has to be there to say so.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use serde_json::value::RawValue;

use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::json::{self, Document};
use crate::key::Key;
use crate::limits;
use crate::manifest::Retries;

/// The states, of which none starts the revision that a new row gets.
pub(crate) const LEASED: char = 'p';
pub(crate) const RETRYING: char = 'r';
/// Leased for the last time, or dead.
pub(crate) const LAST: char = 'x';

/// What `data` starts with, up to its first comma.
pub(crate) fn error_member(error: Option<&str>) -> String {
    let quoted = |error: &str| {
        json::quote(&error[..error.floor_char_boundary(limits::ERROR_BYTES)])
            .replace(',', "\\u002c")
    };
    format!("{{\"error\":{}", error.map_or("null".to_owned(), quoted))
}

/// The body and the last error in a row's `data`.
pub(crate) fn contents(data: &str) -> (&str, Option<String>) {
    let error = json::member(data, "error").and_then(|error| json::string(error, "").ok());
    (json::member(data, "body").map_or("null", RawValue::get), error)
}

/// How often the message with this revision has been delivered.
pub(crate) fn attempts(revision: &str) -> u32 {
    revision.get(1..5).and_then(|digits| digits.parse().ok()).unwrap_or(0)
}

/// A message to send.
#[derive(Debug, Clone)]
pub(crate) struct Outgoing {
    pub(crate) key: Key,
    /// Whether its sender chose the id, which others may then be sending too.
    pub(crate) is_named: bool,
    pub(crate) data: String,
    pub(crate) delay: Duration,
}

/// The length of the id of a message that was sent without one.
pub(crate) const NEW_ID_BYTES: usize = 32;

impl Outgoing {
    /// A new id starts with the time, so that it goes to the end of the index on ids.
    pub(crate) fn new(
        body: &Document,
        id: Option<&str>,
        delay: Duration,
        now: i64,
    ) -> Result<Self> {
        limits::check(body.as_str().len(), limits::BODY_BYTES, "bytes of JSON in a message")?;
        let random = || RandomState::new().hash_one(now);
        let key = match id {
            Some(id) => Key::new(id)?,
            None => Key::new(&format!("{now:012x}{:016x}{:04x}", random(), random() as u16))?,
        };
        let data = format!("{},\"body\":{}}}", error_member(None), body.as_str());
        Ok(Self { key, is_named: id.is_some(), data, delay })
    }

    /// Of several with one id, the first counts.
    pub(crate) fn distinct(messages: &[Self]) -> Vec<&Self> {
        let mut seen = HashSet::new();
        messages.iter().filter(|it| !it.is_named || seen.insert(it.key.as_str())).collect()
    }
}

/// One delivery of one message.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Receipt {
    pub(crate) sequence: i64,
    pub(crate) revision: String,
}

impl Receipt {
    /// Text that no delivery gave is a receipt that fits no message.
    pub(crate) fn parse(text: &str) -> Self {
        let parse = || {
            let (sequence, revision) = text.split_once('.')?;
            let is_lease = revision.starts_with([LEASED, LAST])
                && revision.len() <= limits::REVISION_CHARS
                && revision.bytes().all(|byte| byte.is_ascii_graphic());
            is_lease
                .then_some(Self { sequence: sequence.parse().ok()?, revision: revision.to_owned() })
        };
        parse().unwrap_or(Self { sequence: 0, revision: String::new() })
    }

    pub(crate) fn to_text(&self) -> String {
        format!("{}.{}", self.sequence, self.revision)
    }

    /// The message's place in the order of delivery.
    pub(crate) fn place(&self) -> (Option<i64>, i64) {
        (self.revision.split('.').nth(1).and_then(|due| due.parse().ok()), self.sequence)
    }
}

/// A message that has been leased.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Leased {
    pub(crate) receipt: Receipt,
    pub(crate) id: String,
    pub(crate) data: String,
}

#[derive(Debug, Clone)]
pub(crate) enum QueueStep {
    /// Adds those whose ids are not in the queue, and gives every id.
    Send(Vec<Outgoing>),
    /// Leases the first messages that are due, and gives them.
    Lease {
        limit: usize,
        lease: Duration,
        retries: Retries,
    },
    /// Removes a message, and fails if its lease has been lost.
    Ack(Receipt),
    /// Removes those whose leases have not been lost, and gives how many.
    AckMany(Vec<Receipt>),
    /// Undoes those leases, with the attempts that they took, and gives how many.
    Release(Vec<Receipt>),
    /// Ends a lease. Like the next two, it gives how many messages it changed.
    Retry {
        receipt: Receipt,
        delay: Duration,
        error: Option<String>,
    },
    Extend {
        receipt: Receipt,
        lease: Duration,
    },
    Requeue(Vec<Key>),
}

impl QueueStep {
    /// Whether it may make a message due sooner than any was.
    pub(crate) fn wakes_receivers(&self) -> bool {
        !matches!(self, Self::Lease { .. } | Self::Ack(_) | Self::AckMany(_))
    }
}

pub(crate) fn lease(time: Duration) -> Result<Duration> {
    match time.as_millis() {
        0 => Err(Error::invalid("a lease must last a millisecond or more")),
        _ => Ok(time),
    }
}

/// The moment this long after `now`, both in milliseconds since the Unix epoch.
pub(crate) fn later(now: i64, time: Duration) -> i64 {
    (Timestamp::from_millis(now) + time).as_millis()
}
