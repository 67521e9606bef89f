//! Collections beside hand-written SQL on typed columns, and beside themselves at a larger size.
//!
//! Sections: `sqlite`, `sqlite-normal`, `sqlite-size`, `sqlite-load`, `sqlite-memory`,
//! `sqlite-bulk`, `postgres`, `postgres-size` and `postgres-bulk`.

mod baseline;
mod bulk;
mod calls;
mod load;
mod postgres;
mod shapes;
mod sqlite;

use cubbydb::Store;
use cubbydb_bench::postgres::schema_for;
use cubbydb_bench::{Result, selected};

#[tokio::main]
async fn main() -> Result {
    let folder = cubbydb_bench::Folder::new(env!("CARGO_TARGET_TMPDIR"))?;
    let path = |name: &str| folder.path(name);

    // First, while the peak is still its own.
    if selected("sqlite-memory") {
        load::import_and_export(&Store::open(&path("import.db")).await?).await?;
    }
    for (section, durability) in [("sqlite", "full"), ("sqlite-normal", "normal")] {
        if selected(section) {
            let store =
                Store::open(&path(&format!("{section}.db?durability={durability}"))).await?;
            let typed = sqlite::Typed::create(&path(&format!("{section}-typed.db")), durability)?;
            let title = format!("SQLite, {durability} durability");
            calls::beside(&title, &store, typed).await?;
        }
    }
    if selected("sqlite-size") {
        shapes::at_ten_times("SQLite", &Store::open(&path("size.db")).await?).await?;
    }
    if selected("sqlite-load") {
        let (alone, crowded) =
            (Store::open(&path("alone.db")).await?, Store::open(&path("crowded.db")).await?);
        load::neighbours_and_writers(&alone, &crowded).await?;
    }
    if selected("sqlite-bulk") {
        let typed = sqlite::Typed::create(&path("bulk-typed.db"), "full")?;
        bulk::beside("SQLite", &Store::open(&path("bulk.db")).await?, typed).await?;
        bulk::quota("SQLite", &path("quota.db")).await?;
    }
    if let Some(url) = schema_for("postgres").await? {
        let (store, typed) = (Store::open(&url).await?, postgres::Typed::create(&url).await?);
        calls::beside("PostgreSQL", &store, typed).await?;
    }
    if let Some(url) = schema_for("postgres-size").await? {
        shapes::at_ten_times("PostgreSQL", &Store::open(&url).await?).await?;
    }
    if let Some(url) = schema_for("postgres-bulk").await? {
        let (store, typed) = (Store::open(&url).await?, postgres::Typed::create(&url).await?);
        bulk::beside("PostgreSQL", &store, typed).await?;
        bulk::quota("PostgreSQL", &url).await?;
    }
    Ok(())
}
