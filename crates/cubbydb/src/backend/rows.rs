//! The rows that a statement gives, with all their text in one buffer.

use std::ops::Range;

use crate::error::{Error, Result};

#[derive(Debug, Clone)]
enum Cell {
    Null,
    Integer(i64),
    Double(f64),
    Text(Range<usize>),
}

#[derive(Debug, Default)]
pub(crate) struct Rows {
    text: String,
    cells: Vec<Cell>,
    count: usize,
}

impl Rows {
    pub(super) fn push_null(&mut self) {
        self.cells.push(Cell::Null);
    }

    pub(super) fn push_integer(&mut self, integer: i64) {
        self.cells.push(Cell::Integer(integer));
    }

    pub(super) fn push_double(&mut self, double: f64) {
        self.cells.push(Cell::Double(double));
    }

    /// The result of a counted statement.
    pub(super) fn push_count(&mut self, count: u64) {
        self.push_integer(count.try_into().unwrap_or(i64::MAX));
        self.end_row();
    }

    pub(super) fn push_text(&mut self, text: &str) {
        let start = self.text.len();
        self.text.push_str(text);
        self.cells.push(Cell::Text(start..self.text.len()));
    }

    /// Ends a row. Every row has the same number of cells.
    pub(super) fn end_row(&mut self) {
        self.count += 1;
    }

    /// Adds the rows of `other` until there are `enough`.
    #[cfg(feature = "d1")]
    pub(super) fn extend(&mut self, other: &Rows, enough: impl Fn(&Rows) -> bool) {
        for row in other.iter() {
            if enough(self) {
                return;
            }
            for cell in row.cells {
                match cell {
                    Cell::Text(range) => self.push_text(&row.text[range.clone()]),
                    other => self.cells.push(other.clone()),
                }
            }
            self.end_row();
        }
    }

    /// The error for a value that no cell can hold.
    pub(super) fn bad_value() -> Error {
        Error::corrupt("a column holds neither a number nor UTF-8 text")
    }

    pub(crate) fn len(&self) -> usize {
        self.count
    }

    /// The bytes of text in all rows.
    pub(crate) fn bytes(&self) -> usize {
        self.text.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Row<'_>> {
        let width = self.cells.len().checked_div(self.count).unwrap_or(0).max(1);
        self.cells.chunks(width).map(|cells| Row { text: &self.text, cells })
    }

    pub(crate) fn first(&self) -> Option<Row<'_>> {
        self.iter().next()
    }

    /// The row of a statement that always gives one.
    pub(crate) fn only(&self) -> Result<Row<'_>> {
        self.first().ok_or_else(Self::missing)
    }

    pub(crate) fn missing() -> Error {
        Error::corrupt("a row is missing")
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Row<'a> {
    text: &'a str,
    cells: &'a [Cell],
}

impl<'a> Row<'a> {
    pub(crate) fn is_null(self, column: usize) -> bool {
        matches!(self.cells.get(column), Some(Cell::Null))
    }

    pub(crate) fn integer(self, column: usize) -> Result<i64> {
        match self.cells.get(column) {
            Some(Cell::Integer(integer)) => Ok(*integer),
            _ => Err(Error::corrupt("a column does not hold an integer")),
        }
    }

    /// The double nearest to a number, which may come as text. SQLite has null for NaN.
    pub(crate) fn double(self, column: usize) -> Result<f64> {
        match self.cells.get(column) {
            Some(Cell::Double(double)) => Ok(*double),
            Some(Cell::Integer(integer)) => Ok(*integer as f64),
            Some(Cell::Null) => Ok(f64::NAN),
            _ => self.text(column)?.parse().map_err(|_| Rows::bad_value()),
        }
    }

    pub(crate) fn text(self, column: usize) -> Result<&'a str> {
        match self.cells.get(column) {
            Some(Cell::Text(range)) => Ok(&self.text[range.clone()]),
            _ => Err(Error::corrupt("a column does not hold text")),
        }
    }
}
