//! What a queue's calls give back. Each serializes to the JSON that the bridge sends.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::backend::Rows;
use crate::error::Result;
use crate::message::{self, Leased};
use crate::table::decode;

/// A message under a lease.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Delivery<T> {
    /// The message's id, which is the same in every delivery.
    pub id: String,
    /// What was sent.
    pub body: T,
    /// Which delivery this is, from 1.
    pub attempt: u32,
    /// Stands for this delivery in `ack`, `retry` and `extend`.
    pub receipt: String,
}

impl<T: DeserializeOwned> Delivery<T> {
    pub(super) fn of(Leased { receipt, id, data }: Leased) -> Result<Self> {
        let (body, attempt) =
            (decode(&id, message::contents(&data).0)?, message::attempts(&receipt.revision));
        Ok(Self { id, body, attempt, receipt: receipt.to_text() })
    }
}

/// A message that has used up its attempts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct DeadLetter<T> {
    /// The message's id.
    pub id: String,
    /// What was sent.
    pub body: T,
    /// The number of its last delivery.
    pub attempt: u32,
    /// The last error that a `retry` gave. There is none if its leases only ran out.
    pub error: Option<String>,
}

/// One page of dead letters.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct DeadLetters<T> {
    /// The messages, in the order of their deaths.
    pub items: Vec<DeadLetter<T>>,
    /// Whether more follow.
    pub has_more: bool,
    /// Where the next page starts. Present only with `has_more`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

/// The numbers of a queue's messages.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct QueueStats {
    /// Those that are due.
    pub ready: u64,
    /// Those that wait for their delay or their backoff to end.
    pub delayed: u64,
    /// Those that someone holds.
    pub leased: u64,
    /// Those that have used up their attempts.
    pub dead: u64,
}

impl QueueStats {
    pub(crate) fn read(rows: &Rows) -> Result<Self> {
        let count = |column| rows.only()?.integer(column).map(i64::unsigned_abs);
        Ok(Self { ready: count(0)?, delayed: count(1)?, leased: count(2)?, dead: count(3)? })
    }
}
