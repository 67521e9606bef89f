//! The tables that triggers keep, against the documents.

use super::{Check, Problem};
use crate::error::Result;
use crate::sql::BuiltIndex;
use crate::sql::read::Reads;
use crate::table::{BoundTable, Verdict};

/// The documents whose entries one statement compares.
const BATCH: usize = 2000;

pub(super) async fn compare(bound: &BoundTable, place: &str, check: &mut Check) -> Result<()> {
    let wrong = |what| {
        Problem::damaged_index(Some(place), format!("the {what} disagrees with the documents"))
    };
    for index in bound.table.indexes.iter().filter(|index| index.elements().is_some()) {
        if !has_its_entries(bound, index).await? {
            check.problems.push(wrong(index.declared().to_string()));
        }
    }
    for built in &bound.table.searches {
        match bound.verify_words(built).await? {
            Verdict::Sound => {}
            Verdict::Wrong => check.problems.push(wrong(built.search.to_string())),
            Verdict::Unknown => check.notes.push(format!(
                "{place}: the {} was not checked, since it is being built or updated",
                built.search
            )),
        }
    }
    Ok(())
}

async fn has_its_entries(bound: &BoundTable, index: &BuiltIndex) -> Result<bool> {
    let (backend, dialect) = (&bound.database.backend, bound.database.dialect);
    let (reads, mut after) =
        (Reads { dialect, table: &bound.table, name_indexes: false, now: None }, -i64::MAX);
    loop {
        let documents = backend.read(reads.sizes_after(after, BATCH)).await?;
        let Some(last) = documents.iter().last().map(|row| row.integer(0)).transpose()? else {
            return Ok(true);
        };
        if backend.read(reads.wrong_entry(index, after, last)).await?.len() > 0 {
            return Ok(false);
        }
        after = last;
    }
}
