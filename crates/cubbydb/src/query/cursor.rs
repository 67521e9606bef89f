//! Cursors: a position in an order, as text.
//!
//! The text is URL-safe Base64 of a JSON array, `[sequence, key, ...]`, followed by four bytes of
//! CRC-32. The checksum also covers the plugin, the collection and the order, so a cursor fits no
//! other query. It names no table, and so it outlives a move to another database.
//!
//! Keys that would not fit in a reply beside their document are left out. The JSON is then
//! `{"after": [sequence, checksum of that array]}`.
//!
//! The cursor of a search holds `[sequence, bits of the score, weights]`, and its checksum covers the words.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::value::RawValue;

use super::{Direction, SortKey};
use crate::error::{Error, ErrorKind, Result};
use crate::feed::Progress;
use crate::json;
use crate::limits;
use crate::manifest::Term;
use crate::text::{Match, Wanted, Weights};

/// The place of a document in an order.
#[derive(Debug)]
pub(crate) struct Position {
    /// One key for each field of the order.
    pub(super) keys: Vec<SortKey>,
    pub(super) sequence: i64,
}

impl Position {
    fn to_json(&self) -> String {
        let keys = self.keys.iter().map(SortKey::to_json);
        json::array([self.sequence.to_string().into()].into_iter().chain(keys))
    }

    fn checksum(&self) -> u32 {
        crc32fast::hash(self.to_json().as_bytes())
    }
}

/// Writes and reads the cursors of one order of one collection.
pub(crate) struct Cursors<'a> {
    pub(crate) plugin: &'a str,
    pub(crate) collection: &'a str,
    pub(crate) order: &'a [(Term, Direction)],
}

/// What a cursor's text says.
pub(crate) enum Cursor {
    At(Position),
    /// Where the document with this sequence is, as long as its keys have this checksum.
    Beside {
        sequence: i64,
        keys: u32,
    },
}

