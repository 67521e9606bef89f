//! CSV. The header comes first but is known last, so the rows wait in a temporary file. Reading the
//! documents twice instead would miss a field that one of them gained in between.

use std::cell::RefCell;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Seek, Write};

use csv::{ByteRecord, Reader, ReaderBuilder, Terminator, Writer, WriterBuilder};
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};

use super::Chunk;
use super::layout::Layout;
use crate::error::{Error, ErrorKind, Result};
use crate::operator::Json;
use crate::plugin::Item;

/// Without it, Excel reads UTF-8 in the system's own encoding.
const BYTE_ORDER_MARK: &str = "\u{feff}";
/// The bytes after which a chunk ends with its row.
const CHUNK_BYTES: usize = 64 * 1024;

type Items = BoxStream<'static, Result<Item<Json>>>;

enum Stage {
    Start(Items, Layout),
    Gathering(Items, Layout, Box<Writer<File>>),
    Writing(Box<Rows>),
}

pub(super) fn chunks(
    items: Items,
    layout: Layout,
    delimiter: u8,
) -> BoxStream<'static, Result<Chunk>> {
    stream::try_unfold(Stage::Start(items, layout), move |stage| stage.next(delimiter)).boxed()
}

impl Stage {
    async fn next(self, delimiter: u8) -> Result<Option<(Chunk, Self)>> {
        match self {
            Self::Start(items, layout) => {
                let file = tempfile::tempfile().map_err(no_room)?;
                let waiting = WriterBuilder::new().flexible(true).from_writer(file);
                Ok(Some((Chunk::default(), Self::Gathering(items, layout, Box::new(waiting)))))
            }
            Self::Gathering(mut items, mut layout, mut waiting) => {
                let Some(item) = items.try_next().await? else {
                    let rows = Rows::start(&layout, *waiting, delimiter).map_err(no_room)?;
                    return Ok(Some((Chunk::default(), Self::Writing(Box::new(rows)))));
                };
                let row = layout.row(&item).map_err(Error::corrupt)?;
                waiting.write_record(row.iter().map(|cell| cell.as_bytes())).map_err(no_room)?;
                let read = Chunk { bytes: Vec::new(), documents: 1 };
                Ok(Some((read, Self::Gathering(items, layout, waiting))))
            }
            Self::Writing(mut rows) => {
                let bytes = rows.next().map_err(no_room)?;
                Ok((!bytes.is_empty())
                    .then(|| (Chunk { bytes, documents: 0 }, Self::Writing(rows))))
            }
        }
    }
}

/// The rows that have waited, each of which is filled up to the header's width.
struct Rows {
    waiting: Reader<File>,
    width: usize,
    writer: Writer<Written>,
}

impl Rows {
    fn start(layout: &Layout, waiting: Writer<File>, delimiter: u8) -> io::Result<Self> {
        let mut file = waiting.into_inner().map_err(|failed| failed.into_error())?;
        file.rewind()?;
        let waiting = ReaderBuilder::new().has_headers(false).flexible(true).from_reader(file);
        let mut writer = WriterBuilder::new()
            .delimiter(delimiter)
            .terminator(Terminator::CRLF)
            // This only puts quotes around cells with a semicolon, at which a spreadsheet may split too.
            .comment(Some(b';'))
            .from_writer(Written(RefCell::new(BYTE_ORDER_MARK.into())));
        writer.write_record(layout.header().map(|name| name.into_owned()))?;
        Ok(Self { waiting, width: layout.header().len(), writer })
    }

    /// Some whole rows, and nothing at the end.
    fn next(&mut self) -> io::Result<Vec<u8>> {
        let mut row = ByteRecord::new();
        while self.writer.get_ref().0.borrow().len() < CHUNK_BYTES
            && self.waiting.read_byte_record(&mut row)?
        {
            (row.len()..self.width).for_each(|_| row.push_field(b""));
            self.writer.write_byte_record(&row)?;
        }
        self.writer.flush()?;
        Ok(self.writer.get_ref().0.take())
    }
}

/// Bytes that can be taken from a [`Writer`], which lends only a shared reference to them.
struct Written(RefCell<Vec<u8>>);

impl Write for Written {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.get_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn no_room(cause: impl Display) -> Error {
    let message = format!("cannot keep the export's rows in a temporary file: {cause}");
    Error::new(ErrorKind::Unavailable, message)
        .with_suggestion("set TMPDIR to a folder that has room for the export")
}
