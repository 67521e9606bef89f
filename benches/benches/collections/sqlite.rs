//! The baseline on rusqlite, with the store's own settings for the log, syncing and the cache.

use cubbydb_bench::Result;
use cubbydb_bench::forms::Submission;
use rusqlite::{Connection, OptionalExtension, Row, params};

use crate::baseline::{self, Baseline, COLUMNS, INDEXES, Item, REPLACE};

pub(crate) struct Typed {
    connection: Connection,
    get: String,
    put: String,
    review: String,
}

impl Typed {
    pub(crate) fn create(path: &str, durability: &str) -> Result<Self> {
        let connection = Connection::open(path)?;
        connection.execute_batch(&cubbydb_bench::sqlite_settings(durability))?;
        connection.execute_batch(
            "CREATE TABLE submissions (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, form_id TEXT,
               status TEXT, created_at TEXT, score INTEGER, email TEXT, subject TEXT, message TEXT,
               review_count INTEGER)"
        )?;
        for (number, columns) in INDEXES.iter().enumerate() {
            connection
                .execute_batch(&format!("CREATE INDEX by_{number} ON submissions ({columns})"))?;
        }
        Ok(Self {
            connection,
            get: format!("SELECT {COLUMNS} FROM submissions WHERE id = ?"),
            put: format!(
                "INSERT INTO submissions ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) {REPLACE}"
            ),
            review: baseline::review("?", "?"),
        })
    }
}

fn item(row: &Row<'_>) -> rusqlite::Result<Item> {
    let submission = Submission {
        form_id: row.get(1)?,
        status: row.get(2)?,
        created_at: row.get(3)?,
        score: row.get(4)?,
        email: row.get(5)?,
        subject: row.get(6)?,
        message: row.get(7)?,
        review_count: row.get(8)?,
    };
    Ok((row.get(0)?, submission))
}

impl Baseline for Typed {
    async fn get(&mut self, id: &str) -> Result<Option<Item>> {
        Ok(self.connection.prepare_cached(&self.get)?.query_row([id], item).optional()?)
    }

    async fn put_many(&mut self, items: &[Item]) -> Result {
        let transaction =
            (items.len() > 1).then(|| self.connection.unchecked_transaction()).transpose()?;
        let mut put = self.connection.prepare_cached(&self.put)?;
        for (id, s) in items {
            put.execute(params![
                id,
                s.form_id,
                s.status,
                s.created_at,
                s.score,
                s.email,
                s.subject,
                s.message,
                s.review_count
            ])?;
        }
        Ok(transaction.map_or(Ok(()), |transaction| transaction.commit())?)
    }

    async fn review(&mut self, id: &str, status: &str) -> Result<Option<Item>> {
        // Reading to the end commits, and lets the log be checkpointed.
        let mut review = self.connection.prepare_cached(&self.review)?;
        Ok(review.query_map([status, id], item)?.last().transpose()?)
    }

    async fn count(&mut self, status: &str) -> Result<u64> {
        let mut count =
            self.connection.prepare_cached("SELECT count(*) FROM submissions WHERE status = ?")?;
        Ok(count.query_row([status], |row| row.get::<_, u32>(0))?.into())
    }

    async fn delete_scored(&mut self) -> Result<u64> {
        Ok(self.connection.execute(baseline::DELETE_SCORED, [])? as u64)
    }

    async fn page(&mut self, sql: &str) -> Result<Vec<Item>> {
        Ok(self
            .connection
            .prepare_cached(sql)?
            .query_map([], item)?
            .collect::<rusqlite::Result<_>>()?)
    }
}
