//! The rows of CSV, as cells of text.
//!
//! The `csv` crate's own reader has no bound on a row, and takes a quote that is never closed for a
//! cell that holds the rest of the file. So this drives that crate's parser, a cell at a time.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use cubbydb::limits::MESSAGE_BYTES;

use crate::failure::{Failure, Result};
use crate::input::source::Source;
use crate::input::{Position, not_in_utf8, too_large};

/// Cells in a row: as many as a spreadsheet has.
const CELLS: usize = 16_384;
const QUOTE: u8 = b'"';
const QUOTING: &str =
    "a cell that starts with a quote must end with one, and doubles those inside it";

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub(super) delimiter: u8,
    /// Whether spaces follow each delimiter, as in `a, b`.
    pub(super) padded: bool,
}

#[derive(Default)]
pub(super) struct Row {
    pub(super) line: u64,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// The first cell whose quotes do not pair up, from 1.
    misquoted: Option<usize>,
}

impl Row {
    /// Every cell, well-formed or not.
    pub(super) fn raw(&self) -> impl Iterator<Item = &[u8]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.bytes[start..end])
    }

    /// How many cells hold more than white space.
    pub(super) fn filled(&self) -> usize {
        self.raw().filter(|cell| !cell.trim_ascii().is_empty()).count()
    }

    pub(super) fn cells(&self) -> Result<Vec<&str>> {
        if let Some(cell) = self.misquoted {
            let message = format!("the quote that opens cell {cell} is not closed at its end");
            return Err(Failure::new(message).with_help(QUOTING));
        }
        self.raw().map(|cell| str::from_utf8(cell).map_err(|_| not_in_utf8())).collect()
    }
}

pub(super) struct Rows {
    pub(super) source: Source,
    parser: Reader,
    padded: bool,
    unquoted: Box<[u8]>,
}

impl Rows {
    pub(super) fn new(source: Source, Dialect { delimiter, padded }: Dialect) -> Self {
        let parser = ReaderBuilder::new().delimiter(delimiter).build();
        Self { source, parser, padded, unquoted: vec![0; 16 * 1024].into() }
    }

    /// Reads the next row that is not empty into `row`, unless the input has ended.
    pub(super) fn next(&mut self, row: &mut Row) -> Result<bool> {
        while self.source.skip(b"\r\n")?.is_some() {
            row.bytes.clear();
            row.ends.clear();
            let position = Position::line(self.source.line());
            (row.line, row.misquoted) = (position.line, None);
            while self.cell(row).map_err(|failure| failure.context(position))? {}
            if row.filled() > 0 || row.misquoted.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Adds a cell to the row, and says whether another follows.
    fn cell(&mut self, row: &mut Row) -> Result<bool> {
        if row.ends.len() == CELLS {
            return Err(Failure::new(format!("over the limit of {CELLS} cells in a row")));
        }
        if self.padded {
            self.source.skip(b" ")?;
        }
        let quoted = self.source.ahead(1)?.first() == Some(&QUOTE);
        // The length and the last byte of the cell as it is written, without what ends it.
        let (start, mut length, mut last) = (row.bytes.len(), 0, None);
        let more = loop {
            let input = self.source.ahead(1)?;
            let (result, read, written) = self.parser.read_field(input, &mut self.unquoted);
            let more = match result {
                ReadFieldResult::Field { record_end } => Some(!record_end),
                ReadFieldResult::End => Some(false),
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => None,
            };
            let own = &input[..read.saturating_sub(more.is_some().into())];
            (length, last) = (length + own.len(), own.last().copied().or(last));
            self.source.consume(read);
            if row.bytes.len() + written > MESSAGE_BYTES {
                let help = "look there for a quote that is never closed";
                return Err(if quoted { too_large().with_help(help) } else { too_large() });
            }
            row.bytes.extend_from_slice(&self.unquoted[..written]);
            if let Some(more) = more {
                break more;
            }
        };
        row.ends.push(row.bytes.len());
        if quoted {
            let cell = &row.bytes[start..];
            let doubled = cell.iter().filter(|&&byte| byte == QUOTE).count();
            if last != Some(QUOTE) || length != cell.len() + doubled + 2 {
                row.misquoted.get_or_insert(row.ends.len());
            }
        }
        Ok(more)
    }
}
