//! Tells whether the postings of an index are those of its bags, without holding either.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::postings::{self, Posting};
use super::{Bag, Totals};

#[derive(Default)]
pub(crate) struct Census {
    /// The hashes of the bags' postings, less those of the rows'.
    difference: u64,
    totals: Totals,
    /// The document whose parts are arriving, and those so far.
    open: (i64, Bag),
}

fn hash(key: &str, Posting { sequence, count, length }: Posting) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one((key, sequence, count, length))
}

impl Census {
    /// A bag's parts must come together, in order.
    pub(crate) fn add_part(&mut self, sequence: i64, text: &str) {
        if sequence != self.open.0 {
            self.close(sequence);
        }
        self.open.1.0.push_str(text);
    }

    pub(crate) fn add_postings(&mut self, word: &str, block: i64, text: &str) {
        let key = postings::key_in(word);
        for posting in postings::unpack(block, text) {
            self.difference = self.difference.wrapping_sub(hash(key, posting));
        }
    }

    pub(crate) fn agrees(mut self, totals: Totals) -> bool {
        self.close(0);
        self.difference == 0 && self.totals == totals
    }

    fn close(&mut self, next: i64) {
        let (sequence, bag) = std::mem::replace(&mut self.open, (next, Bag::default()));
        let length = bag.length();
        self.totals.replace(0, length);
        for (key, count) in bag.keys() {
            self.difference =
                self.difference.wrapping_add(hash(key, Posting { sequence, count, length }));
        }
    }
}
