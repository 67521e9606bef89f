//! The words of one document, counted.

use std::fmt::Write;

use super::words::{self, AS_WRITTEN, Piece};
use crate::json;
use crate::manifest::TextIndex;

/// The document's length in words, and then each key and its count in order, all between spaces.
/// It is stored in this form, and is empty for a document without words.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Bag(pub(crate) String);

/// Counts keys with no allocation for each.
#[derive(Default)]
struct Tally {
    text: String,
    /// The start and the end of a key in `text`, and its count.
    keys: Vec<[u32; 3]>,
}

impl Tally {
    fn add(&mut self, mark: Option<char>, key: &str, count: u32) {
        let start = self.text.len() as u32;
        self.text.extend(mark);
        self.text.push_str(key);
        self.keys.push([start, self.text.len() as u32, count]);
    }

    fn counted(&mut self) -> impl Iterator<Item = (&str, u32)> {
        let key = |[start, end, _]: &[u32; 3]| &self.text[*start as usize..*end as usize];
        self.keys.sort_unstable_by_key(key);
        let same = self.keys.chunk_by(move |a, b| key(a) == key(b));
        same.map(move |same| (key(&same[0]), same.iter().map(|[.., count]| count).sum()))
    }
}

impl Bag {
    pub(crate) fn of(index: &TextIndex, document: &str) -> Self {
        let (mut tally, mut length) = (Tally::default(), 0);
        let mut count = |piece: Piece<'_>| match piece {
            Piece::Word(word) => {
                length += 1;
                words::parts(word).chain([word]).for_each(|key| tally.add(None, key, 1));
            }
            Piece::Run(run) => {
                length += run.chars().count();
                let keys = words::stretches(run, 1).chain(words::stretches(run, 2));
                keys.for_each(|key| tally.add(None, key, 1));
            }
        };
        for field in &index.fields {
            field.each_value(document, |value| {
                let texts = value.into_iter().flat_map(json::strings);
                texts.for_each(|text| words::split(&text, &mut count));
            });
        }
        if length == 0 {
            return Self::default();
        }
        if index.language.is_some() {
            let mut written = std::mem::take(&mut tally);
            for (word, count) in written.counted() {
                let stem = words::stem(index.language, word);
                tally.add(None, &stem, count);
                // An incomplete word may go further than the stem does.
                if stem != word {
                    tally.add(Some(AS_WRITTEN), word, count);
                }
            }
        }
        let mut text = length.to_string();
        for (key, count) in tally.counted() {
            // Writing to a string cannot fail.
            let _ = write!(text, " {key} {count}");
        }
        Self(text)
    }

    /// The length that a bag's text, or just the start of it, gives.
    pub(crate) fn length_in(text: &str) -> u32 {
        text.split(' ').next().and_then(|length| length.parse().ok()).unwrap_or(0)
    }

    pub(crate) fn length(&self) -> u32 {
        Self::length_in(&self.0)
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = (&str, u32)> {
        let mut parts = self.0.split(' ').skip(1);
        std::iter::from_fn(move || Some((parts.next()?, parts.next()?.parse().ok()?)))
    }
}
