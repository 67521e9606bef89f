//! A document as a row of a table, whose size does not depend on the document's.

use cubbydb::operator::Selection;
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

const CELLS: usize = 64;
const TEXT_BYTES: usize = 240;
/// An object that lies deeper is one cell.
const DEPTH: usize = 4;

#[derive(Serialize)]
pub(crate) struct Cell {
    /// The path as a term. A key that no term can name is in quotes, and the whole document is `(value)`.
    column: String,
    kind: &'static str,
    /// A string's text, or any other value's JSON.
    text: String,
}

/// The start of some text.
pub(crate) fn brief(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(TEXT_BYTES)];
    format!("{shown}{}", if shown.len() < text.len() { "…" } else { "" })
}

pub(crate) fn of(document: &RawValue) -> Vec<Cell> {
    let mut cells = Vec::new();
    add(&mut cells, &[], document.get());
    cells
}

fn add(cells: &mut Vec<Cell>, path: &[String], json: &str) {
    if path.len() < DEPTH
        && json.starts_with('{')
        && let Ok(members) = serde_json::from_str::<IndexMap<String, &RawValue>>(json)
        && (path.is_empty() || !members.is_empty())
    {
        for (key, value) in members {
            if cells.len() == CELLS {
                break;
            }
            add(cells, &[path, &[spelt(&key)]].concat(), value.get());
        }
        return;
    }
    let kind = match json.as_bytes().first() {
        Some(b'"') => "string",
        Some(b'{') => "object",
        Some(b'[') => "array",
        Some(b't' | b'f') => "boolean",
        Some(b'n') => "null",
        _ => "number",
    };
    let text = brief(serde_json::from_str::<String>(json).as_deref().unwrap_or(json));
    let column = if path.is_empty() { "(value)".to_owned() } else { path.join(".") };
    cells.push(Cell { column, kind, text });
}

fn spelt(key: &str) -> String {
    let is_one_name =
        key.len() <= TEXT_BYTES && key.trim() == key && !key.contains(['.', '[', '(']);
    if is_one_name && Selection::new(&[key]).is_ok() {
        return key.to_owned();
    }
    Value::from(brief(key)).to_string()
}
