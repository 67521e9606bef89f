//! Finds the words of a text, without their case and accents.
//!
//! Stored indexes depend on these rules. A change to them needs a migration that builds those again.

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_segmentation::UnicodeSegmentation;

use crate::limits;
use crate::manifest::Language;

/// Starts a key that holds a word as written, beside the key of its stem.
pub(super) const AS_WRITTEN: char = '~';

pub(super) enum Piece<'a> {
    Word(&'a str),
    /// Characters of a script that marks no ends of words, such as Chinese.
    Run(&'a str),
}

fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{e00}'..='\u{eff}' // Thai and Lao
        | '\u{1000}'..='\u{109f}' // Myanmar
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{3005}'..='\u{3007}' | '\u{3040}'..='\u{30ff}' | '\u{31f0}'..='\u{31ff}' // kana
        | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}' // Han
        | '\u{ac00}'..='\u{d7af}' // Hangul, whose particles are written onto their words
    )
}

/// The marks that writers may leave out. Those of Indic scripts and of kana make another letter.
fn is_accent(mark: char, letter: Option<char>) -> bool {
    match mark {
        // The breve of й.
        '\u{306}' => letter != Some('и'),
        '\u{300}'..='\u{36f}' | '\u{1ab0}'..='\u{1aff}' | '\u{1dc0}'..='\u{1dff}' => true,
        // The vowel points of Hebrew and Arabic, and variation selectors.
        '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}' | '\u{670}' => true,
        '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}' => true,
        _ => false,
    }
}

fn fold(word: &str, folded: &mut String) {
    folded.clear();
    if word.is_ascii() {
        folded.push_str(word);
        return folded.make_ascii_lowercase();
    }
    // Going through upper case joins ß with ss, and ς with σ.
    let lower = word.nfkd().flat_map(char::to_lowercase);
    let cased = lower.flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    let mut letter = None;
    let plain = cased.filter_map(|c| match c {
        _ if is_accent(c, letter) => None,
        _ if is_combining_mark(c) => Some(c),
        // Unicode does not take these apart into a letter and a stroke.
        'ø' => Some('o'),
        'ł' => Some('l'),
        'đ' => Some('d'),
        'ħ' => Some('h'),
        '\u{2018}' | '\u{2019}' | '\u{2bc}' => Some('\''),
        _ if c.is_alphanumeric() || "._:',;".contains(c) => Some(*letter.insert(c)),
        _ => None,
    });
    folded.extend(plain.nfc());
}

/// Gives `each` the pieces of a text in order, by the word boundaries of Unicode Standard Annex 29.
pub(super) fn split(text: &str, mut each: impl FnMut(Piece<'_>)) {
    let (mut folded, mut run, mut end) = (String::new(), String::new(), 0);
    for (start, word) in text.unicode_word_indices() {
        fold(word, &mut folded);
        let mut follows = start == std::mem::replace(&mut end, start + word.len());
        let mut rest = folded.as_str();
        while let Some(unspaced) = rest.chars().next().map(is_unspaced) {
            let part;
            (part, rest) =
                rest.split_at(rest.find(|c| is_unspaced(c) != unspaced).unwrap_or(rest.len()));
            if !(run.is_empty() || unspaced && follows) {
                each(Piece::Run(&run));
                run.clear();
            }
            if unspaced {
                run.push_str(part);
            } else if part.contains(char::is_alphanumeric) {
                each(Piece::Word(&part[..part.floor_char_boundary(limits::WORD_BYTES)]));
            }
            follows = true;
        }
    }
    if !run.is_empty() {
        each(Piece::Run(&run));
    }
}

/// Every stretch of `width` characters in a run.
pub(super) fn stretches(run: &str, width: usize) -> impl Iterator<Item = &str> {
    let places = || run.char_indices().map(|(at, _)| at).chain([run.len()]);
    places().zip(places().skip(width)).map(|(start, end)| &run[start..end])
}

/// The names that punctuation joins into one word, as in `ann.lee`, `user_id` and `l'été`.
pub(super) fn parts(word: &str) -> impl Iterator<Item = &str> {
    let parts = word.split(|c: char| c.is_ascii_punctuation());
    parts.filter(|part| {
        part.len() < word.len()
            && part.chars().nth(1).is_some()
            && part.contains(char::is_alphabetic)
    })
}

/// The endings that a stemmer knows only with their accents, as they are without and with them.
fn accented_endings(language: Language) -> &'static [(&'static str, &'static str)] {
    match language.algorithm() {
        Algorithm::French => &[
            ("ee", "ée"),
            ("ees", "ées"),
            ("ite", "ité"),
            ("ites", "ités"),
            ("iere", "ière"),
            ("ieres", "ières"),
            ("erent", "èrent"),
        ],
        Algorithm::Portuguese => &[("cao", "ção"), ("coes", "ções")],
        Algorithm::Spanish => &[("cion", "ción")],
        _ => &[],
    }
}

/// The stem of a word that has been folded, so that a word has one stem with its accents and without.
pub(super) fn stem(language: Option<Language>, word: &str) -> Cow<'_, str> {
    let Some(language) = language else { return word.into() };
    let stemmer = Stemmer::create(language.algorithm());
    let restore =
        |(plain, accented): &(&str, &str)| Some([word.strip_suffix(plain)?, accented].concat());
    let stem = match accented_endings(language).iter().find_map(restore) {
        None => stemmer.stem(word),
        Some(restored) => {
            let mut folded = String::new();
            fold(&stemmer.stem(&restored), &mut folded);
            folded.into()
        }
    };
    if stem.is_empty() { word.into() } else { stem }
}
