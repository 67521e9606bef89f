//! How a value is spelt in a cell of CSV, both ways, so that an export and an import agree.

use std::borrow::Cow;

use serde_json::value::RawValue;

/// Goes before text that a spreadsheet or an import would take for something else.
const TEXT: char = '\'';
/// Goes before the JSON of a value that has no other safe spelling.
const JSON: &str = "json:";
/// What a spreadsheet takes for the start of a formula. Some take the full-width forms too.
const FORMULA: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
/// The digits of a whole number that a spreadsheet keeps.
const DIGITS: usize = 15;

/// What a cell stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cell<'a> {
    /// A missing field.
    Empty,
    /// A value, as well-formed JSON.
    Json(&'a str),
    /// A string.
    Text(&'a str),
}

impl<'a> Cell<'a> {
    /// An apostrophe is dropped only where an export would have added it, so `'Tis` keeps its own.
    pub fn read(cell: &'a str) -> Self {
        match cell.strip_prefix(TEXT) {
            Some(text) if needs_mark(text) => Self::Text(text),
            _ if cell.is_empty() => Self::Empty,
            _ => literal(cell).map_or(Self::Text(cell), Self::Json),
        }
    }

    /// A cell that can only be text, such as an id.
    pub fn text(cell: &'a str) -> Cow<'a, str> {
        match Self::read(cell) {
            Self::Text(text) => text.into(),
            Self::Json(json) => serde_json::from_str(json).map_or(cell.into(), Cow::Owned),
            Self::Empty => cell.into(),
        }
    }

    /// Whether a spreadsheet in some country would read this as a number.
    pub fn is_numeric(text: &str) -> bool {
        let text = text.trim();
        let parses = |text: &str| text.parse::<f64>().is_ok();
        text.bytes().all(|byte| byte.is_ascii_digit() || b".,eE+-".contains(&byte))
            && (parses(text) || text.contains(',') && parses(&text.replace([',', '.'], "")))
    }
}

/// The cell for a value.
pub(super) fn of_value(value: &RawValue) -> serde_json::Result<Cow<'_, str>> {
    let json = value.get();
    Ok(match json.as_bytes().first() {
        Some(b'"') => of_text(serde_json::from_str::<String>(json)?.into()),
        Some(b'-' | b'0'..=b'9') if !is_plain_number(json) => format!("{JSON}{json}").into(),
        _ => json.into(),
    })
}

/// The cell for an id. It is read as text whatever it looks like, so `42` needs no mark.
pub(super) fn of_id(id: &str) -> Cow<'_, str> {
    if id == super::Column::ID {
        // Otherwise its row could pass for a repeat of the header.
        return as_json(id).into();
    }
    let is_whole = id.bytes().all(|byte| byte.is_ascii_digit()) && is_plain_number(id);
    if is_whole { id.into() } else { of_text(id.into()) }
}

/// The cell for a string.
pub(super) fn of_text(text: Cow<'_, str>) -> Cow<'_, str> {
    // A tab gets no quotes around its cell, and some spreadsheets split at tabs as well as commas.
    let hides_formula = text.split('\t').skip(1).any(|rest| rest.starts_with(FORMULA));
    if text.is_empty() {
        "\"\"".into()
    } else if hides_formula || text.contains('\0') {
        as_json(&text).into()
    } else if needs_mark(&text) {
        format!("{TEXT}{text}").into()
    } else {
        text
    }
}

fn as_json(text: &str) -> String {
    format!("{JSON}{}", crate::json::quote(text))
}

fn needs_mark(text: &str) -> bool {
    let text = text.trim_start_matches(TEXT);
    let word = text.trim();
    text.starts_with(['\t', '\r', '\n', '\u{feff}'])
        || word.is_empty() && !text.is_empty()
        || word.starts_with(FORMULA)
        || word.eq_ignore_ascii_case("true")
        || word.eq_ignore_ascii_case("false")
        || Cell::is_numeric(word)
        || literal(text).is_some()
}

/// The JSON of a cell that is not plain text.
fn literal(cell: &str) -> Option<&str> {
    match cell {
        "null" | "true" | "false" | "\"\"" => Some(cell),
        // A spreadsheet saves booleans in capitals.
        "TRUE" => Some("true"),
        "FALSE" => Some("false"),
        _ if cell.starts_with(['[', '{']) => Some(cell).filter(|json| is_json(json)),
        _ if is_plain_number(cell) => Some(cell),
        _ => cell.strip_prefix(JSON).filter(|json| is_json(json)),
    }
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<&RawValue>(text).is_ok_and(|json| json.get().len() == text.len())
}

/// Whether this is a JSON number that loses no digit in a double, and is unlikely to be a code.
fn is_plain_number(text: &str) -> bool {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let Ok(double) = unsigned.parse::<f64>() else { return false };
    if !is_json(text) {
        return false;
    }
    let digits = match unsigned.split_once(['e', 'E']) {
        // Programs give an exponent a sign. Without one, as in 12E3, it is more often a part number.
        Some((_, exponent)) if !exponent.starts_with(['+', '-']) => return false,
        Some((digits, _)) => digits,
        None if unsigned.len() <= DIGITS => return true,
        None if !unsigned.contains('.') => return false,
        None => unsigned,
    };
    let significant = |digits: &str| digits.replace('.', "").trim_matches('0').to_owned();
    let shortest = format!("{double:e}");
    shortest.split_once('e').is_some_and(|(kept, _)| significant(kept) == significant(digits))
}
