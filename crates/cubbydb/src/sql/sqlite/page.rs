//! A page as one statement for each seek, or for all of a union's.

use crate::backend::Statement;
use crate::query::{Plan, Seek};
use crate::sql::Binder;
use crate::sql::binder::union_all;
use crate::sql::page::{Page, order_by};
use crate::sql::read::filtered;

/// SQLite runs a page's statements one at a time, and stops when the page is full.
pub(super) fn statements(page: &Page<'_>) -> Vec<Statement> {
    match page.plan {
        Plan::Consecutive(seeks) => seeks.iter().map(|one| seek(page, one)).collect(),
        Plan::Union { seeks, .. } => Vec::from_iter(union(page, seeks)),
    }
}

fn seek(page: &Page<'_>, seek: &Seek<'_>) -> Statement {
    let (dialect, rows) = (page.reads.dialect, page.rows);
    let mut binder = Binder::new(dialect);
    if !seek.in_order || page.reads.entries(seek).is_some() {
        let first = first_keys(page, &mut binder, seek);
        return binder.finish(documents(
            page,
            &first,
            &page.order_of_names(&seek.order, seek.ties),
        ));
    }
    let (source, mut tests) = page.reads.walk(&mut binder, seek);
    tests.extend(page.reads.live(&mut binder));
    let keys: Vec<_> = seek.order.iter().map(|(field, _)| dialect.sort_key(field)).collect();
    let (data, order) = (page.data("data"), order_by(&seek.order, &keys, "seq", seek.ties));
    let matches = filtered(source, &tests);
    binder.finish(format!("SELECT id, {data}, seq FROM {matches} ORDER BY {order} LIMIT {rows}"))
}

fn union(page: &Page<'_>, seeks: &[Seek<'_>]) -> Option<Statement> {
    let mut binder = Binder::new(page.reads.dialect);
    let order = page.order_of_names(page.order, seeks.first()?.ties);
    let walk = |seek| format!("SELECT * FROM ({})", first_keys(page, &mut binder, seek));
    let walks = union_all(seeks.iter().map(walk).collect());
    let first = format!("SELECT DISTINCT * FROM ({walks}) ORDER BY {order} LIMIT {}", page.rows);
    Some(binder.finish(documents(page, &first, &order)))
}

/// A query for the `seq` and the named keys of a seek's first matches. For an `in`, SQLite leaves each
/// value's walk as soon as it has no more to offer the page.
fn first_keys(page: &Page<'_>, binder: &mut Binder<'_>, seek: &Seek<'_>) -> String {
    if let Some(index) = page.reads.entries(seek) {
        return page.first_entries(binder, seek, index, Vec::new());
    }
    let (source, mut tests) = page.reads.walk(binder, seek);
    tests.extend(page.reads.live_in_index(binder));
    let keys = page.named_keys(|term| page.reads.sort_key(term));
    let (matches, order) = (filtered(source, &tests), page.order_of_names(&seek.order, seek.ties));
    format!("SELECT seq{keys} FROM {matches} ORDER BY {order} LIMIT {}", page.rows)
}

/// Only keys go through the sorter, and documents are fetched for the page alone.
fn documents(page: &Page<'_>, first: &str, order: &str) -> String {
    let (table, data) = (page.reads.table.name(), page.data("t.data"));
    format!(
        "SELECT t.id, {data}, page.seq AS seq FROM ({first}) AS page \
         CROSS JOIN {table} AS t WHERE t.seq = page.seq ORDER BY {order}"
    )
}
