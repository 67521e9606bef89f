//! The statements that read a collection.

use std::ops::Bound;

use super::binder::{all, runs};
use super::{Binder, BuiltIndex, Dialect, Table};
use crate::backend::{Effort, Read, Statement};
use crate::key::{Key, KeyRange};
use crate::query::{Direction, Seek, SortKey};
use crate::{json, limits};

/// Builds reads of one table.
pub(crate) struct Reads<'a> {
    pub(crate) dialect: &'a dyn Dialect,
    pub(crate) table: &'a Table,
    /// Whether the table's indexes are known to exist, so that statements may name them.
    pub(crate) name_indexes: bool,
}

impl Reads<'_> {
    /// The given columns of one document.
    pub(crate) fn one(&self, columns: &str, key: &Key) -> Read {
        let mut binder = Binder::new(self.dialect);
        let sql = format!(
            "SELECT {columns} FROM {} WHERE id = {}",
            self.table.name(),
            binder.text(key.as_str())
        );
        Read::new(vec![binder.finish(sql)], Effort::Small)
    }

    /// `id` and `data` of each document that exists, in any order.
    pub(crate) fn many(&self, keys: &[Key]) -> Read {
        let select = |ids: &str| format!("SELECT id, data FROM {} WHERE {ids}", self.table.name());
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
        match range.low {
            Bound::Included(low) => tests.push(format!("id >= {}", binder.text(low))),
            Bound::Excluded(low) => tests.push(format!("id > {}", binder.text(low))),
            Bound::Unbounded => {}
        }
        tests.extend(range.end.as_ref().map(|end| format!("id < {}", binder.text(end))));
        let limit =
            binder.integer(limit.and_then(|limit| limit.try_into().ok()).unwrap_or(i64::MAX));
        let (table, tests) = (self.table.name(), all(&tests));
        let sql = format!("SELECT {columns} FROM {table} WHERE {tests} ORDER BY id LIMIT {limit}");
        Read::new(vec![binder.finish(sql)], Effort::Unknown)
    }

    /// `id`, `data` and `seq` of the first `rows` documents that the seeks find.
    pub(crate) fn page(&self, seeks: &[Seek<'_>], rows: usize) -> Read {
        let statements = seeks.iter().map(|seek| self.seek(seek, rows)).collect();
        let exact = seeks.iter().all(|seek| !seek.scans() && !seek.sorts());
        let effort = if exact { Effort::Small } else { Effort::Unknown };
        Read { statements, max_rows: rows, max_bytes: limits::PAGE_BYTES, effort }
    }

    /// One row for each seek, with its number of matches.
    pub(crate) fn count(&self, seeks: &[Seek<'_>]) -> Read {
        let count = |seek| {
            let mut binder = Binder::new(self.dialect);
            let sql = format!("SELECT count(*) FROM {}", self.matches(&mut binder, seek));
            binder.finish(sql)
        };
        let bounded = seeks.iter().all(|seek| seek.index.is_some());
        Read::new(
            seeks.iter().map(count).collect(),
            if bounded { Effort::Unknown } else { Effort::Large },
        )
    }

    /// The ids of a few documents that would clash with each other in a unique index.
    pub(crate) fn clashing_ids(&self, index: &BuiltIndex) -> Read {
        let table = self.table.name();
        let (keys, scalars) = unique_terms(self.dialect, index);
        let clash = format!(
            "SELECT {keys} FROM {table} WHERE {scalars} GROUP BY {keys} HAVING count(*) > 1"
        );
        let sql = format!(
            "SELECT id FROM {table} WHERE ({keys}) IN ({clash} ORDER BY min(seq) LIMIT 1) ORDER BY seq LIMIT 5"
        );
        Read::new(vec![sql.into()], Effort::Large)
    }

    fn seek(&self, seek: &Seek<'_>, rows: usize) -> Statement {
        let mut binder = Binder::new(self.dialect);
        let matches = self.matches(&mut binder, seek);
        let keys: Vec<_> =
            seek.order.iter().map(|(field, _)| self.dialect.sort_key(field)).collect();
        let sql = if seek.in_order {
            format!(
                "SELECT id, data, seq FROM {matches} ORDER BY {} LIMIT {rows}",
                order_by(seek, &keys)
            )
        } else {
            // Only keys go through the sorter, and documents are fetched for the page alone. For an
            // `in`, the engine leaves each value's walk as soon as it has no more to offer the page.
            let names: Vec<_> = (0..keys.len()).map(|n| format!("k{n}")).collect();
            let named: String =
                keys.iter().zip(&names).map(|(key, name)| format!(", {key} AS {name}")).collect();
            let (table, order) = (self.table.name(), order_by(seek, &names));
            format!(
                "SELECT t.id, t.data, page.seq AS seq \
                 FROM (SELECT seq{named} FROM {matches} ORDER BY {order} LIMIT {rows}) AS page \
                 CROSS JOIN {table} AS t WHERE t.seq = page.seq ORDER BY {order}"
            )
        };
        binder.finish(sql)
    }

    /// What follows `FROM` to give a seek's matches.
    fn matches(&self, binder: &mut Binder<'_>, seek: &Seek<'_>) -> String {
        let mut source = self.table.name();
        let built = seek.index.and_then(|index| self.table.index(&index.fields));
        if let Some(index) = built.filter(|_| self.name_indexes) {
            source = self.dialect.through_index(&source, &index.name());
        }
        let mut tests = binder.conditions(&seek.conditions, seek.bounded);
        if let Some(sequence) = seek.after {
            let sign = if seek.ties == Direction::Ascending { '>' } else { '<' };
            tests.push(format!("seq {sign} {}", binder.integer(sequence)));
        }
        if tests.is_empty() { source } else { format!("{source} WHERE {}", all(&tests)) }
    }
}

fn order_by(seek: &Seek<'_>, keys: &[String]) -> String {
    let directions = seek.order.iter().map(|(_, direction)| *direction);
    let terms = keys.iter().map(String::as_str).zip(directions).chain([("seq", seek.ties)]);
    let term = |(key, direction)| match direction {
        Direction::Ascending => format!("{key} ASC"),
        Direction::Descending => format!("{key} DESC"),
    };
    terms.map(term).collect::<Vec<_>>().join(", ")
}

/// Statements that between them cover `keys`. `statement` is given a condition on the id.
pub(super) fn by_ids(
    dialect: &dyn Dialect,
    keys: &[Key],
    statement: impl Fn(&str) -> String,
) -> Vec<Statement> {
    let one = |run: &[Key]| {
        let mut binder = Binder::new(dialect);
        let test = match run {
            [key] => format!("id = {}", binder.text(key.as_str())),
            _ => dialect
                .id_in(&binder.text(json::array(run.iter().map(|key| json::quote(key.as_str()))))),
        };
        binder.finish(statement(&test))
    };
    runs(keys, dialect.list_bytes(), Key::listed_bytes).map(one).collect()
}

/// An index's sort keys, and the condition that each is a string, a number or a boolean.
pub(super) fn unique_terms(dialect: &dyn Dialect, index: &BuiltIndex) -> (String, String) {
    let keys: Vec<_> =
        index.fields.iter().map(|field| format!("({})", dialect.sort_key(field))).collect();
    let container = Binder::new(dialect).operand(&SortKey::Container);
    let scalars: Vec<_> = keys.iter().map(|key| format!("{key} < {container}")).collect();
    (keys.join(", "), all(&scalars))
}
