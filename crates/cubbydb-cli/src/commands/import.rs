//! `import`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use cubbydb::Collection;
use serde_json::json;

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::input::{self, Position, Reading, Repeats};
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
        let reader = Box::new(progress::bytes(length).wrap_read(reader));
        let (count, warnings) = self.store(&collection, reader).await?;
        warnings.iter().for_each(|warning| messages::say(&format!("warning: {warning}")));
        let sentence = format!("Imported {count} into {}", self.target);
        context.out.json_or(&json!({ "imported": count }), &sentence)
    }

    /// Gives the number of records, and what to warn of.
    async fn store(
        &self,
        collection: &Collection<Json>,
        reader: Box<dyn Read>,
    ) -> Result<(u64, Vec<String>)> {
        let undone = |failure: Failure| failure.context("nothing was imported");
        // Only a failed commit can have an unknown outcome, and then no record is at fault.
        let locate = |error: cubbydb::Error| match error.item() {
            Some(tag) => undone(Failure::from(error).context(Position::from_tag(tag))),
            None => error.into(),
        };
        let path = input::file(self.file.as_deref());
        let mut records = self.reading.start(reader, path).map_err(undone)?;
        let (mut import, mut repeats) = (collection.import().await?, Repeats::new());
        while let Some(record) = records.next().map_err(undone)? {
            repeats.add(&record.id);
            import
                .put(record.position.tag(), &record.id, &record.document)
                .await
                .map_err(locate)?;
        }
        let count = import.commit().await.map_err(locate)?;
        Ok((count, records.doubts().into_iter().chain(repeated(repeats)).collect()))
    }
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
