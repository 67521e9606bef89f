//! The statements that read a collection.

use std::ops::Bound;

use super::binder::{all, runs};
use super::{Binder, BuiltIndex, Dialect, Table};
use crate::backend::{Effort, Read, Statement};
use crate::key::{Key, KeyRange};
use crate::query::{Seek, SortKey};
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
            "SELECT {columns} FROM {} WHERE {}",
            self.table.name(),
            binder.id_is(key.as_str())
        );
        Read::new(vec![binder.finish(sql)], Effort::Small)
    }

    /// `id` and `data` of each document that exists, in any order.
    pub(crate) fn many(&self, keys: &[Key]) -> Read {
        let select = |_: &mut Binder<'_>, ids| {
            format!("SELECT id, data FROM {} WHERE {ids}", self.table.name())
        };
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
        let order = start.map_or("id".to_owned(), |start| format!("{start}, id"));
        let limit =
            binder.integer(limit.and_then(|limit| limit.try_into().ok()).unwrap_or(i64::MAX));
        let (table, tests) = (self.table.name(), all(&tests));
        let sql =
            format!("SELECT {columns} FROM {table} WHERE {tests} ORDER BY {order} LIMIT {limit}");
        Read::new(vec![binder.finish(sql)], Effort::Unknown)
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

    /// What follows `FROM` to give a seek's matches.
    pub(super) fn matches(&self, binder: &mut Binder<'_>, seek: &Seek<'_>) -> String {
        let mut source = self.table.name();
        let built = seek.index.and_then(|index| self.table.index(&index.fields));
        if let Some(index) = built.filter(|_| self.name_indexes) {
            source = self.dialect.through_index(&source, &index.name());
        }
        let mut tests = binder.conditions(&seek.conditions, seek.bounded);
        tests.extend(binder.after(seek));
        if tests.is_empty() { source } else { format!("{source} WHERE {}", all(&tests)) }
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
        let test = match run {
            [key] => binder.id_is(key.as_str()),
            _ => dialect
                .id_in(&binder.text(json::array(run.iter().map(|key| json::quote(key.as_str()))))),
        };
        let sql = statement(&mut binder, test);
        binder.finish(sql)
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
