//! What a document's entries in its collection's indexes count as. It is the same on every backend,
//! and close to what they take on disk.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::{By, Dialect, Table};
use crate::manifest::Term;
use crate::query::SortKey;

/// For each entry, beside its values.
pub(super) const ENTRY: usize = 16;
/// For a value that is no string. A string counts its UTF-8 bytes.
pub(super) const OTHER: usize = 8;

/// Only what the plugin has declared counts, so that a host's additions cost it none of its quota.
pub(crate) struct IndexBytes<'a> {
    entries: usize,
    /// How many entries hold each term. A unique declaration is two indexes.
    copies: BTreeMap<&'a Term, usize>,
    /// The indexes with an entry for each element of a term, with their other terms.
    arrays: Vec<(&'a Term, Vec<&'a Term>)>,
    /// SQL cannot split words, so a search counts as the document's bytes.
    is_searched: bool,
}

fn size(value: Option<&RawValue>) -> usize {
    match value.map(SortKey::of) {
        Some(Ok(SortKey::String(text))) => text.len(),
        _ => OTHER,
    }
}

impl<'a> IndexBytes<'a> {
    /// Nothing for a table without indexes.
    pub(crate) fn of(table: &'a Table) -> Option<Self> {
        let (mut entries, mut copies, mut arrays) = (0, BTreeMap::new(), Vec::new());
        for index in table.indexes.iter().filter(|index| index.by.meets(By::Plugin)) {
            if let Some(array) = index.elements() {
                arrays.push((array, index.fields.iter().filter(|term| *term != array).collect()));
                continue;
            }
            let each = 1 + usize::from(index.unique.is_some());
            entries += each;
            index.fields.iter().for_each(|term| *copies.entry(term).or_default() += each);
        }
        let is_searched = table.searches.iter().any(|search| search.by.meets(By::Plugin));
        let has_any = entries > 0 || !arrays.is_empty() || is_searched;
        has_any.then_some(Self { entries, copies, arrays, is_searched })
    }

    pub(super) fn in_document(&self, document: &str) -> usize {
        let of = |term: &Term| size(term.value_in(document));
        let mut bytes = ENTRY * self.entries + usize::from(self.is_searched) * document.len();
        bytes += self.copies.iter().map(|(term, n)| n * of(term)).sum::<usize>();
        for (array, others) in &self.arrays {
            let each = ENTRY + others.iter().copied().map(of).sum::<usize>();
            array.each_value(document, |value| bytes += each + size(value));
        }
        bytes
    }

    /// The same as an expression on a row. It is added up in groups, as D1 limits an expression's depth.
    pub(crate) fn in_row(&self, dialect: &dyn Dialect) -> String {
        let of = |term: &Term| dialect.string_size(term, OTHER);
        let mut sizes: Vec<_> =
            self.copies.iter().map(|(term, n)| format!("{n} * {}", of(term))).collect();
        for (array, others) in &self.arrays {
            let super::elements::Elements { rows, size, .. } = dialect.elements(array);
            let others: String = others.iter().map(|term| format!(" + {}", of(term))).collect();
            sizes.push(format!("(SELECT count(*) FROM {rows}) * ({ENTRY}{others})"));
            sizes.push(format!("(SELECT coalesce(sum(coalesce({size}, {OTHER})), 0) FROM {rows})"));
        }
        sizes.extend(self.is_searched.then(|| dialect.size("data")));
        let groups: String =
            sizes.chunks(8).map(|some| format!(" + ({})", some.join(" + "))).collect();
        format!("({}{groups})", ENTRY * self.entries)
    }

    /// A number above zero that changes with the way of counting.
    pub(crate) fn signature(&self) -> i64 {
        let mut way = format!("{} {}", self.entries, self.is_searched);
        way.extend(self.copies.iter().map(|(term, n)| format!(" {n} {term}")));
        for (array, others) in &self.arrays {
            way.extend([array].into_iter().chain(others).map(|term| format!(" {term}")));
        }
        1 + i64::from(crc32fast::hash(way.as_bytes()))
    }
}
