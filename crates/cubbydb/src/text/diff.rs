//! What some changed documents do to the rows of a word index.

use std::ops::Range;

use super::Bag;
use super::postings::{self, Posting, block_of, era_of};

/// What an index holds in all.
#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Totals {
    /// The documents that have a word, and the sum of their lengths.
    pub(super) documents: u64,
    pub(super) length: u64,
}

impl Totals {
    /// For a document whose length changes. One without words has the length 0.
    pub(crate) fn replace(&mut self, old: u32, new: u32) {
        self.documents = (self.documents + u64::from(new > 0)).saturating_sub((old > 0).into());
        self.length = (self.length + u64::from(new)).saturating_sub(old.into());
    }
}

/// The rows of postings that are to change, in the order of the index.
#[derive(Default)]
pub(crate) struct Diff {
    keys: String,
    /// Each row's word in `keys`, and its changes in `changes`.
    rows: Vec<[Range<u32>; 2]>,
    /// A count of 0 takes the document out.
    changes: Vec<Posting>,
}

fn wide(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Diff {
    /// From each document's sequence, the bag that the index has for it, and its present one.
    pub(crate) fn new<'b>(documents: impl Iterator<Item = (i64, &'b Bag, &'b Bag)>) -> Self {
        let mut changes = Vec::new();
        for (sequence, old, new) in documents {
            let length = new.length();
            let posting = |count| Posting { sequence, count, length };
            changes.extend(new.keys().map(|(key, count)| (key, posting(count))));
            changes.extend(old.keys().map(|(key, _)| (key, posting(0))));
        }
        // Where a document has a key before and after, the new count comes first and is kept.
        changes.sort_unstable_by_key(|(key, it)| {
            (era_of(it.sequence), *key, it.sequence, it.count == 0)
        });
        changes.dedup_by_key(|(key, posting)| (*key, posting.sequence));
        let mut diff = Self::default();
        let row = |(key, posting): &(&'b str, Posting)| (*key, block_of(posting.sequence));
        for same in changes.chunk_by(|a, b| row(a) == row(b)) {
            let ends = |it: &Self| [it.keys.len() as u32, it.changes.len() as u32];
            let starts = ends(&diff);
            postings::row_word(same[0].0, block_of(same[0].1.sequence), &mut diff.keys);
            diff.changes.extend(same.iter().map(|(_, posting)| posting));
            let ends = ends(&diff);
            diff.rows.push([starts[0]..ends[0], starts[1]..ends[1]]);
        }
        diff
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    /// A row's word and block.
    pub(crate) fn row(&self, at: usize) -> (&str, i64) {
        let [key, changes] = &self.rows[at];
        (&self.keys[wide(key)], block_of(self.changes[changes.start as usize].sequence))
    }

    /// Whether a row can exist in an index that has never had a document after `highest`.
    pub(crate) fn may_exist(&self, at: usize, highest: i64) -> bool {
        self.row(at).1 <= block_of(highest)
    }

    /// A row's new postings, given its present ones. They are empty if no document is left.
    pub(crate) fn revised(&self, at: usize, present: &str) -> String {
        let changes = &self.changes[wide(&self.rows[at][1])];
        let added = changes.iter().copied().filter(|posting| posting.count > 0);
        if present.is_empty() {
            return postings::pack(added);
        }
        let stays = |old: &Posting| {
            changes.binary_search_by_key(&old.sequence, |change| change.sequence).is_err()
        };
        let kept = postings::unpack(self.row(at).1, present).filter(stays);
        let mut postings: Vec<_> = kept.chain(added).collect();
        postings.sort_by_key(|posting| posting.sequence);
        postings::pack(postings.into_iter())
    }
}
