//! Turns a resolved query into index seeks.
//!
//! The plan comes from the declaration alone, never from statistics, so it is the same on every
//! backend and right from the first document.

use std::cmp::Reverse;
use std::ops::Bound::{Excluded, Unbounded};

use super::fit::{Fit, Narrowness};
use super::{Condition, Conditions, Direction, Order, Position, Seek};
use crate::limits;
use crate::manifest::{Index, Term};

/// The most seeks that an `$or` may come to, which must fit in one of D1's statements.
const SEEKS: usize = 48;

/// A filter and an order over declared terms.
pub(crate) struct ResolvedQuery<'a> {
    pub(super) indexes: &'a [Index],
    pub(super) conditions: Conditions,
    pub(crate) order: Order,
    pub(super) creation: Direction,
    /// Whether a negation may bound a seek. Most leave out little, and a page would then sort nearly
    /// the whole collection.
    pub(super) seeks_negations: bool,
}

/// How a query's matches are found.
pub(crate) enum Plan<'a> {
    /// No document is found by two of these, and one after another they give the query's order.
    Consecutive(Vec<Seek<'a>>),
    /// The matches of all of these are to be merged. With `overlap`, several may find one document.
    Union { seeks: Vec<Seek<'a>>, overlap: bool },
}

impl<'a> Plan<'a> {
    /// Every match of some conditions, in no particular order.
    pub(crate) fn matching(indexes: &'a [Index], conditions: Conditions) -> Self {
        let (order, creation) = (Order::new(), Direction::Ascending);
        ResolvedQuery { indexes, conditions, order, creation, seeks_negations: true }.plan(None)
    }

    pub(crate) fn seeks(&self) -> &[Seek<'a>] {
        let (Self::Consecutive(seeks) | Self::Union { seeks, .. }) = self;
        seeks
    }

    /// Whether it may come to one document more than once.
    pub(crate) fn repeats(&self) -> bool {
        matches!(self, Self::Union { overlap: true, .. }) || self.seeks().iter().any(Seek::repeats)
    }

    /// Whether an index narrows every seek.
    pub(crate) fn is_bounded(&self) -> bool {
        self.seeks().iter().all(|seek| !seek.bounded.is_empty())
    }

    /// The one seek of a later page that has to sort its matches into creation order.
    pub(crate) fn sorts_after_cursor(&self) -> Option<&Seek<'a>> {
        let [seek] = self.seeks() else { return None };
        (seek.after.is_some() && seek.order.is_empty() && seek.sorts()).then_some(seek)
    }
}

