//! What a filter or a cursor asks of one term, as a set of sort keys.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use super::SortKey;
use crate::error::{Error, Result};
use crate::key::prefix_end;

/// The sort keys that a term may have, as ascending intervals that do not overlap. With none, nothing
/// matches. They are single keys, or else one range from which single keys are left out.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Condition(Vec<Interval>);

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Interval {
    Point(SortKey),
    /// The low end comes before the high one.
    Range(Bound<SortKey>, Bound<SortKey>),
}

impl Interval {
    /// `None` if the ends leave nothing between them.
    fn between(low: Bound<&SortKey>, high: Bound<&SortKey>) -> Option<Self> {
        match (low, high) {
            (Included(a), Included(b)) if a == b => Some(Self::Point(a.clone())),
            (Included(a) | Excluded(a), Included(b) | Excluded(b)) if a >= b => None,
            _ => Some(Self::Range(low.cloned(), high.cloned())),
        }
    }

    pub(crate) fn ends(&self) -> (Bound<&SortKey>, Bound<&SortKey>) {
        match self {
            Self::Point(key) => (Included(key), Included(key)),
            Self::Range(low, high) => (low.as_ref(), high.as_ref()),
        }
    }

    fn point(&self) -> Option<&SortKey> {
        if let Self::Point(key) = self { Some(key) } else { None }
    }
}

impl Condition {
    pub(super) fn equal(key: SortKey) -> Self {
        Self(vec![Interval::Point(key)])
    }

    pub(super) fn one_of(mut keys: Vec<SortKey>) -> Self {
        keys.sort_unstable();
        keys.dedup();
        Self(keys.into_iter().map(Interval::Point).collect())
    }

    /// Every key but these.
    pub(super) fn none_of(keys: Vec<SortKey>) -> Self {
        let list = Self::one_of(keys);
        let gaps = || list.points().map(Excluded);
        let ends = [Unbounded].into_iter().chain(gaps()).zip(gaps().chain([Unbounded]));
        // No key comes after null.
        let ends = ends.filter(|(low, _)| *low != Excluded(&SortKey::Null));
        Self(ends.filter_map(|(low, high)| Interval::between(low, high)).collect())
    }

    /// Keys of any type within the bounds.
    pub(super) fn between(low: Bound<&SortKey>, high: Bound<&SortKey>) -> Self {
        Self(Vec::from_iter(Interval::between(low, high)))
    }

    /// Keys within the bounds that also have the type of each bound.
    pub(super) fn range(low: Bound<SortKey>, high: Bound<SortKey>) -> Result<Self> {
        let mut range = Self::between(low.as_ref(), high.as_ref());
        let first_string = SortKey::String(String::new());
        for bound in [low, high] {
            let same_type = match bound {
                Unbounded => continue,
                Included(SortKey::Number(_)) | Excluded(SortKey::Number(_)) => {
                    Self::between(Unbounded, Excluded(&first_string))
                }
                Included(SortKey::String(_)) | Excluded(SortKey::String(_)) => {
                    Self::between(Included(&first_string), Excluded(&SortKey::Bool(false)))
                }
                _ => return Err(Error::invalid("a range's bound must be a string or a number")),
            };
            range = range.and(&same_type);
        }
        Ok(range)
    }

    pub(super) fn prefix(prefix: String) -> Self {
        let end = prefix_end(&prefix).map_or(SortKey::Bool(false), SortKey::String);
        Self(vec![Interval::Range(Included(SortKey::String(prefix)), Excluded(end))])
    }

    pub(crate) fn intervals(&self) -> &[Interval] {
        &self.0
    }

    /// The only key that matches, if there is just one.
    pub(crate) fn only(&self) -> Option<&SortKey> {
        if let [interval] = &self.0[..] { interval.point() } else { None }
    }

    /// Whether each interval is a single key.
    pub(crate) fn is_list(&self) -> bool {
        self.0.iter().all(|interval| interval.point().is_some())
    }

    /// The intervals that are single keys.
    pub(crate) fn points(&self) -> impl Iterator<Item = &SortKey> {
        self.0.iter().filter_map(Interval::point)
    }

    /// Whether it says only what the key is not.
    pub(crate) fn is_negation(&self) -> bool {
        matches!(self.span(), (Unbounded, Unbounded | Excluded(SortKey::Null)))
            && !self.0.is_empty()
    }

    /// The low end of the first interval, and the high end of the last.
    pub(crate) fn span(&self) -> (Bound<&SortKey>, Bound<&SortKey>) {
        let low = self.0.first().map_or(Unbounded, |first| first.ends().0);
        (low, self.0.last().map_or(Unbounded, |last| last.ends().1))
    }

    /// The keys that are left out of a range.
    pub(crate) fn gaps(&self) -> Self {
        let before = |interval: &Interval| match interval.ends().0 {
            Included(key) | Excluded(key) => Some(Interval::Point(key.clone())),
            Unbounded => None,
        };
        Self(self.0.iter().skip(1).filter_map(before).collect())
    }

    /// Each interval as a condition of its own.
    pub(super) fn stretches(&self) -> impl Iterator<Item = Self> {
        self.0.iter().map(|interval| Self(vec![interval.clone()]))
    }

    /// The keys that are in both.
    pub(super) fn and(&self, other: &Self) -> Self {
        let (mut ours, mut theirs, mut shared) = (&self.0[..], &other.0[..], Vec::new());
        while let ([a, our_rest @ ..], [b, their_rest @ ..]) = (ours, theirs) {
            let ((a_low, a_high), (b_low, b_high)) = (a.ends(), b.ends());
            let low = tighter(a_low, b_low, SortKey::gt);
            let high = tighter(a_high, b_high, SortKey::lt);
            shared.extend(Interval::between(low, high));
            // The interval that ends first can meet no later one.
            if high == a_high {
                ours = our_rest;
            } else {
                theirs = their_rest;
            }
        }
        Self(shared)
    }
}

fn tighter<'k>(
    a: Bound<&'k SortKey>,
    b: Bound<&'k SortKey>,
    is_inside: fn(&SortKey, &SortKey) -> bool,
) -> Bound<&'k SortKey> {
    let a_wins = match (a, b) {
        (_, Unbounded) => true,
        (Unbounded, _) => false,
        (Included(x), Included(y) | Excluded(y)) => is_inside(x, y),
        (Excluded(x), Included(y) | Excluded(y)) => !is_inside(y, x),
    };
    if a_wins { a } else { b }
}
