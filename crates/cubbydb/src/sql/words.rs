//! The statements that read a word index.
//!
//! The index is one table of `(word, block, content)`, so that one statement can change all of it:
//!
//! | `word` | `block` | `content` |
//! |---|---|---|
//! | an era, a space and a key | a block of creation order | the postings |
//! | `#` and a document's sequence | from 0 | its bag of words as indexed, in parts |
//! | `#` | 0 | the state |
//! | `#` | 1 | the eras that have documents, as a JSON array |
//!
//! Triggers add a mark to a second table for each document that anyone writes. The index is not
//! believed about a marked document, so marks may be removed later than it is brought up to date.

use super::binder::union_all;
use super::page::SMALL;
use super::read::{Reads, filtered};
use super::{Binder, BuiltSearch};
use crate::backend::{Effort, Read};
use crate::key::prefix_end;
use crate::query::{Conditions, Plan};
use crate::text::Wanted;
use crate::{json, limits};

/// The word of the state, and the start of a bag's.
pub(crate) const OWN: &str = "#";
/// Stands in a search's rows for a document that is marked or has expired.
pub(crate) const STALE: &str = "";

pub(crate) fn bag_word(sequence: i64) -> String {
    format!("{OWN}{sequence}")
}

/// The document whose bag has this word, if it is a bag's.
pub(crate) fn bag_of(word: &str) -> Option<i64> {
    word.strip_prefix(OWN)?.parse().ok()
}

/// The state that a new index starts in.
pub(super) fn first_state(search: &BuiltSearch, new_revision: &str) -> String {
    format!("INSERT INTO {} VALUES ('{OWN}', 0, {new_revision})", search.name())
}

pub(super) fn state(search: &BuiltSearch) -> String {
    format!("(SELECT content FROM {} WHERE word = '{OWN}' AND block = 0)", search.name())
}

impl Binder<'_> {
    pub(super) fn word_in(&mut self, words: impl Iterator<Item: AsRef<str>>) -> String {
        let list = self.text(json::array(words.map(|word| json::quote(word.as_ref()))));
        format!(
            "word {}",
            self.dialect.in_query(&format!("SELECT value FROM {}", self.dialect.listed(&list)))
        )
    }
}

