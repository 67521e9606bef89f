//! The records of an import, whatever kind of file holds them.

use std::path::Path;

use encoding_rs::Encoding;

use super::csv::{self, Table};
use super::json::Values;
use super::source::{self, Source, Stream};
use super::{Format, Position};
use crate::failure::{Failure, Result};
use crate::target::Json;

/// The bytes by which the kind of an input is told.
const START_BYTES: usize = 4096;

/// How to read an input.
#[derive(clap::Args)]
pub(crate) struct Reading {
    /// Read plain documents, each with its id in this field or column
    #[arg(long, value_name = "FIELD")]
    id_field: Option<String>,
    /// The kind of input [default: by its content and name]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The input's encoding, such as windows-1252 [default: UTF-8, or as a byte-order mark says]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
    /// JSON: read the array under this field, such as items in {"items": […]}
    #[arg(long, value_name = "FIELD")]
    list: Option<String>,
    #[command(flatten)]
    cells: csv::Options,
}

fn encoding(name: &str) -> std::result::Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("name one such as windows-1252, macintosh, shift_jis or utf-16le")
}

pub(crate) struct Record {
    pub(crate) position: Position,
    pub(crate) id: String,
    pub(crate) document: Json,
}

pub(crate) enum Records {
    Json(Values),
    Csv(Box<Table>),
}

impl Reading {
    /// `path` is the name that the input has, if any.
    pub(crate) fn start(&self, input: Stream, path: Option<&Path>) -> Result<Records> {
        let mut text = source::decoded(input, self.encoding)?;
        let start = source::look_ahead(&mut text, START_BYTES)?;
        refuse_binary(&start)?;
        let id_field = self.id_field.clone();
        match self.format.unwrap_or_else(|| recognise(&start, path)) {
            Format::Json if self.cells.are_given() && !start.is_empty() => {
                Err(Failure::new("--type and --decimal are for CSV, and the input is JSON"))
            }
            Format::Json => {
                Values::start(Source::new(text), self.list.as_deref(), id_field).map(Records::Json)
            }
            _ if self.list.is_some() => {
                Err(Failure::new("--list is for JSON, and the input is not"))
            }
            Format::Csv | Format::Tsv => {
                let table = Table::start(text, id_field.as_deref(), &self.cells)?;
                Ok(Records::Csv(Box::new(table)))
            }
        }
    }
}

impl Records {
    pub(crate) fn next(&mut self) -> Result<Option<Record>> {
        match self {
            Self::Json(values) => values.next(),
            Self::Csv(table) => table.next(),
        }
    }

    /// For CSV, a field of a stored document that its row cannot have.
    pub(crate) fn lacks_column(&self, stored: &Json) -> Option<String> {
        match self {
            Self::Json(_) => None,
            Self::Csv(table) => table.lacks_column(stored),
        }
    }

    /// What was read in a way that may not have been meant.
    pub(crate) fn doubts(&self) -> Vec<String> {
        match self {
            Self::Json(_) => Vec::new(),
            Self::Csv(table) => table.doubts(),
        }
    }
}

/// The content counts for more than the name, since older exports are JSON under any name.
fn recognise(start: &[u8], path: Option<&Path>) -> Format {
    let start = String::from_utf8_lossy(start);
    let mut signs = start.chars().filter(|&c| !c.is_ascii_whitespace() && c != '\u{feff}');
    let unpacked = path.and_then(|path| path.to_str()?.strip_suffix(".gz")).map(Path::new);
    let named = unpacked.or(path).map_or(Format::Json, Format::of);
    match (signs.next(), signs.next()) {
        (Some('{'), Some('"')) | (Some('['), Some('{' | ']')) => Format::Json,
        (None | Some('{' | '['), _) => named,
        // JSON below a comment or a Markdown fence is refused, but as JSON, which names the cause.
        (Some('/' | '#' | '`'), _) if start.contains("\n{") || start.contains("\n[") => named,
        _ => Format::Csv,
    }
}

fn refuse_binary(start: &[u8]) -> Result {
    if start.starts_with(b"PK\x03\x04") || start.starts_with(b"\xd0\xcf\x11\xe0") {
        let failure = Failure::new("the input is a workbook or a zip file");
        return Err(failure.with_help("save the sheet as CSV, or unpack the file"));
    }
    // One further on is left for the record that holds it.
    if start.iter().take(8).any(|&byte| byte == 0) {
        let failure = Failure::new("the input is binary, or UTF-16 without a byte-order mark");
        return Err(failure.with_help("for UTF-16, pass --encoding utf-16le"));
    }
    Ok(())
}
