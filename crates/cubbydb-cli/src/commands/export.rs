//! `export`.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use cubbydb::Query;
use cubbydb::archive::Replacement;
use cubbydb::operator::{self, Chunk};
use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use indicatif::ProgressBar;
use serde_json::json;

use super::query::{Columns, Matches};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::input::{self, Format};
use crate::output::progress;

#[derive(clap::Args)]
pub(crate) struct Export {
    #[command(flatten)]
    pub(super) matches: Matches,
    /// The file to write, which is replaced only once the export is whole [default: standard output]
    file: Option<PathBuf>,
    #[command(flatten)]
    columns: Columns,
    /// The kind of file [default: csv or tsv if FILE ends so, otherwise jsonl]
    #[arg(long, value_enum)]
    format: Option<Format>,
}

type Chunks = BoxStream<'static, cubbydb::Result<Chunk>>;

impl Export {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        if let Some(path) = input::file(self.file.as_deref()) {
            let count = self.save(context, path).await?;
            let sentence = format!("Exported {count} to {}", path.display());
            return context.out.json_or(&json!({ "exported": count }), &sentence);
        }
        let chunks = self.start(context).await?;
        let out = &mut context.out;
        let bar = if out.is_terminal() { ProgressBar::hidden() } else { progress::documents() };
        // A byte-order mark is for spreadsheets, and a terminal may draw it.
        let unwanted: &[char] = if out.is_terminal() { &['\u{feff}'] } else { &[] };
        let show = |bytes: &[u8]| {
            out.text(String::from_utf8_lossy(bytes).trim_start_matches(unwanted), true)
        };
        each(chunks, bar, show).await.map(drop)
    }

    /// The documents come in creation order, which an import then keeps.
    async fn start(&self, context: &mut Context) -> Result<Chunks> {
        let (query, selection) =
            (Query::new().filter(self.matches.filter()?), self.columns.selection()?);
        let format = match self.format.or(self.file.as_deref().map(Format::of)) {
            None | Some(Format::Json) => operator::Format::JsonLines,
            Some(Format::Csv) => operator::Format::Csv,
            Some(Format::Tsv) => operator::Format::Tsv,
        };
        Ok(self.matches.open(context).await?.export(query, selection, format))
    }

    async fn save(&self, context: &mut Context, path: &Path) -> Result<u64> {
        let refuse = |cause| Failure::io(format_args!("write {}", path.display()), &cause);
        let replacement = Replacement::start(path).map_err(refuse)?;
        let chunks = self.start(context).await?;
        let mut writer = BufWriter::with_capacity(64 * 1024, replacement);
        let count =
            each(chunks, progress::documents(), |bytes| writer.write_all(bytes).map_err(refuse))
                .await?;
        let replacement = writer.into_inner().map_err(|failed| refuse(failed.into_error()))?;
        replacement.finish().map_err(refuse)?;
        Ok(count)
    }
}

/// Hands over each part of the file, and counts the documents.
async fn each(
    mut chunks: Chunks,
    bar: ProgressBar,
    mut write: impl FnMut(&[u8]) -> Result,
) -> Result<u64> {
    while let Some(chunk) = chunks.try_next().await? {
        write(&chunk.bytes)?;
        bar.inc(chunk.documents);
    }
    Ok(bar.position())
}
