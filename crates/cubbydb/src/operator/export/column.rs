//! How a path into a document is spelt in the header of CSV, both ways.

use std::borrow::Cow;

/// The keys that lead to a column's values. With none, it holds the document itself.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Column(pub Vec<String>);

impl Column {
    /// The name of the column of ids.
    pub const ID: &str = "id";
    /// The name for a document's own field `id`.
    pub(super) const ID_FIELD: &str = ".id";
    /// The name for whatever part of a document has no other column.
    pub(super) const REST: &str = ".";

    /// A name that is not a well-formed path, such as `Order no.`, is one key.
    pub fn read(name: &str) -> Self {
        Self(match name {
            Self::REST => Vec::new(),
            Self::ID_FIELD => vec![Self::ID.to_owned()],
            _ => keys(name).unwrap_or_else(|| vec![name.to_owned()]),
        })
    }
}

/// A key as one step of a path: a JSON string, unless it is clear without the quotes.
pub(super) fn step(key: &str) -> Cow<'_, str> {
    if is_bare(key) { key.into() } else { crate::json::quote(key).into() }
}

fn is_bare(key: &str) -> bool {
    !key.is_empty()
        && key.trim() == key
        && !key.starts_with('"')
        && !key.contains(|c: char| c == '.' || c.is_control())
}

fn keys(mut path: &str) -> Option<Vec<String>> {
    let mut keys = Vec::new();
    loop {
        let length = if path.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(path).into_iter();
            keys.push(strings.next()?.ok()?);
            strings.byte_offset()
        } else {
            let key = path.split('.').next().filter(|key| is_bare(key))?;
            keys.push(key.to_owned());
            key.len()
        };
        match path.get(length..)? {
            "" => return Some(keys),
            rest => path = rest.strip_prefix('.')?,
        }
    }
}
