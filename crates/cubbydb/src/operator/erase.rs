//! Deletes every record that holds some text, and then what the store would still keep of it.

use futures_util::TryStreamExt;
use serde::Serialize;

use super::Operator;
use super::find::Place;
use super::needle::Needle;
use crate::error::{Error, ErrorKind, Result};
use crate::provider::Removal;
use crate::sql::inspect;
use crate::table::BoundTable;
use crate::upkeep::foreign_tables;

/// How often a table is gone through while its records keep changing.
const PASSES: usize = 5;

/// What an erasure did.
#[derive(Debug, Clone, Serialize)]
pub struct Erasure {
    /// The records that it deleted.
    pub erased: u64,
    /// Where the text may still be.
    pub notes: Vec<String>,
}

impl Operator {
    /// Deletes what [`find`](Self::find) would give now. It tells `progress` how many more records it has
    /// read. One that is cut short has deleted some, and is finished by running it again.
    ///
    /// On SQLite it ends with a compaction, for which writers wait.
    pub async fn erase(&self, text: &str, mut progress: impl FnMut(u64) + Send) -> Result<Erasure> {
        let (needle, mut erased, mut notes) = (Needle::new(text)?, 0, Vec::new());
        for place in self.places().await? {
            let (deleted, unreadable) = clear(&place, &needle, &mut progress).await?;
            erased += deleted;
            if unreadable > 0 {
                notes.push(format!(
                    "{unreadable} values could not be decrypted, and were not searched"
                ));
            }
        }
        let context = |error: Error| {
            let error = error.context("the records are deleted, but traces of them remain");
            error.with_suggestion("erase the same text again")
        };
        notes.extend(self.remove_traces(&needle).await.map_err(context)?);
        Ok(Erasure { erased, notes })
    }

    /// Also those of records that were changed or deleted earlier. Gives what is out of its reach.
    async fn remove_traces(&self, needle: &Needle) -> Result<Vec<String>> {
        let database = self.database();
        self.0.sweep_expired().await?;
        let catalog = database.catalog(None).await?;
        for (owner, name, table) in catalog.tables().collect::<Vec<_>>() {
            let bound = BoundTable::new(database, owner, name, table.clone(), None).of_operator();
            bound.forget_words().await?;
            bound.forget_deletions_of(|id| needle.in_text(id).is_some()).await?;
        }
        let mut notes = Vec::from_iter(database.dialect.keeps_deleted().map(str::to_owned));
        if notes.is_empty() {
            if let Some([exist, remove]) = database.dialect.samples()
                && database.backend.read(inspect::query(exist.to_owned())).await?.len() > 0
            {
                database.backend.write(vec![remove.to_owned().into()]).await.map(drop)?;
            }
            self.0.compact().await?;
        }
        if database.host.provider.is_some() {
            notes.push(
                "the host's keys have a backend of their own, which may keep old values".into(),
            );
        }
        let names = foreign_tables(&*database.backend, database.dialect).await?.join(", ");
        if !names.is_empty() {
            notes.push(format!("other programs' tables in the file were not searched: {names}"));
        }
        Ok(notes)
    }
}

/// Gives how many records it deleted, and how many it could not read. One that is written between being
/// read and being deleted is looked at again, since it may no longer hold the text.
async fn clear(
    place: &Place,
    needle: &Needle,
    progress: &mut (impl FnMut(u64) + Send),
) -> Result<(u64, u64)> {
    let mut deleted = 0;
    for _ in 0..PASSES {
        let (mut pages, mut has_missed, mut unreadable) = (place.records.scan("", true), false, 0);
        while let Some(page) = pages.try_next().await? {
            let (findings, holders) = place.examine(needle, page);
            let removals = Vec::from_iter(holders.into_iter().map(|it| Removal::new(it, None)));
            let removed = place.records.delete_unchanged(&removals).await?.len();
            (deleted, unreadable) = (deleted + removed as u64, unreadable + findings.unreadable);
            has_missed |= removed < removals.len();
            progress(findings.examined);
        }
        if !has_missed {
            return Ok((deleted, unreadable));
        }
    }
    let error = Error::new(ErrorKind::Unavailable, "records that hold the text keep being written");
    Err(error.with_suggestion("stop what writes them, and erase the same text again"))
}
