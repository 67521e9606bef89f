//! `import`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use cubbydb::Collection;
use serde_json::json;

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::input::{self, Position, Reading, Records, Repeats};
use crate::output::{messages, progress};
use crate::target::{Json, Target};

#[derive(clap::Args)]
pub(crate) struct Import {
    /// The collection, such as forms/submissions
    #[arg(value_name = "PLUGIN/COLLECTION")]
    target: Target,
    /// CSV, or JSON records of {id, data}; it may be gzipped [default: standard input]
    file: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

impl Import {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        let collection = self.target.open(context).await?;
        let (reader, length) = match input::file(self.file.as_deref()) {
            Some(path) => open(path)
                .map_err(|cause| Failure::io(format_args!("read {}", path.display()), &cause))?,
            None => (Box::new(io::stdin()) as _, None),
        };
        let (count, warnings) = self.store(&collection, reader, progress::bytes(length)).await?;
        warnings.iter().for_each(|warning| messages::say(&format!("warning: {warning}")));
        let sentence = format!("Imported {count} into {}", self.target);
        context.out.json_or(&json!({ "imported": count }), &sentence)
    }

    /// Gives the number of records, and what to warn of.
    async fn store(
        &self,
        collection: &Collection<Json>,
        reader: Box<dyn Read>,
        bar: indicatif::ProgressBar,
    ) -> Result<(u64, Vec<String>)> {
        let undone = |failure: Failure| failure.context("nothing was imported");
        // Only a failed commit can have an unknown outcome, and then no record is at fault.
        let locate = |error: cubbydb::Error| match error.item() {
            Some(tag) => undone(Failure::from(error).context(Position::from_tag(tag))),
            None => error.into(),
        };
        let path = input::file(self.file.as_deref());
        let mut records =
            self.reading.start(Box::new(bar.wrap_read(reader)), path).map_err(undone)?;
        let mut next = records.next().map_err(undone)?;
        let loss = match &next {
            Some(record) if matches!(records, Records::Csv(_)) => {
                loss(collection, &records, &record.id).await
            }
            _ => None,
        };
        if let Some(loss) = loss.as_ref().filter(|_| messages::can_ask() && path.is_some()) {
            bar.suspend(|| messages::confirm(&format!("replace whole documents, and {loss}")))?;
        }
        let (mut import, mut repeats) = (collection.import().await?, Repeats::new());
        while let Some(record) = next {
            repeats.add(&record.id);
            import
                .put(record.position.tag(), &record.id, &record.document)
                .await
                .map_err(locate)?;
            next = records.next().map_err(undone)?;
        }
        let count = import.commit().await.map_err(locate)?;
        let loss = loss.map(|loss| format!("whole documents were replaced, and {loss}"));
        Ok((count, records.doubts().into_iter().chain(repeated(repeats)).chain(loss).collect()))
    }
}

/// A file of chosen columns looks like one that would change only those. Its first row tells that it is such a one.
async fn loss(collection: &Collection<Json>, records: &Records, id: &str) -> Option<String> {
    // The import itself reports a bad id, with its line.
    let field = records.lacks_column(&collection.get(id).await.ok()??)?;
    Some(format!("the file has no column for their field {field:?}"))
}

fn repeated(repeats: Repeats) -> Option<String> {
    match repeats.count() {
        Ok(0) => None,
        Ok(count) => Some(format!(
            "the input repeats ids, so {} replaced an earlier one",
            messages::some(count, "record")
        )),
        Err(cause) => Some(format!("cannot tell whether the input repeats ids: {cause}")),
    }
}

/// The file, and its length unless it is a pipe.
fn open(path: &Path) -> io::Result<(Box<dyn Read>, Option<u64>)> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    Ok((Box::new(file), metadata.is_file().then_some(metadata.len())))
}
