//! A table of the store as a provider, on any database.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::{StreamExt, stream};
use indexmap::{IndexMap, IndexSet};

use super::{BoundTable, Route, apply};
use crate::backend::{Effort, Read, Row, Rows, Statement};
use crate::catalog::{HOST_TABLE, Owner, TableName};
use crate::clock::Timestamp;
use crate::database::Database;
use crate::error::{Error, Quoted, Result};
use crate::json::Document;
use crate::key::{Key, KeyRange};
use crate::limits;
use crate::provider::{
    PAGE_RECORDS, Pages, Paging, Record, Removal, StorageProvider, TRIES, check_read, out_of_tries,
};
use crate::sql::Table;
use crate::sql::read::Reads;
use crate::sql::upkeep::Upkeep;
use crate::write::{Put, Step};

const STAMP: &str = "id, revision, updated_at, seq";
const RECORD: &str = "id, revision, updated_at, seq, data";

pub(crate) struct SqlProvider {
    bound: BoundTable,
    /// Records that have expired by this moment are left out.
    as_of: Option<Timestamp>,
}

impl SqlProvider {
    pub(crate) fn host(database: &Arc<Database>) -> Self {
        Self::of(database, &Owner::Host, &TableName::Kv, &HOST_TABLE)
    }

    /// A plugin's values are its documents' JSON. Each of the host's is stored as a JSON string, which
    /// every database can hold.
    pub(crate) fn of(
        database: &Arc<Database>,
        owner: &Owner,
        name: &TableName,
        table: &Table,
    ) -> Self {
        Self { bound: BoundTable::new(database, owner, name, table.clone(), None), as_of: None }
    }

    pub(crate) fn at_time(self, moment: Timestamp) -> Self {
        Self { as_of: Some(moment), ..self }
    }

    #[cfg(feature = "operator")]
    pub(crate) fn of_operator(self) -> Self {
        Self { bound: self.bound.of_operator(), ..self }
    }

    fn encode(&self, value: &str) -> Result<Document> {
        if self.bound.owner == Owner::Host {
            return Ok(Document::string(value));
        }
        Document::new(
            serde_json::from_str::<&serde_json::value::RawValue>(value).map_err(Error::corrupt)?,
        )
    }

    fn decode(&self, key: &str, data: &str) -> Result<String> {
        if self.bound.owner != Owner::Host {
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

    fn upkeep(&self) -> Upkeep<'_> {
        Upkeep { dialect: self.bound.database.dialect, table: &self.bound.table }
    }

    async fn read(&self, build: impl Fn(&Reads<'_>) -> Read) -> Result<Rows> {
        self.bound.read(&Route::Direct, self.as_of.map(Timestamp::as_millis), build).await
    }

    /// The keys and values of a read of `id, data`, unless they are too much for one call.
    async fn pairs(&self, build: impl Fn(&Reads<'_>) -> Read) -> Result<Vec<(String, String)>> {
        let rows =
            self.read(|reads| Read { max_bytes: limits::READ_BYTES, ..build(reads) }).await?;
        check_read(rows.bytes())?;
        let pair = |row: Row<'_>| {
            let key = row.text(0)?;
            Ok((key.to_owned(), self.decode(key, row.text(1)?)?))
        };
        rows.iter().map(pair).collect()
    }

    /// For upkeep, which no quota or unique index stands in the way of. Gives the ids that it returns.
    async fn write(&self, statement: Statement) -> Result<Vec<String>> {
        let BoundTable { database, table, .. } = &self.bound;
        let written = Route::Direct.write(database, &[table.number], vec![statement]).await?;
        ids(written.iter().flatten().flat_map(Rows::iter))
    }

    /// Gives whether the step's condition held.
    async fn apply(&self, step: Step) -> Result<bool> {
        Ok(apply(&Route::Direct, &[(&self.bound, &step)]).await?.is_ok())
    }
}

fn ids<'a>(rows: impl Iterator<Item = Row<'a>>) -> Result<Vec<String>> {
    rows.map(|row| row.text(0).map(str::to_owned)).collect()
}

#[async_trait]
impl StorageProvider for SqlProvider {
    async fn get(&self, key: &str) -> Result<Option<String>> {
        let id = Key::new(key)?;
        let rows = self.read(|reads| reads.one("data", &id)).await?;
        rows.first().map(|row| self.decode(key, row.text(0)?)).transpose()
    }

