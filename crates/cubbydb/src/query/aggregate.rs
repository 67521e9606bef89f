//! An aggregate as Rust programs build it.

use indexmap::IndexSet;

use super::{Filter, Plan, Query};
use crate::error::Result;
use crate::limits;
use crate::manifest::{Declaration, Term};

/// Which documents to count, how to group them, and which of their numbers to measure.
///
/// ```
/// use cubbydb::{Aggregate, field};
///
/// let revenue = Aggregate::new().filter(field("status").eq("paid")).group_by("month").sum("cents");
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Aggregate {
    filter: Filter,
    group_by: IndexSet<String>,
    sum: IndexSet<String>,
    avg: IndexSet<String>,
    min: IndexSet<String>,
    max: IndexSet<String>,
}

/// What the database works out from a field's numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Measure {
    Count,
    Sum,
    Min,
    Max,
}

/// A valid aggregate, and the walk that serves it.
pub(crate) struct Summary<'a> {
    pub(crate) plan: Plan<'a>,
    /// Whether the plan's one index holds every field that is needed.
    pub(crate) is_covered: bool,
    pub(crate) group_by: Vec<Term>,
    /// The fields that were named for the sum, the average, the least and the greatest.
    pub(crate) asked: [Vec<Term>; 4],
    /// What those are made from.
    pub(crate) measures: IndexSet<(Measure, Term)>,
}

impl Aggregate {
    /// The count of every document, as one group.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps the documents that match. Each field must be declared in an index.
    pub fn filter(mut self, filter: Filter) -> Self {
        self.filter = self.filter.and(filter);
        self
    }

    /// Makes a group of each value of an indexed field, within the groups named so far.
    pub fn group_by(mut self, field: impl Into<String>) -> Self {
        self.group_by.insert(field.into());
        self
    }

    /// Adds up a field's numbers. Like the other measures, it needs no index.
    pub fn sum(mut self, field: impl Into<String>) -> Self {
        self.sum.insert(field.into());
        self
    }

    /// Takes the mean of a field's numbers.
    pub fn avg(mut self, field: impl Into<String>) -> Self {
        self.avg.insert(field.into());
        self
    }

    /// Finds the least of a field's numbers.
    pub fn min(mut self, field: impl Into<String>) -> Self {
        self.min.insert(field.into());
        self
    }

    /// Finds the greatest of a field's numbers.
    pub fn max(mut self, field: impl Into<String>) -> Self {
        self.max.insert(field.into());
        self
    }

    /// Checks the fields against the collection's declaration.
    pub(crate) fn resolve(self, collection: &Declaration) -> Result<Summary<'_>> {
        let query = Query::new().filter(self.filter).resolve(collection)?;
        limits::check(self.group_by.len(), limits::INDEX_FIELDS, "fields to group by")?;
        let group_by =
            self.group_by.iter().map(|name| collection.indexed_term(name)?.single("grouped by"));
        let group_by: Vec<_> = group_by.collect::<Result<_>>()?;
        let [sum, avg, min, max] = [self.sum, self.avg, self.min, self.max].map(|names| {
            limits::check(names.len(), limits::MEASURE_FIELDS, "fields in one measure")?;
            names
                .iter()
                .map(|name| Term::parse(name)?.single("measured"))
                .collect::<Result<Vec<_>>>()
        });
        let asked = [sum?, avg?, min?, max?];
        let needs: [&[_]; 4] =
            [&[Measure::Sum], &[Measure::Sum, Measure::Count], &[Measure::Min], &[Measure::Max]];
        let mut measures = IndexSet::new();
        for (fields, needs) in asked.iter().zip(needs) {
            for field in fields {
                measures.extend(needs.iter().map(|measure| (*measure, field.clone())));
            }
        }
        let (plan, is_covered) = query.summarizing(&group_by, &asked.concat());
        Ok(Summary { plan, is_covered, group_by, asked, measures })
    }
}

impl Summary<'_> {
    /// The most groups to take from the database, which keeps arrays and objects apart from null.
    pub(crate) fn most_rows(&self) -> usize {
        limits::GROUPS << self.group_by.len().min(2)
    }
}
