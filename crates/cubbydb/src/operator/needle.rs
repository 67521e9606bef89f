//! The text that `find` and `erase` look for, and what it means for a record to hold it.

use memchr::memmem::Finder;
use serde::de::IgnoredAny;
use unicode_normalization::UnicodeNormalization;

use crate::error::{Error, Result};
use crate::{json, limits};

/// The characters that an excerpt shows on each side.
const CONTEXT: usize = 40;
/// How often JSON is read inside a string of JSON.
const NESTING: u8 = 4;

pub(super) struct Needle(Finder<'static>);

/// Without case, and with each accented letter in one spelling. Upper case comes first since it joins
/// what lower case keeps apart, such as ß and ss.
fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    // The lower case of İ is an i with a second dot, which nobody types.
    let upper = text.nfc().flat_map(char::to_uppercase).map(|c| if c == 'İ' { 'I' } else { c });
    upper.flat_map(char::to_lowercase).nfc().collect()
}

impl Needle {
    pub(super) fn new(text: &str) -> Result<Self> {
        limits::check(text.len(), limits::KEY_BYTES, "bytes in the text to find")?;
        if text.trim().is_empty() {
            return Err(Error::invalid("the text to find is empty"));
        }
        Ok(Self(Finder::new(&folded(text)).into_owned()))
    }

    fn is_in(&self, text: &str) -> bool {
        self.0.find(folded(text).as_bytes()).is_some()
    }

    /// An excerpt around it, if some text holds it. Text that is JSON with escapes is read as JSON.
    pub(super) fn in_text(&self, text: &str) -> Option<String> {
        self.in_nested_text(text, NESTING)
    }

    /// The same, if one string, key or number of some JSON holds it. Its punctuation, its escapes and
    /// its `null` are nobody's text.
    pub(super) fn in_json(&self, json: &str) -> Option<String> {
        self.in_nested_json(json, NESTING)
    }

    fn in_nested_text(&self, text: &str, levels: u8) -> Option<String> {
        match levels > 0 && text.contains('\\') && serde_json::from_str::<IgnoredAny>(text).is_ok()
        {
            true => self.in_nested_json(text, levels - 1),
            false => self.excerpt(text),
        }
    }

    fn in_nested_json(&self, json: &str, levels: u8) -> Option<String> {
        if !json.contains('\\') && !self.is_in(json) {
            return None;
        }
        json::scalars(json).find_map(|scalar| self.in_nested_text(&scalar, levels))
    }

    fn excerpt(&self, text: &str) -> Option<String> {
        let folded = folded(text);
        let at = self.0.find(folded.as_bytes())?;
        let end = at + self.0.needle().len();
        // Folding seldom changes a length, and an excerpt may then be a little off.
        let [before, length] = [&folded[..at], &folded[at..end]].map(|part| part.chars().count());
        let start = before.saturating_sub(CONTEXT);
        let mut rest = text.chars().skip(start);
        let shown: String = rest.by_ref().take(before - start + length + CONTEXT).collect();
        let [open, close] =
            [start > 0, rest.next().is_some()].map(|cut| if cut { "…" } else { "" });
        Some(format!("{open}{shown}{close}"))
    }
}
