//! A table of documents with a stored `tsvector` under a GIN index, and fresh statistics.

use cubbydb_bench::Result;
use tokio_postgres::{Client, Statement};

use crate::notes::Item;
use crate::search::{PAGE, Words};

const TABLE: &str = "CREATE TABLE notes (
    seq bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, id text NOT NULL UNIQUE, data text NOT NULL,
    words tsvector GENERATED ALWAYS AS (to_tsvector('simple', data::json ->> 'text')) STORED)";

pub(crate) struct Gin {
    client: Client,
    ranked: Statement,
}

impl Gin {
    pub(crate) async fn create(url: &str, items: &[Item]) -> Result<Self> {
        let client = cubbydb_bench::postgres::connect(url).await?;
        client.batch_execute(TABLE).await?;
        let insert = "INSERT INTO notes (id, data) \
                      SELECT value ->> 0, value ->> 1 FROM json_array_elements($1::text::json)";
        client.execute(insert, &[&serde_json::to_string(items)?]).await?;
        client.batch_execute("CREATE INDEX ON notes USING gin (words)").await?;
        cubbydb_bench::postgres::settle(&client).await?;
        // In `FROM`, the query is parsed once and not for each row.
        let sql = format!(
            "SELECT id, data FROM notes, to_tsquery('simple', $1) AS wanted WHERE words @@ wanted \
             ORDER BY ts_rank(words, wanted) DESC, seq DESC LIMIT {PAGE}"
        );
        Ok(Self { ranked: client.prepare(&sql).await?, client })
    }

    pub(crate) async fn ranked(&self, words: &Words) -> Result<Vec<Item>> {
        let rows = self.client.query(&self.ranked, &[&words.joined(" & ", " | ")]).await?;
        rows.iter().map(|row| Ok((row.get(0), serde_json::from_str(row.get(1))?))).collect()
    }
}
