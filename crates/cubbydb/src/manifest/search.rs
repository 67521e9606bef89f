//! The text that a collection can be searched by.

use std::fmt;

use rust_stemmers::Algorithm;
use serde::{Deserialize, Serialize};

use super::Term;
use crate::error::{Error, Quoted, Result};
use crate::limits;

const LANGUAGES: [(&str, Algorithm); 18] = [
    ("arabic", Algorithm::Arabic),
    ("danish", Algorithm::Danish),
    ("dutch", Algorithm::Dutch),
    ("english", Algorithm::English),
    ("finnish", Algorithm::Finnish),
    ("french", Algorithm::French),
    ("german", Algorithm::German),
    ("greek", Algorithm::Greek),
    ("hungarian", Algorithm::Hungarian),
    ("italian", Algorithm::Italian),
    ("norwegian", Algorithm::Norwegian),
    ("portuguese", Algorithm::Portuguese),
    ("romanian", Algorithm::Romanian),
    ("russian", Algorithm::Russian),
    ("spanish", Algorithm::Spanish),
    ("swedish", Algorithm::Swedish),
    ("tamil", Algorithm::Tamil),
    ("turkish", Algorithm::Turkish),
];

/// A language that has a stemmer, by its place in [`LANGUAGES`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub(crate) struct Language(usize);

impl Language {
    pub(super) fn named(name: &str) -> Result<Self> {
        LANGUAGES.iter().position(|(known, _)| *known == name).map(Self).ok_or_else(|| {
            let known = LANGUAGES.map(|(name, _)| name).join(", ");
            Error::invalid(format!("unknown language {}", Quoted(name)))
                .with_suggestion(format!("leave it out, or use one of {known}"))
        })
    }

    pub(crate) fn algorithm(self) -> Algorithm {
        LANGUAGES[self.0].1
    }
}

impl TryFrom<String> for Language {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        Self::named(&name)
    }
}

impl From<Language> for &str {
    fn from(language: Language) -> Self {
        LANGUAGES[language.0].0
    }
}

/// A collection's `search`: the paths whose strings are searched, and their language.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TextIndex {
    pub(crate) fields: Vec<Term>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) language: Option<Language>,
}

impl TextIndex {
    /// Paths are put in order, and one that lies below another is left out, so that no string counts
    /// twice and a manifest that only rearranges them builds nothing.
    pub(crate) fn new(mut fields: Vec<Term>, language: Option<Language>) -> Result<Self> {
        if fields.is_empty() {
            return Err(Error::invalid("a search needs at least one field"));
        }
        limits::check(fields.len(), limits::SEARCH_FIELDS, "fields in a search")?;
        fields.sort_unstable();
        fields.dedup();
        let is_below = |field: &Term, other: &Term| {
            let rest = field.as_str().strip_prefix(other.as_str());
            rest.is_some_and(|rest| rest.starts_with(['.', '[']))
        };
        let outermost = fields.iter().filter(|field| !fields.iter().any(|it| is_below(field, it)));
        Ok(Self { fields: outermost.cloned().collect(), language })
    }

    /// One of a search's paths.
    pub(super) fn field(text: &str) -> Result<Term> {
        let term = Term::parse(text)?;
        if term.is_folded() {
            let error =
                Error::invalid(format!("a search ignores case, and so takes no \"{term}\""));
            return Err(error.with_suggestion(format!("write \"{}\"", term.path())));
        }
        limits::check(text.len(), limits::NAME_CHARS, "characters in a searched field's name")?;
        Ok(term)
    }

    /// The paths, in order of name.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = &str> {
        self.fields.iter().map(Term::as_str)
    }

    /// The language whose stems are compared, such as `english`. Without one, whole words are.
    pub fn language(&self) -> Option<&str> {
        self.language.map(Into::into)
    }
}

impl fmt::Display for TextIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "search of \"{}\"", self.fields().collect::<Vec<_>>().join("\", \""))?;
        self.language().map_or(Ok(()), |language| write!(f, " in {language}"))
    }
}
