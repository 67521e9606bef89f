//! A page as one statement, so that it is one snapshot and one round trip.
//!
//! PostgreSQL takes no hints. It is led to the planned index by being given no other: only the keys
//! that the plan seeks or walks are written as the index has them.

use super::key_list;
use crate::backend::Statement;
use crate::query::Seek;
use crate::sql::Binder;
use crate::sql::binder::all;
use crate::sql::page::{Page, named, order_by};

pub(super) fn statement(page: &Page<'_>) -> Option<Statement> {
    let (mut binder, seeks) = (Binder::new(page.reads.dialect), page.plan.seeks());
    let (first, data) = (seeks.first()?, page.data("data"));
    if page.reads.only_walk(page.plan).is_some() && !fans_out(first) {
        let sql = walk(page, &mut binder, first, &format!("id, {data}, seq"));
        return Some(binder.finish(sql));
    }
    // Where entries are walked, documents are fetched for the page alone.
    let fetches_later = seeks.iter().any(|seek| page.reads.entries(seek).is_some());
    let keys = page.named_keys(|term| page.reads.sort_key(term));
    let columns = format!("{}seq{keys}", if fetches_later { "" } else { "id, data, " });
    let walk = |seek| format!("({})", walk(page, &mut binder, seek, &columns));
    let walks = seeks.iter().map(walk).collect::<Vec<_>>().join(" UNION ALL ");
    let (order, rows) = (page.order_of_names(page.order, first.ties), page.rows);
    let distinct = match page.plan.repeats() {
        true => {
            let (names, _) = named(&vec![String::new(); page.order.len()]);
            format!("DISTINCT ON ({}) ", [names, vec!["seq".to_owned()]].concat().join(", "))
        }
        false => String::new(),
    };
    let first = |columns: &str| {
        format!("SELECT {distinct}{columns} FROM ({walks}) AS walks ORDER BY {order} LIMIT {rows}")
    };
    Some(binder.finish(match fetches_later {
        false => first(&format!("id, {data}, seq")),
        true => format!(
            "SELECT id, {data}, seq FROM ({}) AS page, \
             LATERAL (SELECT id, data FROM {} WHERE seq = page.seq OFFSET 0) AS document ORDER BY {order}",
            first("*"),
            page.reads.table.name(),
        ),
    }))
}

/// Whether to walk the index once for each value of an `in`. Before version 17, `= ANY` keeps the
/// order of an index only on its first column.
fn fans_out(seek: &Seek<'_>) -> bool {
    seek.merges
        || (seek.in_order && seek.lists().any(|(field, _)| seek.bounded.first() != Some(field)))
}

/// A query for the seek's first rows. They are in order, unless it fans out.
fn walk(page: &Page<'_>, binder: &mut Binder<'_>, whole: &Seek<'_>, columns: &str) -> String {
    let (reads, entries) = (page.reads, page.reads.entries(whole));
    let (mut lists, mut tests, mut seek) = (String::new(), Vec::new(), whole.clone());
    for (field, list) in whole.lists().filter(|_| fans_out(whole)) {
        let key = match entries {
            Some(index) => reads.key_of_entry(index, field),
            None if field.has_elements() => continue,
            None => reads.sort_key(field),
        };
        let name = format!("list{}", tests.len());
        lists += &format!("unnest({}) AS {name}, ", key_list(binder, list));
        tests.push(format!("{key} = {name}"));
        seek.conditions.remove(field);
    }
    let walk = match entries {
        Some(index) => page.first_entries(binder, &seek, index, tests),
        None => first_rows(page, binder, &seek, columns, tests),
    };
    if lists.is_empty() {
        walk
    } else {
        format!("SELECT walk.* FROM {lists}LATERAL ({walk}) AS walk")
    }
}

fn first_rows(
    page: &Page<'_>,
    binder: &mut Binder<'_>,
    seek: &Seek<'_>,
    columns: &str,
    mut tests: Vec<String>,
) -> String {
    tests.extend(page.reads.walk(binder, seek).1);
    tests.extend(page.reads.live(binder));
    // Creation order alone would draw the planner to the primary key, away from a narrower index.
    let walks_order = seek.in_order || seek.merges;
    let key = |(at, field)| match walks_order || (at == 0 && seek.leads_order) {
        true => page.reads.sort_key(field),
        false => page.reads.dialect.unindexed(&page.reads.sort_key(field)),
    };
    let keys: Vec<_> = seek.order.iter().map(|(field, _)| field).enumerate().map(key).collect();
    let order =
        order_by(&seek.order, &keys, if walks_order { "seq" } else { "seq + 0" }, seek.ties);
    let (table, tests) = (page.reads.table.name(), all(&tests));
    format!("SELECT {columns} FROM {table} WHERE {tests} ORDER BY {order} LIMIT {}", page.rows)
}
