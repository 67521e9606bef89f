//! Documents as tables.

use cubbydb::Item;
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

/// A document to a row, with as many fields as fit. Those in `first` come first.
pub(crate) fn many(out: &mut Output, items: &[Item<Json>], first: &[&str]) -> Result {
    let mut columns: IndexMap<String, Vec<&RawValue>> = IndexMap::new();
    let documents: Vec<_> = items
        .iter()
        .map(|item| fields(&item.data).unwrap_or_else(|| [(WHOLE.to_owned(), &*item.data)].into()))
        .collect();
    columns.extend(first.iter().map(|name| ((*name).to_owned(), Vec::new())));
    for (name, value) in documents.iter().flatten() {
        columns.entry(name.clone()).or_default().push(value);
    }

    let ids = items.iter().map(|item| item.id.chars().count()).fold("id".len(), usize::max);
    let mut used = 1 + ids + RULE;
    let mut shown = Vec::new();
    for (name, values) in &columns {
        let cells = values.iter().map(|value| cell(value).chars().count());
        used += cells.fold(shortened(name, CELL).chars().count(), usize::max) + RULE;
        if used > width().into() && !shown.is_empty() {
            break;
        }
        shown.push(name);
    }

    let header = ["id".to_owned()].into_iter().chain(shown.iter().map(|n| shortened(n, CELL)));
    let rows = items.iter().zip(&documents).map(|(item, fields)| {
        let cells =
            shown.iter().map(|name| fields.get(*name).map_or_else(String::new, |v| cell(v)));
        [item.id.clone()].into_iter().chain(cells)
    });
    out.table(header, rows)?;
    if shown.len() < columns.len() {
        let (shown, all) = (shown.len(), columns.len());
        messages::say(&format!("{shown} of {all} fields fit; --json shows whole documents"));
    }
    Ok(())
}

fn fields(document: &RawValue) -> Option<IndexMap<String, &RawValue>> {
    serde_json::from_str(document.get()).ok().filter(|fields: &IndexMap<_, _>| !fields.is_empty())
}

fn cell(value: &RawValue) -> String {
    let text = serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().to_owned());
    shortened(&printable(&shortened(&text, CELL)), CELL)
}
