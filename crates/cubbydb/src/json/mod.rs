//! JSON as text. Documents are never parsed into a tree, so key order and numbers stay as written.

mod document;
mod finite;
mod members;
mod paths;
mod surrogate;

pub(crate) use document::{Document, PLACEHOLDER};
pub(crate) use members::{Members, each_member, elements, is_null, member, string};
#[cfg(feature = "operator")]
pub(crate) use paths::scalars;
pub(crate) use paths::{at_path, each_element, strings};

/// `text` as a JSON string.
pub(crate) fn quote(text: &str) -> String {
    // Serializing a string cannot fail.
    serde_json::to_string(text).unwrap_or_default()
}

/// A JSON array of values that are JSON text already.
pub(crate) fn array<S: AsRef<str>>(values: impl IntoIterator<Item = S>) -> String {
    let mut text = String::from("[");
    for value in values {
        if text.len() > 1 {
            text.push(',');
        }
        text.push_str(value.as_ref());
    }
    text.push(']');
    text
}

/// A JSON object whose values are strings. Names may be repeated.
pub(crate) fn object_of_strings<'a, S: serde::Serialize>(
    members: impl Iterator<Item = (&'a str, S)>,
) -> String {
    use serde::Serializer;
    let mut text = Vec::new();
    // Strings always serialize, and to UTF-8.
    let _ = serde_json::Serializer::new(&mut text).collect_map(members);
    String::from_utf8(text).unwrap_or_default()
}
