//! A filter over declared terms.

use std::collections::BTreeMap;

use super::Condition;
use crate::manifest::Term;

/// Conditions that must all hold.
#[derive(Debug, Clone, Default)]
pub(crate) struct Conditions {
    /// One for each of some terms. These are what an index can be sought by.
    terms: BTreeMap<Term, Condition>,
    /// More on terms with elements, each of which another element may meet.
    pub(crate) further: Vec<(Term, Condition)>,
    /// Each `$or`: branches of which one must hold. They have no choices of their own.
    pub(crate) choices: Vec<Vec<Conditions>>,
}

impl Conditions {
    pub(super) fn add(&mut self, term: Term, condition: Condition) {
        match self.terms.get_mut(&term) {
            Some(_) if term.has_elements() => self.further.push((term, condition)),
            Some(earlier) => *earlier = earlier.and(&condition),
            None => drop(self.terms.insert(term, condition)),
        }
    }

    /// Branches that only list values of the same term become one, which one seek then serves.
    pub(super) fn add_choice(&mut self, branches: Vec<Self>) {
        let (mut lists, mut others) = (BTreeMap::<Term, Vec<_>>::new(), Vec::new());
        for branch in branches.into_iter().filter(|branch| !branch.match_nothing()) {
            match Vec::from_iter(branch.each())[..] {
                [] => return,
                [(term, list)] if list.is_list() => {
                    lists.entry(term.clone()).or_default().extend(list.points().cloned());
                }
                _ => others.push(branch),
            }
        }
        let listed = lists.into_iter().map(|(term, keys)| Self {
            terms: [(term, Condition::one_of(keys))].into(),
            ..Self::default()
        });
        match Vec::from_iter(listed.chain(others)) {
            only if only.len() == 1 => self.join(&only[0]),
            branches => self.choices.push(branches),
        }
    }

    fn join(&mut self, branch: &Self) {
        branch.each().for_each(|(term, condition)| self.add(term.clone(), condition.clone()));
    }

    /// For each branch of one choice, these conditions with that branch in the choice's place.
    pub(super) fn branches(&self, choice: usize) -> impl Iterator<Item = Self> {
        let mut common = self.clone();
        common.choices.remove(choice);
        let with = move |branch| {
            let mut conditions = common.clone();
            conditions.join(branch);
            conditions
        };
        self.choices[choice].iter().map(with).filter(|branch| !branch.match_nothing())
    }

    pub(crate) fn remove(&mut self, term: &Term) -> Option<Condition> {
        self.terms.remove(term)
    }

    pub(crate) fn get(&self, term: &Term) -> Option<&Condition> {
        self.terms.get(term)
    }

    /// The conditions that an index can be sought by.
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = (&Term, &Condition)> {
        self.terms.iter()
    }

    /// Every condition outside the choices.
    pub(crate) fn each(&self) -> impl Iterator<Item = (&Term, &Condition)> {
        self.iter().chain(self.further.iter().map(|(term, condition)| (term, condition)))
    }

    /// Every condition, also those of branches.
    pub(crate) fn everywhere(&self) -> impl Iterator<Item = (&Term, &Condition)> {
        self.each().chain(self.choices.iter().flatten().flat_map(Self::each))
    }

    /// The conditions on these terms alone.
    pub(crate) fn on(&self, terms: &[Term]) -> Self {
        let kept = self.iter().filter(|(term, _)| terms.contains(term));
        Self {
            terms: kept.map(|(term, it)| (term.clone(), it.clone())).collect(),
            ..Self::default()
        }
    }

    /// How many tests they come to, with a choice as one.
    pub(crate) fn len(&self) -> usize {
        self.terms.len() + self.further.len() + self.choices.len()
    }

    /// How many values and ranges they hold in all, also those of branches.
    pub(super) fn values(&self) -> usize {
        self.everywhere().map(|(_, condition)| condition.intervals().len()).sum()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(crate) fn match_nothing(&self) -> bool {
        self.each().any(|(_, condition)| condition.intervals().is_empty())
            || self.choices.iter().any(Vec::is_empty)
    }
}
