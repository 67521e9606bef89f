//! What a host adds to a collection that a plugin has declared.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Declaration, Index, Indexes, TextIndex, parse, serialize};
use crate::error::{Error, ErrorKind, Result};

/// Indexes, a search and a change feed for [`Store::extend`](crate::Store::extend). The default adds nothing.
///
/// ```
/// use cubbydb::Additions;
///
/// let built = Additions::new(|c| c.index(["lower(data.email)"]).search(["data"]))?;
/// let parsed = Additions::parse(r#"{"indexes": ["lower(data.email)"], "search": {"fields": ["data"]}}"#)?;
/// assert_eq!(built, parsed);
/// # Ok::<_, cubbydb::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Additions(pub(crate) Declaration);

impl Additions {
    /// Declares them in code. No index may be unique, since it would refuse the plugin's writes.
    pub fn new(declare: impl FnOnce(Indexes) -> Indexes) -> Result<Self> {
        let declared = Indexes::declaration("", declare, &mut Vec::new()).and_then(Self::of);
        declared.map_err(|error| error.with_kind(ErrorKind::InvalidManifest))
    }

    /// Parses JSON that is written like one collection of a manifest.
    pub fn parse(text: &str) -> Result<Self> {
        parse::additions(text)
    }

    pub(super) fn of(declaration: Declaration) -> Result<Self> {
        if declaration.indexes.iter().any(Index::is_unique) {
            let message =
                "a host cannot add a unique index, which would refuse the plugin's writes";
            return Err(Error::invalid(message).with_suggestion("list it under \"indexes\""));
        }
        Ok(Self(declaration))
    }

    /// The indexes.
    pub fn indexes(&self) -> &[Index] {
        self.0.indexes()
    }

    /// The search. For the host, it takes the place of the plugin's own.
    pub fn search(&self) -> Option<&TextIndex> {
        self.0.search()
    }

    /// Whether they add a change feed.
    pub fn has_changes(&self) -> bool {
        self.0.changes
    }

    /// Whether they add nothing.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Default for Additions {
    fn default() -> Self {
        Self(Declaration::new(""))
    }
}

/// Gives what [`Additions::parse`] takes.
impl Serialize for Additions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut json = serialize::collection(&self.0);
        json.shift_remove("uniqueIndexes");
        json.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Additions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = serde_json::Value::deserialize(deserializer)?;
        Self::parse(&json.to_string()).map_err(serde::de::Error::custom)
    }
}
