//! The records of an import: JSON Lines, or the elements of one JSON array.

use std::fmt;
use std::io::BufRead;

use super::array::{Elements, skip_space};
use super::{Lines, not_utf8, reason, skip_byte_order_mark, text, unreadable};
use crate::failure::{Failure, Result};
use crate::target::Json;

/// Where a record starts. An array may be all on one line, so its records are numbered too.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub(super) line: u64,
    /// From 1, and 0 outside an array.
    pub(super) element: u64,
}

impl Position {
    pub(super) fn line(line: u64) -> Self {
        Self { line, element: 0 }
    }

    /// Both numbers in the one that an import keeps for each record.
    pub(crate) fn tag(self) -> u64 {
        let [line, element] = [self.line, self.element].map(|n| n.min(u32::MAX.into()));
        element << 32 | line
    }

    pub(crate) fn from_tag(tag: u64) -> Self {
        Self { line: tag & u64::from(u32::MAX), element: tag >> 32 }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.element {
            0 => write!(f, "line {}", self.line),
            element => write!(f, "line {}, record {element}", self.line),
        }
    }
}

pub(crate) enum Records<R> {
    Lines(Lines<R>),
    Array(Elements<R>),
}

impl<R: BufRead> Records<R> {
    /// A record is always an object, so a `[` at the start can only open the array of them all.
    pub(crate) fn new(mut reader: R) -> Result<Self> {
        skip_byte_order_mark(&mut reader).map_err(unreadable)?;
        let mut line = 1;
        match skip_space(&mut reader, &mut line)? {
            Some(b'[') => {
                reader.consume(1);
                Ok(Self::Array(Elements::new(reader, line)))
            }
            Some(0xFE | 0xFF) => Err(not_utf8()),
            _ => Ok(Self::Lines(Lines::new(reader, line))),
        }
    }

    /// The next record, which is well-formed JSON.
    pub(crate) fn next(&mut self) -> Result<Option<(Position, Json)>> {
        let lines = match self {
            Self::Array(elements) => return elements.next(),
            Self::Lines(lines) => lines,
        };
        let Some((number, line)) = lines.next().map_err(unreadable)? else { return Ok(None) };
        let position = Position::line(number);
        let record = text(line).and_then(|line| {
            serde_json::from_str(line).map_err(|cause| {
                Failure::new(format!("not valid JSON: {}", reason(&cause)))
                    .with_help("the input must be one JSON object a line, or one JSON array")
            })
        });
        Ok(Some((position, record.map_err(|failure| failure.context(position))?)))
    }
}
