//! Answers a query that no index serves, a short stretch of the table at a time.
//!
//! The database tells which documents match. In creation order they are given as they come. In any other,
//! a pass over the table keeps the first few, so memory does not grow with the matches.

use std::collections::{BTreeMap, VecDeque};

use serde_json::value::RawValue;

use super::{Handle, decode};
use crate::backend::Rows;
use crate::error::Result;
use crate::limits;
use crate::query::{Cursors, Filter, Plan, Position, Query, ScannedQuery};

/// An index that leaves this few documents to look at is quicker than a scan, and quick enough.
const FEW: i64 = 20_000;
/// The rows in the first stretch, and the most in any.
const STRETCH: (usize, usize) = (256, 4096);
/// The bytes of sort keys that a pass keeps.
const RANKED_BYTES: usize = 32 << 20;

pub(crate) struct Scan {
    handle: Handle,
    query: ScannedQuery,
    /// How many matches a pass in another order than creation keeps.
    ranked: usize,
    /// Matches that are found and not yet given.
    ahead: VecDeque<Match>,
    /// The last match that was given.
    given: Option<Position>,
    walk: Walk,
}

struct Match {
    position: Position,
    bytes: usize,
}

/// How far a pass over the table has come.
struct Walk {
    after: Option<i64>,
    rows: usize,
    is_over: bool,
}

impl Walk {
    fn after(after: Option<i64>) -> Self {
        Self { after, rows: STRETCH.0, is_over: false }
    }
}

impl Handle {
    /// A scan for this query, if the handle may scan and one statement would take long.
    pub(crate) async fn scan(&self, query: &Query, ranked: usize) -> Result<Option<Scan>> {
        let resolved = query.clone().resolve(&self.bound.declaration)?;
        let plan = resolved.plan(None);
        if !self.is_long(&plan, plan.seeks().iter().any(|it| it.scans() || it.sorts())).await? {
            return Ok(None);
        }
        let mut scan = self.start(resolved.scanned(), ranked);
        if let Some(cursor) = &query.cursor {
            let position = self.position(&scan.cursors(), cursor).await?;
            (scan.walk.after, scan.given) = (Some(position.sequence()), Some(position));
        }
        Ok(Some(scan))
    }

    /// The same for a count, which sorts nothing.
    pub(crate) async fn scan_to_count(&self, filter: Filter) -> Result<Option<Scan>> {
        let query = Query::new().filter(filter).resolve(&self.bound.declaration)?.scanned();
        let plan = Plan::matching(&self.bound.declaration.indexes, query.conditions.clone());
        let is_long = self.is_long(&plan, plan.seeks().iter().any(|it| it.scans())).await?;
        Ok(is_long.then(|| self.start(query, 0)))
    }

    async fn is_long(&self, plan: &Plan<'_>, reads_more_than_it_gives: bool) -> Result<bool> {
        if !self.bound.declaration.scans || !reads_more_than_it_gives {
            return Ok(false);
        }
        Ok(!plan.is_bounded()
            || self.read(|reads| reads.entry_beyond(plan.seeks(), FEW)).await?.len() > 0)
    }

    fn start(&self, query: ScannedQuery, ranked: usize) -> Scan {
        let (handle, walk) = (self.clone(), Walk::after(None));
        Scan { handle, query, ranked, ahead: VecDeque::new(), given: None, walk }
    }
}

impl Scan {
    pub(crate) async fn count(mut self) -> Result<u64> {
        let mut count = 0;
        while !self.walk.is_over {
            count += self.stretch().await?.len() as u64;
        }
        Ok(count)
    }

    /// The next ids and documents, and the cursor if more follow.
    pub(crate) async fn page(
        &mut self,
        size: usize,
    ) -> Result<(Vec<(String, Box<RawValue>)>, Option<String>)> {
        loop {
            if self.query.order.is_empty() {
                while self.ahead.len() <= size && !self.walk.is_over {
                    let mut found = self.stretch().await?;
                    self.ahead.append(&mut found);
                }
            } else if self.ahead.is_empty() && !self.walk.is_over {
                self.rank().await?;
            }
            let mut taken = take(&mut self.ahead, size);
            let rows = self.documents(&taken).await?;
            let mut found: BTreeMap<_, _> =
                rows.iter().map(|row| Ok((row.integer(0)?, row))).collect::<Result<_>>()?;
            let mut documents = Vec::new();
            for row in taken.iter().filter_map(|it| found.remove(&it.position.sequence())) {
                documents.push((row.text(1)?.to_owned(), decode(row.text(1)?, row.text(2)?)?));
            }
            self.given = taken.pop().map(|last| last.position);
            let has_more = !(self.ahead.is_empty() && self.walk.is_over);
            if !documents.is_empty() || !has_more {
                let last = self.given.as_ref().filter(|_| has_more);
                return Ok((documents, last.map(|last| self.cursors().at(last))));
            }
        }
    }

