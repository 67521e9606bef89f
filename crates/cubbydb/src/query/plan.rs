//! Turns a search into index seeks.
//!
//! The plan comes from the declaration alone, never from statistics, so it is the same on every
//! backend and right from the first document.

use std::cmp::Reverse;
use std::ops::Bound::{Excluded, Unbounded};

use serde::Serialize;

use super::{Condition, Conditions, Direction, Order, Position, SortKey};
use crate::manifest::{FieldName, Index};

/// How a query will be answered.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The fields of the index that serves the query.
    pub index: Option<Vec<String>>,
    /// Whether documents are read only to be turned down by the filter.
    pub scans: bool,
    /// Whether matches beyond the page are read to put them in order.
    pub sorts: bool,
    /// When it scans or sorts, the fields of the index that would serve it best. If that index is
    /// declared already, no index can do better and it is the query that has to change.
    pub suggestion: Option<Vec<String>>,
}

/// A filter and an order over declared fields.
pub(crate) struct Search<'a> {
    pub(super) indexes: &'a [Index],
    pub(super) conditions: Conditions,
    pub(crate) order: Order,
}

/// One walk over a stretch of an index, or over the collection in creation order.
pub(crate) struct Seek<'a> {
    pub(crate) index: Option<&'a Index>,
    /// The leading fields of the index whose conditions bound the walk.
    pub(crate) bounded: &'a [FieldName],
    pub(crate) conditions: Conditions,
    /// The order, without fields that can have only one value.
    pub(crate) order: Order,
    /// The direction of creation order, which settles ties.
    pub(crate) ties: Direction,
    /// The creation sequence to start after.
    pub(crate) after: Option<i64>,
    /// Whether the walk gives its documents in the wanted order.
    pub(crate) in_order: bool,
    /// Whether it is one walk for each value of an `in`, each in order, to be merged.
    pub(crate) merges: bool,
    /// Whether the walk at least follows the first field of the order.
    #[cfg(feature = "postgres")]
    pub(crate) leads_order: bool,
    /// Whether a unique index allows at most one match.
    single: bool,
}

impl<'a> Search<'a> {
    /// The seeks whose results, one after another, are the matches that follow `position`.
    ///
    /// After `(a, b, sequence)` come the rest of that tie, then the same `a` with a later `b`, then
    /// a later `a`. Each is an exact seek, where one comparison of all three would walk the tie.
    pub(crate) fn seeks(&self, position: Option<Position>) -> Vec<Seek<'a>> {
        let mut stretches = Vec::new();
        let mut tied = self.conditions.clone();
        let (keys, after) = position.map_or((Vec::new(), None), |p| (p.keys, Some(p.sequence)));
        for ((field, direction), key) in self.order.iter().zip(keys) {
            let mut beyond = tied.clone();
            let later = match direction {
                Direction::Ascending => Condition::Between(Excluded(key.clone()), Unbounded),
                Direction::Descending => Condition::Between(Unbounded, Excluded(key.clone())),
            };
            beyond.add(field.clone(), later);
            stretches.push((beyond, None));
            tied.add(field.clone(), Condition::equal(key));
        }
        stretches.push((tied, after));
        stretches.retain(|(conditions, _)| !conditions.match_nothing());
        let seeks = stretches.into_iter().rev();
        seeks.map(|(conditions, after)| Seek { after, ..self.seek(conditions) }).collect()
    }

    /// The one seek of an aggregate, and whether its index holds every field that is needed. Among the
    /// indexes that narrow the walk as well as any it takes such a one, and if it can in the groups' order.
    pub(super) fn summarizing(
        &self,
        groups: &[FieldName],
        measured: &[FieldName],
    ) -> (Seek<'a>, bool) {
        let seek = self.seek(self.conditions.clone());
        let filtered = self.conditions.iter().map(|(field, _)| field);
        let needed: Vec<_> = filtered.chain(groups).chain(measured).collect();
        let merits = |index: &Index| {
            let rest = index.fields.strip_prefix(seek.bounded)?;
            let covers = needed.iter().all(|field| index.fields.contains(field));
            (covers && !seek.single)
                .then_some((rest.starts_with(groups), Reverse(index.fields.len())))
        };
        let covering = self.indexes.iter().filter_map(|index| Some((merits(index)?, index)));
        let index = covering.max_by_key(|(merits, _)| *merits).map(|(_, index)| index);
        (Seek { index: index.or(seek.index), ..seek }, index.is_some())
    }

    pub(crate) fn explain(&self) -> Explanation {
        let names = |fields: &[FieldName]| fields.iter().map(FieldName::to_string).collect();
        let seek = self.seek(self.conditions.clone());
        let runs = !self.conditions.match_nothing();
        let (scans, sorts) = (runs && seek.scans(), runs && seek.sorts());
        Explanation {
            index: seek.index.map(|index| names(&index.fields)),
            scans,
            sorts,
            suggestion: (scans || sorts).then(|| names(&seek.ideal_index())),
        }
    }

    fn seek(&self, conditions: Conditions) -> Seek<'a> {
        let ties = self.order.first().map_or(Direction::Ascending, |(_, direction)| *direction);
        let mut order = self.order.clone();
        order.retain(|(field, _)| conditions.get(field).and_then(Condition::only).is_none());
        let fits = self.indexes.iter().map(|index| Fit::new(index, &conditions, &order, ties));
        // The filter alone has the first say, so that a cursor never moves a query to a wider walk.
        let for_filter =
            |fit: &Fit<'_>| Fit::new(fit.index, &self.conditions, &order, ties).narrowness();
        let fit = fits.filter(Fit::helps).min_by_key(|fit| Reverse((for_filter(fit), fit.rank())));
        Seek {
            index: fit.map(|fit| fit.index),
            bounded: fit
                .map_or(&[], |fit| &fit.index.fields[..fit.listed + usize::from(fit.ranged)]),
            in_order: fit.map_or(order.is_empty(), |fit| fit.in_order),
            merges: fit.is_some_and(|fit| fit.merges),
            single: fit.is_some_and(|fit| fit.single),
            #[cfg(feature = "postgres")]
            leads_order: fit.is_some_and(|fit| fit.leads_order),
            conditions,
            order,
            ties,
            after: None,
        }
    }
}

