//! Compares the declared indexes for one walk.

use std::cmp::Reverse;

use super::{Condition, Conditions, Direction, Order, SortKey};
use crate::manifest::{Index, Term};

/// Whether an index leaves one match, how many fields it holds to values, and whether one to a range.
pub(super) type Narrowness = (bool, usize, bool);

/// How well one index serves some conditions and an order.
#[derive(Clone, Copy)]
pub(super) struct Fit<'a> {
    pub(super) index: &'a Index,
    /// How many leading fields are held to listed values.
    pub(super) listed: usize,
    /// Whether the field after those is held to a range.
    pub(super) ranged: bool,
    /// Whether the field after those is the first of the order.
    pub(super) leads_order: bool,
    pub(super) in_order: bool,
    pub(super) merges: bool,
    pub(super) single: bool,
}

impl<'a> Fit<'a> {
    /// The most walks that the `in` lists of one seek may multiply into.
    const WALKS: usize = crate::limits::IN_VALUES;

    pub(super) fn new(
        index: &'a Index,
        conditions: &Conditions,
        order: &Order,
        ties: Direction,
        seeks_negations: bool,
    ) -> Self {
        let only = |field| conditions.get(field).and_then(Condition::only);
        let (mut listed, mut walks) = (0, 1);
        for field in &index.fields {
            match conditions.get(field) {
                Some(list) if list.is_list() && walks * list.intervals().len() <= Self::WALKS => {
                    walks *= list.intervals().len();
                }
                _ => break,
            }
            listed += 1;
        }
        let next = index.fields.get(listed);
        // Every index ends in the creation sequence, so one with a field to spare gives no order.
        let gives_order = |fields: &[Term]| {
            let varying = fields.iter().map(|field| (field, ties));
            varying.eq(order.iter().map(|(field, direction)| (field, *direction)))
        };
        let pinned = index.fields.iter().take_while(|field| only(field).is_some()).count();
        let in_order = gives_order(&index.fields[pinned..]);
        let is_scalar = |field| only(field).is_some_and(|key| *key < SortKey::Container);
        let leads_order = next.is_some() && next == order.first().map(|(field, _)| field);
        let is_range =
            |it: &Condition| !it.is_list() && (seeks_negations || leads_order || !it.is_negation());
        Self {
            index,
            listed,
            ranged: next.and_then(|term| conditions.get(term)).is_some_and(is_range),
            leads_order,
            in_order,
            merges: !in_order && gives_order(&index.fields[listed..]),
            single: index.unique && index.fields.iter().all(is_scalar),
        }
    }

    pub(super) fn helps(&self) -> bool {
        self.listed > 0 || self.ranged || self.leads_order
    }

    pub(super) fn narrowness(&self) -> Narrowness {
        (self.single, self.listed, self.ranged)
    }

    /// A narrower walk beats an ordered one: its cost follows the matches, never the collection.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        let ordered = (self.in_order, self.merges, self.leads_order);
        (self.narrowness(), ordered, Reverse(self.index.fields.len()))
    }
}
