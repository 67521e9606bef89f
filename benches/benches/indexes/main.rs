//! Terms beside top-level fields, and text search beside each database's own.
//!
//! Sections: `terms`, `search` and `search-million`. The variable `DOCUMENTS` sets their size.

mod fts5;
mod notes;
mod search;
mod terms;
mod tsvector;
mod writes;

use cubbydb::Store;
use cubbydb_bench::postgres::schema_for;
use cubbydb_bench::{Folder, Result, forms, selected};

#[tokio::main]
async fn main() -> Result {
    let count = std::env::var("DOCUMENTS").map_or(Ok(forms::DOCUMENTS), |text| text.parse())?;
    let folder = Folder::new(env!("CARGO_TARGET_TMPDIR"))?;

    // First, while the peak is still its own.
    if selected("search-million") {
        writes::build(&folder.path("million.db"), 10 * count).await?;
    }
    if selected("terms") {
        terms::pages("SQLite", &Store::open(&folder.path("terms.db")).await?, count).await?;
    }
    if let Some(url) = schema_for("terms").await? {
        terms::pages("PostgreSQL", &Store::open(&url).await?, count).await?;
    }
    if selected("search") {
        let stored = notes::batch(0..count);
        for durability in ["full", "normal"] {
            let path = folder.path(&format!("{durability}.db"));
            let store = Store::open(&format!("{path}?durability={durability}")).await?;
            let ours = notes::filled(&store, count).await?;
            let theirs = fts5::Fts5::create(&format!("{path}.fts5"), durability)?;
            theirs.put_many(&stored)?;
            if durability == "full" {
                let ranked = async |words: &search::Words| theirs.ranked(words);
                search::beside(["SQLite", "FTS5"], &ours, &stored, ranked).await?;
            }
            writes::beside(durability, &ours, &theirs, count).await?;
            writes::check_merged(&path)?;
        }
        if let Some(url) = schema_for("search").await? {
            let ours = notes::filled(&Store::open(&url).await?, count).await?;
            let theirs = tsvector::Gin::create(&url, &stored).await?;
            let ranked = async |words: &search::Words| theirs.ranked(words).await;
            search::beside(["PostgreSQL", "GIN and `ts_rank`"], &ours, &stored, ranked).await?;
        }
    }
    Ok(())
}
