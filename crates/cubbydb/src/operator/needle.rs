//! The text that `find` and `erase` look for, and what it means for a record to hold it.

use std::borrow::Cow;

use memchr::memmem::Finder;
use serde::de::IgnoredAny;
use unicode_normalization::UnicodeNormalization;

use crate::error::{Error, Result};
use crate::{json, limits};

/// The characters that an excerpt shows on each side.
const CONTEXT: usize = 40;

pub(super) struct Needle(Finder<'static>);

/// Without case, and with each accented letter in one spelling. Upper case comes first since it joins
/// what lower case keeps apart, such as ß and ss.
fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect()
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

    /// An excerpt around it, if some text holds it. Text that is JSON may hold it in escapes.
    pub(super) fn in_text(&self, text: &str) -> Option<String> {
        let is_json = || text.contains('\\') && serde_json::from_str::<IgnoredAny>(text).is_ok();
        self.excerpt(text).or_else(|| is_json().then(|| self.in_json(text))?)
    }

    /// The same, if one string, key or number of some JSON holds it. Its punctuation, its escapes and
    /// its `null` are nobody's text.
    pub(super) fn in_json(&self, json: &str) -> Option<String> {
        if !json.contains('\\') && !self.is_in(json) {
            return None;
        }
        json::scalars(json).find_map(|scalar: Cow<'_, str>| self.in_text(&scalar))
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
