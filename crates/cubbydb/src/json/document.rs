//! The rules for a document's text.

use std::borrow::Cow;
use std::io;

use serde::Serialize;

use super::{finite, surrogate};
use crate::error::{Error, Quoted, Result};
use crate::limits;

/// serde_json refuses to read JSON with such a key, so a document that had one could never come back.
const RESERVED: &str = "\"$serde_json::private::";

/// The text of a row that only holds its id's place within a write. No document has white space.
pub(crate) const PLACEHOLDER: &str = "   null   ";

/// JSON text that every backend reads the same way, with no white space between its tokens.
#[derive(Debug, Clone)]
pub(crate) struct Document(String);

impl Document {
    /// A whole document.
    pub(crate) fn new<T: Serialize + ?Sized>(value: &T) -> Result<Self> {
        Self::checked(value, None)
    }

    /// A value that will become the top-level field `name` of a document.
    pub(crate) fn field<T: Serialize + ?Sized>(name: &str, value: &T) -> Result<Self> {
        Self::checked(value, Some(name))
    }

    /// Any text as a JSON string. Its limit is on the text, and is the caller's to check.
    pub(crate) fn string(text: &str) -> Self {
        Self(super::quote(text))
    }

    pub(crate) fn placeholder() -> Self {
        Self(PLACEHOLDER.to_owned())
    }

    fn checked<T: Serialize + ?Sized>(value: &T, field: Option<&str>) -> Result<Self> {
        let text = serialize(value)?;
        let found = scan(&text, field)?;
        if found.null {
            finite::check(value)?;
        }
        let text = found.compacted.unwrap_or(text);
        if text.len() > limits::DOCUMENT_BYTES {
            return Err(Self::too_large());
        }
        Ok(Self(text))
    }

    pub(crate) fn too_large() -> Error {
        limits::exceeded(limits::DOCUMENT_BYTES, "bytes of JSON in a document")
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

fn serialize<T: Serialize + ?Sized>(value: &T) -> Result<String> {
    let refuse = |cause: &dyn std::error::Error| {
        Error::invalid(format!("the value cannot be written as JSON: {cause}"))
    };
    let mut buffer = Capped(Vec::with_capacity(512));
    match serde_json::to_writer(&mut buffer, value) {
        Ok(()) => String::from_utf8(buffer.0).map_err(|cause| refuse(&cause)),
        Err(cause) if cause.is_io() => Err(Document::too_large()),
        Err(cause) => Err(refuse(&cause)),
    }
}

/// Stops serializing a value that cannot fit. Raw JSON may still shrink by its white space.
struct Capped(Vec<u8>);

impl io::Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.0.len() + bytes.len() > limits::MESSAGE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Default)]
struct Found {
    /// The text without white space, if it had any.
    compacted: Option<String>,
    null: bool,
}

/// One pass over well-formed JSON for everything that JSON allows and a document may not hold.
fn scan(text: &str, field: Option<&str>) -> Result<Found> {
    let mut depth = usize::from(field.is_some());
    let bytes = text.as_bytes();
    let mut found = Found::default();
    let mut keys = Vec::new();
    let mut last_string = "";
    let (mut at, mut copied) = (0, 0);
    while let Some(&byte) = bytes.get(at) {
        let mut next = at + 1;
        match byte {
            b'"' => {
                next = string_end(text, next)
                    .map_err(|at| surrogate::at_end_of(&text[..at], field))?;
                last_string = text.get(at..next).unwrap_or_default();
            }
            b':' if last_string.starts_with(RESERVED) => {
                return Err(Error::invalid(format!("a key must not start with {RESERVED}\"")));
            }
            b':' if depth == 1 => keys.push(top_level_key(last_string)?),
            b'{' | b'[' => {
                depth += 1;
                limits::check(depth, limits::DOCUMENT_DEPTH, "levels of nesting in a document")?;
            }
            b'}' | b']' => depth = depth.saturating_sub(1),
            b'n' => found.null = true,
            b' ' | b'\t' | b'\n' | b'\r' => {
                found.compacted.get_or_insert_default().push_str(&text[copied..at]);
                copied = next;
            }
            _ => {}
        }
        at = next;
    }
    if let Some(compacted) = &mut found.compacted {
        compacted.push_str(&text[copied..]);
    }
    keys.sort_unstable();
    match keys.array_windows().find(|[a, b]| a == b) {
        Some([key, _]) => {
            Err(Error::invalid(format!("the top-level key {} is repeated", Quoted(key))))
        }
        None => Ok(found),
    }
}

/// The position after the quote that closes the string whose content starts at `at`, or else that of
/// a lone surrogate in it.
fn string_end(text: &str, mut at: usize) -> Result<usize, usize> {
    let bytes = text.as_bytes();
    let escaped_unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    while let Some(skip) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        at += skip;
        if bytes[at] == b'"' {
            return Ok(at + 1);
        }
        at += match escaped_unit(at) {
            Some(0xD800..=0xDBFF) if matches!(escaped_unit(at + 6), Some(0xDC00..=0xDFFF)) => 12,
            Some(0xD800..=0xDFFF) => return Err(at),
            _ => 2,
        };
    }
    Ok(bytes.len())
}

fn top_level_key(literal: &str) -> Result<Cow<'_, str>> {
    if !literal.contains('\\') {
        return Ok(literal.trim_matches('"').into());
    }
    let key: String = serde_json::from_str(literal).map_err(|e| Error::invalid(e.to_string()))?;
    if key.contains('\0') {
        return Err(Error::invalid(format!("the top-level key {} contains U+0000", Quoted(&key))));
    }
    Ok(key.into())
}
