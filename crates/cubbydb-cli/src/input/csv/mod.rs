//! CSV as spreadsheets save it.

mod document;
mod header;
mod rows;
mod value;

use std::collections::HashSet;

use cubbydb::limits::DOCUMENT_DEPTH;
use cubbydb::operator::{Cell, Column};
use serde_json::value::RawValue;

use self::document::Field;
use self::rows::{Dialect, Row, Rows};
use self::value::{Decimal, Typed, Values};
use super::source::{self, Source, Stream};
use super::{Position, Record, quoted};
use crate::failure::{Failure, Result};
use crate::output::messages;
use crate::target::Json;

const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Options {
    /// CSV: a column's type, such as zip=text. The others are number, boolean and json
    #[arg(long = "type", value_name = "COLUMN=TYPE")]
    types: Vec<Typed>,
    /// CSV: the sign before a number's decimals; the other one may then group thousands
    #[arg(long, value_enum, value_name = "SIGN")]
    decimal: Option<Decimal>,
}

impl Options {
    pub(super) fn are_given(&self) -> bool {
        !self.types.is_empty() || self.decimal.is_some()
    }
}

pub(crate) struct Table {
    rows: Rows,
    row: Row,
    columns: Columns,
    /// Where the latest row is, if its id reads like the label of a total.
    total: Option<Position>,
    has_semicolons: bool,
}

#[derive(Default)]
struct Columns {
    /// The header's cells, up to the last that has a name.
    header: Vec<String>,
    id: usize,
    /// One for each cell of the header, unless that stands for no field.
    fields: Vec<Option<(Column, Values)>>,
}

impl Table {
    pub(super) fn start(
        mut text: Stream,
        id_field: Option<&str>,
        options: &Options,
    ) -> Result<Self> {
        let found = header::find(&source::look_ahead(&mut text, header::SAMPLE_BYTES)?, id_field)?;
        let mut row = Row::default();
        let Some(header) = found else {
            let nothing = Source::new(Box::new(std::io::empty()));
            let rows = Rows::new(nothing, Dialect { delimiter: b',', padded: false });
            return Ok(Self {
                rows,
                row,
                columns: Columns::default(),
                total: None,
                has_semicolons: false,
            });
        };
        let has_semicolons = header.dialect.delimiter == b';';
        let mut rows = Rows::new(Source::new(text), header.dialect);
        while rows.next(&mut row)? && row.line < header.line {}
        let columns = row.cells().and_then(|cells| Columns::new(&cells, id_field, options));
        let columns = columns.map_err(|failure| failure.context(Position::line(row.line)))?;
        Ok(Self { rows, row, columns, total: None, has_semicolons })
    }

    pub(super) fn next(&mut self) -> Result<Option<Record>> {
        while self.rows.next(&mut self.row)? {
            let position = Position::line(self.row.line);
            let locate = |failure: Failure| failure.context(position);
            let cells = self.row.cells().map_err(locate)?;
            // Files that were joined repeat their header.
            if cells.get(..self.columns.header.len()).is_some_and(|own| own == self.columns.header)
            {
                continue;
            }
            self.rows.source.found_record();
            let (id, document) = self.columns.read(&cells).map_err(locate)?;
            let is_total =
                TOTALS.iter().any(|label| id.trim_end_matches(':').eq_ignore_ascii_case(label));
            self.total = is_total.then_some(position);
            return Ok(Some(Record { position, id, document }));
        }
        Ok(None)
    }

    /// A field of a stored document that no column can hold.
    pub(super) fn lacks_column(&self, document: &RawValue) -> Option<String> {
        let columns = self.columns.fields.iter().flatten().map(|(column, _)| &column.0[..]);
        document::first_uncovered(document, &Vec::from_iter(columns))
    }

    pub(super) fn doubts(&self) -> Vec<String> {
        let values = self.columns.fields.iter().flatten().map(|(_, values)| values);
        let points =
            values.clone().filter(|_| self.has_semicolons).filter_map(Values::doubt_of_point);
        let mixed = values.filter_map(Values::doubt).chain(points);
        let total =
            |position| format!("{position} looks like a total, and was imported as a document");
        mixed.chain(self.total.map(total)).collect()
    }
}

impl Columns {
    fn new(cells: &[&str], id_field: Option<&str>, options: &Options) -> Result<Self> {
        let width = cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |at| at + 1);
        let header: Vec<_> = cells[..width].iter().map(|&cell| cell.to_owned()).collect();
        let names: Vec<_> = header.iter().map(|cell| header::name(cell)).collect();
        let id = header::id_column(&names, id_field);
        let id = id.ok_or_else(|| Failure::new("the header has no column of ids"))?;
        if let Some(typed) = options.types.iter().find(|typed| !names.contains(&typed.column)) {
            let name = quoted(&typed.column);
            return Err(Failure::new(format!("the header has no column {name} for --type")));
        }
        let (mut fields, mut seen) = (Vec::new(), HashSet::new());
        for (at, name) in names.iter().enumerate() {
            if name.is_empty() || at == id && id_field.is_none() {
                fields.push(None);
                continue;
            }
            let column = Column::read(name);
            if column.0.len() > DOCUMENT_DEPTH {
                let message = format!("over the limit of {DOCUMENT_DEPTH} levels of nesting");
                return Err(Failure::new(message).context(format_args!("column {}", quoted(name))));
            }
            if !seen.insert(column.clone()) || at != id && *name == names[id] {
                let failure = Failure::new(format!("two columns are named {}", quoted(name)));
                return Err(failure.with_help("rename or remove one of them"));
            }
            let kind =
                options.types.iter().rfind(|typed| typed.column == *name).map(|typed| typed.kind);
            fields.push(Some((column, Values::new(name.clone(), kind, options.decimal))));
        }
        Ok(Self { header, id, fields })
    }

    /// A row's id and document.
    fn read(&mut self, cells: &[&str]) -> Result<(String, Json)> {
        let (found, width) = (cells.len(), self.header.len());
        if found < width || cells[width..].iter().any(|cell| !cell.trim().is_empty()) {
            let help = if found < width {
                "fill the row up with empty cells, or remove it if it is a note or a total"
            } else {
                "put quotes around a cell that holds the delimiter, or name the other columns"
            };
            let found = messages::some(found as u64, "cell");
            let failure = Failure::new(format!("the row has {found}, and the header {width}"));
            return Err(failure.with_help(help));
        }
        let id = cells[self.id];
        if id.trim().is_empty() {
            return Err(Failure::new(format!("the id in column {} is empty", self.id + 1)));
        }
        let mut filled = Vec::with_capacity(width);
        for (at, (field, cell)) in self.fields.iter_mut().zip(cells).enumerate() {
            match field {
                _ if cell.is_empty() => {}
                Some((column, values)) => {
                    let json = values.read(cell)?;
                    filled.push(Field { name: &values.name, keys: &column.0, json });
                }
                None if at == self.id || cell.trim().is_empty() => {}
                None => {
                    let message = format!("column {} has a value and no name", at + 1);
                    return Err(
                        Failure::new(message).with_help("name it in the header, or remove it")
                    );
                }
            }
        }
        Ok((Cell::text(id).into_owned(), document::assemble(&filled)?))
    }
}
