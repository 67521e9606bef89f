//! The text of an import, and how far it has been read.

use std::io::{self, Cursor, Read};
use std::ops::Range;

use cubbydb::limits::MESSAGE_BYTES;
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::{BYTE_ORDER_MARK, unreadable};
use crate::failure::{Failure, Result};

const GZIP: &[u8] = b"\x1f\x8b";

pub(super) type Stream = Box<dyn Read>;

/// Unpacks and decodes. UTF-8 passes as it is, so that a bad byte is refused and not replaced.
pub(super) fn decoded(mut stream: Stream, encoding: Option<&'static Encoding>) -> Result<Stream> {
    stream = Box::new(Fused(Some(stream)));
    if look_ahead(&mut stream, GZIP.len())? == GZIP {
        stream = Box::new(Gzip(MultiGzDecoder::new(stream)));
    }
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(encoding.filter(|named| *named != UTF_8)).utf8_passthru(true).strip_bom(true);
    Ok(Box::new(decoder.build(stream)))
}

/// The next bytes, which stay in the stream.
pub(super) fn look_ahead(stream: &mut Stream, bytes: usize) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    stream.take(bytes as u64).read_to_end(&mut start).map_err(unreadable)?;
    let rest = std::mem::replace(stream, Box::new(io::empty()));
    *stream = Box::new(Cursor::new(start.clone()).chain(rest));
    Ok(start)
}

/// Stays at its end. A terminal ends its input once, and would wait if it were asked again.
struct Fused(Option<Stream>);

impl Read for Fused {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let amount = self.0.as_mut().map_or(Ok(0), |stream| stream.read(buffer))?;
        self.0.take_if(|_| amount == 0 && !buffer.is_empty());
        Ok(amount)
    }
}

/// Says in its errors that they are about gzip.
struct Gzip(MultiGzDecoder<Stream>);

impl Read for Gzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|cause| {
            io::Error::new(cause.kind(), format!("the gzip data is damaged or cut short ({cause})"))
        })
    }
}

/// Counts lines, whether they end in LF, CRLF or CR.
pub(super) struct Source {
    stream: Stream,
    buffer: Vec<u8>,
    unread: Range<usize>,
    line: u64,
    last: u8,
    /// Bytes that have been read since the last record.
    idle: usize,
}

impl Source {
    pub(super) fn new(stream: Stream) -> Self {
        Self { stream, buffer: vec![0; 256 * 1024], unread: 0..0, line: 1, last: 0, idle: 0 }
    }

    /// The line of the next byte.
    pub(super) fn line(&self) -> u64 {
        self.line
    }

    /// What has not been read yet: at least `wanted` bytes of it, unless the input ends before.
    pub(super) fn ahead(&mut self, wanted: usize) -> Result<&[u8]> {
        if self.unread.len() < wanted {
            self.buffer.copy_within(self.unread.clone(), 0);
            self.buffer.resize(self.buffer.len().max(wanted), 0);
            self.unread = 0..self.unread.len();
        }
        while self.unread.len() < wanted {
            match self.stream.read(&mut self.buffer[self.unread.end..]) {
                Ok(0) => break,
                Ok(amount) => self.unread.end += amount,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(unreadable(cause)),
            }
        }
        Ok(&self.buffer[self.unread.clone()])
    }

    /// Moves past some of the bytes that [`ahead`](Self::ahead) gave.
    pub(super) fn consume(&mut self, amount: usize) {
        for &byte in &self.buffer[self.unread.start..][..amount] {
            if byte == b'\r' || byte == b'\n' && self.last != b'\r' {
                self.line += 1;
            }
            self.last = byte;
        }
        self.idle += amount;
        self.unread.start += amount;
    }

    /// Reads past `blanks` and past the byte-order marks of files that were joined, and shows the
    /// byte that comes next.
    pub(super) fn skip(&mut self, blanks: &[u8]) -> Result<Option<u8>> {
        loop {
            if self.idle > MESSAGE_BYTES {
                let mib = MESSAGE_BYTES >> 20;
                return Err(Failure::new(format!("over the limit of {mib} MiB without a record")));
            }
            let buffer = self.ahead(BYTE_ORDER_MARK.len())?;
            let length = match buffer.iter().take_while(|byte| blanks.contains(byte)).count() {
                0 if buffer.starts_with(BYTE_ORDER_MARK) => BYTE_ORDER_MARK.len(),
                0 => return Ok(buffer.first().copied()),
                length => length,
            };
            self.consume(length);
        }
    }

    /// Says that what has been read so far was of use.
    pub(super) fn found_record(&mut self) {
        self.idle = 0;
    }
}
