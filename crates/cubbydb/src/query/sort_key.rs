//! The one order over JSON values that filters, pages, cursors and unique indexes share.

use std::borrow::Cow;
use std::cmp::Ordering;

use serde_json::Value;
use serde_json::value::RawValue;

use crate::error::Result;
use crate::json;
use crate::manifest::Term;

/// What a field's value counts as when it is compared. The variants are in ascending order.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SortKey {
    Number(Number),
    String(String),
    Bool(bool),
    /// Any array or object.
    Container,
    /// Null or missing.
    Null,
}

impl SortKey {
    pub(crate) fn of(value: &RawValue) -> Result<Self> {
        Ok(match value.get().as_bytes().first() {
            Some(b'"') => Self::String(json::string(value, "a filter's value")?),
            Some(b't') => Self::Bool(true),
            Some(b'f') => Self::Bool(false),
            Some(b'[' | b'{') => Self::Container,
            Some(b'n') | None => Self::Null,
            Some(_) => Self::Number(Number::new(value.get().to_owned())),
        })
    }

    /// The key of a term that has one value in a document.
    pub(crate) fn at(term: &Term, document: &str) -> Result<Self> {
        let key = term.value_in(document).map_or(Ok(Self::Null), Self::of)?;
        Ok(if term.is_folded() { key.folded() } else { key })
    }

    /// A string with its ASCII letters in lower case, and any other key as it is.
    pub(super) fn folded(mut self) -> Self {
        if let Self::String(text) = &mut self {
            text.make_ascii_lowercase();
        }
        self
    }

    /// JSON text of a value that has this key.
    pub(crate) fn to_json(&self) -> Cow<'_, str> {
        match self {
            Self::Number(number) => number.text.as_str().into(),
            Self::String(text) => json::quote(text).into(),
            Self::Bool(true) => "true".into(),
            Self::Bool(false) => "false".into(),
            Self::Container => "[]".into(),
            Self::Null => "null".into(),
        }
    }

    /// The one spelling of the values that have this key: `1.0` is `1`. JSON has none for an infinity.
    pub(crate) fn to_value(&self) -> Option<Value> {
        Some(match self {
            Self::Number(Number { nearest, remainder, .. }) => {
                match i64::try_from(*nearest as i128 + remainder) {
                    Ok(integer) if nearest.fract() == 0.0 => integer.into(),
                    _ => serde_json::Number::from_f64(*nearest)?.into(),
                }
            }
            Self::String(text) => text.as_str().into(),
            Self::Bool(value) => (*value).into(),
            Self::Container | Self::Null => Value::Null,
        })
    }
}

impl From<i64> for SortKey {
    fn from(integer: i64) -> Self {
        Self::Number(Number::new(integer.to_string()))
    }
}

impl From<f64> for SortKey {
    fn from(double: f64) -> Self {
        Self::Number(Number::new(format!("{double:?}")))
    }
}

/// A JSON number. It keeps its text, so that the database parses it just as it parsed the stored one.
#[derive(Debug, Clone)]
pub(crate) struct Number {
    text: String,
    nearest: f64,
    /// How far a 64-bit integer is from `nearest`; zero for any other number.
    remainder: i128,
}

impl Number {
    pub(super) fn new(text: String) -> Self {
        // Adding zero turns -0.0 into 0.0.
        let nearest = text.parse().unwrap_or(f64::NAN) + 0.0;
        let remainder = text.parse::<i64>().map_or(0, |exact| i128::from(exact) - nearest as i128);
        Self { text, nearest, remainder }
    }

    pub(crate) fn as_f64(&self) -> f64 {
        self.nearest
    }

    pub(crate) fn remainder(&self) -> i128 {
        self.remainder
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        self.nearest.total_cmp(&other.nearest).then(self.remainder.cmp(&other.remainder))
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}
