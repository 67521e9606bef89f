//! Scores documents by BM25.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, HashSet};

use super::postings::{self, Posting};
use super::{Bag, Totals, Wanted};

/// How soon more occurrences of a word stop adding to a score.
const K1: f64 = 1.2;
/// How much a document's length counts against it.
const B: f64 = 0.75;

/// A document that has the words. The greatest is the best, and then the newest.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Match {
    pub(crate) score: f64,
    pub(crate) sequence: i64,
}

impl Eq for Match {}

impl Ord for Match {
    fn cmp(&self, other: &Self) -> Ordering {
        self.score.total_cmp(&other.score).then(self.sequence.cmp(&other.sequence))
    }
}

impl PartialOrd for Match {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// What scores take from the collection as a whole. A cursor carries it, so that writes between two
/// pages move no other document.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Weights {
    documents: u64,
    length: u64,
    /// How many documents have each wanted word.
    having: Vec<u64>,
}

impl Weights {
    pub(crate) fn fit(&self, wanted: &Wanted) -> bool {
        let are_possible = self.having.iter().all(|having| *having <= self.documents);
        self.having.len() == wanted.len() && are_possible && self.documents > 0 && self.length > 0
    }
}

/// A posting with the place of the wanted word that it is for.
type Found = (Posting, usize);

/// Gathers what one search has read, from the index and from the documents that are ahead of it.
pub(crate) struct Ranking {
    totals: Totals,
    /// Rows of the index: a block, a wanted word's place, and where its postings are in `packed`.
    rows: Vec<(i64, usize, std::ops::Range<usize>)>,
    packed: String,
    /// The documents about which the index is not to be believed.
    stale: HashSet<i64>,
    fresh: Vec<Found>,
}

impl Ranking {
    pub(crate) fn new(totals: Totals) -> Self {
        let (rows, packed, stale, fresh) = Default::default();
        Self { totals, rows, packed, stale, fresh }
    }

    pub(crate) fn add_row(&mut self, wanted: &Wanted, word: &str, block: i64, postings: &str) {
        let key = postings::key_in(word);
        let range = self.packed.len()..self.packed.len() + postings.len();
        self.packed.push_str(postings);
        self.rows.extend(wanted.places_of(key).map(|place| (block, place, range.clone())));
    }

    /// Takes out a document that the index has with this length. Gives false if it is out already.
    pub(crate) fn forget(&mut self, sequence: i64, length: u32) -> bool {
        let is_new = self.stale.insert(sequence);
        if is_new {
            self.totals.replace(length, 0);
        }
        is_new
    }

    pub(crate) fn add_document(&mut self, wanted: &Wanted, sequence: i64, bag: &Bag) {
        let length = bag.length();
        self.totals.replace(0, length);
        for (key, count) in bag.keys() {
            let posting = Posting { sequence, count, length };
            self.fresh.extend(wanted.places_of(key).map(|place| (posting, place)));
        }
    }

    /// About how many bytes there are to go through.
    pub(crate) fn size(&self) -> usize {
        self.packed.len() + 4 * self.fresh.len()
    }

    /// The matches that follow `after`, and the weights that scored them.
    pub(crate) fn matches(
        mut self,
        wanted: &Wanted,
        after: Option<(Match, Weights)>,
    ) -> (BinaryHeap<Match>, Weights) {
        self.rows.sort_unstable_by_key(|(block, place, _)| (*block, *place));
        let (after, weights) = after.unzip();
        let weights = weights.unwrap_or_else(|| {
            let mut having = vec![0; wanted.len()];
            self.each_document(|found| found.iter().for_each(|(_, place)| having[*place] += 1));
            Weights { documents: self.totals.documents, length: self.totals.length, having }
        });
        let documents = weights.documents as f64;
        let rarity = |&n: &u64| (1.0 + (documents - n as f64 + 0.5) / (n as f64 + 0.5)).ln();
        let rarities: Vec<_> = weights.having.iter().map(rarity).collect();
        let mean = weights.length as f64 / documents;
        let score = |(posting, place): &Found| {
            let (count, length) = (f64::from(posting.count), f64::from(posting.length));
            rarities[*place] * count * (K1 + 1.0) / (count + K1 * (1.0 - B + B * length / mean))
        };
        let mut matches = Vec::new();
        self.each_document(|found| {
            if found.len() >= wanted.needed() {
                let score = found.iter().map(score).sum();
                let found = Match { score, sequence: found[0].0.sequence };
                matches.extend(after.is_none_or(|after| found < after).then_some(found));
            }
        });
        (matches.into(), weights)
    }

    /// Gives `visit` the wanted words that a document has, in order and once each, for every document
    /// with any. Only one block is unpacked at a time.
    fn each_document(&self, mut visit: impl FnMut(&[Found])) {
        let mut each = |found: &mut Vec<Found>| {
            found.sort_by_key(|(posting, place)| (posting.sequence, *place));
            found.dedup_by(|(later, place), (kept, kept_place)| {
                let is_same = (later.sequence, *place) == (kept.sequence, *kept_place);
                kept.count = kept.count.saturating_add(if is_same { later.count } else { 0 });
                is_same
            });
            found.chunk_by(|a, b| a.0.sequence == b.0.sequence).for_each(&mut visit);
            found.clear();
        };
        let mut found = self.fresh.clone();
        each(&mut found);
        for rows in self.rows.chunk_by(|a, b| a.0 == b.0) {
            for (block, place, range) in rows {
                let postings = postings::unpack(*block, &self.packed[range.clone()]);
                let current = postings.filter(|posting| !self.stale.contains(&posting.sequence));
                found.extend(current.map(|posting| (posting, *place)));
            }
            each(&mut found);
        }
    }
}
