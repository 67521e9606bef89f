//! The statements that change a word index.

use std::fmt::Write;

use super::binder::runs;
use super::words::{OWN, state};
use super::{Binder, BuiltSearch, Dialect};
use crate::backend::{Obstacle, Statement};

/// Gathers the rows that replace some of an index's, into as few statements as will hold them.
pub(crate) struct WordWrites {
    dialect: &'static dyn Dialect,
    search: BuiltSearch,
    next_state: String,
    /// JSON objects without their closing braces, from words to blocks and contents.
    lists: Vec<String>,
    emptied: Vec<String>,
}

impl WordWrites {
    /// The state goes first, so that two writers meet at its row before they meet at any other.
    pub(crate) fn new(
        dialect: &'static dyn Dialect,
        search: &BuiltSearch,
        state: &str,
        eras: &str,
    ) -> Self {
        let (search, next_state) = (search.clone(), state.to_owned());
        let mut writes =
            Self { dialect, search, next_state, lists: Vec::new(), emptied: Vec::new() };
        writes.set(OWN, 0, state);
        writes.set(OWN, 1, eras);
        writes
    }

    /// An empty `content` stands for no row.
    pub(crate) fn set(&mut self, word: &str, block: i64, content: &str) {
        let room = self.dialect.engine().list_bytes.saturating_sub(word.len() + content.len() + 32);
        if self.lists.last().is_none_or(|list| list.len() > room) {
            self.lists.push(String::new());
        }
        if let Some(list) = self.lists.last_mut() {
            let start = if list.is_empty() { '{' } else { ',' };
            // Of all that JSON escapes, an index has only the quotes in its state. Writing cannot fail.
            let content = if word == OWN { &content.replace('"', "\\\"") } else { content };
            let _ = write!(list, "{start}\"{word}\":\"{block} {content}\"");
        }
        if content.is_empty() && self.emptied.last().is_none_or(|last| last != word) {
            self.emptied.push(word.to_owned());
        }
    }

    /// One write, which fails with [`Obstacle::Overtaken`] unless the state is still `expected`. Then
    /// statements that each stand alone, and remove the rows that it has emptied and these marks.
    pub(crate) fn finish(
        mut self,
        expected: &str,
        marks: &[i64],
    ) -> (Vec<Statement>, Vec<Statement>) {
        let lists = std::mem::take(&mut self.lists).into_iter();
        let emptied = runs(&self.emptied, self.dialect.engine().list_bytes, |word| word.len() + 3);
        let unmark = (!marks.is_empty()).then(|| self.unmark(marks));
        let afterwards = emptied.map(|words| self.remove(words)).chain(unmark).collect();
        (lists.map(|list| self.upsert(list + "}", expected)).collect(), afterwards)
    }

    fn upsert(&self, list: String, expected: &str) -> Statement {
        let (dialect, words, mut binder) =
            (self.dialect, self.search.name(), Binder::new(self.dialect));
        let (items, expected) = (dialect.items(&binder.text(list)), binder.text(expected));
        let (space, mark) =
            (format!("{}(data, ' ')", dialect.position()), Obstacle::Overtaken.literal());
        let is_next = dialect.raise(&format!(
            "CASE WHEN {words}.word = '{OWN}' AND {words}.block = 0 AND {words}.content <> {expected} THEN {mark} END"
        ));
        binder.finish(format!(
            "INSERT INTO {words} SELECT id, CAST(substr(data, 1, {space} - 1) AS BIGINT), substr(data, {space} + 1) \
             FROM ({items}) AS items WHERE true \
             ON CONFLICT (word, block) DO UPDATE SET content = excluded.content WHERE {is_next}"
        ))
    }

    fn remove(&self, words: &[String]) -> Statement {
        let mut binder = Binder::new(self.dialect);
        let test = binder.word_in(words.iter());
        binder.finish(format!("DELETE FROM {} WHERE {test} AND content = ''", self.search.name()))
    }

    /// Only if the state is still ours, since an index that has been made anew counts its marks from 1.
    fn unmark(&self, marks: &[i64]) -> Statement {
        let mut binder = Binder::new(self.dialect);
        let (listed, ours) = (binder.among_numbers(marks), binder.text(&self.next_state));
        let (marks, state) = (self.search.marks(), state(&self.search));
        binder.finish(format!("DELETE FROM {marks} WHERE mark {listed} AND {state} = {ours}"))
    }
}
