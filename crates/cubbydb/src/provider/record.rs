//! What retention and re-encryption need to know of a key.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::clock::Timestamp;
use crate::error::Result;

/// A key as one write left it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Record {
    /// The key.
    pub key: String,
    /// The value, or why this one cannot be read. `None` if it was not asked for.
    pub value: Option<Result<String>>,
    /// When it was written, if the backend knows.
    pub written_at: Option<Timestamp>,
    /// Tells this write from later ones. Only the provider that gave it can make sense of it.
    pub version: String,
    /// Orders records that were written in the same millisecond.
    pub(crate) sequence: i64,
}

impl Record {
    /// A record whose version is a digest of its value and its write time.
    pub fn new(key: impl Into<String>, value: String, written_at: Option<Timestamp>) -> Self {
        let digest = BuildHasherDefault::<DefaultHasher>::new().hash_one((&value, written_at));
        Self { value: Some(Ok(value)), ..Self::versioned(key, digest.to_string(), written_at) }
    }

    /// A record with a version of the backend's own, and no value yet.
    pub fn versioned(
        key: impl Into<String>,
        version: impl Into<String>,
        written_at: Option<Timestamp>,
    ) -> Self {
        Self { key: key.into(), value: None, written_at, version: version.into(), sequence: 0 }
    }

    /// The value, if it was asked for and can be read.
    pub(crate) fn text(&self) -> Option<&str> {
        self.value.as_ref()?.as_deref().ok()
    }

    pub(super) fn is_same_write(&self, current: Option<Self>) -> bool {
        current.is_some_and(|current| current.version == self.version)
    }
}

/// A record to delete, if its key has not been written since.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Removal {
    /// The record as it was read.
    pub record: Record,
    /// A key whose presence keeps the record.
    pub unless: Option<String>,
}

impl Removal {
    /// Deletes `record`, unless the key `unless` exists.
    pub fn new(record: Record, unless: Option<String>) -> Self {
        Self { record, unless }
    }
}