impl<'a> ResolvedQuery<'a> {
    /// The plan for the matches that follow `position`.
    pub(crate) fn plan(&self, position: Option<&Position>) -> Plan<'a> {
        if let Some(branches) = self.branches() {
            let seeks = branches.iter().flat_map(|branch| branch.stretches(position)).collect();
            return Plan::Union { seeks, overlap: true };
        }
        let stretches = self.stretches(position);
        let count = stretches.len();
        match Vec::from_iter(stretches.into_iter().flat_map(Seek::around_gaps)) {
            seeks if seeks.len() == count => Plan::Consecutive(seeks),
            seeks => Plan::Union { seeks, overlap: false },
        }
    }

    /// The same query, if a negation could narrow it. That is the better way when it has few matches.
    pub(crate) fn by_negation(&self) -> Option<Self> {
        self.conditions.iter().find(|(_, condition)| condition.is_negation())?;
        let sought = Self { seeks_negations: true, ..self.with(self.conditions.clone()) };
        (sought.narrowness() > self.narrowness()).then_some(sought)
    }

    /// A query for each branch of an `$or`, if an index narrows each more than it does the whole.
    pub(super) fn branches(&self) -> Option<Vec<Self>> {
        self.conditions.choices.iter().enumerate().find_map(|(at, choice)| {
            let seeks = choice.len() * (self.order.len() + 1);
            // Each seek has its own copy of the conditions beside the choice.
            if seeks > SEEKS || seeks * self.conditions.values() > limits::FILTER_VALUES {
                return None;
            }
            let branches = Vec::from_iter(self.conditions.branches(at).map(|it| self.with(it)));
            let whole = self.narrowness();
            branches.iter().all(|branch| branch.narrowness() > whole).then_some(branches)
        })
    }

    pub(super) fn with(&self, conditions: Conditions) -> Self {
        Self { conditions, order: self.order.clone(), ..*self }
    }

    /// After `(a, b, sequence)` come the rest of that tie, then the same `a` with a later `b`, then
    /// a later `a`. Each is an exact seek, where one comparison of all three would walk the tie.
    fn stretches(&self, position: Option<&Position>) -> Vec<Seek<'a>> {
        let mut stretches = Vec::new();
        let mut tied = self.conditions.clone();
        let keys = position.iter().flat_map(|position| &position.keys);
        for ((field, direction), key) in self.order.iter().zip(keys) {
            let mut beyond = tied.clone();
            let later = match direction {
                Direction::Ascending => Condition::between(Excluded(key), Unbounded),
                Direction::Descending => Condition::between(Unbounded, Excluded(key)),
            };
            beyond.add(field.clone(), later);
            stretches.push((beyond, None));
            tied.add(field.clone(), Condition::equal(key.clone()));
        }
        stretches.push((tied, position.map(|position| position.sequence)));
        stretches.retain(|(conditions, _)| !conditions.match_nothing());
        let seek = |(conditions, after)| Seek { after, ..self.seek(conditions) };
        stretches.into_iter().rev().map(seek).collect()
    }

    /// The plan of an aggregate, and whether one index holds every field that is needed. Among the
    /// indexes that narrow the walk as well as any it takes such a one, and if it can in the groups' order.
    pub(super) fn summarizing(self, groups: &[Term], measured: &[Term]) -> (Plan<'a>, bool) {
        let plan = Plan::matching(self.indexes, self.conditions);
        let [seek] = plan.seeks() else { return (plan, false) };
        let filtered = seek.conditions.everywhere().map(|(field, _)| field);
        let needed: Vec<_> = filtered.chain(groups).chain(measured).collect();
        let merits = |index: &Index| {
            let rest = index.fields.strip_prefix(seek.bounded)?;
            let covers = needed.iter().all(|field| index.fields.contains(field));
            (covers && !seek.single && index.elements().is_none())
                .then_some((rest.starts_with(groups), Reverse(index.fields.len())))
        };
        let covering = self.indexes.iter().filter_map(|index| Some((merits(index)?, index)));
        match covering.max_by_key(|(merits, _)| *merits) {
            Some((_, index)) => {
                (Plan::Consecutive(vec![Seek { index: Some(index), ..seek.clone() }]), true)
            }
            None => (plan, false),
        }
    }

    /// How far the best index narrows the filter.
    pub(super) fn narrowness(&self) -> Narrowness {
        let fits = self.fits(&self.conditions, &self.order, Direction::Ascending);
        fits.map(|fit| fit.narrowness()).max().unwrap_or_default()
    }

    /// An index on elements lacks the documents without any, and so serves only a filter on them.
    fn fits(
        &self,
        conditions: &Conditions,
        order: &Order,
        ties: Direction,
    ) -> impl Iterator<Item = Fit<'a>> {
        let is_whole =
            |index: &&Index| index.elements().is_none_or(|term| conditions.get(term).is_some());
        let fit = move |index| Fit::new(index, conditions, order, ties, self.seeks_negations);
        self.indexes.iter().filter(is_whole).map(fit).filter(Fit::helps)
    }

    /// The direction of creation order, which settles ties.
    pub(super) fn ties(&self) -> Direction {
        self.order.first().map_or(self.creation, |(_, direction)| *direction)
    }

    pub(super) fn seek(&self, conditions: Conditions) -> Seek<'a> {
        let ties = self.ties();
        let mut order = self.order.clone();
        order.retain(|(field, _)| conditions.get(field).and_then(Condition::only).is_none());
        // The filter alone has the first say, so that a cursor never moves a query to a wider walk.
        let for_filter = |fit: &Fit<'_>| {
            Fit::new(fit.index, &self.conditions, &order, ties, self.seeks_negations).narrowness()
        };
        let fits = self.fits(&conditions, &order, ties);
        let fit = fits.min_by_key(|fit| Reverse((for_filter(fit), fit.rank())));
        Seek {
            index: fit.map(|fit| fit.index),
            bounded: fit
                .map_or(&[], |fit| &fit.index.fields[..fit.listed + usize::from(fit.ranged)]),
            in_order: fit.map_or(order.is_empty(), |fit| fit.in_order),
            merges: fit.is_some_and(|fit| fit.merges),
            single: fit.is_some_and(|fit| fit.single),
            leads_order: fit.is_some_and(|fit| fit.leads_order),
            conditions,
            order,
            ties,
            after: None,
            until: None,
        }
    }
}
