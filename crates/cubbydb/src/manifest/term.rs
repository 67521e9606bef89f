//! What a filter, a guard, an order, an aggregate or an index reads from a document.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::FieldName;
use crate::error::{Error, Quoted, Result};
use crate::{json, limits};

const FOLD: &str = "lower(";
const EACH: &str = "[]";

/// A way to get a value out of a document: `status`, `data.email`, `items[].sku` or `lower(name)`.
///
/// Each has one spelling, which manifests, filters, cursors and the catalog share, so two terms are
/// the same exactly if their text is. Its pattern lets a path stand in an SQL literal as it is.
///
/// An update names a [`FieldName`] instead: not everything that can be read can be assigned.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Term(String);

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && text.chars().all(is_in_name)
}

fn unfolded(text: &str) -> &str {
    text.strip_prefix(FOLD).and_then(|rest| rest.strip_suffix(')')).unwrap_or(text)
}

fn is_well_formed(text: &str) -> bool {
    unfolded(text).split('.').all(|part| is_name(part.strip_suffix(EACH).unwrap_or(part)))
        && text.matches(EACH).count() <= 1
}

/// The term that was probably meant by another notation, such as `$.tags[*]` or `LOWER(email)`.
fn respelt(text: &str) -> Option<String> {
    let (mut path, mut folds) = (String::new(), false);
    for word in text.replace("->", ".").split_inclusive(|c| !is_in_name(c)) {
        let name = word.trim_end_matches(|c| !is_in_name(c));
        if word.ends_with('(') && name.to_ascii_lowercase().contains("lower") {
            folds = true;
        } else if word.ends_with('(') || !word.is_ascii() {
            return None;
        } else if is_name(name) {
            path = if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
        } else if (!name.is_empty() || word == "*" || word == "]" && text.contains(EACH))
            && !path.ends_with(EACH)
        {
            path += EACH;
        }
    }
    let term = if folds { format!("{FOLD}{path})") } else { path };
    is_well_formed(&term).then_some(term)
}

impl Term {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        limits::check(text.split('.').count(), limits::DOCUMENT_DEPTH, "names in a path")?;
        if is_well_formed(text) {
            return Ok(Self(text.to_owned()));
        }
        let rule = match text.matches(EACH).count() {
            0 | 1 => "must be names joined by dots, each of which matches [A-Za-z_][A-Za-z0-9_-]*",
            _ => "may have only one []",
        };
        let meant = Some(text).filter(|text| text.len() <= 2 * limits::NAME_CHARS);
        let suggestion = match meant.and_then(respelt) {
            Some(meant) => format!("write \"{meant}\""),
            None => "write it like status, data.email, items[].sku or lower(email)".to_owned(),
        };
        let error = Error::invalid(format!("the field {} {rule}", Quoted(text)));
        Err(error.with_suggestion(suggestion))
    }

    /// Whether a term with this spelling reads strings with their ASCII letters in lower case.
    pub(crate) fn folds(spelling: &str) -> bool {
        spelling.starts_with(FOLD)
    }

    /// Whether a term with this spelling has a value for each element of an array.
    pub(crate) fn spans(spelling: &str) -> bool {
        spelling.ends_with(EACH) || spelling.contains("[].") || spelling.ends_with("[])")
    }

    pub(crate) fn is_folded(&self) -> bool {
        Self::folds(&self.0)
    }

    pub(crate) fn has_elements(&self) -> bool {
        self.0.contains('[')
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// The names that lead to the value, or to the array, joined by dots.
    pub(crate) fn path(&self) -> &str {
        let whole = unfolded(&self.0);
        whole.split_once(EACH).map_or(whole, |(array, _)| array)
    }

    /// The names that lead from each element to its value, if it is not the element itself.
    pub(crate) fn path_in_element(&self) -> Option<&str> {
        unfolded(&self.0).split_once("[].").map(|(_, inner)| inner)
    }

    /// Whether the two read the same values, but for case or for looking into an array.
    pub(crate) fn is_variant_of(&self, other: &Self) -> bool {
        (self.path(), self.path_in_element()) == (other.path(), other.path_in_element())
    }

    /// The same term for each element of its value.
    pub(crate) fn of_elements(&self) -> Self {
        let path = format!("{}{EACH}", self.path());
        Self(if self.is_folded() { format!("{FOLD}{path})") } else { path })
    }

    /// Refuses a term with several values where a document needs one. `purpose` reads like "ordered by".
    pub(crate) fn single(self, purpose: &str) -> Result<Self> {
        if !self.has_elements() {
            return Ok(self);
        }
        let message = format!("\"{self}\" has a value for each element, so it cannot be {purpose}");
        Err(Error::invalid(message).with_field(self.0))
    }

    /// What the [`path`](Self::path) leads to in a document's text, unless it is missing.
    pub(crate) fn value_in<'d>(&self, document: &'d str) -> Option<&'d RawValue> {
        json::at_path(document, self.path())
    }

    /// Gives `each` the term's value, or its value in each element. `None` is a missing one.
    pub(crate) fn each_value<'d>(
        &self,
        document: &'d str,
        mut each: impl FnMut(Option<&'d RawValue>),
    ) {
        match (self.value_in(document), self.has_elements()) {
            (value, false) => each(value),
            (None, true) => {}
            (Some(array), true) => json::each_element(array, |element| {
                let inner = self.path_in_element();
                each(inner.map_or(Some(element), |path| json::at_path(element.get(), path)));
            }),
        }
    }
}

impl From<&FieldName> for Term {
    fn from(field: &FieldName) -> Self {
        Self(field.as_str().to_owned())
    }
}

impl TryFrom<String> for Term {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse(&text)
    }
}

impl From<Term> for String {
    fn from(term: Term) -> Self {
        term.0
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