impl Reads<'_> {
    /// The bytes of the document whose sequence is `due.seq`, or 0 if it is gone.
    fn size_of_due(&self) -> String {
        let (size, table) = (self.dialect.size("data"), self.table.name());
        format!("coalesce((SELECT {size} FROM {table} WHERE seq = due.seq), 0)")
    }

    /// All that a search needs of one moment: `word`, `block` and `content` of the state and of the
    /// postings. Then up to `stale` rows each for marks and expired documents, with [`STALE`], the
    /// sequence, the start of the bag, and in a fourth column the document's bytes.
    pub(crate) fn postings(&self, search: &BuiltSearch, wanted: &Wanted, stale: usize) -> Read {
        let (mut binder, words) = (Binder::new(self.dialect), search.name());
        let dialect = self.dialect;
        let eras = format!("(SELECT content FROM {words} WHERE word = '{OWN}' AND block = 1)");
        let eras = format!("(SELECT value || ' ' AS era FROM {}) AS eras", dialect.listed(&eras));
        let keys =
            dialect.listed(&binder.text(json::array(wanted.keys().into_iter().map(json::quote))));
        let listed = dialect
            .in_query(&format!("SELECT era || value FROM {eras}, {keys} UNION ALL SELECT '{OWN}'"));
        let select = "SELECT word, block, content, 0 AS size FROM";
        let mut parts = vec![format!("{select} {words} WHERE word {listed}")];
        for prefix in wanted.prefixes() {
            let end = binder.text(prefix_end(&prefix).unwrap_or_default());
            let test =
                format!("word >= (era || {}) AND word < (era || {end})", binder.text(prefix));
            parts.push(format!("{select} {}", dialect.for_each(&eras, &words, &test)));
        }
        let marked = format!("{} ORDER BY mark", search.marks());
        let expired = self.now.map(|now| self.expired(&binder.now(now)));
        let due = [(marked, self.size_of_due())].into_iter();
        for (rows, size) in due.chain(expired.map(|rows| (rows, "0".to_owned()))) {
            parts.push(format!(
                "SELECT '{STALE}', seq, coalesce((SELECT substr(content, 1, 12) FROM {words} \
                 WHERE word = '{OWN}' || due.seq AND block = 0), ''), {size} \
                 FROM (SELECT seq FROM {rows} LIMIT {stale}) AS due"
            ));
        }
        let read = Read::new(vec![binder.finish(union_all(parts))], Effort::Small);
        Read { max_bytes: limits::SEARCH_INDEX_BYTES, ..read }
    }

    /// The `seq` of each of these documents that is live and passes a filter.
    pub(crate) fn passing(&self, sequences: &[i64], conditions: &Conditions) -> Read {
        let mut binder = Binder::new(self.dialect);
        let rows = self.among(&mut binder, sequences, conditions);
        let effort =
            if sequences.len() > 4 * limits::PAGE_ITEMS { Effort::Unknown } else { Effort::Small };
        Read::new(vec![binder.finish(format!("SELECT seq FROM {rows}"))], effort)
    }

    /// The `seq` of a plan's first matches, in no order.
    pub(crate) fn some_matches(&self, plan: &Plan<'_>, limit: usize) -> Read {
        let mut binder = Binder::new(self.dialect);
        let (found, limit) = (self.sequences(&mut binder, plan), binder.integer(limit as i64));
        let sql = format!("SELECT seq FROM ({found}) AS found LIMIT {limit}");
        Read::new(vec![binder.finish(sql)], Effort::Unknown)
    }

    pub(super) fn among(
        &self,
        binder: &mut Binder<'_>,
        sequences: &[i64],
        conditions: &Conditions,
    ) -> String {
        let mut tests = vec![format!("seq {}", binder.among_numbers(sequences))];
        tests.extend(self.live(binder));
        tests.extend(binder.conditions(self.table, conditions, &[]));
        filtered(self.table.name(), &tests)
    }

    /// `seq`, `id` and `data` of those of these documents that pass. Where there are several, a large
    /// one has null for its `data`. One more row has no `seq`, and as its `id` the state, unless there
    /// are marks.
    pub(crate) fn hits(
        &self,
        search: Option<&BuiltSearch>,
        sequences: &[i64],
        conditions: &Conditions,
    ) -> Read {
        let mut binder = Binder::new(self.dialect);
        let (data, effort) = match sequences {
            [_] => ("data".to_owned(), Effort::Unknown),
            _ => (
                format!("CASE WHEN {} <= {SMALL} THEN data END", self.dialect.size("data")),
                Effort::Small,
            ),
        };
        let mut sql = format!(
            "SELECT seq, id, {data} AS data FROM {}",
            self.among(&mut binder, sequences, conditions)
        );
        if let Some(search) = search {
            let (state, marks) = (state(search), search.marks());
            sql += &format!(
                " UNION ALL SELECT NULL, {state}, NULL WHERE (SELECT min(mark) FROM {marks}) IS NULL"
            );
        }
        Read::new(vec![binder.finish(sql)], effort)
    }

    /// `seq` and `data` of each of these documents that is there.
    pub(crate) fn documents(&self, sequences: &[i64]) -> Read {
        let mut binder = Binder::new(self.dialect);
        let rows = self.among(&mut binder, sequences, &Conditions::default());
        Read::new(vec![binder.finish(format!("SELECT seq, data FROM {rows}"))], Effort::Unknown)
    }

    /// The `seq` and the bytes of the first rows after one in creation order.
    pub(crate) fn sizes_after(&self, after: i64, limit: usize) -> Read {
        let mut binder = Binder::new(self.dialect);
        let (size, table) = (self.dialect.size("data"), self.table.name());
        let (after, limit) = (binder.integer(after), binder.integer(limit as i64));
        let sql = format!(
            "SELECT seq, {size} FROM {table} WHERE seq > {after} ORDER BY seq LIMIT {limit}"
        );
        Read::new(vec![binder.finish(sql)], Effort::Unknown)
    }

    /// One row, with the state and the last mark.
    pub(crate) fn index_state(&self, search: &BuiltSearch) -> Read {
        let sql = format!(
            "SELECT {} AS state, (SELECT max(mark) FROM {}) AS mark",
            state(search),
            search.marks()
        );
        Read::new(vec![sql.into()], Effort::Small)
    }

    /// The `seq` of every marked document.
    pub(crate) fn marked(&self, search: &BuiltSearch) -> Read {
        Read::new(vec![format!("SELECT seq FROM {}", search.marks()).into()], Effort::Large)
    }

    /// `word`, `block` and `content` of the next rows in the index's order.
    pub(crate) fn words_after(&self, search: &BuiltSearch, (word, block): (&str, i64)) -> Read {
        let mut binder = Binder::new(self.dialect);
        let (words, word, block) = (search.name(), binder.text(word), binder.integer(block));
        let sql = format!(
            "SELECT word, block, content FROM {words} WHERE (word, block) > ({word}, {block}) ORDER BY word, block LIMIT 4096"
        );
        Read { max_bytes: limits::PAGE_BYTES, ..Read::new(vec![binder.finish(sql)], Effort::Large) }
    }

    /// For each of the first marks: its document's `seq`, the bytes of that and of its bag, and the mark.
    pub(crate) fn marks(&self, search: &BuiltSearch, limit: usize) -> Read {
        let mut binder = Binder::new(self.dialect);
        let (words, marks, limit) = (search.name(), search.marks(), binder.integer(limit as i64));
        let (document, content) = (self.size_of_due(), self.dialect.size("content"));
        let bag = format!(
            "(SELECT coalesce(sum({content}), 0) FROM {words} WHERE word = '{OWN}' || due.seq)"
        );
        let sql = format!(
            "SELECT seq, {document} + {bag} AS size, mark FROM {marks} AS due ORDER BY mark LIMIT {limit}"
        );
        Read::new(vec![binder.finish(sql)], Effort::Unknown)
    }

    /// `word`, `block` and `content` of each part of these documents' bags, in any order.
    pub(crate) fn bags(&self, search: &BuiltSearch, sequences: &[i64]) -> Read {
        let mut binder = Binder::new(self.dialect);
        let test = binder.word_in(sequences.iter().copied().map(bag_word));
        let sql = format!("SELECT word, block, content FROM {} WHERE {test}", search.name());
        Read::new(vec![binder.finish(sql)], Effort::Unknown)
    }

    /// For each of these words and blocks in turn, its `content` or null.
    pub(crate) fn contents<'w>(
        &self,
        search: &BuiltSearch,
        rows: impl Iterator<Item = (&'w str, i64)>,
    ) -> Read {
        let mut binder = Binder::new(self.dialect);
        let list = binder.text(json::object_of_strings(rows));
        let content = format!(
            "SELECT content FROM {} WHERE word = wanted.id AND block = CAST(wanted.data AS BIGINT)",
            search.name()
        );
        let sql =
            format!("SELECT ({content}) AS content FROM ({}) AS wanted", self.dialect.items(&list));
        Read::new(vec![binder.finish(sql)], Effort::Unknown)
    }
}
