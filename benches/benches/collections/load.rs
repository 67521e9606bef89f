//! A store under load: many plugins, many writers, many documents.

use std::time::Instant;

use cubbydb::{Query, Store};
use cubbydb_bench::forms::{self, DOCUMENTS, put};
use cubbydb_bench::{Result, compare, heading, peak_memory, report};
use futures_util::TryStreamExt;
use tokio::task::JoinSet;

pub(crate) async fn neighbours_and_writers(alone: &Store, crowded: &Store) -> Result {
    for neighbour in 0..100 {
        put(&forms::install(crowded, &format!("neighbour-{neighbour}")).await?, 0).await?;
    }
    let (alone, crowded) =
        (forms::install(alone, "forms").await?, forms::install(crowded, "forms").await?);
    forms::fill(&alone, DOCUMENTS).await?;
    forms::fill(&crowded, DOCUMENTS).await?;
    heading("SQLite, full durability", "Loaded", "Alone");

    let pair = compare(
        200,
        async |n| put(&crowded, DOCUMENTS + n).await,
        async |n| put(&alone, DOCUMENTS + n).await,
    );
    report("`put` beside 100 other plugins", pair.await?);

    const PUTS: usize = 640;
    let write = async |writers: usize, first: usize| {
        let mut tasks = JoinSet::new();
        for writer in 0..writers {
            let submissions = alone.clone();
            tasks.spawn(async move {
                for number in (first + writer..first + PUTS).step_by(writers) {
                    put(&submissions, number).await?;
                }
                Ok(())
            });
        }
        tasks.join_all().await.into_iter().collect::<Result>()
    };
    let first = |turn: usize| 2 * DOCUMENTS + turn * PUTS;
    let pair = compare(
        1,
        async |n| write(64, first(2 * n)).await,
        async |n| write(1, first(2 * n + 1)).await,
    );
    report("640 `put`s from 64 writers", pair.await?);
    Ok(())
}

pub(crate) async fn import_and_export(store: &Store) -> Result {
    let submissions = forms::install(store, "forms").await?;
    let start = Instant::now();
    forms::fill(&submissions, 10 * DOCUMENTS).await?;
    let imported = start.elapsed();
    let count =
        submissions.iterate(Query::new()).try_fold(0, async |count, _| Ok(count + 1)).await?;
    println!(
        "\n{count} documents imported in {imported:.1?} and read back in {:.1?}. Peak memory: {:.0} MB.",
        start.elapsed() - imported,
        peak_memory()?
    );
    Ok(())
}
