//! A table of the store as a provider, on any database.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::{StreamExt, stream};

use super::{PAGE_RECORDS, Pages, Record, Removal, StorageProvider};
use crate::backend::{Effort, Read, Row, Rows, Statement};
use crate::clock::Timestamp;
use crate::database::Database;
use crate::error::{Error, Quoted, Result};
use crate::json::Document;
use crate::key::{Key, KeyRange};
use crate::limits;
use crate::sql::Table;
use crate::sql::catalog::HOST_TABLE;
use crate::sql::read::Reads;
use crate::sql::upkeep::Upkeep;
use crate::sql::write::Writes;
use crate::write::Step;

const STAMP: &str = "id, revision, updated_at, seq";
const RECORD: &str = "id, revision, updated_at, seq, data";

pub(crate) struct SqlProvider {
    database: Arc<Database>,
    table: Table,
    /// Records that have expired by this moment are left out.
    as_of: Option<Timestamp>,
}

impl SqlProvider {
    /// The host's keys. Each value is stored as a JSON string, which every database can hold.
    pub(crate) fn host(database: &Arc<Database>) -> Self {
        Self { database: Arc::clone(database), table: HOST_TABLE, as_of: None }
    }

    /// A plugin's table, whose values are its documents' JSON.
    pub(crate) fn documents(database: &Arc<Database>, table: Table) -> Self {
        Self { database: Arc::clone(database), table, as_of: None }
    }

    pub(crate) fn at_time(self, moment: Timestamp) -> Self {
        Self { as_of: Some(moment), ..self }
    }

    fn encode(&self, value: &str) -> Result<Document> {
        if self.table == HOST_TABLE {
            return Ok(Document::string(value));
        }
        Document::new(
            serde_json::from_str::<&serde_json::value::RawValue>(value).map_err(Error::corrupt)?,
        )
    }

    fn decode(&self, key: &str, data: &str) -> Result<String> {
        if self.table != HOST_TABLE {
            return Ok(data.to_owned());
        }
        serde_json::from_str(data).map_err(|_| {
            Error::corrupt(format_args!("the value of {} is not a JSON string", Quoted(key)))
        })
    }

    fn to_record(&self, row: Row<'_>, value: bool) -> Result<Record> {
        let (key, written_at) = (row.text(0)?, Timestamp::from_millis(row.integer(2)?));
        Ok(Record {
            value: value.then(|| self.decode(key, row.text(4)?)),
            sequence: row.integer(3)?,
            ..Record::versioned(key, row.text(1)?, Some(written_at))
        })
    }

    fn reads(&self) -> Reads<'_> {
        let now = self.as_of.map(Timestamp::as_millis);
        Reads { dialect: self.database.dialect, table: &self.table, name_indexes: false, now }
    }

    fn upkeep(&self) -> Upkeep<'_> {
        Upkeep { dialect: self.database.dialect, table: &self.table }
    }

    async fn read(&self, read: Read) -> Result<Rows> {
        Ok(self.database.backend.read(read).await?)
    }

    /// Gives the ids that the statements return.
    async fn write(&self, statements: Vec<Statement>) -> Result<Vec<String>> {
        let results = self.database.backend.write(statements).await?.unwrap_or_default();
        ids(results.iter().flat_map(Rows::iter))
    }

    async fn apply(&self, step: Step) -> Result<()> {
        let (dialect, now) = (self.database.dialect, self.database.now());
        // The host's keys never expire.
        let statements =
            Writes { renews: false, ..Writes::new(dialect, &self.table, now) }.statements(&step);
        Ok(self.database.backend.write(statements).await.map(drop)?)
    }
}

fn ids<'a>(rows: impl Iterator<Item = Row<'a>>) -> Result<Vec<String>> {
    rows.map(|row| row.text(0).map(str::to_owned)).collect()
}

#[async_trait]
impl StorageProvider for SqlProvider {
    async fn get(&self, key: &str) -> Result<Option<String>> {
        let rows = self.read(self.reads().one("data", &Key::new(key)?)).await?;
        rows.first().map(|row| self.decode(key, row.text(0)?)).transpose()
    }

    async fn set(&self, key: &str, value: &str) -> Result<()> {
        self.apply(Step::put(key, self.encode(value)?, None)?).await
    }

    async fn delete(&self, key: &str) -> Result<()> {
        self.apply(Step::Delete(vec![Key::new(key)?])).await
    }

    async fn list(&self, prefix: &str) -> Result<Vec<String>> {
        self.list_page(prefix, None, usize::MAX).await
    }

    async fn clear(&self) -> Result<()> {
        self.write(vec![self.upkeep().clear()]).await.map(drop)
    }

    async fn list_page(
        &self,
        prefix: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<String>> {
        let read = self.reads().id_range("id", &KeyRange::new(prefix, after), Some(limit));
        ids(self.read(read).await?.iter())
    }

    async fn record(&self, key: &str) -> Result<Option<Record>> {
        let rows = self.read(self.reads().one(RECORD, &Key::new(key)?)).await?;
        rows.first().map(|row| self.to_record(row, true)).transpose()
    }

    fn scan<'a>(&'a self, prefix: &'a str, values: bool) -> Pages<'a> {
        let pages = stream::try_unfold(None, move |after: Option<String>| async move {
            let range = KeyRange::new(prefix, after.as_deref());
            let columns = if values { RECORD } else { STAMP };
            let read = self.reads().id_range(columns, &range, Some(PAGE_RECORDS));
            let read = Read { max_bytes: limits::PAGE_BYTES, effort: Effort::Large, ..read };
            let rows = self.read(read).await?;
            let page: Vec<_> =
                rows.iter().map(|row| self.to_record(row, values)).collect::<Result<_>>()?;
            Ok(page.last().map(|last| last.key.clone()).map(|last| (page, Some(last))))
        });
        pages.boxed()
    }

    async fn existing(&self, keys: &[String]) -> Result<Vec<String>> {
        let keys: Vec<_> = keys.iter().map(|key| Key::new(key)).collect::<Result<_>>()?;
        ids(self.read(self.upkeep().existing(&keys)).await?.iter())
    }

    async fn delete_unchanged(&self, removals: &[Removal]) -> Result<Vec<String>> {
        let conditions: Vec<_> = removals
            .iter()
            .map(|r| (&*r.record.key, &*r.record.version, r.unless.as_deref()))
            .collect();
        let mut removed = Vec::new();
        for statement in self.upkeep().delete_unchanged(&conditions) {
            removed.append(&mut self.write(vec![statement]).await?);
        }
        if !removed.is_empty() {
            self.database.backend.catch_up().await?;
        }
        Ok(removed)
    }

    async fn replace_unchanged(&self, record: &Record, value: &str) -> Result<bool> {
        let replace = self.upkeep().replace(&record.key, &record.version, &self.encode(value)?);
        Ok(!self.write(vec![replace]).await?.is_empty())
    }
}