impl Cursors<'_> {
    /// The cursor that continues after this document. If the keys would make it longer than
    /// `max_bytes`, it refers to the document for them.
    pub(crate) fn after(&self, sequence: i64, document: &str, max_bytes: usize) -> Result<String> {
        let position = self.position(sequence, document)?;
        let mut payload = position.to_json();
        if payload.len() / 3 * 4 + 12 > max_bytes {
            payload = format!(r#"{{"after":[{sequence},{}]}}"#, position.checksum());
        }
        Ok(self.seal("", payload))
    }

    #[cfg(feature = "operator")]
    pub(crate) fn at(&self, position: &Position) -> String {
        self.seal("", position.to_json())
    }

    /// The cursor that continues a search after this match.
    pub(crate) fn after_match(&self, wanted: &Wanted, last: Match, weights: &Weights) -> String {
        let payload = serde_json::json!([last.sequence, last.score.to_bits(), weights]);
        self.seal(&wanted.identity(), payload.to_string())
    }

    pub(crate) fn parse_match(&self, wanted: &Wanted, cursor: &str) -> Result<(Match, Weights)> {
        let parse = |payload: Vec<u8>| {
            let (sequence, score, weights): (_, _, Weights) =
                serde_json::from_slice(&payload).ok()?;
            weights
                .fit(wanted)
                .then_some((Match { score: f64::from_bits(score), sequence }, weights))
        };
        let refusal =
            || refuse_cursor("the cursor is damaged, or comes from another collection or search");
        self.unseal(&wanted.identity(), cursor).and_then(parse).ok_or_else(refusal)
    }

    /// The cursor of a change feed.
    pub(crate) fn at_progress(&self, progress: &Progress) -> String {
        self.seal("changes", serde_json::json!(progress).to_string())
    }

    pub(crate) fn parse_progress(&self, cursor: &str) -> Result<Progress> {
        self.parse_json("changes", cursor)
    }

    /// The cursor of a queue's dead letters, after the one with this time and sequence.
    pub(crate) fn after_death(&self, place: (i64, i64)) -> String {
        self.seal("dead", serde_json::json!(place).to_string())
    }

    pub(crate) fn parse_death(&self, cursor: &str) -> Result<(i64, i64)> {
        self.parse_json("dead", cursor)
    }

    fn parse_json<T: serde::de::DeserializeOwned>(&self, purpose: &str, cursor: &str) -> Result<T> {
        let payload = Some(cursor)
            .filter(|it| it.len() <= limits::FEED_CURSOR_BYTES)
            .and_then(|it| self.unseal(purpose, it));
        let parsed = payload.and_then(|payload| serde_json::from_slice(&payload).ok());
        parsed.ok_or_else(|| {
            refuse_cursor("the cursor is damaged, or comes from another collection or call")
        })
    }

    fn seal(&self, words: &str, payload: String) -> String {
        let mut bytes = payload.into_bytes();
        bytes.extend(self.checksum(words, &bytes));
        URL_SAFE_NO_PAD.encode(bytes)
    }

    fn unseal(&self, words: &str, cursor: &str) -> Option<Vec<u8>> {
        let bytes = URL_SAFE_NO_PAD.decode(cursor).ok()?;
        let (payload, checksum) = bytes.split_last_chunk()?;
        (*checksum == self.checksum(words, payload)).then(|| payload.to_vec())
    }

    pub(crate) fn parse(&self, cursor: &str) -> Result<Cursor> {
        let refusal =
            || refuse_cursor("the cursor is damaged, or comes from another collection or order");
        self.decode(cursor).ok_or_else(refusal)
    }

    /// The position that a [`Cursor::Beside`] stands for, given its document as it is now.
    pub(crate) fn beside(
        &self,
        sequence: i64,
        keys: u32,
        document: Option<&str>,
    ) -> Result<Position> {
        let position = document.map(|document| self.position(sequence, document)).transpose()?;
        position.filter(|position| position.checksum() == keys).ok_or_else(|| {
            refuse_cursor(
                "the page ended at a value too large for a cursor, and that has since changed",
            )
        })
    }

    pub(crate) fn position(&self, sequence: i64, document: &str) -> Result<Position> {
        let key = |(term, _): &(Term, _)| SortKey::at(term, document);
        Ok(Position { keys: self.order.iter().map(key).collect::<Result<_>>()?, sequence })
    }

    fn decode(&self, cursor: &str) -> Option<Cursor> {
        let payload = self.unseal("", cursor)?;
        let payload: &RawValue = serde_json::from_slice(&payload).ok()?;
        if payload.get().starts_with('{') {
            let (sequence, keys) =
                serde_json::from_str(json::member(payload.get(), "after")?.get()).ok()?;
            return Some(Cursor::Beside { sequence, keys });
        }
        let values = json::elements(payload, "cursor", self.order.len() + 1).ok()?;
        let (sequence, keys) = values.split_first()?;
        let keys: Vec<_> = keys.iter().map(|key| SortKey::of(key).ok()).collect::<Option<_>>()?;
        let sequence = sequence.get().parse().ok()?;
        (keys.len() == self.order.len()).then_some(Cursor::At(Position { keys, sequence }))
    }

    fn checksum(&self, words: &str, payload: &[u8]) -> [u8; 4] {
        let mut hasher = crc32fast::Hasher::new();
        let order = self.order.iter().flat_map(|(field, direction)| {
            [field.as_str(), if *direction == Direction::Ascending { "asc" } else { "desc" }]
        });
        for part in [self.plugin, self.collection].into_iter().chain(order) {
            hasher.update(part.as_bytes());
            hasher.update(&[0]);
        }
        hasher.update(words.as_bytes());
        hasher.update(payload);
        hasher.finalize().to_be_bytes()
    }
}

pub(crate) fn refuse_cursor(message: &str) -> Error {
    Error::new(ErrorKind::InvalidCursor, message).with_suggestion("start again without one")
}
