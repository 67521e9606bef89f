//! The elements of one JSON array, a record at a time, however it is laid out.

use std::io::{BufRead, Read};

use cubbydb::limits::MESSAGE_BYTES;
use serde::Deserialize;

use super::{Position, not_utf8, reason, too_large, unreadable};
use crate::failure::{Failure, Result};
use crate::target::Json;

pub(crate) struct Elements<R> {
    reader: R,
    line: u64,
    count: u64,
}

impl<R: BufRead> Elements<R> {
    /// `reader` is just past the opening bracket, on `line`.
    pub(super) fn new(reader: R, line: u64) -> Self {
        Self { reader, line, count: 0 }
    }

    pub(super) fn next(&mut self) -> Result<Option<(Position, Json)>> {
        match self.peek()? {
            Some(b']') => return self.end().map(|()| None),
            Some(b',') if self.count > 0 => self.reader.consume(1),
            Some(_) if self.count > 0 => return Err(self.refuse("expected `,` or `]`")),
            _ => {}
        }
        match self.peek()? {
            None => Err(self.refuse("the input ends before the array does")),
            Some(b']') => Err(self.refuse("a comma follows the last record")),
            Some(_) => self.element().map(Some),
        }
    }

    fn element(&mut self) -> Result<(Position, Json)> {
        self.count += 1;
        let position = Position { line: self.line, element: self.count };
        // The parser reads nothing past an object's closing brace. It does past a number, which is
        // no record and so ends the import.
        let mut bounded = self.reader.by_ref().take(MESSAGE_BYTES as u64);
        let cause =
            match Json::deserialize(&mut serde_json::Deserializer::from_reader(&mut bounded)) {
                Ok(record) => {
                    self.line += record.get().matches('\n').count() as u64;
                    return Ok((position, record));
                }
                Err(cause) => cause,
            };
        Err(match reason(&cause).as_str() {
            _ if cause.is_io() => unreadable(cause.into()),
            _ if bounded.limit() == 0 => too_large().context(position),
            "invalid unicode code point" => not_utf8().context(position),
            reason => {
                // A raw line break in a string is reported at column 0 of the line after it.
                let lines = cause.line().saturating_sub(1 + usize::from(cause.column() == 0));
                let position = Position { line: self.line + lines as u64, ..position };
                Failure::new(format!("not valid JSON: {reason}")).context(position)
            }
        })
    }

    fn end(&mut self) -> Result {
        self.reader.consume(1);
        match self.peek()? {
            Some(_) => Err(self.refuse("more follows the end of the array")),
            None => Ok(()),
        }
    }

    fn peek(&mut self) -> Result<Option<u8>> {
        skip_space(&mut self.reader, &mut self.line)
    }

    fn refuse(&self, reason: &str) -> Failure {
        let place = match self.count {
            0 => String::new(),
            count => format!(" (after record {count})"),
        };
        Failure::new(format!("not valid JSON: {reason}{place}")).context(Position::line(self.line))
    }
}

/// Reads past white space, counting its lines, and shows the byte that comes next.
pub(super) fn skip_space(reader: &mut impl BufRead, line: &mut u64) -> Result<Option<u8>> {
    loop {
        match reader.fill_buf().map_err(unreadable)?.first() {
            Some(b'\n') => *line += 1,
            Some(b' ' | b'\t' | b'\r') => {}
            next => return Ok(next.copied()),
        }
        reader.consume(1);
    }
}
