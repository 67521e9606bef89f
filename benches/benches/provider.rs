//! The host's keys on SQLite: beside a plain key-value table, at ten times the size, and in a sweep.
//!
//! Sections: `sweep`, `calls` and `list`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

use cubbydb::{ManualClock, Options, StorageProvider, Store};
use cubbydb_bench::forms::scatter;
use cubbydb_bench::{Result, compare, heading, peak_memory, report, selected};
use rusqlite::{Connection, OptionalExtension};

const KEYS: usize = 100_000;

#[tokio::main]
async fn main() -> Result {
    let folder = cubbydb_bench::Folder::new(env!("CARGO_TARGET_TMPDIR"))?;
    let path = |name: &str| folder.path(name);

    // First, while the peak is still its own.
    if selected("sweep") {
        sweep(&path("sweep.db")).await?;
    }
    if selected("calls") {
        for durability in ["full", "normal"] {
            calls(&path(durability), durability).await?;
        }
    }
    if selected("list") {
        list(&path("large.db"), &path("small.db")).await?;
    }
    Ok(())
}

/// Keys are written in no order, as random ids are.
fn key(namespace: &str, number: usize) -> String {
    format!("{namespace}:sess_{:016x}", (number as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15))
}

fn value(number: usize) -> String {
    format!(
        r#"{{"id":"sess_{number}","userId":"user_{}","channelId":"webchat","taint":"PUBLIC","createdAt":"2026-01-29T10:23:45.000Z","title":"{}"}}"#,
        number % 1000,
        "What the conversation is about. ".repeat(3),
    )
}

/// A new store with `count` keys in each namespace. They go in by SQL, with one commit and with a
/// small cache, so that this neither takes minutes nor raises the peak of memory.
async fn filled(path: &str, namespaces: &[&str], count: usize) -> Result {
    Store::open(path).await?.close().await?;
    let connection = Connection::open(path)?;
    connection.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN")?;
    let mut insert =
        connection.prepare("INSERT INTO cubby_c0 (id, data) VALUES (?, json_quote(?))")?;
    for number in 0..count {
        for namespace in namespaces {
            insert.execute((key(namespace, number), value(number)))?;
        }
    }
    connection.execute_batch("COMMIT")?;
    Ok(std::fs::File::open(path)?.sync_all()?)
}

async fn calls(path: &str, durability: &str) -> Result {
    filled(path, &["sessions"], KEYS).await?;
    let ours = Store::open(&format!("{path}?durability={durability}")).await?.provider();
    let plain = Connection::open(format!("{path}-plain"))?;
    plain.execute_batch(&format!(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = {durability}; PRAGMA cache_size = -65536;
         PRAGMA wal_autocheckpoint = 16000; CREATE TABLE kv (key TEXT PRIMARY KEY, value TEXT NOT NULL)"
    ))?;
    let set = |key: String, value: String| -> Result<usize> {
        let sql =
            "INSERT INTO kv VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value";
        Ok(plain.prepare_cached(sql)?.execute((key, value))?)
    };
    let get = |key: String| -> Result<Option<String>> {
        let mut get = plain.prepare_cached("SELECT value FROM kv WHERE key = ?")?;
        Ok(get.query_row([key], |row| row.get(0)).optional()?)
    };
    plain.execute_batch("BEGIN")?;
    (0..KEYS).try_for_each(|number| set(key("sessions", number), value(number)).map(drop))?;
    plain.execute_batch("COMMIT; PRAGMA wal_checkpoint(TRUNCATE)")?;

    heading(&format!("Host keys, {durability} durability"), "CubbyDB", "By hand");
    let stored = |call| key("sessions", scatter(call) % KEYS);
    let pair = compare(
        2000,
        async |n| Ok(ours.get(&stored(n)).await?.ok_or("absent")?),
        async |n| Ok(get(stored(n))?.ok_or("absent")?),
    );
    report("`get`", pair.await?);
    let new = |call| key("sessions", KEYS + call);
    for (name, key) in [("an existing", &stored as &dyn Fn(usize) -> String), ("a new", &new)] {
        let pair = compare(
            500,
            async |n| Ok(ours.set(&key(n), &value(n)).await?),
            async |n| set(key(n), value(n)),
        );
        report(&format!("`set` of {name} key"), pair.await?);
    }
    Ok(())
}

async fn list(large: &str, small: &str) -> Result {
    let open = async |path, count| -> Result<_> {
        filled(path, &["sessions"], count - 100).await?;
        let provider = Store::open(path).await?.provider();
        for number in 0..100 {
            provider.set(&key("sessions:sess_8", number), &value(number)).await?;
        }
        Ok(provider)
    };
    let hundred = async |provider: &Arc<dyn StorageProvider>| -> Result<_> {
        let keys = provider.list("sessions:sess_8:").await?;
        if keys.len() == 100 { Ok(keys) } else { Err("not 100 keys".into()) }
    };
    let (large, small) = (open(large, 10 * KEYS).await?, open(small, KEYS).await?);
    heading("Host keys", "Among 1,000,000", "Among 100,000");
    let pair = compare(500, async |_| hundred(&large).await, async |_| hundred(&small).await);
    report("`list` of 100", pair.await?);
    Ok(())
}

/// Half a million sessions and their taint levels, all too old.
async fn sweep(path: &str) -> Result {
    filled(path, &["sessions", "taint"], 5 * KEYS).await?;
    let later = SystemTime::now() + Duration::from_secs(31 * 24 * 60 * 60);
    let store =
        Store::open_with(path, Options::new().clock(ManualClock::new(later.into()))).await?;
    let done = Arc::new(AtomicBool::new(false));
    let writer = tokio::spawn(write_until(store.provider(), Arc::clone(&done)));
    let start = Instant::now();
    let removed = store.sweep().await?.removed;
    let took = start.elapsed();
    done.store(true, Relaxed);
    let mut waits = writer.await??;
    if removed != 10 * KEYS as u64 {
        return Err(format!("the sweep removed {removed} keys").into());
    }
    waits.sort_unstable();
    let at = |percent: usize| waits[(waits.len() - 1) * percent / 100];
    println!("\n| A sweep of 1,000,000 keys | Measured |\n|---|--:|");
    println!("| Time | {took:.1?} |");
    println!("| Peak memory of the process | {:.0} MB |", peak_memory()?);
    println!("| A writer's median, of {} writes | {:.1?} |", waits.len(), at(50));
    println!("| Its 99th percentile | {:.1?} |", at(99));
    println!("| Its longest | {:.1?} |", at(100));
    Ok(())
}

/// The time that each write took. They are a millisecond apart.
async fn write_until(
    provider: Arc<dyn StorageProvider>,
    done: Arc<AtomicBool>,
) -> Result<Vec<Duration>> {
    let mut waits = Vec::new();
    while waits.is_empty() || !done.load(Relaxed) {
        let (number, start) = (waits.len(), Instant::now());
        provider.set(&key("skills", number), &value(number)).await?;
        waits.push(start.elapsed());
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    Ok(waits)
}
