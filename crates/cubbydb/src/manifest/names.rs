//! The patterns that plugin ids, collection names and field names follow.

use std::fmt;

use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::limits;

/// Which key named the plugin. Built manifests and native plugins use `id` and may do more.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Slug,
    Id,
}

fn matches(text: &str, first: impl Fn(u8) -> bool, rest: impl Fn(u8) -> bool) -> bool {
    let mut bytes = text.bytes();
    bytes.next().is_some_and(first) && bytes.all(rest)
}

fn lower_or_digit(byte: u8) -> bool {
    byte.is_ascii_lowercase() || byte.is_ascii_digit()
}

fn word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn refuse(what: &str, text: &str, rule: &str) -> Error {
    Error::new(ErrorKind::InvalidManifest, format!("the {what} {} must match {rule}", Quoted(text)))
}

impl Naming {
    pub(super) fn check_plugin(self, text: &str) -> Result<()> {
        let part = |part: &str| {
            let first = |b: u8| b.is_ascii_lowercase() || (self == Self::Id && b.is_ascii_digit());
            part.len() <= limits::SLUG_CHARS
                && matches(part, first, |b| lower_or_digit(b) || b == b'_' || b == b'-')
        };
        let valid = match text.strip_prefix('@').and_then(|scoped| scoped.split_once('/')) {
            Some((scope, name)) => self == Self::Id && part(scope) && part(name),
            None => part(text),
        };
        if valid {
            return Ok(());
        }
        let (what, pattern) = match self {
            Self::Slug => ("slug", "[a-z][a-z0-9_-]*"),
            Self::Id => ("plugin id", "[a-z0-9][a-z0-9_-]*, alone or as each part of @scope/name"),
        };
        Err(refuse(what, text, &format!("{pattern}, in at most {} characters", limits::SLUG_CHARS)))
    }

    pub(super) fn check_collection(self, text: &str) -> Result<()> {
        let (valid, pattern) = match self {
            Self::Slug => (
                matches(text, |b| b.is_ascii_lowercase(), |b| lower_or_digit(b) || b == b'_'),
                "[a-z][a-z0-9_]*",
            ),
            Self::Id => (
                matches(text, |b| b.is_ascii_alphabetic(), |b| word(b) || b == b'-'),
                "[A-Za-z][A-Za-z0-9_-]*",
            ),
        };
        if valid { Ok(()) } else { Err(refuse("collection name", text, pattern)) }
    }
}

/// The name of a top-level field that an update changes. Its pattern lets it stand in an SQL literal.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FieldName(String);

impl FieldName {
    pub(crate) fn new(text: &str) -> Result<Self> {
        if matches(text, |b| b.is_ascii_alphabetic(), word) {
            return Ok(Self(text.to_owned()));
        }
        let error = refuse("field name", text, "[A-Za-z][A-Za-z0-9_]*");
        Err(error.with_kind(ErrorKind::InvalidArgument))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for FieldName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
