//! Lines of any length.

use std::io::{self, BufRead, Read};

use cubbydb::limits::MESSAGE_BYTES;

pub(crate) struct Lines<R> {
    reader: R,
    line: Vec<u8>,
    number: u64,
    /// Whether the end of the last line is still to be read.
    cut: bool,
}

impl<R: BufRead> Lines<R> {
    pub(crate) fn new(reader: R) -> Self {
        Self { reader, line: Vec::new(), number: 0, cut: false }
    }

    /// The next line that is not blank, without its ending, and its number.
    ///
    /// A line over [`MESSAGE_BYTES`] is cut just past that, and is given before the rest is read.
    pub(crate) fn next(&mut self) -> io::Result<Option<(u64, &[u8])>> {
        loop {
            if self.cut {
                self.reader.skip_until(b'\n')?;
            }
            self.line.clear();
            let mut bounded = self.reader.by_ref().take((MESSAGE_BYTES + "\r\n".len()) as u64);
            if bounded.read_until(b'\n', &mut self.line)? == 0 {
                return Ok(None);
            }
            self.number += 1;
            self.cut = self.line.pop_if(|byte| *byte == b'\n').is_none() && bounded.limit() == 0;
            self.line.pop_if(|byte| *byte == b'\r');
            if self.line.len() > MESSAGE_BYTES || !self.line.trim_ascii_start().is_empty() {
                return Ok(Some((self.number, &self.line)));
            }
        }
    }
}
