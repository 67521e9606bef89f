//! Filters as Rust programs build them.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeBounds;

use super::sort_key::Number;
use super::{Condition, Conditions, SortKey};
use crate::error::{Error, Quoted, Result};
use crate::limits;
use crate::manifest::{Declaration, Term};

/// Starts a [`Filter`] on a term, such as `status`, `data.email`, `tags[]` or `lower(name)`.
pub fn field(name: impl Into<String>) -> Field {
    Field(name.into())
}

/// Conditions on terms, all of which must hold.
///
/// ```
/// use cubbydb::{Filter, field};
///
/// let built = field("status").one_of(["new", "pending"]).and(field("score").gte(50));
/// let parsed = Filter::from_json(r#"{"status": {"in": ["new", "pending"]}, "score": {"gte": 50}}"#);
/// ```
///
/// A mistake, such as NaN as an operand, is reported by the call that is given the filter.
#[derive(Debug, Clone)]
#[must_use]
pub struct Filter(Result<Vec<Clause>>);

#[derive(Debug, Clone)]
enum Clause {
    On(String, Condition),
    AnyOf(Vec<Vec<(String, Condition)>>),
}

impl Filter {
    /// The filter that matches every document.
    pub fn all() -> Self {
        Self(Ok(Vec::new()))
    }

    /// Matches what both filters match. On a term with `[]`, each may be met by another element.
    pub fn and(self, other: Filter) -> Self {
        Self(self.0.and_then(|mut terms| {
            terms.extend(other.0?);
            Ok(terms)
        }))
    }

    /// Matches what any of the filters matches: `$or`. None of them may be made by this call.
    pub fn any_of(branches: impl IntoIterator<Item = Filter>) -> Self {
        let condition = |clause| match clause {
            Clause::On(name, condition) => Ok((name, condition)),
            Clause::AnyOf(_) => Err(Self::nested()),
        };
        let branch = |filter: Self| filter.0?.into_iter().map(condition).collect();
        let branches = branches.into_iter().take(limits::OR_CONDITIONS + 1).map(branch);
        Self(branches.collect::<Result<_>>().map(|branches| vec![Clause::AnyOf(branches)]))
    }

    pub(super) fn nested() -> Error {
        Error::invalid("\"$or\" does not nest").with_suggestion("list every branch in one \"$or\"")
    }

    /// Conditions on one term as a single one, which one element must meet as a whole.
    pub(super) fn on_one_value(self) -> Self {
        let join = |first, second| match (first, second) {
            (Clause::On(name, a), Clause::On(_, b)) => Clause::On(name, a.and(&b)),
            (first, _) => first,
        };
        Self(self.0.map(|clauses| Vec::from_iter(clauses.into_iter().reduce(join))))
    }

    /// Fails if a mistake was made in building it.
    pub(super) fn checked(self) -> Result<Self> {
        self.0.map(|terms| Self(Ok(terms)))
    }

    /// The conditions, each of which must be on a term that the collection has indexed.
    pub(crate) fn resolve_indexed(self, collection: &Declaration) -> Result<Conditions> {
        self.resolve(|name| collection.indexed_term(name))
    }

    /// The conditions, with each term's name checked by `allow`.
    pub(crate) fn resolve(self, allow: impl Fn(&str) -> Result<Term>) -> Result<Conditions> {
        let (mut conditions, mut in_branches) = (Conditions::default(), 0);
        let mut branch = |named: Vec<(String, Condition)>| {
            in_branches += named.len().max(1);
            limits::check(in_branches, limits::OR_CONDITIONS, "conditions in \"$or\"")?;
            let mut branch = Conditions::default();
            for (name, condition) in named {
                branch.add(allow(&name)?, condition);
            }
            Ok(branch)
        };
        for clause in self.0? {
            match clause {
                Clause::On(name, condition) => conditions.add(allow(&name)?, condition),
                Clause::AnyOf(branches) => {
                    conditions
                        .add_choice(branches.into_iter().map(&mut branch).collect::<Result<_>>()?);
                }
            }
        }
        limits::check(conditions.len(), limits::CALL_FIELDS, "fields in a filter")?;
        if in_branches > 0 {
            let values = conditions.values();
            limits::check(values, limits::FILTER_VALUES, "values in a filter with \"$or\"")?;
        }
        Ok(conditions)
    }
}

impl Default for Filter {
    fn default() -> Self {
        Self::all()
    }
}

/// A field that is waiting for its condition. See [`field`].
#[derive(Debug, Clone)]
#[must_use]
pub struct Field(String);

impl Field {
    /// The same type and value: `1`, `"1"` and `true` differ, and `1` equals `1.0`.
    pub fn eq(self, value: impl Into<Operand>) -> Filter {
        let key = self.key(value);
        self.matching(key.map(Condition::equal))
    }

    /// Whatever [`eq`](Self::eq) does not match, missing and null included. Not for a term with `[]`.
    pub fn ne(self, value: impl Into<Operand>) -> Filter {
        self.not_in([value])
    }

    /// Null or missing.
    pub fn is_null(self) -> Filter {
        self.matching(Ok(Condition::equal(SortKey::Null)))
    }

