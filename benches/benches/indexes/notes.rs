//! The workload of search: notes of 30 words, which are spread as those of a language are.

use std::ops::Range;
use std::sync::LazyLock;

use cubbydb::{Collection, Indexes, Manifest, Store};
use cubbydb_bench::Result;
use cubbydb_bench::forms::{self, scatter};
use serde::{Deserialize, Serialize};

const WORDS: usize = 30;
const VOCABULARY: usize = 50_000;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Note {
    pub(crate) text: String,
}

pub(crate) type Item = (String, Note);

/// Zipf's law: a word's share is in inverse proportion to its rank. These are the running totals.
static SHARES: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let add = |total: &mut f64, rank| {
        *total += 1.0 / rank as f64;
        Some(*total)
    };
    (1..=VOCABULARY).scan(0.0, add).collect()
});

/// The commonest word has rank 1. Rarer ones are longer.
pub(crate) fn word(rank: usize) -> String {
    let (mut word, mut rest) = (String::new(), rank);
    while rest > 0 {
        word.push(char::from(b"bdfgklmnprst"[rest % 12]));
        word.push(char::from(b"aeio"[rest / 12 % 4]));
        rest /= 48;
    }
    word
}

/// The same in every run.
pub(crate) fn note(number: usize) -> Note {
    let draw = |place| {
        let fraction = scatter(number * WORDS + place) as f64 / f64::from(1_u32 << 31);
        word(1 + SHARES.partition_point(|total| *total < fraction * SHARES[VOCABULARY - 1]))
    };
    Note { text: (0..WORDS).map(draw).collect::<Vec<_>>().join(" ") }
}

pub(crate) fn batch(numbers: Range<usize>) -> Vec<Item> {
    numbers.map(|number| (forms::id(number), note(number))).collect()
}

pub(crate) async fn install(store: &Store, is_searched: bool) -> Result<Collection<Note>> {
    let declare = |none: Indexes| if is_searched { none.search(["text"]) } else { none };
    let manifest = Manifest::builder("agent").collection("notes", declare);
    Ok(store.load(manifest.build()?).await?.collection("notes")?)
}

/// A searched collection of the first `count` notes.
pub(crate) async fn filled(store: &Store, count: usize) -> Result<Collection<Note>> {
    let notes = install(store, true).await?;
    forms::import(&notes, count, note).await.map(|()| notes)
}
