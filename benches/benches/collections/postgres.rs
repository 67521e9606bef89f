//! The baseline on tokio-postgres: one connection, prepared statements and fresh statistics.

use std::collections::HashMap;

use cubbydb_bench::Result;
use cubbydb_bench::forms::Submission;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Row, Statement};

use crate::baseline::{self, Baseline, COLUMNS, INDEXES, Item, REPLACE};

pub(crate) struct Typed {
    client: Client,
    prepared: HashMap<String, Statement>,
    get: String,
    put: String,
    put_many: String,
    review: String,
}

impl Typed {
    pub(crate) async fn create(url: &str) -> Result<Self> {
        let client = cubbydb_bench::postgres::connect(url).await?;
        let text = "text COLLATE \"C\"";
        let table = format!(
            "CREATE TABLE submissions (seq bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
               id {text} NOT NULL UNIQUE, form_id {text}, status {text}, created_at {text}, score bigint,
               email {text}, subject text, message text, review_count bigint)"
        );
        client.batch_execute(&table).await?;
        for columns in INDEXES {
            client.batch_execute(&format!("CREATE INDEX ON submissions ({columns}, seq)")).await?;
        }
        let insert = |rows| format!("INSERT INTO submissions ({COLUMNS}) {rows} {REPLACE}");
        Ok(Self {
            client,
            prepared: HashMap::new(),
            get: format!("SELECT {COLUMNS} FROM submissions WHERE id = $1"),
            put: insert("VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)"),
            put_many: insert(
                "SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::bigint[],
                   $6::text[], $7::text[], $8::text[], $9::bigint[])",
            ),
            review: baseline::review("$1", "$2"),
        })
    }

    async fn run(&mut self, sql: &str, values: &[&(dyn ToSql + Sync)]) -> Result<Vec<Row>> {
        if !self.prepared.contains_key(sql) {
            self.prepared.insert(sql.to_owned(), self.client.prepare(sql).await?);
        }
        Ok(self.client.query(&self.prepared[sql], values).await?)
    }
}

fn item(row: &Row) -> Item {
    let submission = Submission {
        form_id: row.get(1),
        status: row.get(2),
        created_at: row.get(3),
        score: row.get(4),
        email: row.get(5),
        subject: row.get(6),
        message: row.get(7),
        review_count: row.get(8),
    };
    (row.get(0), submission)
}

impl Baseline for Typed {
    async fn get(&mut self, id: &str) -> Result<Option<Item>> {
        Ok(self.run(&self.get.clone(), &[&id]).await?.first().map(item))
    }

    async fn put_many(&mut self, items: &[Item]) -> Result {
        if let [(id, s)] = items {
            let values: [&(dyn ToSql + Sync); _] = [
                id,
                &s.form_id,
                &s.status,
                &s.created_at,
                &s.score,
                &s.email,
                &s.subject,
                &s.message,
                &s.review_count,
            ];
            return self.run(&self.put.clone(), &values).await.map(drop);
        }
        let texts = |text: fn(&Item) -> &String| items.iter().map(text).collect::<Vec<_>>();
        let numbers = |number: fn(&Item) -> i64| items.iter().map(number).collect::<Vec<_>>();
        let columns: [&(dyn ToSql + Sync); _] = [
            &texts(|(id, _)| id),
            &texts(|(_, s)| &s.form_id),
            &texts(|(_, s)| &s.status),
            &texts(|(_, s)| &s.created_at),
            &numbers(|(_, s)| s.score),
            &texts(|(_, s)| &s.email),
            &texts(|(_, s)| &s.subject),
            &texts(|(_, s)| &s.message),
            &numbers(|(_, s)| s.review_count),
        ];
        self.run(&self.put_many.clone(), &columns).await.map(drop)
    }

    async fn settle(&mut self) -> Result {
        cubbydb_bench::postgres::settle(&self.client).await
    }

    async fn review(&mut self, id: &str, status: &str) -> Result<Option<Item>> {
        Ok(self.run(&self.review.clone(), &[&status, &id]).await?.first().map(item))
    }

    async fn count(&mut self, status: &str) -> Result<u64> {
        let rows =
            self.run("SELECT count(*) FROM submissions WHERE status = $1", &[&status]).await?;
        Ok(rows[0].get::<_, i64>(0).try_into()?)
    }

    async fn delete_scored(&mut self) -> Result<u64> {
        Ok(self.client.execute(baseline::DELETE_SCORED, &[]).await?)
    }

    async fn page(&mut self, sql: &str) -> Result<Vec<Item>> {
        Ok(self.run(sql, &[]).await?.iter().map(item).collect())
    }
}