    /// Above a string or a number, and of the same type.
    pub fn gt(self, bound: impl Into<Operand>) -> Filter {
        self.between(Excluded(bound.into()), Unbounded)
    }

    /// At or above a string or a number, and of the same type.
    pub fn gte(self, bound: impl Into<Operand>) -> Filter {
        self.between(Included(bound.into()), Unbounded)
    }

    /// Below a string or a number, and of the same type.
    pub fn lt(self, bound: impl Into<Operand>) -> Filter {
        self.between(Unbounded, Excluded(bound.into()))
    }

    /// At or below a string or a number, and of the same type.
    pub fn lte(self, bound: impl Into<Operand>) -> Filter {
        self.between(Unbounded, Included(bound.into()))
    }

    /// Inside a range of strings or numbers, such as `10..20` or `"a"..="m"`.
    pub fn within<T: Clone + Into<Operand>>(self, range: impl RangeBounds<T>) -> Filter {
        let operand = |bound: Bound<&T>| bound.cloned().map(Into::into);
        self.between(operand(range.start_bound()), operand(range.end_bound()))
    }

    /// Equal to any of the values. An empty list matches nothing.
    pub fn one_of(self, values: impl IntoIterator<Item: Into<Operand>>) -> Filter {
        let keys = self.keys(values, "values in \"in\"");
        self.matching(keys.map(Condition::one_of))
    }

    /// Whatever [`one_of`](Self::one_of) does not match. Not for a term with `[]`.
    pub fn not_in(self, values: impl IntoIterator<Item: Into<Operand>>) -> Filter {
        let keys = match Term::spans(&self.0) {
            true => Err(Error::invalid("\"ne\" and \"notIn\" do not apply to an array's elements")),
            false => self.keys(values, "values in \"notIn\""),
        };
        self.matching(keys.map(Condition::none_of))
    }

    /// A string with this prefix, literally and, unless the term is in `lower()`, in the same case.
    pub fn starts_with(self, prefix: impl Into<String>) -> Filter {
        let mut prefix = prefix.into();
        if Term::folds(&self.0) {
            prefix.make_ascii_lowercase();
        }
        self.matching(Ok(Condition::prefix(prefix)))
    }

    fn key(&self, value: impl Into<Operand>) -> Result<SortKey> {
        value.into().0.map(|key| if Term::folds(&self.0) { key.folded() } else { key })
    }

    fn keys(
        &self,
        values: impl IntoIterator<Item: Into<Operand>>,
        what: &str,
    ) -> Result<Vec<SortKey>> {
        let values = values.into_iter().take(limits::IN_VALUES + 1);
        let keys: Vec<_> = values.map(|value| self.key(value)).collect::<Result<_>>()?;
        limits::check(keys.len(), limits::IN_VALUES, what).map(|()| keys)
    }

    fn between(self, low: Bound<Operand>, high: Bound<Operand>) -> Filter {
        let key = |bound: Bound<Operand>| match bound {
            Included(operand) => self.key(operand).map(Included),
            Excluded(operand) => self.key(operand).map(Excluded),
            Unbounded => Ok(Unbounded),
        };
        let bounds = (key(low), key(high));
        self.matching(match bounds {
            (Ok(Unbounded), Ok(Unbounded)) => {
                Err(Error::invalid("a range needs at least one bound"))
            }
            (Ok(low), Ok(high)) => Condition::range(low, high),
            (Err(error), _) | (_, Err(error)) => Err(error),
        })
    }

    pub(super) fn matching(self, condition: Result<Condition>) -> Filter {
        Filter(match condition {
            Ok(condition) => Ok(vec![Clause::On(self.0, condition)]),
            Err(error) => Err(error
                .context(format_args!("the filter on {}", Quoted(&self.0)))
                .with_field(self.0)),
        })
    }
}

/// A value to compare a field with: a string, a number, a boolean, or `None` for null.
#[derive(Debug, Clone)]
pub struct Operand(Result<SortKey>);

impl Operand {
    pub(super) fn new(key: Result<SortKey>) -> Self {
        Self(key.and_then(|key| match &key {
            SortKey::Number(number) if !number.as_f64().is_finite() => {
                Err(Error::invalid("a number must be finite"))
            }
            SortKey::Container => Err(Error::invalid("an array or an object cannot be compared")),
            _ => Ok(key),
        }))
    }
}

macro_rules! operands {
    ($($($type:ty)* => |$value:ident| $key:expr;)*) => {
        $($(impl From<$type> for Operand {
            fn from($value: $type) -> Self {
                Self::new(Ok($key))
            }
        })*)*
    };
}

operands! {
    bool => |value| SortKey::Bool(value);
    String &str &String => |text| SortKey::String(text.to_string());
    // `Debug` gives the digits that serde_json stores, and never an integer's form for a float.
    i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64 => |n| SortKey::Number(Number::new(format!("{n:?}")));
}

impl<T: Into<Operand>> From<Option<T>> for Operand {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self(Ok(SortKey::Null)), Into::into)
    }
}
