//! A query as Rust programs build it.

use super::{Filter, ResolvedQuery};
use crate::error::{Error, Result};
use crate::limits;
use crate::manifest::{Declaration, Term};

pub(crate) const DEFAULT_LIMIT: usize = 50;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Direction {
    #[default]
    Ascending,
    Descending,
}

/// The fields to order by, first to last.
pub(crate) type Order = Vec<(Term, Direction)>;

/// Which documents to read, in what order, and where to start.
///
/// Ties, and queries with no order, follow creation order, reversed when the first field descends.
///
/// ```
/// use cubbydb::{Query, field};
///
/// let newest = Query::new().filter(field("formId").eq("contact")).desc("createdAt").limit(20);
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Query {
    filter: Filter,
    order: Vec<(String, Direction)>,
    /// The direction of creation order, where there is no other.
    pub(super) creation: Direction,
    pub(crate) limit: Option<usize>,
    pub(crate) cursor: Option<String>,
}

impl Query {
    /// Every document, in creation order, 50 to a page.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps the documents that match. Each field must be declared in an index.
    pub fn filter(mut self, filter: Filter) -> Self {
        self.filter = self.filter.and(filter);
        self
    }

    /// Orders by an indexed field, lowest first, after any fields named so far.
    pub fn asc(mut self, field: impl Into<String>) -> Self {
        self.order.push((field.into(), Direction::Ascending));
        self
    }

    /// Orders by an indexed field, highest first, after any fields named so far.
    pub fn desc(mut self, field: impl Into<String>) -> Self {
        self.order.push((field.into(), Direction::Descending));
        self
    }

    /// Sets the size of a page, from 1 to 100. A size outside that becomes the nearest inside.
    pub fn limit(mut self, limit: usize) -> Self {
        self.limit = Some(limit);
        self
    }

    /// Continues after the page that gave this cursor. An empty one starts at the beginning.
    pub fn cursor(mut self, cursor: impl Into<String>) -> Self {
        self.cursor = Some(cursor.into()).filter(|cursor| !cursor.is_empty());
        self
    }

    pub(crate) fn page_size(&self) -> usize {
        self.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, limits::PAGE_ITEMS)
    }

    /// Checks the fields against the collection's declaration.
    pub(crate) fn resolve(self, collection: &Declaration) -> Result<ResolvedQuery<'_>> {
        let conditions = self.filter.resolve_indexed(collection)?;
        let mut order = Order::new();
        for (name, direction) in self.order {
            let field = collection.indexed_term(&name)?.single("ordered by")?;
            if order.iter().any(|(earlier, _)| *earlier == field) {
                return Err(
                    Error::invalid(format!("the order names \"{field}\" twice")).with_field(name)
                );
            }
            order.push((field, direction));
        }
        Ok(ResolvedQuery {
            indexes: &collection.indexes,
            conditions,
            order,
            creation: self.creation,
            seeks_negations: false,
        })
    }
}
