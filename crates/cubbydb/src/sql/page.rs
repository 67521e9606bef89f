//! What the statements of a page are made from.

use super::read::{Reads, filtered};
use super::{Binder, BuiltIndex};
use crate::backend::{Effort, Read, Rows};
use crate::error::Result;
use crate::limits;
use crate::manifest::Term;
use crate::query::{Direction, Order, Plan, Seek};

/// A page of documents up to this size never passes [`limits::PAGE_BYTES`].
pub(super) const SMALL: usize = limits::PAGE_BYTES / (limits::PAGE_ITEMS + 1) - limits::KEY_BYTES;
/// Stands in for a larger document, in a page followed by its size. No JSON starts with it.
pub(crate) const WITHHELD: &str = "#";

/// The first `rows` documents that a plan finds.
pub(crate) struct Page<'a> {
    pub(crate) reads: &'a Reads<'a>,
    pub(crate) plan: &'a Plan<'a>,
    /// The whole order, of which each seek may need only a part.
    pub(crate) order: &'a Order,
    pub(crate) rows: usize,
    /// Whether `rows` comes from [`Page::rows_that_fit`].
    pub(crate) measured: bool,
}

impl Page<'_> {
    /// Gives `id`, `data` and `seq`.
    pub(crate) fn read(&self) -> Read {
        let exact = self.plan.seeks().iter().all(|seek| !seek.scans() && !seek.sorts());
        Read {
            statements: self.reads.dialect.page(self),
            max_rows: self.rows,
            max_bytes: limits::PAGE_BYTES,
            effort: if exact { Effort::Small } else { Effort::Unknown },
        }
    }

    /// Whether a read for this many rows stopped because it had enough.
    pub(crate) fn is_full(found: &Rows, rows: usize) -> bool {
        let (max_rows, max_bytes) = (rows, limits::PAGE_BYTES);
        Read { max_rows, max_bytes, ..Read::new(Vec::new(), Effort::Small) }.is_satisfied_by(found)
    }

    /// What to select for the `data` column. A server would send a hundred huge documents for a
    /// page that ends after one, so it is first asked for their sizes in their place.
    pub(super) fn data(&self, column: &str) -> String {
        if self.measured || self.reads.dialect.engine().gives_rows_on_demand {
            return column.to_owned();
        }
        let size = self.reads.dialect.size(column);
        format!("CASE WHEN {size} <= {SMALL} THEN {column} ELSE '{WITHHELD}' || {size} END")
    }

    /// The text that adds a key for each field of the whole order to a select list, under a name.
    pub(super) fn named_keys(&self, key: impl Fn(&Term) -> String) -> String {
        named(&self.order.iter().map(|(term, _)| key(term)).collect::<Vec<_>>()).1
    }

    /// The terms of an `ORDER BY` on those names, for the whole order or a seek's part of it.
    pub(super) fn order_of_names(&self, order: &Order, ties: Direction) -> String {
        let place = |(term, _): &(Term, _)| self.order.iter().position(|(other, _)| other == term);
        let names: Vec<_> = order.iter().filter_map(place).map(name).collect();
        order_by(order, &names, "seq", ties)
    }

    /// A query for the `seq` and the named keys of the first documents in a seek over entries, which
    /// also pass `more` tests.
    pub(super) fn first_entries(
        &self,
        binder: &mut Binder<'_>,
        seek: &Seek<'_>,
        index: &BuiltIndex,
        more: Vec<String>,
    ) -> String {
        // A walk that follows the order stops early, and so cannot first gather each document's entries.
        let follows_order = seek.in_order || seek.merges || seek.leads_order;
        let once = seek.repeats() && !follows_order && more.is_empty();
        let (source, mut tests) = self.reads.walk_entries(binder, seek, index, once);
        tests.splice(..0, more);
        let distinct = if seek.repeats() && !once { "DISTINCT " } else { "" };
        let keys = self.named_keys(|term| self.reads.key_of_entry(index, term));
        let (matches, order) =
            (filtered(source, &tests), self.order_of_names(&seek.order, seek.ties));
        format!("SELECT {distinct}seq{keys} FROM {matches} ORDER BY {order} LIMIT {}", self.rows)
    }

    /// If any document was withheld, how many rows to read again: the page, and one more.
    pub(crate) fn rows_that_fit(rows: &Rows) -> Result<Option<usize>> {
        let (mut withheld, mut bytes, mut fitting) = (false, 0_usize, 0);
        for row in rows.iter() {
            let (id, data) = (row.text(0)?, row.text(1)?);
            let size = data.strip_prefix(WITHHELD).and_then(|size| size.parse().ok());
            withheld |= size.is_some();
            bytes = bytes.saturating_add(id.len()).saturating_add(size.unwrap_or(data.len()));
            fitting += usize::from(bytes <= limits::PAGE_BYTES);
        }
        Ok(withheld.then_some(fitting.max(1) + 1))
    }
}

/// The terms of an `ORDER BY`: a key for each field of the order, and then the sequence.
pub(super) fn order_by(order: &Order, keys: &[String], sequence: &str, ties: Direction) -> String {
    let directions = order.iter().map(|(_, direction)| *direction);
    let terms = keys.iter().map(String::as_str).zip(directions).chain([(sequence, ties)]);
    let term = |(key, direction)| match direction {
        Direction::Ascending => format!("{key} ASC"),
        Direction::Descending => format!("{key} DESC"),
    };
    terms.map(term).collect::<Vec<_>>().join(", ")
}

/// Names for sort keys, and the text that adds the keys to a select list under those names.
pub(super) fn named(keys: &[String]) -> (Vec<String>, String) {
    let names: Vec<_> = (0..keys.len()).map(name).collect();
    let columns = keys.iter().zip(&names).map(|(key, name)| format!(", {key} AS {name}")).collect();
    (names, columns)
}

fn name(place: usize) -> String {
    format!("k{place}")
}
