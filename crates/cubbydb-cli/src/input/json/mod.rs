//! JSON records: one after another, in one array, or in an array under a field.

mod record;
mod value;

use cubbydb::operator::Column;

use super::source::Source;
use super::{Position, Record};
use crate::failure::{Failure, Result};
use crate::target::Json;

pub(crate) struct Values {
    source: Source,
    id_field: Option<String>,
    /// How many objects are around the array, if the records are in one.
    array: Option<usize>,
    count: u64,
}

impl Values {
    pub(super) fn start(
        source: Source,
        list: Option<&str>,
        id_field: Option<String>,
    ) -> Result<Self> {
        let mut values = Self { source, id_field, array: None, count: 0 };
        let keys = list.map(|list| Column::read(list).0).unwrap_or_default();
        keys.iter().try_for_each(|key| values.enter(key))?;
        // A record is always an object, so a `[` here can only open the array of them all.
        if values.accept(b'[')? {
            values.array = Some(keys.len());
        } else if let Some(list) = list {
            return Err(Failure::new(format!("the field {list:?} is not an array")));
        }
        Ok(values)
    }

    pub(super) fn next(&mut self) -> Result<Option<Record>> {
        let more = match self.array {
            Some(depth) => self.has_element(depth)?,
            None => self.peek()?.is_some(),
        };
        if !more {
            return Ok(None);
        }
        self.count += 1;
        let element = if self.array.is_some() { self.count } else { 0 };
        let position = Position { line: self.source.line(), element };
        let alone = self.count == 1 && self.array.is_none();
        let record = value::read(&mut self.source, alone)
            .and_then(|record| record::split(record, self.id_field.as_deref(), alone));
        let (id, document) = record.map_err(|failure| failure.context(position))?;
        Ok(Some(Record { position, id, document }))
    }

    fn has_element(&mut self, depth: usize) -> Result<bool> {
        if self.accept(b']')? {
            return self.leave(depth).map(|()| false);
        }
        if self.count > 0 && !self.accept(b',')? && self.peek()?.is_some() {
            return Err(self.refuse("expected `,` or `]`"));
        }
        match self.peek()? {
            None => Err(self.refuse("the input ends before the array does")),
            Some(b']') => Err(self.refuse("a comma follows the last record")),
            Some(_) => Ok(true),
        }
    }

    /// Reads an object as far as the value of `key`.
    fn enter(&mut self, key: &str) -> Result {
        let mut more = self.accept(b'{')? && self.peek()? != Some(b'}');
        while more {
            if self.key()? == key {
                return Ok(());
            }
            self.value()?;
            more = self.accept(b',')?;
        }
        Err(Failure::new(format!("the input has no field {key:?} for --list")))
    }

    /// Reads the rest of the objects around the array, so that a file that was cut short is noticed.
    fn leave(&mut self, depth: usize) -> Result {
        for _ in 0..depth {
            while self.accept(b',')? {
                self.key()?;
                self.value()?;
            }
            if !self.accept(b'}')? {
                return Err(self.refuse("expected `,` or `}`"));
            }
        }
        match self.peek()? {
            Some(_) => Err(self.refuse("more follows the end of the array")),
            None => Ok(()),
        }
    }

    fn key(&mut self) -> Result<String> {
        match serde_json::from_str(self.value()?.get()) {
            Ok(key) if self.accept(b':')? => Ok(key),
            _ => Err(self.refuse("expected a key and `:`")),
        }
    }

    fn value(&mut self) -> Result<Json> {
        self.peek()?;
        let position = Position::line(self.source.line());
        value::read(&mut self.source, false).map_err(|failure| failure.context(position))
    }

    fn peek(&mut self) -> Result<Option<u8>> {
        self.source.skip(b" \t\r\n\x0c")
    }

    /// Reads past `sign` if it comes next.
    fn accept(&mut self, sign: u8) -> Result<bool> {
        let found = self.peek()? == Some(sign);
        self.source.consume(found.into());
        Ok(found)
    }

    fn refuse(&self, reason: &str) -> Failure {
        let place = match self.count {
            0 => String::new(),
            count => format!(" (after record {count})"),
        };
        Failure::new(format!("not valid JSON: {reason}{place}"))
            .context(Position::line(self.source.line()))
    }
}
