//! One walk over a stretch of an index.

use super::{Condition, Conditions, Direction, Order, Plan};
use crate::manifest::{Index, Term};

/// The most stretches that the gaps of a negation may cut a seek into.
const STRETCHES: usize = 8;

/// One walk over a stretch of an index, or over the collection in creation order.
#[derive(Clone)]
pub(crate) struct Seek<'a> {
    pub(crate) index: Option<&'a Index>,
    /// The leading fields of the index whose conditions bound the walk.
    pub(crate) bounded: &'a [Term],
    pub(crate) conditions: Conditions,
    /// The order, without fields that can have only one value.
    pub(crate) order: Order,
    /// The direction of creation order, which settles ties.
    pub(crate) ties: Direction,
    /// The creation sequence to start after.
    pub(crate) after: Option<i64>,
    /// The last creation sequence to look at.
    pub(crate) until: Option<i64>,
    /// Whether the walk gives its documents in the wanted order.
    pub(crate) in_order: bool,
    /// Whether it is one walk for each value of an `in`, each in order, to be merged.
    pub(crate) merges: bool,
    /// Whether the walk at least follows the first field of the order.
    pub(crate) leads_order: bool,
    /// Whether a unique index allows at most one match.
    pub(crate) single: bool,
}

impl Seek<'_> {
    /// The same matches among the next `span` places of creation order, found without an index.
    pub(crate) fn in_creation_order(&self, span: i64) -> Plan<'static> {
        let step = if self.ties == Direction::Ascending { span } else { -span };
        Plan::Consecutive(vec![Seek {
            index: None,
            bounded: &[],
            conditions: self.conditions.clone(),
            order: Order::new(),
            ties: self.ties,
            after: self.after,
            until: self.after.map(|after| after.saturating_add(step)),
            in_order: true,
            merges: false,
            leads_order: false,
            single: false,
        }])
    }

    pub(crate) fn scans(&self) -> bool {
        !self.single && self.bounded.len() < self.conditions.len()
    }

    pub(crate) fn sorts(&self) -> bool {
        !self.single && !self.in_order && !self.merges
    }

    /// Whether its index may hold several entries of one document in the stretch.
    pub(crate) fn repeats(&self) -> bool {
        let term = self.index.and_then(Index::elements);
        term.and_then(|term| self.conditions.get(term)).is_some_and(|it| it.only().is_none())
    }

    /// The fields that bound the walk to one of several values, with those values.
    pub(crate) fn lists(&self) -> impl Iterator<Item = (&Term, &Condition)> {
        let bounds =
            self.bounded.iter().filter_map(|term| Some((term, self.conditions.get(term)?)));
        bounds.filter(|(_, condition)| condition.is_list() && condition.only().is_none())
    }

    /// Seeks that between them leap over the values that a negation leaves out of this one's range.
    pub(super) fn around_gaps(self) -> Vec<Self> {
        let bound = self.bounded.last().and_then(|term| Some((term, self.conditions.get(term)?)));
        let has_gaps = |range: &Condition| {
            !range.is_list() && (2..=STRETCHES).contains(&range.intervals().len())
        };
        let Some((term, range)) = bound.filter(|(_, range)| has_gaps(range)) else {
            return vec![self];
        };
        let within = |stretch| {
            let mut seek = self.clone();
            seek.conditions.add(term.clone(), stretch);
            seek
        };
        range.stretches().map(within).collect()
    }

    /// Equalities first, then the order or else a range.
    pub(super) fn ideal_index(&self) -> Vec<Term> {
        let ordered = |field: &Term| self.order.iter().any(|(other, _)| other == field);
        let (listed, ranged): (Vec<_>, Vec<_>) = (self.conditions.iter())
            .filter(|(field, _)| !ordered(field))
            .partition(|(_, condition)| condition.is_list());
        let range = ranged.first().filter(|_| self.order.is_empty());
        let mut has_elements = false;
        let filtered = listed.iter().chain(range).map(|(field, _)| *field);
        let filtered = filtered
            .filter(|field| !field.has_elements() || !std::mem::replace(&mut has_elements, true));
        let fields = filtered.chain(self.order.iter().map(|(field, _)| field));
        fields.take(crate::limits::INDEX_FIELDS).cloned().collect()
    }
}
