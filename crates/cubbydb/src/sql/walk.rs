//! A plan's seeks as the `FROM` and `WHERE` of a statement.

use super::binder::{all, union_all};
use super::read::{Reads, filtered};
use super::{Binder, BuiltIndex};
use crate::manifest::Term;
use crate::query::{Plan, Seek};

/// What to read from, and its tests.
pub(super) type Walk = (String, Vec<String>);

impl Reads<'_> {
    /// A seek over the table's own rows. Expiry is the caller's to add.
    pub(super) fn walk(&self, binder: &mut Binder<'_>, seek: &Seek<'_>) -> Walk {
        let mut tests = binder.conditions(self.table, &seek.conditions, seek.bounded);
        tests.extend(binder.stretch(seek));
        (self.source(seek), tests)
    }

    pub(super) fn source(&self, seek: &Seek<'_>) -> String {
        let built = self.built(seek).filter(|index| index.elements().is_none());
        built.map_or_else(|| self.table.name(), |index| self.through(&index.name()))
    }

    fn built(&self, seek: &Seek<'_>) -> Option<&BuiltIndex> {
        self.table.index(&seek.index?.fields)
    }

    /// The seek's index, if that is on elements. Where a later load has dropped it, the table's own
    /// rows give the same answer.
    pub(super) fn entries(&self, seek: &Seek<'_>) -> Option<&BuiltIndex> {
        self.built(seek).filter(|index| index.elements().is_some())
    }

    /// The tests that an entry passes by the keys that it has itself.
    pub(super) fn entry_tests(
        &self,
        binder: &mut Binder<'_>,
        seek: &Seek<'_>,
        index: &BuiltIndex,
    ) -> Vec<String> {
        let mut tests = binder.stretch(seek);
        for (term, column) in index.columns() {
            let Some(condition) = seek.conditions.get(term) else { continue };
            let is_bound = seek.bounded.contains(term);
            let key = if is_bound { column } else { self.dialect.unindexed(&column) };
            tests.extend(binder.condition(&key, condition));
        }
        tests
    }

    /// A seek over the entries of live documents. With `once`, each document has one, in no order.
    pub(super) fn walk_entries(
        &self,
        binder: &mut Binder<'_>,
        seek: &Seek<'_>,
        index: &BuiltIndex,
        once: bool,
    ) -> Walk {
        let (mut source, mut tests) = (index.name(), self.entry_tests(binder, seek, index));
        if once {
            let others = index.columns().filter(|(term, _)| !term.has_elements());
            let others: String = others.map(|(_, column)| format!(", {column}")).collect();
            let entries = filtered(source, &std::mem::take(&mut tests));
            source = format!("(SELECT DISTINCT seq, revision{others} FROM {entries})");
        }
        let mut rest = seek.conditions.clone();
        index.fields.iter().for_each(|term| drop(rest.remove(term)));
        let mut of_document = vec!["revision = entry.revision".to_owned()];
        of_document.extend(self.live(binder));
        of_document.extend(binder.conditions(self.table, &rest, &[]));
        tests.push(format!("{} = 1", self.of_entry("1", &all(&of_document))));
        (format!("{source} AS entry"), tests)
    }

    /// A term's sort key in a walk over entries.
    pub(super) fn key_of_entry(&self, index: &BuiltIndex, term: &Term) -> String {
        let column = index.columns().find(|(other, _)| *other == term);
        column.map_or_else(|| self.of_entry(&self.sort_key(term), "true"), |(_, column)| column)
    }

    /// As a subquery, and not a join, it leaves the engine no choice of what to walk.
    fn of_entry(&self, value: &str, test: &str) -> String {
        format!("(SELECT {value} FROM {} WHERE seq = entry.seq AND {test})", self.table.name())
    }

    /// A query for the `seq` of each live match, which it may give more than once.
    pub(super) fn sequences(&self, binder: &mut Binder<'_>, plan: &Plan<'_>) -> String {
        let select = |seek| {
            let (source, tests) = match self.entries(seek) {
                Some(index) => self.walk_entries(binder, seek, index, seek.repeats()),
                None => {
                    let (source, mut tests) = self.walk(binder, seek);
                    tests.extend(self.live_in_index(binder));
                    (source, tests)
                }
            };
            format!("SELECT seq FROM {}", filtered(source, &tests))
        };
        match plan.seeks() {
            [] => format!("SELECT seq FROM {} WHERE false", self.table.name()),
            seeks => union_all(seeks.iter().map(select).collect()),
        }
    }

    /// The plan's one seek, if it walks the table's own rows.
    pub(super) fn only_walk<'p, 'a>(&self, plan: &'p Plan<'a>) -> Option<&'p Seek<'a>> {
        let [seek] = plan.seeks() else { return None };
        self.entries(seek).is_none().then_some(seek)
    }

    /// The table's rows that a plan finds, once each. Expiry is the caller's to add.
    pub(super) fn matches(&self, binder: &mut Binder<'_>, plan: &Plan<'_>) -> Walk {
        if let Some(seek) = self.only_walk(plan) {
            return self.walk(binder, seek);
        }
        let found = self.dialect.in_query(&self.sequences(binder, plan));
        (self.table.name(), vec![format!("seq {found}")])
    }
}
