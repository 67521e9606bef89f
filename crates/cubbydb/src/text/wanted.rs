//! The words that a search asks for, and the keys of the index that answer each.

use std::collections::BTreeSet;

use super::Bag;
use super::words::{self, AS_WRITTEN, Piece};
use crate::error::Result;
use crate::limits;
use crate::manifest::Language;

#[derive(Debug)]
pub(crate) struct Wanted {
    /// The stems of the complete words, in order. Each is known by its place here.
    stems: Vec<String>,
    /// A word that may be incomplete, and its stem. Its place follows the others.
    begun: Option<(String, String)>,
    language: Option<Language>,
    needs_all: bool,
}

impl Wanted {
    pub(crate) fn new(
        text: &str,
        language: Option<Language>,
        needs_all: bool,
        has_prefix: bool,
    ) -> Result<Self> {
        limits::check(text.len(), limits::SEARCH_BYTES, "UTF-8 bytes in the text of a search")?;
        let (mut typed, mut ends_in_word) = (Vec::new(), false);
        words::split(text, |piece| {
            ends_in_word = matches!(piece, Piece::Word(_));
            match piece {
                Piece::Run(run) if run.chars().nth(1).is_some() => {
                    typed.extend(words::stretches(run, 2).map(str::to_owned));
                }
                Piece::Run(word) | Piece::Word(word) => typed.push(word.to_owned()),
            }
        });
        let stem = |word: &String| words::stem(language, word).into_owned();
        let begun = typed.pop_if(|_| has_prefix && ends_in_word);
        let begun = begun.map(|word| (word.clone(), stem(&word)));
        let stems = BTreeSet::from_iter(typed.iter().map(stem)).into_iter().collect();
        let wanted = Self { stems, begun, language, needs_all };
        limits::check(wanted.len(), limits::SEARCH_WORDS, "different words in a search")?;
        Ok(wanted)
    }

    pub(crate) fn len(&self) -> usize {
        self.stems.len() + usize::from(self.begun.is_some())
    }

    /// How many of the words a document must have.
    pub(super) fn needed(&self) -> usize {
        if self.needs_all { self.len() } else { 1 }
    }

    /// What the keys to read start with.
    pub(crate) fn prefixes(&self) -> Vec<String> {
        let Some((word, _)) = &self.begun else { return Vec::new() };
        let as_written = self.language.map(|_| format!("{AS_WRITTEN}{word}"));
        [word.clone()].into_iter().chain(as_written).collect()
    }

    /// The other keys to read.
    pub(crate) fn keys(&self) -> BTreeSet<&str> {
        let stems = self.stems.iter().chain(self.begun.iter().map(|(_, stem)| stem));
        let is_read =
            |key: &str| self.begun.as_ref().is_some_and(|(word, _)| key.starts_with(word));
        stems.map(String::as_str).filter(|key| !is_read(key)).collect()
    }

    /// The places of the words that a key's occurrences count for.
    pub(super) fn places_of(&self, key: &str) -> impl Iterator<Item = usize> + use<> {
        let completes = self.begun.as_ref().is_some_and(|(word, stem)| {
            let by_stem = |key: &str| key.starts_with(word) || key == stem;
            // An occurrence that its stem has counted does not count again as it was written.
            key.strip_prefix(AS_WRITTEN).map_or(by_stem(key), |written| {
                written.starts_with(word) && !by_stem(&words::stem(self.language, written))
            })
        });
        let whole = self.stems.binary_search_by(|stem| stem.as_str().cmp(key)).ok();
        whole.into_iter().chain(completes.then_some(self.stems.len()))
    }

    pub(crate) fn is_in(&self, bag: &Bag) -> bool {
        let found: BTreeSet<_> = bag.keys().flat_map(|(key, _)| self.places_of(key)).collect();
        found.len() >= self.needed()
    }

    /// Text that differs between any two searches whose scores may differ.
    pub(crate) fn identity(&self) -> String {
        let begun = self.begun.as_ref().map_or("", |(word, _)| word);
        format!("{} {}/{begun}", self.needed(), self.stems.join(" "))
    }
}
