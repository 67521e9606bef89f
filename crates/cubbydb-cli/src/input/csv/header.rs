//! Finds the header, and with it the delimiter: it is the first row that has the id's column.

use std::cmp::Reverse;
use std::io::Cursor;

use cubbydb::operator::{Cell, Column};

use super::rows::{Dialect, Row, Rows};
use crate::failure::{Failure, Result};
use crate::input::source::Source;
use crate::input::{not_in_utf8, quoted};

/// The bytes in which the header is looked for. The longest that an export writes fits.
pub(super) const SAMPLE_BYTES: usize = 2 * 1024 * 1024;
/// Rows of text above the header.
const TITLE_ROWS: usize = 50;
const DELIMITERS: &[u8] = b",;\t|";

pub(super) struct Header {
    pub(super) dialect: Dialect,
    pub(super) line: u64,
    width: usize,
}

/// A column's name, from its cell in the header.
pub(super) fn name(cell: &str) -> String {
    Cell::text(cell.trim()).into_owned()
}

/// Which of some columns holds the id.
pub(super) fn id_column(names: &[String], id_field: Option<&str>) -> Option<usize> {
    let exact = names.iter().position(|name| name == id_field.unwrap_or(Column::ID));
    let is_id = |name: &String| id_field.is_none() && name.eq_ignore_ascii_case(Column::ID);
    exact.or_else(|| names.iter().position(is_id))
}

/// `None` is for an input that has only empty rows.
pub(super) fn find(sample: &[u8], id_field: Option<&str>) -> Result<Option<Header>> {
    // Excel's line `sep=;` names the delimiter, and is then passed over like any title.
    let stated = sample.strip_prefix(b"sep=").and_then(|rest| rest.get(..1));
    let stated = stated.filter(|sign| !matches!(sign, [b'\r' | b'\n']));
    let (mut headers, mut widest, mut empty) = (Vec::new(), Vec::new(), false);
    for &delimiter in stated.unwrap_or(DELIMITERS) {
        let dialect = Dialect { delimiter, padded: false };
        let mut rows = Rows::new(Source::new(Box::new(Cursor::new(sample.to_vec()))), dialect);
        let (mut row, mut above) = (Row::default(), 0);
        for _ in 0..=TITLE_ROWS {
            match rows.next(&mut row) {
                Ok(true) => {}
                Ok(false) => {
                    empty |= above == 0;
                    break;
                }
                // Another delimiter may do better.
                Err(_) if delimiter != b',' || above > 0 => break,
                Err(failure) => return Err(failure),
            }
            let names: Vec<_> =
                row.raw().map(|cell| name(&String::from_utf8_lossy(cell))).collect();
            let width = row.filled();
            // A title is narrower than the header. Below a wider row, "id" is only somebody's data.
            if id_column(&names, id_field).is_some() && (above < width || above == 1) {
                let padded = width > 1 && row.raw().skip(1).all(|cell| cell.starts_with(b" "));
                headers.push(Header {
                    dialect: Dialect { delimiter, padded },
                    line: row.line,
                    width,
                });
                break;
            }
            above = above.max(width);
            if names.len() > widest.len() {
                widest = names;
            }
        }
    }
    match headers.into_iter().min_by_key(|header| (header.line, Reverse(header.width))) {
        None if !empty || sample.len() == SAMPLE_BYTES => Err(missing(&widest, id_field)),
        header => Ok(header),
    }
}

fn missing(names: &[String], id_field: Option<&str>) -> Failure {
    if names.iter().any(|name| name.contains(char::REPLACEMENT_CHARACTER)) {
        return not_in_utf8();
    }
    let id = quoted(id_field.unwrap_or(Column::ID));
    let mut shown: Vec<_> = names.iter().take(12).map(|name| quoted(name)).collect();
    if names.len() > shown.len() {
        shown.push("…".to_owned());
    }
    let shown = shown.join(", ");
    Failure::new(format!(
        "read as CSV, the input has no header with a column {id}, but has {shown}"
    ))
    .with_help("name the column of ids with --id-field; JSON must start with { or [")
}
