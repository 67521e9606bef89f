//! Every filter, and every cursor, as a set of sort keys for each field.

use std::collections::BTreeMap;
use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeBounds;

use super::SortKey;
use crate::error::{Error, Result};
use crate::manifest::FieldName;

/// The sort keys that a field may have.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Condition {
    /// Sorted and distinct. With no key, nothing matches.
    OneOf(Vec<SortKey>),
    Between(Bound<SortKey>, Bound<SortKey>),
}

impl Condition {
    pub(super) fn equal(key: SortKey) -> Self {
        Self::OneOf(vec![key])
    }

    pub(super) fn one_of(mut keys: Vec<SortKey>) -> Self {
        keys.sort_unstable();
        keys.dedup();
        Self::OneOf(keys)
    }

    /// Keys within the bounds that also have the type of each bound.
    pub(super) fn range(low: Bound<SortKey>, high: Bound<SortKey>) -> Result<Self> {
        let mut range = Self::Between(low.clone(), high.clone());
        for bound in [low, high] {
            let first_string = SortKey::String(String::new());
            let same_type = match bound {
                Unbounded => continue,
                Included(SortKey::Number(_)) | Excluded(SortKey::Number(_)) => {
                    Self::Between(Unbounded, Excluded(first_string))
                }
                Included(SortKey::String(_)) | Excluded(SortKey::String(_)) => {
                    Self::Between(Included(first_string), Excluded(SortKey::Bool(false)))
                }
                _ => return Err(Error::invalid("a range's bound must be a string or a number")),
            };
            range = range.and(same_type);
        }
        Ok(range)
    }

    pub(super) fn prefix(prefix: String) -> Self {
        let end = prefix_end(&prefix).map_or(SortKey::Bool(false), SortKey::String);
        Self::Between(Included(SortKey::String(prefix)), Excluded(end))
    }

    /// The only key that matches, if there is just one.
    pub(crate) fn only(&self) -> Option<&SortKey> {
        match self {
            Self::OneOf(keys) if keys.len() == 1 => keys.first(),
            _ => None,
        }
    }

    /// The keys that are in both.
    pub(super) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::OneOf(mut keys), other) | (other, Self::OneOf(mut keys)) => {
                keys.retain(|key| other.contains(key));
                Self::OneOf(keys)
            }
            (Self::Between(low, high), Self::Between(other_low, other_high)) => {
                let low = tighter(low, other_low, SortKey::gt);
                let high = tighter(high, other_high, SortKey::lt);
                match (&low, &high) {
                    (Included(a), Included(b)) if a == b => Self::equal(a.clone()),
                    (Included(a) | Excluded(a), Included(b) | Excluded(b)) if a >= b => {
                        Self::OneOf(Vec::new())
                    }
                    _ => Self::Between(low, high),
                }
            }
        }
    }

    fn contains(&self, key: &SortKey) -> bool {
        match self {
            Self::OneOf(keys) => keys.binary_search(key).is_ok(),
            Self::Between(low, high) => (low.as_ref(), high.as_ref()).contains(key),
        }
    }
}

fn tighter(
    a: Bound<SortKey>,
    b: Bound<SortKey>,
    is_inside: fn(&SortKey, &SortKey) -> bool,
) -> Bound<SortKey> {
    let a_wins = match (&a, &b) {
        (_, Unbounded) => true,
        (Unbounded, _) => false,
        (Included(x), Included(y) | Excluded(y)) => is_inside(x, y),
        (Excluded(x), Included(y) | Excluded(y)) => !is_inside(y, x),
    };
    if a_wins { a } else { b }
}

/// The first string after all that start with `prefix`, in code-point order, if there is one.
pub(crate) fn prefix_end(prefix: &str) -> Option<String> {
    let mut end = prefix.trim_end_matches(char::MAX).to_owned();
    let last = end.pop()?;
    end.extend((last..=char::MAX).nth(1));
    Some(end)
}

/// One condition for each of some fields, all of which must hold.
#[derive(Debug, Clone, Default)]
pub(crate) struct Conditions(BTreeMap<FieldName, Condition>);

impl Conditions {
    pub(super) fn add(&mut self, field: FieldName, condition: Condition) {
        let condition = match self.0.remove(&field) {
            Some(earlier) => earlier.and(condition),
            None => condition,
        };
        self.0.insert(field, condition);
    }

    #[cfg(feature = "postgres")]
    pub(crate) fn remove(&mut self, field: &FieldName) {
        self.0.remove(field);
    }

    pub(super) fn get(&self, field: &FieldName) -> Option<&Condition> {
        self.0.get(field)
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = (&FieldName, &Condition)> {
        self.0.iter()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn match_nothing(&self) -> bool {
        self.0
            .values()
            .any(|condition| matches!(condition, Condition::OneOf(keys) if keys.is_empty()))
    }
}
