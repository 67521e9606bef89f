//! Reads files and pipes of any size in bounded memory.

mod csv;
mod format;
mod json;
mod lines;
mod position;
mod records;
mod repeats;
mod source;

use std::io::{self, BufRead, Read};
use std::path::Path;

use cubbydb::limits::MESSAGE_BYTES;

pub(crate) use self::format::Format;
pub(crate) use self::lines::Lines;
pub(crate) use self::position::Position;
use self::records::Record;
pub(crate) use self::records::{Reading, Records};
pub(crate) use self::repeats::Repeats;
use crate::failure::Failure;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The file that an optional `FILE` argument names. `-` stands for standard input or output.
pub(crate) fn file(argument: Option<&Path>) -> Option<&Path> {
    argument.filter(|path| *path != Path::new("-"))
}

/// Call this before anything else is read.
pub(crate) fn skip_byte_order_mark(reader: &mut impl BufRead) -> io::Result<()> {
    if reader.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
        reader.consume(BYTE_ORDER_MARK.len());
    }
    Ok(())
}

/// The text of an optional argument. Without it, or with `-`, that is standard input.
pub(crate) fn argument(given: Option<String>) -> Result<String, Failure> {
    given.filter(|text| text != "-").map_or_else(standard, Ok)
}

/// All of standard input, as one text.
pub(crate) fn standard() -> Result<String, Failure> {
    let (mut stdin, mut bytes) = (io::stdin().lock(), Vec::new());
    skip_byte_order_mark(&mut stdin).map_err(unreadable)?;
    stdin.take(MESSAGE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > MESSAGE_BYTES {
        return Err(too_large());
    }
    String::from_utf8(bytes).map_err(|_| not_utf8())
}

pub(crate) fn unreadable(cause: io::Error) -> Failure {
    Failure::io("read the input", &cause)
}

fn too_large() -> Failure {
    let mib = MESSAGE_BYTES >> 20;
    Failure::new(format!("over the limit of {MESSAGE_BYTES} bytes in a record ({mib} MiB)"))
}

fn not_utf8() -> Failure {
    Failure::new("the text is not UTF-8").with_help("save it as UTF-8")
}

/// The same for an import, which can read other encodings.
fn not_in_utf8() -> Failure {
    not_utf8().with_help("save it as UTF-8, or name its encoding, as in --encoding windows-1252")
}

/// A piece of the input, for a message.
fn quoted(text: &str) -> String {
    let shown: String = text.chars().take(60).collect();
    format!("{:?}", if shown.len() < text.len() { shown + "…" } else { shown })
}
