//! Documents as tables.

use cubbydb::{Hit, Item};
use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::text::{printable, shortened};
use super::{Output, messages, width};
use crate::failure::Result;
use crate::target::Json;

/// Characters of a value that a table of many documents shows.
const CELL: usize = 32;
/// Characters that the rules and the padding add to each column.
const RULE: usize = 3;
/// The column for documents that have no fields.
const WHOLE: &str = "(document)";

/// One whole document, a field to a row. Values are JSON, so that `1` and `"1"` look different.
pub(crate) fn one(out: &mut Output, document: &RawValue) -> Result {
    match fields(document) {
        Some(fields) => {
            out.table(["field", "value"], fields.iter().map(|(name, value)| [name, value.get()]))
        }
        None => out.json(&document),
    }
}

/// A document to a row, with as many fields as fit. The values of the `ordered` terms come first.
pub(crate) fn many(out: &mut Output, items: &[Item<Json>], ordered: &[&str]) -> Result {
    let paths: Vec<_> = ordered
        .iter()
        .map(|term| term.trim_start_matches("lower(").trim_end_matches(')'))
        .collect();
    let rows = items.iter().map(|item| ([item.id.clone()], &*item.data));
    table(out, ["id"], rows.collect(), &paths)
}

/// The same, with a column for each of the terms that the documents were cut down to.
pub(crate) fn chosen(out: &mut Output, items: &[Item<Json>], terms: &[&str]) -> Result {
    let row = |item: &Item<Json>| {
        let fields = fields(&item.data).unwrap_or_default();
        let cells =
            terms.iter().map(|term| fields.get(*term).map_or_else(String::new, |it| cell(it)));
        Vec::from_iter([item.id.clone()].into_iter().chain(cells))
    };
    out.table(["id"].iter().chain(terms), items.iter().map(row))
}

/// The same as [`many`], after each document's score.
pub(crate) fn ranked(out: &mut Output, hits: &[Hit<Json>]) -> Result {
    let rows = hits.iter().map(|hit| ([hit.id.clone(), format!("{:.3}", hit.score)], &*hit.data));
    // In brackets, since documents may have a field of that name.
    table(out, ["id", "(score)"], rows.collect(), &[])
}

/// Each row has a cell for each of the `leading` columns, and a document for the rest.
fn table<const N: usize>(
    out: &mut Output,
    leading: [&str; N],
    rows: Vec<([String; N], &RawValue)>,
    first: &[&str],
) -> Result {
    let mut columns: IndexMap<String, Vec<&RawValue>> = IndexMap::new();
    let documents: Vec<_> = rows.iter().map(|(_, document)| values(document, first)).collect();
    columns.extend(first.iter().map(|name| ((*name).to_owned(), Vec::new())));
    for (name, value) in documents.iter().flatten() {
        columns.entry(name.clone()).or_default().push(value);
    }

    let mut used = 1;
    for (at, heading) in leading.iter().enumerate() {
        let cells = rows.iter().map(|(cells, _)| cells[at].chars().count());
        used += cells.fold(heading.len(), usize::max) + RULE;
    }
    let mut shown = Vec::new();
    for (name, values) in &columns {
        let cells = values.iter().map(|value| cell(value).chars().count());
        used += cells.fold(shortened(name, CELL).chars().count(), usize::max) + RULE;
        if used > width().into() && !shown.is_empty() {
            break;
        }
        shown.push(name);
    }

    let header =
        leading.map(str::to_owned).into_iter().chain(shown.iter().map(|n| shortened(n, CELL)));
    let rows = rows.into_iter().zip(&documents).map(|((leading, _), fields)| {
        let cells =
            shown.iter().map(|name| fields.get(*name).map_or_else(String::new, |v| cell(v)));
        leading.into_iter().chain(cells)
    });
    out.table(header, rows)?;
    if shown.len() < columns.len() {
        let (shown, all) = (shown.len(), columns.len());
        messages::say(&format!("{shown} of {all} fields fit; --json shows whole documents"));
    }
    Ok(())
}

/// A document's fields, and what each of the `paths` leads to.
fn values<'d>(document: &'d RawValue, paths: &[&str]) -> IndexMap<String, &'d RawValue> {
    let mut values = fields(document).unwrap_or_else(|| [(WHOLE.to_owned(), document)].into());
    for path in paths {
        let value = path.split('.').try_fold(document, |at, name| fields(at)?.get(name).copied());
        values.extend(value.map(|value| ((*path).to_owned(), value)));
    }
    values
}

fn fields(document: &RawValue) -> Option<IndexMap<String, &RawValue>> {
    serde_json::from_str(document.get()).ok().filter(|fields: &IndexMap<_, _>| !fields.is_empty())
}

/// A value, cut to fit a table of many.
pub(crate) fn cell(value: &RawValue) -> String {
    let text = serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().to_owned());
    shortened(&printable(&shortened(&text, CELL)), CELL)
}
