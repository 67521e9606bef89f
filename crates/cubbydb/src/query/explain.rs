//! A plan in words that a plugin's author can act on.

use serde::Serialize;

use super::{ResolvedQuery, SortKey};
use crate::manifest::Term;

/// How a query will be answered.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The fields of the index that serves the query, or its first branch.
    pub index: Option<Vec<String>>,
    /// Whether documents are read only to be turned down by the filter.
    pub scans: bool,
    /// Whether matches beyond the page are read to put them in order.
    pub sorts: bool,
    /// When it scans or sorts, the fields of the index that would serve it best. If that index is
    /// declared already, no index can do better and it is the query that has to change.
    pub suggestion: Option<Vec<String>>,
    /// The same for each branch, where those of an `$or` are sought one by one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub branches: Vec<Explanation>,
    /// What is probably not meant. See [`Collection::examine`](crate::Collection::examine).
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl ResolvedQuery<'_> {
    pub(crate) fn explain(&self) -> Explanation {
        let Some(branches) = self.branches() else { return self.explain_whole() };
        let branches: Vec<_> = branches.iter().map(Self::explain_whole).collect();
        Explanation {
            index: branches.first().and_then(|first| first.index.clone()),
            scans: branches.iter().any(|branch| branch.scans),
            sorts: branches.iter().any(|branch| branch.sorts),
            suggestion: branches.iter().find_map(|branch| branch.suggestion.clone()),
            branches,
            notes: Vec::new(),
        }
    }

    fn explain_whole(&self) -> Explanation {
        let names = |fields: &[Term]| fields.iter().map(Term::to_string).collect();
        let seek = self.seek(self.conditions.clone());
        let runs = !self.conditions.match_nothing();
        let (scans, sorts) = (runs && seek.scans(), runs && seek.sorts());
        // An `$or` is sought by its branches once the least served of them has an index too.
        let choices = 0..self.conditions.choices.len().min(1);
        let branches = choices.flat_map(|choice| self.conditions.branches(choice));
        let weakest = branches.map(|it| self.with(it)).min_by_key(Self::narrowness);
        let ideal = || match &weakest {
            Some(branch) => branch.seek(branch.conditions.clone()).ideal_index(),
            None => seek.ideal_index(),
        };
        Explanation {
            index: seek.index.map(|index| names(&index.fields)),
            scans,
            sorts,
            suggestion: (scans || sorts).then(|| names(&ideal())),
            branches: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// A note for each term that the filter compares with a value, and that is an array in one of these.
    pub(crate) fn notes(&self, documents: &[String]) -> Vec<String> {
        let compared = self.conditions.everywhere().filter(|(term, condition)| {
            !term.has_elements()
                && !condition.is_negation()
                && condition.only() != Some(&SortKey::Null)
        });
        let is_array =
            |term: &Term, text| term.value_in(text).is_some_and(|v| v.get().starts_with('['));
        let terms = std::collections::BTreeSet::from_iter(compared.map(|(term, _)| term));
        let arrays = terms.into_iter().filter(|term| documents.iter().any(|it| is_array(term, it)));
        let note = |term: &Term| {
            let elements = term.of_elements();
            format!(
                "\"{term}\" holds arrays, which equal no value; index and filter \"{elements}\" to match their elements"
            )
        };
        arrays.map(note).collect()
    }
}
