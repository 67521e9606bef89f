//! Cursors: a position in an order, as text.
//!
//! The text is URL-safe Base64 of a JSON array, `[sequence, key, ...]`, followed by four bytes of
//! CRC-32. The checksum also covers the plugin, the collection and the order, so a cursor fits no
//! other query. It names no table, and so it outlives a move to another database.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::value::RawValue;

use super::{Direction, Order, SortKey};
use crate::error::{Error, ErrorKind, Result};
use crate::json;

/// The place of a document in an order.
#[derive(Debug)]
pub(crate) struct Position {
    /// One key for each field of the order.
    pub(super) keys: Vec<SortKey>,
    pub(super) sequence: i64,
}

/// Writes and reads the cursors of one order of one collection.
pub(crate) struct Cursors<'a> {
    pub(crate) plugin: &'a str,
    pub(crate) collection: &'a str,
    pub(crate) order: &'a Order,
}

impl Cursors<'_> {
    /// The cursor that continues after this document.
    pub(crate) fn after(&self, sequence: i64, document: &str) -> Result<String> {
        let mut values = vec![sequence.to_string()];
        for (field, _) in self.order {
            let key =
                json::member(document, field.as_str()).map_or(Ok(SortKey::Null), SortKey::of)?;
            values.push(key.to_json().into_owned());
        }
        let mut bytes = json::array(values).into_bytes();
        bytes.extend(self.checksum(&bytes));
        Ok(URL_SAFE_NO_PAD.encode(bytes))
    }

    pub(crate) fn parse(&self, cursor: &str) -> Result<Position> {
        self.decode(cursor).ok_or_else(|| {
            let message = "the cursor is damaged, or comes from another collection or order";
            Error::new(ErrorKind::InvalidCursor, message).with_suggestion("start again without one")
        })
    }

    fn decode(&self, cursor: &str) -> Option<Position> {
        let bytes = URL_SAFE_NO_PAD.decode(cursor).ok()?;
        let (payload, checksum) = bytes.split_last_chunk()?;
        if *checksum != self.checksum(payload) {
            return None;
        }
        let payload: &RawValue = serde_json::from_slice(payload).ok()?;
        let values = json::elements(payload, "cursor", self.order.len() + 1).ok()?;
        let (sequence, keys) = values.split_first()?;
        let keys: Vec<_> = keys.iter().map(|key| SortKey::of(key).ok()).collect::<Option<_>>()?;
        let sequence = sequence.get().parse().ok()?;
        (keys.len() == self.order.len()).then_some(Position { keys, sequence })
    }

    fn checksum(&self, payload: &[u8]) -> [u8; 4] {
        let mut hasher = crc32fast::Hasher::new();
        let order = self.order.iter().flat_map(|(field, direction)| {
            [field.as_str(), if *direction == Direction::Ascending { "asc" } else { "desc" }]
        });
        for part in [self.plugin, self.collection].into_iter().chain(order) {
            hasher.update(part.as_bytes());
            hasher.update(&[0]);
        }
        hasher.update(payload);
        hasher.finalize().to_be_bytes()
    }
}
