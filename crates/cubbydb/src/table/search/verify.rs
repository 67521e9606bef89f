//! Compares a word index with the documents.

use std::collections::HashSet;

use super::documents::{BATCH, batch, sizes};
use super::state::State;
use crate::backend::Read;
use crate::error::Result;
use crate::sql::BuiltSearch;
use crate::sql::read::Reads;
use crate::sql::words::{OWN, bag_of};
use crate::table::{BoundTable, Route};
use crate::text::{Bag, Census};

#[derive(PartialEq)]
pub(crate) enum Verdict {
    Sound,
    Wrong,
    /// It is being built, or a merge came between.
    Unknown,
}

impl BoundTable {
    pub(crate) async fn verify_words(&self, search: &BuiltSearch) -> Result<Verdict> {
        let read = async |build: &(dyn Fn(&Reads<'_>) -> Read + Sync)| {
            self.read(&Route::Direct, None, build).await
        };
        let before = read(&|reads| reads.index_state(search)).await?;
        let Ok(before) = before.only()?.text(0) else { return Ok(Verdict::Wrong) };
        let state = State::parse(before);
        if state.unbuilt.is_some() {
            return Ok(Verdict::Unknown);
        }
        // Each document against its bag.
        let (mut differing, mut after) = (HashSet::new(), i64::MIN);
        loop {
            let sequences = batch(&sizes(&read(&|reads| reads.sizes_after(after, BATCH)).await?)?);
            let Some(last) = sequences.last() else { break };
            let present =
                self.present_bags(&Route::Direct, None, &search.search, &sequences).await?;
            let mut indexed = self.indexed_bags(search, &sequences).await?;
            let differs = |(sequence, bag): &(i64, Bag)| {
                indexed.remove(sequence).unwrap_or_default().0 != *bag
            };
            differing.extend(present.into_iter().filter(differs).map(|(sequence, _)| sequence));
            after = *last;
        }
        // The bags against the postings and the totals.
        let mut lists_eras = false;
        let (mut census, mut after) = (Census::default(), (String::new(), 0));
        loop {
            let rows = read(&|reads| reads.words_after(search, (&after.0, after.1))).await?;
            for row in rows.iter() {
                after = (row.text(0)?.to_owned(), row.integer(1)?);
                match bag_of(&after.0) {
                    Some(sequence) => census.add_part(sequence, row.text(2)?),
                    None if after.0 == OWN => lists_eras |= row.text(2)? == state.era_list(),
                    None => census.add_postings(&after.0, after.1, row.text(2)?),
                }
            }
            if rows.len() == 0 {
                break;
            }
        }
        for row in read(&|reads| reads.marked(search)).await?.iter() {
            differing.remove(&row.integer(0)?);
        }
        Ok(match read(&|reads| reads.index_state(search)).await?.only()?.text(0)? == before {
            false => Verdict::Unknown,
            true if differing.is_empty() && lists_eras && census.agrees(state.totals) => {
                Verdict::Sound
            }
            true => Verdict::Wrong,
        })
    }
}
