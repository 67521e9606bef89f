//! A search's matches that may pass its filter, best first.
//!
//! Either the best matches can be tested against the filter, or the filter's own matches can be listed.
//! Which is less work shows only by trying, so each gets a budget that grows until one of them is enough.

use std::collections::{BinaryHeap, HashSet, VecDeque};

use crate::backend::Rows;
use crate::error::Result;
use crate::query::{Conditions, Plan};
use crate::table::Handle;
use crate::text::Match;

/// The most sequences in one statement.
const MOST: usize = 50_000;

pub(super) struct Candidates<'a> {
    handle: &'a Handle,
    /// The filter, until `rest` is known to pass it.
    filter: Option<&'a Conditions>,
    passed: VecDeque<Match>,
    rest: BinaryHeap<Match>,
    budget: usize,
}

fn sequences(rows: &Rows) -> Result<HashSet<i64>> {
    rows.iter().map(|row| row.integer(0)).collect()
}

impl<'a> Candidates<'a> {
    pub(super) fn new(
        handle: &'a Handle,
        filter: &'a Conditions,
        matches: BinaryHeap<Match>,
    ) -> Self {
        let filter = Some(filter).filter(|filter| !filter.is_empty());
        Self { handle, filter, passed: VecDeque::new(), rest: matches, budget: 0 }
    }

    /// The next ones, which are fewer than `wanted` only at the end.
    pub(super) async fn take(&mut self, wanted: usize) -> Result<Vec<Match>> {
        // So few are tested as they are fetched.
        let is_short =
            |it: &Self| it.passed.len() < wanted && it.passed.len() + it.rest.len() > wanted;
        while let Some(filter) = self.filter.filter(|_| is_short(self)) {
            if self.budget > 0 && self.keep_listed(filter).await? {
                break;
            }
            self.budget = (4 * self.budget.max(wanted / 2 + 1)).min(MOST);
            let best: Vec<_> = std::iter::from_fn(|| self.rest.pop()).take(self.budget).collect();
            let asked: Vec<_> = best.iter().map(|found| found.sequence).collect();
            let passing =
                sequences(&self.handle.read(|reads| reads.passing(&asked, filter)).await?)?;
            self.passed.extend(best.into_iter().filter(|found| passing.contains(&found.sequence)));
        }
        Ok(std::iter::from_fn(|| self.passed.pop_front().or_else(|| self.rest.pop()))
            .take(wanted)
            .collect())
    }

    /// Keeps the filter's own matches, and gives true, if an index lists them within the budget.
    async fn keep_listed(&mut self, filter: &Conditions) -> Result<bool> {
        let plan = Plan::matching(&self.handle.bound.declaration.indexes, filter.clone());
        if plan.seeks().iter().any(|seek| seek.scans()) {
            return Ok(false);
        }
        let limit = 8 * self.budget;
        let rows = self.handle.read(|reads| reads.some_matches(&plan, limit)).await?;
        if rows.len() < limit {
            let listed = sequences(&rows)?;
            self.rest.retain(|found| listed.contains(&found.sequence));
            self.filter = None;
        }
        Ok(self.filter.is_none())
    }
}