    /// The matches in the next stretch, in creation order. Stretches shrink where documents are large.
    async fn stretch(&mut self) -> Result<VecDeque<Match>> {
        let Self { handle, query, walk, .. } = self;
        let rows = handle.read(|reads| reads.stretch(query, walk.after, walk.rows)).await?;
        let (mut found, mut total) = (VecDeque::new(), 1);
        for row in rows.iter() {
            let (sequence, bytes) = (row.integer(0)?, row.integer(1)?.unsigned_abs() as usize);
            (walk.after, total) = (Some(sequence), total + bytes);
            if row.integer(2)? == 1 {
                found.push_back(Match { position: Position::at(sequence), bytes });
            }
        }
        walk.is_over = rows.len() < walk.rows;
        walk.rows = (rows.len().saturating_mul(limits::PAGE_BYTES) / total).clamp(1, STRETCH.1);
        Ok(found)
    }

    /// One pass over the table, for the first matches after those that were given.
    async fn rank(&mut self) -> Result<()> {
        let (mut kept, mut bytes, mut is_whole) = (Vec::new(), 0, true);
        // Once some have been let go, none beyond the last that was kept is wanted.
        let mut last = None;
        self.walk = Walk::after(None);
        while !self.walk.is_over {
            let mut found = self.stretch().await?;
            while !found.is_empty() {
                for row in self.documents(&take(&mut found, STRETCH.1)).await?.iter() {
                    let position = self.cursors().position(row.integer(0)?, row.text(2)?)?;
                    let follows = |other: &Position| self.query.compare(&position, other).is_gt();
                    let is_beyond = last.is_some_and(|at: usize| {
                        kept.get(at).is_some_and(|it: &Match| follows(&it.position))
                    });
                    if self.given.as_ref().is_none_or(follows) && !is_beyond {
                        bytes += position.bytes();
                        kept.push(Match { position, bytes: row.text(2)?.len() });
                    }
                }
                if kept.len() > 2 * self.ranked || bytes > 2 * RANKED_BYTES {
                    bytes = self.keep_first(&mut kept);
                    (last, is_whole) = (kept.len().checked_sub(1), false);
                }
            }
        }
        let all = kept.len();
        self.keep_first(&mut kept);
        self.walk.is_over = is_whole && kept.len() == all;
        self.ahead = kept.into();
        Ok(())
    }

    /// Sorts the matches, and keeps as many as are wanted and fit. Gives their bytes.
    fn keep_first(&self, matches: &mut Vec<Match>) -> usize {
        matches.sort_by(|a, b| self.query.compare(&a.position, &b.position));
        let (mut count, mut bytes) = (0, 0);
        while count < matches.len().min(self.ranked) && bytes < RANKED_BYTES {
            (count, bytes) = (count + 1, bytes + matches[count].position.bytes());
        }
        matches.truncate(count);
        bytes
    }

    async fn documents(&self, matches: &[Match]) -> Result<Rows> {
        let sequences = Vec::from_iter(matches.iter().map(|it| it.position.sequence()));
        self.handle.read(|reads| reads.scanned(&sequences, &self.query.conditions)).await
    }

    fn cursors(&self) -> Cursors<'_> {
        self.handle.cursors(&self.query.order)
    }
}

/// The first matches: at most `size` and a page's bytes, but at least one.
fn take(matches: &mut VecDeque<Match>, size: usize) -> Vec<Match> {
    let mut bytes = 0;
    let fits = |it: &&Match| {
        bytes += it.bytes;
        bytes <= limits::PAGE_BYTES
    };
    let count = matches.iter().take(size).take_while(fits).count().max(1);
    matches.drain(..count.min(matches.len())).collect()
}
