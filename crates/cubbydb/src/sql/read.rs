//! The statements that read a collection.

use std::ops::Bound;

use super::binder::{all, live, runs};
use super::{Binder, BuiltIndex, Dialect, Table};
use crate::backend::{Effort, Read, Statement};
use crate::key::{Key, KeyRange};
use crate::manifest::Term;
use crate::query::SortKey;
use crate::{json, limits};

/// The most expired rows that a walk holds in a list.
const FEW_EXPIRED: usize = 1000;

/// Builds reads of one table.
pub(crate) struct Reads<'a> {
    pub(crate) dialect: &'a dyn Dialect,
    pub(crate) table: &'a Table,
    /// Whether the table's indexes are known to exist, so that statements may name them.
    pub(crate) name_indexes: bool,
    /// Rows that have expired by this moment are absent. With `None`, every row counts.
    pub(crate) now: Option<i64>,
}

impl Reads<'_> {
    /// The given columns of one document.
    pub(crate) fn one(&self, columns: &str, key: &Key) -> Read {
        let mut binder = Binder::new(self.dialect);
        let id = binder.id_is(key.as_str());
        let sql = self.select(&mut binder, columns, &id);
        Read::new(vec![binder.finish(sql)], Effort::Small)
    }

    /// What to select for `data`, or null in place of a huge one, from an engine that would just send it.
    pub(crate) fn data_unless_huge(&self) -> String {
        const HUGE: usize = 2 << 20;
        match self.dialect.engine().gives_rows_on_demand {
            true => "data".to_owned(),
            false => format!("CASE WHEN {} <= {HUGE} THEN data END", self.dialect.size("data")),
        }
    }

    /// The `data` of the row with this place in creation order, even if it has expired.
    pub(crate) fn at_sequence(&self, sequence: i64) -> Read {
        let mut binder = Binder::new(self.dialect);
        let (table, sequence) = (self.table.name(), binder.integer(sequence));
        let sql = format!("SELECT data FROM {table} WHERE seq = {sequence}");
        Read::new(vec![binder.finish(sql)], Effort::Small)
    }

    /// `id` and `data` of each document that exists, in any order.
    pub(crate) fn many(&self, keys: &[Key]) -> Read {
        let select = |binder: &mut Binder<'_>, ids: String| self.select(binder, "id, data", &ids);
        let effort = if keys.len() > limits::PAGE_ITEMS { Effort::Large } else { Effort::Small };
        Read::new(by_ids(self.dialect, keys, select), effort)
    }

    /// The given columns of the documents with ids in a range, in order.
    pub(crate) fn id_range(
        &self,
        columns: &str,
        range: &KeyRange<'_>,
        limit: Option<usize>,
    ) -> Read {
        let mut binder = Binder::new(self.dialect);
        let mut tests = Vec::new();
        let low = match range.low {
            Bound::Included(low) => Some((low, ">=", ">=")),
            Bound::Excluded(low) => Some((low, ">", ">=")),
            Bound::Unbounded => None,
        };
        let start = self.dialect.id_start("id");
        for (end, sign, start_sign) in
            low.into_iter().chain(range.end.as_deref().map(|end| (end, "<", "<=")))
        {
            let end = binder.text(end);
            tests.push(format!("id {sign} {end}"));
            let starts = start.as_ref().zip(self.dialect.id_start(&end));
            tests.extend(starts.map(|(start, end)| format!("{start} {start_sign} {end}")));
        }
        let direction = if range.reverse { " DESC" } else { "" };
        let start = start.map(|start| format!("{start}{direction}, ")).unwrap_or_default();
        let limit =
            binder.integer(limit.and_then(|limit| limit.try_into().ok()).unwrap_or(i64::MAX));
        let select = self.select(&mut binder, columns, &all(&tests));
        let sql = format!("{select} ORDER BY {start}id{direction} LIMIT {limit}");
        Read::new(vec![binder.finish(sql)], Effort::Unknown)
    }

    /// The ids of a few documents that would clash with each other in a unique index.
    pub(crate) fn clashing_ids(&self, index: &BuiltIndex) -> Read {
        let mut binder = Binder::new(self.dialect);
        let (keys, scalars) = unique_terms(self.dialect, self.table, index);
        let clash = self.select(&mut binder, &keys, &scalars);
        let clash =
            format!("{clash} GROUP BY {keys} HAVING count(*) > 1 ORDER BY min(seq) LIMIT 1");
        let sql = self.select(&mut binder, "id", &format!("({keys}) IN ({clash})"));
        Read::new(vec![binder.finish(sql + " ORDER BY seq LIMIT 5")], Effort::Large)
    }

    pub(super) fn sort_key(&self, term: &Term) -> String {
        self.table.sort_key(self.dialect, term)
    }

    /// The table, to be read through this index.
    pub(super) fn through(&self, index: &str) -> String {
        match self.name_indexes {
            true => self.dialect.through_index(&self.table.name(), index),
            false => self.table.name(),
        }
    }

    /// A condition that the row has not expired.
    pub(super) fn live(&self, binder: &mut Binder<'_>) -> Option<String> {
        Some(live(&binder.now(self.now?)))
    }

    /// The same for a walk that may need only an index. SQLite then reads no row, unless so many have
    /// expired that a list of them would cost more.
    pub(super) fn live_in_index(&self, binder: &mut Binder<'_>) -> Option<String> {
        let now = binder.now(self.now?);
        let (none, expired, live) = (self.none_expired(&now), self.expired(&now), live(&now));
        let few = match self.dialect.engine().reads_index_alone {
            true => format!(
                "WHEN (SELECT 1 FROM {expired} LIMIT 1 OFFSET {FEW_EXPIRED}) IS NULL \
                 THEN seq NOT IN (SELECT seq FROM {expired})"
            ),
            false => String::new(),
        };
        Some(format!("CASE WHEN {none} THEN true {few} ELSE {live} END"))
    }

    /// What follows `FROM` to give the rows that have expired.
    pub(super) fn expired(&self, now: &str) -> String {
        format!("{} WHERE expires_at <= {now}", self.through(&self.table.expiry_index().name))
    }

    pub(super) fn none_expired(&self, now: &str) -> String {
        format!("NOT EXISTS (SELECT 1 FROM {} WHERE expires_at <= {now})", self.table.name())
    }

    fn select(&self, binder: &mut Binder<'_>, columns: &str, test: &str) -> String {
        let (table, live) = (self.table.name(), self.live(binder));
        let (and, live) = live.as_deref().map_or(("", ""), |live| (" AND ", live));
        ["SELECT ", columns, " FROM ", &table, " WHERE ", test, and, live].concat()
    }
}

