//! What it costs to enter documents into a word index, on SQLite.

use std::time::Instant;

use cubbydb::{Collection, Search, Store};
use cubbydb_bench::{ROUNDS, Result, compare, forms, heading, peak_memory, report};
use rusqlite::Connection;

use crate::fts5::Fts5;
use crate::notes::{self, Item, Note};

/// Writes leave marks that are merged later. An import merges all of them before it returns.
async fn merge(notes: &Collection<Note>) -> Result {
    notes.import().await?.commit().await?;
    Ok(())
}

/// A merge that fails is only logged, and would make the writes look cheap.
pub(crate) fn check_merged(path: &str) -> Result {
    let connection = Connection::open(path)?;
    let find = "SELECT name FROM sqlite_schema WHERE name GLOB 'cubby_s*_marks'";
    let marks: String = connection.query_row(find, [], |row| row.get(0))?;
    match connection.query_row(&format!("SELECT count(*) FROM {marks}"), [], |row| row.get(0))? {
        0_u32 => Ok(()),
        count => Err(format!("{count} marks were left unmerged").into()),
    }
}

/// Both sides hold the first `count` notes.
pub(crate) async fn beside(
    durability: &str,
    ours: &Collection<Note>,
    theirs: &Fts5,
    count: usize,
) -> Result {
    heading(&format!("SQLite, {durability} durability, with search"), "CubbyDB", "FTS5");
    let mut next = count;
    for (name, calls, size) in [("`put`", 500, 1), ("`putMany` of 1,000", 2, 1000)] {
        let first = next;
        next += (ROUNDS + 1) * calls * size;
        let new = notes::batch(first..next);
        let batches: Vec<&[Item]> = new.chunks(size).collect();
        let put = async |call: usize| {
            match batches[call] {
                [(id, note)] => ours.put(id, note).await?,
                many => ours.put_many(many.iter().map(|(id, note)| (id, note))).await?,
            }
            if (call + 1).is_multiple_of(calls) { merge(ours).await } else { Ok(()) }
        };
        let pair = compare(calls, put, async |call| theirs.put_many(batches[call]));
        report(&format!("{name}, {calls} to a round"), pair.await?);
    }
    println!(
        "\nCubbyDB's time includes bringing its word index fully up to date: each round ends with an \
         empty import, which merges every mark."
    );
    Ok(())
}

/// Declares a search over `count` stored notes.
pub(crate) async fn build(path: &str, count: usize) -> Result {
    let store = Store::open(path).await?;
    forms::import(&notes::install(&store, false).await?, count, notes::note).await?;
    let (before, start) = (peak_memory()?, Instant::now());
    let notes = notes::install(&store, true).await?;
    let took = start.elapsed();
    // A search would finish a build that the load had left undone, so it is timed and comes before the peak.
    let last = notes.search(Search::new(notes::note(count - 1).text)).await?;
    if last.items.first().map(|hit| &hit.id) != Some(&forms::id(count - 1)) {
        return Err("the last note was not found".into());
    }
    println!(
        "\nSQLite: {count} notes indexed in {took:.1?}, and a first search for 30 words in {:.1?}. \
         Peak memory: {:.0} MB, from {before:.0} MB after storing them.",
        start.elapsed() - took,
        peak_memory()?
    );
    Ok(store.close().await?)
}
