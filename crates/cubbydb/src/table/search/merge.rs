//! Enters one batch of documents into a word index.
//!
//! A merge takes no lock. It reads the state, works out new rows, and writes them if the state is
//! still the same. So any process may merge, and one that is killed loses only its own batch.

use std::collections::BTreeMap;

use super::documents::{BATCH, batch, compute, sizes};
use super::state::State;
use crate::backend::{Fault, Obstacle, Statement};
use crate::error::{ErrorKind, Result};
use crate::sql::BuiltSearch;
use crate::sql::read::Reads;
use crate::sql::word_writes::WordWrites;
use crate::sql::words::bag_word;
use crate::table::route::Turn;
use crate::table::{BoundTable, Route};
use crate::text::{Bag, Diff};

/// The most bytes of a bag in one row, which keeps it far below D1's limit.
const PART_BYTES: usize = 256 * 1024;
/// The rows of postings that one statement reads.
const ROWS: usize = 4096;

/// A document whose words have changed.
struct Changed {
    sequence: i64,
    old: Bag,
    /// How many rows the old bag takes.
    parts: i64,
    new: Bag,
}

impl BoundTable {
    /// Finishes the index's build, and merges the marks that there are now.
    pub(super) async fn merge_all(&self, search: &BuiltSearch) -> Result<()> {
        let (mut most, mut goal) = (BATCH, None);
        loop {
            let rows = self.read(&Route::Direct, None, |reads| reads.index_state(search)).await?;
            let (text, last_mark) = (rows.only()?.text(0)?, rows.only()?.integer(1).ok());
            let mut state = State::parse(text);
            let due = |reads: &Reads<'_>| match state.unbuilt {
                Some(after) => reads.sizes_after(after, most),
                None => reads.marks(search, most),
            };
            let due = self.read(&Route::Direct, None, due).await?;
            let sequences = batch(&sizes(&due)?);
            let (is_last, mut marks) =
                (sequences.len() == due.len() && due.len() < most, Vec::new());
            if state.unbuilt.is_some() {
                state.unbuilt = sequences.last().copied().filter(|_| !is_last);
            } else {
                marks = due
                    .iter()
                    .take(sequences.len())
                    .map(|row| row.integer(2))
                    .collect::<Result<_>>()?;
                // Writers may add marks as fast as they are merged.
                if marks.first().is_none_or(|first| Some(*first) > *goal.get_or_insert(last_mark)) {
                    return Ok(());
                }
            }
            match self.merge(search, (text, state), &sequences, &marks).await {
                Ok(()) if is_last && !marks.is_empty() => return Ok(()),
                Ok(()) => self.database.backend.catch_up().await?,
                Err(Fault::Obstacle(Obstacle::Overtaken)) => {}
                // D1's REST API takes one statement at a time.
                Err(Fault::Other(error))
                    if error.kind() == ErrorKind::Unsupported && sequences.len() > 1 =>
                {
                    most = sequences.len() / 2;
                }
                Err(fault) => return Err(self.explain(&Route::Direct, fault).await),
            }
        }
    }

    async fn merge(
        &self,
        search: &BuiltSearch,
        (expected, mut state): (&str, State),
        sequences: &[i64],
        marks: &[i64],
    ) -> Result<(), Fault> {
        let (changed, highest) = (self.changed(search, sequences).await?, state.highest);
        for Changed { sequence, old, new, .. } in &changed {
            state.replace(*sequence, old.length(), new.length());
        }
        let eras = state.era_list();
        let (next, bytes) =
            (state.next(), changed.iter().map(|it| it.old.0.len() + it.new.0.len()).sum());
        let mut writes = WordWrites::new(self.database.dialect, search, &next, &eras);
        let (mut writes, diff) = compute(bytes, move || {
            changed.iter().for_each(|document| write_bag(&mut writes, document));
            Ok((writes, Diff::new(changed.iter().map(|it| (it.sequence, &it.old, &it.new)))))
        })
        .await?;
        for start in (0..diff.len()).step_by(ROWS) {
            let rows = start..diff.len().min(start + ROWS);
            let stored = |at: &usize| highest.is_some_and(|highest| diff.may_exist(*at, highest));
            let stored: Vec<_> = rows.clone().filter(stored).collect();
            let read =
                |reads: &Reads<'_>| reads.contents(search, stored.iter().map(|at| diff.row(*at)));
            let found = if stored.is_empty() {
                Default::default()
            } else {
                self.read(&Route::Direct, None, read).await?
            };
            let present: BTreeMap<_, _> = stored.iter().zip(found.iter()).collect();
            for at in rows {
                let present = present.get(&at).and_then(|row| row.text(0).ok());
                let (key, block) = diff.row(at);
                writes.set(key, block, &diff.revised(at, present.unwrap_or_default()));
            }
            tokio::task::yield_now().await;
        }
        let (rows, afterwards) = writes.finish(expected, marks);
        self.write_words(rows).await?;
        for statement in afterwards {
            self.write_words(vec![statement]).await?;
        }
        Ok(())
    }

    async fn changed(&self, search: &BuiltSearch, sequences: &[i64]) -> Result<Vec<Changed>> {
        let mut present =
            self.present_bags(&Route::Direct, None, &search.search, sequences).await?;
        let mut indexed = self.indexed_bags(search, sequences).await?;
        // A document with several marks has its bags at the first.
        let compare = |sequence: &i64| {
            let (old, parts) = indexed.remove(sequence).unwrap_or_default();
            let new = present.remove(sequence).unwrap_or_default();
            (old != new).then_some(Changed { sequence: *sequence, old, parts, new })
        };
        Ok(sequences.iter().filter_map(compare).collect())
    }

    async fn write_words(&self, statements: Vec<Statement>) -> Result<(), Fault> {
        let turn = Turn::Large(&self.share);
        Route::Direct.write_in_turn(&self.database, &[], statements, turn).await.map(drop)
    }
}

fn write_bag(writes: &mut WordWrites, Changed { sequence, parts, new, .. }: &Changed) {
    let (word, mut rest, mut part) = (bag_word(*sequence), new.0.as_str(), 0);
    while !rest.is_empty() || part < *parts {
        let text;
        (text, rest) = rest.split_at(rest.floor_char_boundary(PART_BYTES));
        writes.set(&word, part, text);
        part += 1;
    }
}
