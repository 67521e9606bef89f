//! A page as one statement for each seek.

use crate::backend::Statement;
use crate::query::Seek;
use crate::sql::Binder;
use crate::sql::page::{Page, named, order_by};
use crate::sql::read::filtered;

/// SQLite runs a page's statements one at a time, and stops when the page is full.
pub(super) fn seek(page: &Page<'_>, seek: &Seek<'_>) -> Statement {
    let (dialect, rows) = (page.reads.dialect, page.rows);
    let mut binder = Binder::new(dialect);
    let (source, mut tests) = page.reads.walk(&mut binder, seek);
    tests.extend(match seek.in_order {
        true => page.reads.live(&mut binder),
        false => page.reads.live_in_index(&mut binder),
    });
    let matches = filtered(source, &tests);
    let keys: Vec<_> = seek.order.iter().map(|(field, _)| dialect.sort_key(field)).collect();
    let sql = if seek.in_order {
        let (data, order) = (page.data("data"), order_by(&seek.order, &keys, "seq", seek.ties));
        format!("SELECT id, {data}, seq FROM {matches} ORDER BY {order} LIMIT {rows}")
    } else {
        // Only keys go through the sorter, and documents are fetched for the page alone. For an
        // `in`, SQLite leaves each value's walk as soon as it has no more to offer the page.
        let (names, columns) = named(&keys);
        let (table, data) = (page.reads.table.name(), page.data("t.data"));
        let order = order_by(&seek.order, &names, "seq", seek.ties);
        format!(
            "SELECT t.id, {data}, page.seq AS seq \
             FROM (SELECT seq{columns} FROM {matches} ORDER BY {order} LIMIT {rows}) AS page \
             CROSS JOIN {table} AS t WHERE t.seq = page.seq ORDER BY {order}"
        )
    };
    binder.finish(sql)
}
