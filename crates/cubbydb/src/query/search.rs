//! A text search as Rust programs build it.

use std::sync::Arc;

use super::{Conditions, Filter, Query};
use crate::error::Result;
use crate::manifest::{Declaration, TextIndex};
use crate::text::Wanted;

/// Which words to look for, among which documents, and where to start.
///
/// The text is never syntax: quotes, `AND` and `*` mean nothing special.
///
/// ```
/// use cubbydb::{Search, field};
///
/// let typing = Search::new("late deliv").prefix().filter(field("status").ne("spam")).limit(10);
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Search {
    text: String,
    needs_all: bool,
    has_prefix: bool,
    /// Has the filter, the limit and the cursor.
    pub(crate) page: Query,
}

/// A valid search.
pub(crate) struct ResolvedSearch<'a> {
    pub(crate) index: &'a TextIndex,
    pub(crate) wanted: Arc<Wanted>,
    pub(crate) conditions: Conditions,
}

impl Search {
    /// The documents that have every word of `text`, best first, 50 to a page.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), needs_all: true, has_prefix: false, page: Query::new() }
    }

    /// Also finds the documents that have only some of the words.
    pub fn any(self) -> Self {
        Self { needs_all: false, ..self }
    }

    /// Lets the last word be incomplete.
    pub fn prefix(self) -> Self {
        Self { has_prefix: true, ..self }
    }

    /// Keeps the documents that match, as [`Query::filter`] does. It changes no score.
    pub fn filter(self, filter: Filter) -> Self {
        Self { page: self.page.filter(filter), ..self }
    }

    /// Sets the size of a page, as [`Query::limit`] does.
    pub fn limit(self, limit: usize) -> Self {
        Self { page: self.page.limit(limit), ..self }
    }

    /// Continues after the page that gave this cursor. An empty one starts at the beginning.
    pub fn cursor(self, cursor: impl Into<String>) -> Self {
        Self { page: self.page.cursor(cursor), ..self }
    }

    pub(crate) fn resolve(self, collection: &Declaration) -> Result<ResolvedSearch<'_>> {
        let index = collection.searched()?;
        let wanted = Wanted::new(&self.text, index.language, self.needs_all, self.has_prefix)?;
        Ok(ResolvedSearch {
            index,
            wanted: wanted.into(),
            conditions: self.page.resolve(collection)?.conditions,
        })
    }
}
