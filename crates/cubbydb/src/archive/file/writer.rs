//! A file as a sink.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{End, FirstLine, Line, Replacement, VERSION, blocking, cannot};
use crate::archive::stream::{Header, Part, Parts};
use crate::archive::{Stage, Transfer};
use crate::error::Result;

/// A backup that is not yet under its own name. Dropping it leaves no file.
pub(crate) struct Writer {
    path: PathBuf,
    lines: BufWriter<GzEncoder<Replacement>>,
    line: Vec<u8>,
    hash: Sha256,
    records: u64,
}

impl Writer {
    pub(crate) async fn start(path: &Path) -> Result<Self> {
        let path = path.to_owned();
        blocking(move || {
            let file = Replacement::start(&path).map_err(|cause| cannot("write", &path, &cause))?;
            // Higher levels take several times as long, for little.
            let lines =
                BufWriter::with_capacity(256 << 10, GzEncoder::new(file, Compression::new(3)));
            Ok(Self { path, lines, line: Vec::new(), hash: Sha256::new(), records: 0 })
        })
        .await
    }

    /// Writes all but the last line, and gives the number of records.
    pub(in crate::archive) async fn write(
        mut self,
        header: &Header,
        mut parts: Parts,
        transfer: &Transfer,
    ) -> Result<(Self, u64)> {
        let mut meter = transfer.meter(Stage::Copying, header.records);
        let first = FirstLine { cubbydb_backup: VERSION, header: header.clone() };
        blocking(move || {
            self.line(&first)?;
            while let Some(part) = parts.blocking_recv() {
                match part {
                    Part::Plugin(declared) => self.line(&Line::Plugin(declared))?,
                    Part::Collection(section) => self.line(&Line::Collection(section))?,
                    Part::Rows(rows) => {
                        rows.iter().try_for_each(|row| self.line(row))?;
                        meter.add(rows.len() as u64);
                    }
                }
            }
            self.records = meter.done();
            Ok((self, meter.done()))
        })
        .await
    }

    /// Ends the file and gives it its name.
    pub(crate) async fn finish(mut self) -> Result<()> {
        blocking(move || {
            self.line(&Line::End(End::new(self.records, self.hash.clone())))?;
            let compressed = self.lines.into_inner().map_err(io::IntoInnerError::into_error);
            let finished = compressed.and_then(GzEncoder::finish).and_then(Replacement::finish);
            finished.map_err(|cause| cannot("write", &self.path, &cause))
        })
        .await
    }

    fn line(&mut self, value: &impl Serialize) -> Result<()> {
        self.line.clear();
        let serialized = serde_json::to_writer(&mut self.line, value).map_err(io::Error::from);
        self.line.push(b'\n');
        self.hash.update(&self.line);
        let written = serialized.and_then(|()| self.lines.write_all(&self.line));
        written.map_err(|cause| cannot("write", &self.path, &cause))
    }
}
