//! A filter as SQL tests.

use std::ops::Bound::{Excluded, Included, Unbounded};

use super::binder::{all, any};
use super::{Binder, Table};
use crate::manifest::Term;
use crate::query::{Condition, Conditions};

impl Binder<'_> {
    /// Tests on a row of the table. Only those on `bounded` terms may use an index.
    pub(super) fn conditions(
        &mut self,
        table: &Table,
        conditions: &Conditions,
        bounded: &[Term],
    ) -> Vec<String> {
        let (dialect, mut tests) = (self.dialect, Vec::new());
        for (term, condition) in conditions.each() {
            if term.has_elements() {
                let elements = dialect.elements(term);
                let test = all(&self.condition(&elements.key, condition));
                tests.push(format!("EXISTS (SELECT 1 FROM {} AND {test})", elements.rows));
            } else if bounded.contains(term) {
                tests.extend(self.condition(&table.sort_key(dialect, term), condition));
            } else {
                let key = dialect.unindexed(&table.sort_key(dialect, term));
                tests.extend(self.condition(&key, condition));
            }
        }
        for choice in &conditions.choices {
            let branch = |branch| format!("({})", all(&self.conditions(table, branch, &[])));
            tests.push(format!("({})", any(&choice.iter().map(branch).collect::<Vec<_>>())));
        }
        tests
    }

    /// The tests that a sort key is in a set.
    pub(super) fn condition(&mut self, key: &str, condition: &Condition) -> Vec<String> {
        if condition.is_list() {
            return vec![self.among(key, condition)];
        }
        let (low, high) = condition.span();
        let test = |(bound, sign)| match bound {
            Included(end) => Some(format!("{key} {sign}= {}", self.operand(end))),
            Excluded(end) => Some(format!("{key} {sign} {}", self.operand(end))),
            Unbounded => None,
        };
        let mut tests: Vec<_> = [(low, '>'), (high, '<')].into_iter().filter_map(test).collect();
        if condition.intervals().len() > 1 {
            tests.push(format!("NOT ({})", self.among(key, &condition.gaps())));
        }
        tests
    }

    fn among(&mut self, key: &str, list: &Condition) -> String {
        match list.only() {
            Some(only) => format!("{key} = {}", self.operand(only)),
            None => format!("{key} {}", self.dialect.one_of(self, list)),
        }
    }
}
