//! The columns that an operator has chosen.

use indexmap::{IndexMap, IndexSet};
use serde_json::value::{RawValue, to_raw_value};

use super::Json;
use crate::error::{Error, Result};
use crate::limits;
use crate::manifest::Term;

/// Some terms, in order. With none, a document stays whole.
#[derive(Debug, Clone, Default)]
pub struct Selection(IndexSet<Term>);

impl Selection {
    /// The terms need no index.
    pub fn new(terms: &[impl AsRef<str>]) -> Result<Self> {
        limits::check(terms.len(), limits::CALL_FIELDS, "fields to select")?;
        terms.iter().map(|term| Term::parse(term.as_ref().trim())).collect::<Result<_>>().map(Self)
    }

    /// The terms as they are spelt.
    pub fn terms(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.iter().map(Term::as_str)
    }

    /// An object with a member for each term that the document has, under the term's spelling.
    pub fn of(&self, document: Json) -> Result<Json> {
        if self.0.is_empty() {
            return Ok(document);
        }
        let present = self.0.iter().filter_map(|term| Some((term, value(term, document.get())?)));
        let members = present.map(|(term, value)| Ok((term.as_str(), value?)));
        let members: serde_json::Result<IndexMap<_, _>> = members.collect();
        members.and_then(|members| to_raw_value(&members)).map_err(Error::corrupt)
    }
}

/// A term with `[]` gives an array, with null for an element that lacks its field.
fn value(term: &Term, document: &str) -> Option<serde_json::Result<Json>> {
    let folded = |value: &RawValue| match serde_json::from_str::<String>(value.get()) {
        Ok(text) if term.is_folded() => to_raw_value(&text.to_ascii_lowercase()),
        _ => Ok(value.to_owned()),
    };
    let whole = term.value_in(document)?;
    if !term.has_elements() {
        return Some(folded(whole));
    }
    let mut elements = Vec::new();
    term.each_value(document, |element| elements.push(folded(element.unwrap_or(RawValue::NULL))));
    let elements: serde_json::Result<Vec<_>> = elements.into_iter().collect();
    Some(elements.and_then(|elements| to_raw_value(&elements)))
}