/// What follows `FROM` to give the rows that pass the tests.
pub(super) fn filtered(source: String, tests: &[String]) -> String {
    if tests.is_empty() { source } else { format!("{source} WHERE {}", all(tests)) }
}

/// A condition that the row's id is one of these.
pub(super) fn among<'i>(
    dialect: &dyn Dialect,
    binder: &mut Binder<'_>,
    mut ids: impl ExactSizeIterator<Item = &'i str>,
) -> String {
    match ids.len() {
        1 => binder.id_is(ids.next().unwrap_or_default()),
        _ => dialect.id_in(&binder.text(json::array(ids.map(json::quote)))),
    }
}

/// Statements that between them cover `keys`. `statement` is given a condition on the id.
pub(super) fn by_ids(
    dialect: &dyn Dialect,
    keys: &[Key],
    mut statement: impl FnMut(&mut Binder<'_>, String) -> String,
) -> Vec<Statement> {
    let one = |run: &[Key]| {
        let mut binder = Binder::new(dialect);
        let test = among(dialect, &mut binder, run.iter().map(Key::as_str));
        let sql = statement(&mut binder, test);
        binder.finish(sql)
    };
    runs(keys, dialect.engine().list_bytes, Key::listed_bytes).map(one).collect()
}

/// An index's sort keys, and the condition that each is a string, a number or a boolean.
pub(super) fn unique_terms(
    dialect: &dyn Dialect,
    table: &Table,
    index: &BuiltIndex,
) -> (String, String) {
    let keys: Vec<_> =
        index.fields.iter().map(|field| format!("({})", table.sort_key(dialect, field))).collect();
    let container = Binder::new(dialect).operand(&SortKey::Container);
    let scalars: Vec<_> = keys.iter().map(|key| format!("{key} < {container}")).collect();
    (keys.join(", "), all(&scalars))
}