impl Seek<'_> {
    pub(crate) fn scans(&self) -> bool {
        !self.single && self.bounded.len() < self.conditions.iter().len()
    }

    pub(crate) fn sorts(&self) -> bool {
        !self.single && !self.in_order && !self.merges
    }

    /// The fields that bound the walk to one of several values, with those values.
    #[cfg(feature = "postgres")]
    pub(crate) fn lists(&self) -> impl Iterator<Item = (&FieldName, &[SortKey])> {
        self.bounded.iter().filter_map(|field| match self.conditions.get(field)? {
            Condition::OneOf(keys) if keys.len() > 1 => Some((field, keys.as_slice())),
            _ => None,
        })
    }

    /// Equalities first, then the order or else a range.
    fn ideal_index(&self) -> Vec<FieldName> {
        let ordered = |field: &FieldName| self.order.iter().any(|(other, _)| other == field);
        let (listed, ranged): (Vec<_>, Vec<_>) = (self.conditions.iter())
            .filter(|(field, _)| !ordered(field))
            .partition(|(_, condition)| matches!(condition, Condition::OneOf(_)));
        let range = ranged.first().filter(|_| self.order.is_empty());
        let filtered = listed.iter().chain(range).map(|(field, _)| *field);
        let fields = filtered.chain(self.order.iter().map(|(field, _)| field));
        fields.take(crate::limits::INDEX_FIELDS).cloned().collect()
    }
}

/// How well one index serves some conditions and an order.
#[derive(Clone, Copy)]
struct Fit<'a> {
    index: &'a Index,
    /// How many leading fields are held to listed values.
    listed: usize,
    /// Whether the field after those is held to a range.
    ranged: bool,
    /// Whether the field after those is the first of the order.
    leads_order: bool,
    in_order: bool,
    merges: bool,
    single: bool,
}

impl<'a> Fit<'a> {
    /// The most walks that the `in` lists of one seek may multiply into.
    const WALKS: usize = crate::limits::IN_VALUES;

    fn new(index: &'a Index, conditions: &Conditions, order: &Order, ties: Direction) -> Self {
        let only = |field| conditions.get(field).and_then(Condition::only);
        let (mut listed, mut walks) = (0, 1);
        for field in &index.fields {
            match conditions.get(field) {
                Some(Condition::OneOf(keys)) if walks * keys.len() <= Self::WALKS => {
                    walks *= keys.len()
                }
                _ => break,
            }
            listed += 1;
        }
        let next = index.fields.get(listed);
        // Every index ends in the creation sequence, so one with a field to spare gives no order.
        let gives_order = |fields: &[FieldName]| {
            let varying = fields.iter().map(|field| (field, ties));
            varying.eq(order.iter().map(|(field, direction)| (field, *direction)))
        };
        let pinned = index.fields.iter().take_while(|field| only(field).is_some()).count();
        let in_order = gives_order(&index.fields[pinned..]);
        let is_scalar = |field| only(field).is_some_and(|key| *key < SortKey::Container);
        Self {
            index,
            listed,
            ranged: matches!(next.and_then(|f| conditions.get(f)), Some(Condition::Between(..))),
            leads_order: next.is_some() && next == order.first().map(|(field, _)| field),
            in_order,
            merges: !in_order && gives_order(&index.fields[listed..]),
            single: index.unique && index.fields.iter().all(is_scalar),
        }
    }

    fn helps(&self) -> bool {
        self.listed > 0 || self.ranged || self.leads_order
    }

    fn narrowness(&self) -> (bool, usize, bool) {
        (self.single, self.listed, self.ranged)
    }

    /// A narrower walk beats an ordered one: its cost follows the matches, never the collection.
    fn rank(&self) -> impl Ord + use<> {
        let ordered = (self.in_order, self.merges, self.leads_order);
        (self.narrowness(), ordered, Reverse(self.index.fields.len()))
    }
}
