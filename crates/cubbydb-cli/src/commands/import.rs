//! `import`.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use cubbydb::Collection;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::input::{self, Position, Records};
use crate::output::progress;
use crate::target::{Json, Target};

#[derive(clap::Args)]
pub(crate) struct Import {
    /// The collection, such as forms/submissions
    #[arg(value_name = "PLUGIN/COLLECTION")]
    target: Target,
    /// JSON Lines or one JSON array, of {id, data} records [default: standard input]
    file: Option<PathBuf>,
    /// Read plain documents, each with its id in this field
    #[arg(long, value_name = "FIELD")]
    id_field: Option<String>,
}

/// What `export` writes. Any other key is refused, since it would be lost without a word.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Exported<'a> {
    #[serde(borrow)]
    id: &'a RawValue,
    data: Json,
}

impl Import {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        let collection = self.target.open(context).await?;
        let (reader, length) = match input::file(self.file.as_deref()) {
            Some(path) => open(path)
                .map_err(|cause| Failure::io(format_args!("read {}", path.display()), &cause))?,
            None => (Box::new(io::stdin()) as _, None),
        };
        let count = self.store(&collection, progress::bytes(length).wrap_read(reader)).await?;
        let sentence = format!("Imported {count} into {}", self.target);
        context.out.json_or(&json!({ "imported": count }), &sentence)
    }

    async fn store(&self, collection: &Collection<Json>, reader: impl Read) -> Result<u64> {
        let undone = |failure: Failure| failure.context("nothing was imported");
        // Only a failed commit can have an unknown outcome, and then no record is at fault.
        let locate = |error: cubbydb::Error| match error.item() {
            Some(tag) => undone(Failure::from(error).context(Position::from_tag(tag))),
            None => error.into(),
        };
        let mut records =
            Records::new(BufReader::with_capacity(64 * 1024, reader)).map_err(undone)?;
        let mut import = collection.import().await?;
        while let Some((position, record)) = records.next().map_err(undone)? {
            let (id, data) = self.split(record).map_err(|cause| undone(cause.context(position)))?;
            import.put(position.tag(), &id, &data).await.map_err(locate)?;
        }
        import.commit().await.map_err(locate)
    }

    /// A record's id and document.
    fn split(&self, record: Json) -> Result<(String, Json)> {
        if !record.get().starts_with('{') {
            return Err(Failure::new("a record must be an object"));
        }
        let Some(field) = &self.id_field else {
            let Exported { id, data } = serde_json::from_str(record.get()).map_err(|cause| {
                Failure::new(format!("the record is not {{id, data}}: {}", input::reason(&cause)))
                    .with_help(
                        "for plain documents, name the field that holds the id with --id-field",
                    )
            })?;
            return Ok((parse_id(id)?, data));
        };
        let fields: IndexMap<String, &RawValue> = serde_json::from_str(record.get())
            .map_err(|cause| Failure::new(format!("not valid JSON: {}", input::reason(&cause))))?;
        let id = fields.get(field);
        let id = id.ok_or_else(|| Failure::new(format!("the document has no field {field:?}")))?;
        Ok((parse_id(id)?, record))
    }
}

/// The file, and its length unless it is a pipe.
fn open(path: &Path) -> io::Result<(Box<dyn Read>, Option<u64>)> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    Ok((Box::new(file), metadata.is_file().then_some(metadata.len())))
}

/// A string, or the digits of an integer, which is what other databases' exports often hold.
fn parse_id(id: &RawValue) -> Result<String> {
    let text = id.get();
    if text.starts_with('"') {
        serde_json::from_str(text).map_err(|_| Failure::new("the id holds a lone surrogate"))
    } else if text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') {
        Ok(text.to_owned())
    } else {
        Err(Failure::new("the id must be a string or an integer"))
    }
}
