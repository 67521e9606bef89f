//! What one collection declares: its indexes, its search and its change feed.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::{Term, TextIndex};
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::{json, limits};

/// An index over one or more terms.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Index {
    pub(crate) fields: Vec<Term>,
    pub(crate) unique: bool,
}

impl Index {
    pub(super) fn new(fields: Vec<Term>, unique: bool) -> Result<Self> {
        if fields.is_empty() {
            return Err(Error::invalid("an index needs at least one field"));
        }
        limits::check(fields.len(), limits::INDEX_FIELDS, "fields in an index")?;
        if fields.iter().collect::<BTreeSet<_>>().len() < fields.len() {
            return Err(Error::invalid("an index must not name a field twice"));
        }
        let mut arrays = fields.iter().filter(|field| field.has_elements());
        match (arrays.next(), arrays.next()) {
            (Some(first), Some(second)) => {
                let message = format!(
                    "an index cannot have the elements of both \"{first}\" and \"{second}\""
                );
                return Err(
                    Error::invalid(message).with_suggestion("give each an index of its own")
                );
            }
            (Some(array), None) if unique => drop(array.clone().single("unique")?),
            _ => {}
        }
        Ok(Self { fields, unique })
    }

    /// The term for whose elements the index has an entry each, if it has one.
    pub(crate) fn elements(&self) -> Option<&Term> {
        self.fields.iter().find(|field| field.has_elements())
    }

    /// The fields, in the order that the index sorts by.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = &str> {
        self.fields.iter().map(Term::as_str)
    }

    /// Whether two documents may not hold the same values in these fields.
    pub fn is_unique(&self) -> bool {
        self.unique
    }

    /// The fields joined by commas.
    pub(crate) fn field_list(&self) -> String {
        self.fields().collect::<Vec<_>>().join(", ")
    }

    /// The index as it is written in a manifest's list.
    fn entry(&self) -> String {
        match self.fields.as_slice() {
            [field] => json::quote(field.as_str()),
            _ => format!("[{}]", self.fields().map(json::quote).collect::<Vec<_>>().join(", ")),
        }
    }
}

impl fmt::Display for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unique = if self.unique { "unique " } else { "" };
        write!(f, "{unique}index {}", self.entry())
    }
}

/// A declared collection.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Declaration {
    pub(crate) name: String,
    pub(crate) indexes: Vec<Index>,
    pub(crate) search: Option<TextIndex>,
    pub(crate) changes: bool,
    /// Whether calls may use terms that have no index. Only an operator's may.
    pub(crate) scans: bool,
}

impl Declaration {
    pub(crate) fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            indexes: Vec::new(),
            search: None,
            changes: false,
            scans: false,
        }
    }

    /// The collection's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its indexes, unique or not. No two have the same fields.
    pub fn indexes(&self) -> &[Index] {
        &self.indexes
    }

    /// What its text can be searched by, if anything.
    pub fn search(&self) -> Option<&TextIndex> {
        self.search.as_ref()
    }

    /// The same, for a call that needs it.
    pub(crate) fn searched(&self) -> Result<&TextIndex> {
        self.search().ok_or_else(|| {
            let name = &self.name;
            let error = Error::new(ErrorKind::FieldNotIndexed, format!("\"{name}\" has no search"));
            error.with_suggestion(format!(
            "declare it in the manifest: \"{name}\": {{ \"search\": {{ \"fields\": [\"…\"] }} }}"
        ))
        })
    }

    /// Whether it has a change feed.
    pub fn has_changes(&self) -> bool {
        self.changes
    }

    pub(crate) fn check_changes(&self) -> Result<()> {
        if self.changes {
            return Ok(());
        }
        let name = &self.name;
        let error =
            Error::new(ErrorKind::FieldNotIndexed, format!("\"{name}\" has no change feed"));
        Err(error.with_suggestion(format!(
            "declare it in the manifest: \"{name}\": {{ \"changes\": true }}"
        )))
    }

    /// The fields that a query may filter and order by: all that are in an index.
    pub fn queryable_fields(&self) -> BTreeSet<&str> {
        self.fields().map(Term::as_str).collect()
    }

    /// Adds an index. One that is there already is merged with it, and a warning says so.
    pub(crate) fn add(&mut self, index: Index) -> Result<Option<String>> {
        if let Some(known) = self.indexes.iter_mut().find(|known| known.fields == index.fields) {
            let problem = if known.unique == index.unique {
                "is listed twice"
            } else {
                "is in both \"indexes\" and \"uniqueIndexes\", so it is unique"
            };
            known.unique |= index.unique;
            return Ok(Some(format!("{}: the index {} {problem}", self.name, index.entry())));
        }
        self.indexes.push(index);
        limits::check(self.indexes.len(), limits::INDEXES, "indexes in a collection")?;
        let fields = self.queryable_fields().len();
        limits::check(fields, limits::INDEXED_FIELDS, "indexed fields in a collection")?;
        Ok(None)
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = &Term> {
        self.indexes.iter().flat_map(|index| &index.fields)
    }

    /// The term spelt `name`, if queries may use it.
    pub(crate) fn indexed_term(&self, name: &str) -> Result<Term> {
        if let Some(field) = self.fields().find(|field| field.as_str() == name) {
            return Ok(field.clone());
        }
        let suggestion = match Term::parse(name) {
            parsed if self.scans => return parsed,
            Ok(field)
                if let Some(other) = self.fields().find(|other| other.is_variant_of(&field)) =>
            {
                format!("use \"{other}\", which is, or declare \"{field}\" in the manifest")
            }
            Ok(field) => {
                let plain = self.indexes.iter().filter(|index| !index.unique).map(Index::entry);
                let list: Vec<_> = plain.chain([json::quote(field.as_str())]).collect();
                let (name, list) = (&self.name, list.join(", "));
                format!("declare it in the manifest: \"{name}\": {{ \"indexes\": [{list}] }}")
            }
            Err(error) => error.to_string(),
        };
        let message = format!("the field {} is not indexed in \"{}\"", Quoted(name), self.name);
        let error = Error::new(ErrorKind::FieldNotIndexed, message);
        Err(error.with_field(name).with_suggestion(suggestion))
    }
}