    async fn set(&self, key: &str, value: &str) -> Result<()> {
        self.apply(Step::put(key, self.encode(value)?, None)?).await.map(drop)
    }

    async fn delete(&self, key: &str) -> Result<()> {
        self.apply(Step::delete(key)?).await.map(drop)
    }

    async fn list(&self, prefix: &str) -> Result<Vec<String>> {
        self.list_page(prefix, None, usize::MAX).await
    }

    async fn clear(&self) -> Result<()> {
        self.write(self.upkeep().clear()).await.map(drop)
    }

    async fn list_page(
        &self,
        prefix: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<String>> {
        let range = KeyRange::new(prefix, after);
        ids(self.read(|reads| reads.id_range("id", &range, Some(limit))).await?.iter())
    }

    async fn get_many(&self, keys: &[String]) -> Result<IndexMap<String, String>> {
        let keys: IndexSet<_> = keys.iter().collect();
        let ids: Vec<_> = keys.iter().map(|key| Key::new(key)).collect::<Result<_>>()?;
        let mut found = self.pairs(|reads| reads.many(&ids)).await?;
        found.sort_by_cached_key(|(key, _)| keys.get_index_of(key));
        Ok(found.into_iter().collect())
    }

    async fn entries(&self, prefix: &str, paging: Paging<'_>) -> Result<Vec<(String, String)>> {
        let range = paging.range(prefix);
        self.pairs(|reads| reads.id_range("id, data", &range, paging.limit)).await
    }

    /// Values are compared here, since one text has many spellings in JSON. The revision then shows
    /// that no write came between.
    async fn compare_and_set(
        &self,
        key: &str,
        expected: Option<&str>,
        value: &str,
    ) -> Result<bool> {
        let put = Put::new(key, self.encode(value)?, None)?;
        let Some(expected) = expected else {
            return self.apply(Step::PutIf { put, expected: None }).await;
        };
        for _ in 0..TRIES {
            let rows = self.read(|reads| reads.one("revision, data", &put.key)).await?;
            let revision = match rows.first() {
                Some(row) if self.decode(key, row.text(1)?)? == expected => row.text(0)?.parse()?,
                _ => return Ok(false),
            };
            if self.apply(Step::PutIf { put: put.clone(), expected: Some(revision) }).await? {
                return Ok(true);
            }
        }
        Err(out_of_tries(key))
    }

    async fn record(&self, key: &str) -> Result<Option<Record>> {
        let id = Key::new(key)?;
        let rows = self.read(|reads| reads.one(RECORD, &id)).await?;
        rows.first().map(|row| self.to_record(row, true)).transpose()
    }

    fn scan<'a>(&'a self, prefix: &'a str, values: bool) -> Pages<'a> {
        let pages = stream::try_unfold(None, move |after: Option<String>| async move {
            let range = KeyRange::new(prefix, after.as_deref());
            let columns = if values { RECORD } else { STAMP };
            let read = |reads: &Reads<'_>| Read {
                max_bytes: limits::PAGE_BYTES,
                effort: Effort::Large,
                ..reads.id_range(columns, &range, Some(PAGE_RECORDS))
            };
            let rows = self.read(read).await?;
            let page: Vec<_> =
                rows.iter().map(|row| self.to_record(row, values)).collect::<Result<_>>()?;
            Ok(page.last().map(|last| last.key.clone()).map(|last| (page, Some(last))))
        });
        pages.boxed()
    }

    async fn existing(&self, keys: &[String]) -> Result<Vec<String>> {
        let keys: Vec<_> = keys.iter().map(|key| Key::new(key)).collect::<Result<_>>()?;
        ids(self.read(|_| self.upkeep().existing(&keys)).await?.iter())
    }

    async fn delete_unchanged(&self, removals: &[Removal]) -> Result<Vec<String>> {
        let conditions: Vec<_> = removals
            .iter()
            .map(|r| (&*r.record.key, &*r.record.version, r.unless.as_deref()))
            .collect();
        let mut removed = Vec::new();
        for statement in self.upkeep().delete_unchanged(&conditions) {
            removed.append(&mut self.write(statement).await?);
        }
        if !removed.is_empty() {
            self.bound.database.backend.catch_up().await?;
        }
        Ok(removed)
    }

    async fn replace_unchanged(&self, record: &Record, value: &str) -> Result<bool> {
        let replace = self.upkeep().replace(&record.key, &record.version, &self.encode(value)?);
        Ok(!self.write(replace).await?.is_empty())
    }
}
