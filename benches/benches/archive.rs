//! Backup, restore and copy, at two sizes. Each runs in a process of its own, whose peak of memory
//! is therefore its own too.
//!
//! Sections: `archive`, and `archive-postgres` for the copy.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use cubbydb::archive::{self, Backup, Transfer};
use cubbydb::{Options, Store};
use cubbydb_bench::forms::{self, DOCUMENTS};
use cubbydb_bench::postgres::schema_for;
use cubbydb_bench::{Pair, Result, heading, peak_memory, report, selected};

const ORDERS: &str = "CUBBYDB_BENCH_STEP";
const SIZES: [usize; 2] = [10 * DOCUMENTS, 2 * DOCUMENTS];

/// A step's time, the peak of its memory in MB, and the longest wait of a writer beside it.
type Measured = (Duration, f64, Option<Duration>);

#[tokio::main]
async fn main() -> Result {
    if let Ok(orders) = std::env::var(ORDERS) {
        let [step, from, to]: [String; 3] = serde_json::from_str(&orders)?;
        println!("{}", serde_json::to_string(&perform(&step, &from, &to).await?)?);
        return Ok(());
    }
    if !selected("archive") && !selected("archive-postgres") {
        return Ok(());
    }
    let folder = cubbydb_bench::Folder::new(env!("CARGO_TARGET_TMPDIR"))?;
    let mut rows = Vec::new();
    for size in SIZES {
        let [source, file, target] =
            ["db", "cubby", "new"].map(|end| folder.path(&format!("{size}.{end}")));
        let mut row = vec![
            ("`putMany`, 10,000 at a time", apart("fill", &size.to_string(), &source)?),
            ("backup", apart("backup", &source, &file)?),
            ("restore", apart("restore", &file, &target)?),
        ];
        if let Some(url) = schema_for("archive-postgres").await? {
            row.push(("copy to PostgreSQL", apart("copy", &source, &url)?));
        }
        rows.push(row);
    }

    println!(
        "\n| From SQLite | 1,000,000 documents | 200,000 | Ratio for each document | Peak memory |"
    );
    println!("|---|--:|--:|--:|--:|");
    for ((name, (large, memory, _)), (_, (small, ..))) in rows[0].iter().zip(&rows[1]) {
        let growth = large.div_duration_f64(*small) * SIZES[1] as f64 / SIZES[0] as f64;
        println!("| {name} | {large:.1?} | {small:.1?} | {growth:.2} | {memory:.0} MB |");
    }
    let [(_, fill), (_, backup), (_, restore), ..] = rows[0][..] else { return Ok(()) };
    heading("1,000,000 documents", "Restore", "`putMany`");
    report("time", Pair { subject: restore.0, reference: fill.0 });
    println!("\nDuring the backup, a writer waited {:.1?} at most.", backup.2.unwrap_or_default());
    Ok(())
}

fn apart(step: &str, from: &str, to: &str) -> Result<Measured> {
    let orders = serde_json::to_string(&[step, from, to])?;
    let mut child = Command::new(std::env::current_exe()?);
    let output = child.env(ORDERS, orders).stderr(std::io::stderr()).output()?;
    Ok(serde_json::from_slice(&output.stdout)?)
}

async fn perform(step: &str, from: &str, to: &str) -> Result<Measured> {
    let (start, transfer, mut wait) = (Instant::now(), Transfer::new(), None);
    let target = async || Store::open_with(to, Options::new().receiving(true)).await;
    match step {
        "fill" => {
            let store = Store::open(to).await?;
            let submissions = forms::install(&store, "forms").await?;
            for first in (0..from.parse()?).step_by(10_000) {
                submissions.put_many(forms::batch(first..first + 10_000)).await?;
            }
            store.close().await?;
        }
        "backup" => {
            let (store, done) = (Store::open(from).await?, Arc::new(AtomicBool::new(false)));
            let writer = tokio::spawn(write_until(store.clone(), Arc::clone(&done)));
            archive::backup(&store, to, &transfer).await?;
            done.store(true, Relaxed);
            wait = Some(writer.await??);
        }
        "restore" => {
            let target = target().await?;
            archive::restore(&Backup::open(from).await?, &target, &transfer).await?;
            target.close().await?;
        }
        _ => drop(archive::copy(&Store::open(from).await?, &target().await?, &transfer).await?),
    }
    Ok((start.elapsed(), peak_memory()?, wait))
}

/// Writes every 10 ms, and gives the longest that one took.
async fn write_until(store: Store, done: Arc<AtomicBool>) -> Result<Duration> {
    let mut longest = Duration::ZERO;
    while !done.load(Relaxed) {
        let start = Instant::now();
        store.provider().set("skills:pulse", "x").await?;
        longest = longest.max(start.elapsed());
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    Ok(longest)
}
