//! `export`.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use cubbydb::archive::Replacement;
use cubbydb::{Item, Query};
use futures_util::TryStreamExt;
use indicatif::ProgressBar;
use serde_json::json;

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::input;
use crate::output::progress;
use crate::target::{Json, Target};

#[derive(clap::Args)]
pub(crate) struct Export {
    /// The collection, such as forms/submissions
    #[arg(value_name = "PLUGIN/COLLECTION")]
    target: Target,
    /// The file to write, which is replaced only once the export is whole [default: standard output]
    file: Option<PathBuf>,
}

impl Export {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        if let Some(path) = input::file(self.file.as_deref()) {
            let count = self.save(context, path).await?;
            let sentence = format!("Exported {count} to {}", path.display());
            return context.out.json_or(&json!({ "exported": count }), &sentence);
        }
        let collection = self.target.open(context).await?;
        let out = &mut context.out;
        let bar = if out.is_terminal() { ProgressBar::hidden() } else { progress::documents() };
        each(&collection, bar, |item| out.json(item)).await.map(drop)
    }

    async fn save(&self, context: &mut Context, path: &Path) -> Result<u64> {
        let refuse = |cause| Failure::io(format_args!("write {}", path.display()), &cause);
        let replacement = Replacement::start(path).map_err(refuse)?;
        let collection = self.target.open(context).await?;
        let mut writer = BufWriter::with_capacity(64 * 1024, replacement);
        let count = each(&collection, progress::documents(), |item| {
            serde_json::to_writer(&mut writer, item).map_err(|cause| refuse(cause.into()))?;
            writer.write_all(b"\n").map_err(refuse)
        })
        .await?;
        let replacement = writer.into_inner().map_err(|failed| refuse(failed.into_error()))?;
        replacement.finish().map_err(refuse)?;
        Ok(count)
    }
}

/// Hands over every document in creation order, which an import then keeps, and counts them.
async fn each(
    collection: &cubbydb::Collection<Json>,
    bar: ProgressBar,
    mut write: impl FnMut(&Item<Json>) -> Result,
) -> Result<u64> {
    let mut items = collection.iterate(Query::new());
    while let Some(item) = items.try_next().await? {
        write(&item)?;
        bar.inc(1);
    }
    Ok(bar.position())
}
