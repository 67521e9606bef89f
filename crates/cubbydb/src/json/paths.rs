//! Reaches into a document's text.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::member;

/// The value that some names, joined by dots, lead to through objects.
pub(crate) fn at_path<'d>(document: &'d str, path: &str) -> Option<&'d RawValue> {
    let mut names = path.split('.');
    let first = member(document, names.next()?)?;
    names.try_fold(first, |object, name| member(object.get(), name))
}

/// Gives `visit` each element. Anything but an array has none.
pub(crate) fn each_element<'d>(json: &'d RawValue, visit: impl FnMut(&'d RawValue)) {
    struct Each<F>(F);

    impl<'d, F: FnMut(&'d RawValue)> Visitor<'d> for Each<F> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an array")
        }

        fn visit_seq<A: SeqAccess<'d>>(mut self, mut array: A) -> Result<(), A::Error> {
            while let Some(element) = array.next_element()? {
                (self.0)(element);
            }
            Ok(())
        }
    }

    // A raw value is well formed, so the one possible failure is that it is no array.
    let _ = serde_json::Deserializer::from_str(json.get()).deserialize_seq(Each(visit));
}

/// Every string in a value, at any depth. The keys of objects are not among them.
pub(crate) fn strings(json: &RawValue) -> impl Iterator<Item = Cow<'_, str>> {
    let values = literals(json.get(), |c| c == '"').filter(|(_, is_key)| !is_key);
    values.filter_map(|(literal, _)| text_of(literal))
}

/// The text of every string, key and number in some JSON.
#[cfg(feature = "operator")]
pub(crate) fn scalars(json: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let all = literals(json, |c| matches!(c, '"' | '-' | '0'..='9'));
    // A string with half a surrogate pair has no text, but may hold some as it is written.
    all.map(|(literal, _)| text_of(literal).unwrap_or(literal.into()))
}

/// The literals that start with some characters, each with whether it is a key.
fn literals(
    mut rest: &str,
    starts: impl Fn(char) -> bool + Copy,
) -> impl Iterator<Item = (&str, bool)> {
    std::iter::from_fn(move || {
        rest = &rest[rest.find(starts)?..];
        let literal = serde_json::Deserializer::from_str(rest).into_iter().next()?;
        let literal = literal.map(RawValue::get).ok()?;
        rest = &rest[literal.len()..];
        Some((literal, rest.trim_start().starts_with(':')))
    })
}

fn text_of(literal: &str) -> Option<Cow<'_, str>> {
    match literal.contains('\\') {
        true => serde_json::from_str::<String>(literal).ok().map(Cow::Owned),
        false => Some(literal.trim_matches('"').into()),
    }
}
