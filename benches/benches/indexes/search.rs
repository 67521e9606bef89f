//! The best page for some words, beside the database's own ranked query.

use cubbydb::{Collection, Search};
use cubbydb_bench::{Result, compare, heading, report};

use crate::notes::{self, Item, Note};

/// The documents that both sides fetch and parse.
pub(crate) const PAGE: usize = 50;

/// A name, the ranks of the words, and whether one of them is enough.
const SEARCHES: [(&str, &[usize], bool); 7] = [
    ("a rare word", &[2000], false),
    ("a common word", &[10], false),
    ("the commonest word", &[1], false),
    ("two rare words", &[200, 300], false),
    ("either of two rare words", &[2000, 3000], true),
    ("a rare and a common word", &[2000, 10], false),
    ("two common words", &[10, 20], false),
];

pub(crate) struct Words {
    list: Vec<String>,
    any: bool,
}

impl Words {
    /// In a syntax that has these two operators.
    pub(crate) fn joined(&self, and: &str, or: &str) -> String {
        self.list.join(if self.any { or } else { and })
    }

    fn are_in(&self, note: &Note) -> bool {
        let has = |word: &String| note.text.split(' ').any(|other| other == word);
        if self.any { self.list.iter().any(has) } else { self.list.iter().all(has) }
    }
}

/// Each side ranks by its own formula, so the pages are held to the same length and to true matches.
pub(crate) async fn beside(
    [backend, reference]: [&str; 2],
    ours: &Collection<Note>,
    stored: &[Item],
    ranked: impl AsyncFn(&Words) -> Result<Vec<Item>>,
) -> Result {
    heading(&format!("{backend}, the best {PAGE} of {} notes", stored.len()), "CubbyDB", reference);
    for (name, ranks, any) in SEARCHES {
        let words = Words { list: ranks.iter().copied().map(notes::word).collect(), any };
        let search = Search::new(words.joined(" ", " ")).limit(PAGE);
        let search = if any { search.any() } else { search };

        let matches = stored.iter().filter(|(_, note)| words.are_in(note)).count();
        let pages: [Vec<_>; 2] = [
            ours.search(search.clone()).await?.items.into_iter().map(|hit| hit.data).collect(),
            ranked(&words).await?.into_iter().map(|(_, note)| note).collect(),
        ];
        let is_right = |page: &Vec<Note>| {
            page.len() == matches.min(PAGE) && page.iter().all(|note| words.are_in(note))
        };
        if !pages.iter().all(is_right) {
            return Err(format!("a side gives a wrong page for {name}").into());
        }
        let pair = compare(
            if matches < stored.len() / 100 { 20 } else { 2 },
            async |_| Ok(ours.search(search.clone()).await?),
            async |_| ranked(&words).await,
        );
        report(&format!("{name}: {matches} match"), pair.await?);
    }
    Ok(())
}
