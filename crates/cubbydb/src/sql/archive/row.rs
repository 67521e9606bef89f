//! A record with all that a store keeps about it.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::backend::Rows;
use crate::error::Result;

/// As JSON it is an array of its fields, in a backup and in the parameter of an insert.
#[derive(Debug, Clone, PartialEq, Hash)]
pub(crate) struct StoredRow {
    pub(crate) sequence: i64,
    pub(crate) id: String,
    pub(crate) revision: String,
    pub(crate) created_at: i64,
    pub(crate) updated_at: i64,
    pub(crate) expires_at: Option<i64>,
    /// The stored text, byte for byte.
    pub(crate) data: String,
}

impl StoredRow {
    /// A record from a place that keeps no revisions.
    pub(crate) fn new(id: String, data: String, written_at: i64) -> Self {
        let revision = format!("{:024x}", fastrand::u128(..1 << 96));
        let (created_at, updated_at) = (written_at, written_at);
        Self { sequence: 0, id, revision, created_at, updated_at, expires_at: None, data }
    }

    pub(crate) fn read(rows: &Rows) -> Result<Vec<Self>> {
        let rows = rows.iter().map(|row| {
            Ok(Self {
                sequence: row.integer(0)?,
                id: row.text(1)?.to_owned(),
                revision: row.text(2)?.to_owned(),
                created_at: row.integer(3)?,
                updated_at: row.integer(4)?,
                expires_at: (!row.is_null(5)).then(|| row.integer(5)).transpose()?,
                data: row.text(6)?.to_owned(),
            })
        });
        rows.collect()
    }

    /// At least half of the bytes that this takes in a JSON list, whatever has to be escaped.
    pub(crate) fn listed_bytes(&self) -> usize {
        3 * (self.id.len() + self.revision.len()) + self.data.len() + 50
    }
}

impl Serialize for StoredRow {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { sequence, id, revision, created_at, updated_at, expires_at, data } = self;
        (sequence, id, revision, created_at, updated_at, expires_at, data).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for StoredRow {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (sequence, id, revision, created_at, updated_at, expires_at, data) =
            Deserialize::deserialize(deserializer)?;
        Ok(Self { sequence, id, revision, created_at, updated_at, expires_at, data })
    }
}
