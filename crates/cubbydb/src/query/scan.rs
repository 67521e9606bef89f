//! A query that is answered without an index, by looking at every document.

use std::cmp::Ordering;

use super::{Conditions, Direction, Order, Position, Query, ResolvedQuery};

/// A query's conditions and its whole order.
pub(crate) struct ScannedQuery {
    pub(crate) conditions: Conditions,
    pub(crate) order: Order,
    pub(crate) ties: Direction,
}

impl Query {
    /// Without an order, the newest documents come first.
    pub(crate) fn backwards(mut self) -> Self {
        self.creation = Direction::Descending;
        self
    }
}

impl ResolvedQuery<'_> {
    pub(crate) fn scanned(self) -> ScannedQuery {
        ScannedQuery { ties: self.ties(), conditions: self.conditions, order: self.order }
    }
}

impl ScannedQuery {
    /// Which of two documents comes first.
    pub(crate) fn compare(&self, a: &Position, b: &Position) -> Ordering {
        let directions = self.order.iter().map(|(_, direction)| *direction).chain([self.ties]);
        let keys = a.keys.iter().zip(&b.keys).map(|(a, b)| a.cmp(b));
        let mut all = keys.chain([a.sequence.cmp(&b.sequence)]).zip(directions);
        match all.find(|(ordering, _)| ordering.is_ne()) {
            Some((ordering, Direction::Ascending)) => ordering,
            Some((ordering, Direction::Descending)) => ordering.reverse(),
            None => Ordering::Equal,
        }
    }
}

impl Position {
    /// In a query without an order.
    pub(crate) fn at(sequence: i64) -> Self {
        Self { keys: Vec::new(), sequence }
    }

    pub(crate) fn sequence(&self) -> i64 {
        self.sequence
    }

    /// About what it takes in memory.
    pub(crate) fn bytes(&self) -> usize {
        self.keys.iter().map(|key| 80 + key.to_json().len()).sum::<usize>() + 48
    }
}
