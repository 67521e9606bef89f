//! Declared indexes and searches as they exist in the database. These are also their JSON forms in
//! the catalog.

use serde::{Deserialize, Serialize};

use crate::manifest::{Index, Retries, Term, TextIndex};

/// Starts the name of a table that triggers keep beside a collection's own, and those of its objects.
pub(super) const SIDE: &str = "cubby_s";

/// Who has declared something: the plugin in its manifest, the host in its additions, or both.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum By {
    #[default]
    Plugin,
    Host,
    Both,
}

impl By {
    /// Whether the two have anyone in common.
    pub(crate) fn meets(self, other: Self) -> bool {
        self == other || self == Self::Both || other == Self::Both
    }

    pub(crate) fn with(self, other: Self) -> Self {
        if self == other { self } else { Self::Both }
    }

    /// Who is left, if anyone.
    pub(crate) fn without(self, other: Self) -> Option<Self> {
        [Self::Plugin, Self::Host].into_iter().find(|one| one.meets(self) && !one.meets(other))
    }

    fn is_plugin(&self) -> bool {
        *self == Self::Plugin
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BuiltIndex {
    pub(crate) fields: Vec<Term>,
    /// Numbers the index that serves queries.
    pub(crate) number: i64,
    /// Numbers a second, partial index that keeps strings, numbers and booleans unique.
    pub(crate) unique: Option<i64>,
    #[serde(default, skip_serializing_if = "By::is_plugin")]
    pub(crate) by: By,
}

impl BuiltIndex {
    /// For an index on elements, it is the name of the table of entries.
    pub(crate) fn name(&self) -> String {
        let start = if self.elements().is_some() { SIDE } else { "cubby_i" };
        format!("{start}{}", self.number)
    }

    pub(crate) fn unique_name(&self) -> Option<String> {
        self.unique.map(|number| format!("cubby_u{number}"))
    }

    pub(crate) fn declared(&self) -> Index {
        Index { fields: self.fields.clone(), unique: self.unique.is_some() }
    }

    pub(crate) fn elements(&self) -> Option<&Term> {
        self.fields.iter().find(|field| field.has_elements())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BuiltSearch {
    pub(crate) search: TextIndex,
    pub(crate) number: i64,
    #[serde(default, skip_serializing_if = "By::is_plugin")]
    pub(crate) by: By,
}

impl BuiltSearch {
    /// The table of its words.
    pub(crate) fn name(&self) -> String {
        format!("{SIDE}{}", self.number)
    }

    /// The table of the documents that have been written since their words were entered.
    pub(super) fn marks(&self) -> String {
        marks_of(&self.name())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BuiltFeed {
    #[serde(rename = "feed")]
    pub(crate) number: i64,
    #[serde(default, skip_serializing_if = "By::is_plugin")]
    pub(crate) by: By,
}

impl BuiltFeed {
    /// The table of its one row.
    pub(super) fn name(&self) -> String {
        format!("{SIDE}{}", self.number)
    }

    /// The table of the ids that have been written.
    pub(super) fn marks(&self) -> String {
        marks_of(&self.name())
    }
}

/// Says that the table is a queue's.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BuiltQueue {
    pub(super) queue: Retries,
}

pub(crate) fn marks_of(words: &str) -> String {
    format!("{words}_marks")
}

/// An element of the list that the catalog has for a table.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Built {
    Index(BuiltIndex),
    Search(BuiltSearch),
    Feed(BuiltFeed),
    Queue(BuiltQueue),
}
