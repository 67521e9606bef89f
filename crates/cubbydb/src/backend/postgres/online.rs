//! Index builds that run beside writers.

use std::time::Duration;

use async_trait::async_trait;
use postgres_protocol::escape::escape_identifier;
use tokio::time::{Instant, sleep};

use super::Postgres;
use crate::backend::{Effort, Executor, Fault, OnlineIndexes, Param, Read, Row, Statement};
use crate::json;

/// The advisory lock of a table that says that a build is on its way, from before its statement is sent
/// until its connection ends. The locks of ids have lower numbers.
const MARK: i32 = i32::MAX;

/// How long a change waits for a table at a time.
const WAIT: Duration = Duration::from_millis(50);

/// A build on one of the store's tables that has not ended.
pub(super) struct Build {
    table: String,
    pub(super) process: i64,
    /// It has begun, and is not waiting for a lock or a transaction.
    pub(super) is_working: bool,
}

#[async_trait]
impl OnlineIndexes for Postgres {
    async fn lock(&self) -> Result<Box<dyn Send>, Fault> {
        Ok(Box::new(self.lock_catalog().await?))
    }

    async fn build(&self, table: &str, sql: &str) -> Result<(), Fault> {
        let mark = format!("SELECT pg_advisory_lock_shared('{table}'::regclass::oid::int, {MARK})");
        // An index is made in its table's schema, and its own name takes none.
        let (index, definition) = sql.split_at(sql.find(" ON ").unwrap_or(0));
        self.run_outside_transaction(&mark, &format!("{index}{}", self.qualified(definition))).await
    }

    async fn run(&self, sql: &str) -> Result<(), Fault> {
        self.run_outside_transaction("", &self.qualified(sql)).await
    }

    async fn tables_in_build(&self) -> Result<Vec<String>, Fault> {
        Ok(self.builds().await?.into_iter().map(|build| build.table).collect())
    }

    async fn between_writers(&self, mut statements: Vec<Statement>) -> Result<(), Fault> {
        statements.insert(0, format!("SET LOCAL lock_timeout = {}", WAIT.as_millis()).into());
        let start = Instant::now();
        loop {
            match self.write(statements.clone()).await {
                Err(fault) if fault.is_lock_timeout() && start.elapsed() < self.patience() => {
                    sleep(4 * WAIT).await;
                }
                written => return written.map(drop),
            }
        }
    }

    async fn objects_on(&self, tables: Vec<String>) -> Result<Vec<(String, String)>, Fault> {
        let sql = "WITH t AS MATERIALIZED (SELECT value AS name, to_regclass(value)::oid AS oid FROM json_array_elements_text($1::json)) \
               SELECT c.relname::text, t.name FROM t JOIN pg_index AS i ON i.indrelid = t.oid JOIN pg_class AS c ON c.oid = i.indexrelid \
               UNION ALL SELECT g.tgname::text, t.name FROM t JOIN pg_trigger AS g ON g.tgrelid = t.oid";
        let params = vec![Param::Text(json::array(tables.iter().map(|table| json::quote(table))))];
        let statement = Statement { params, ..sql.to_owned().into() };
        let rows = self.read(Read::new(vec![statement], Effort::Small)).await?;
        rows.iter().map(|row| Ok((row.text(0)?.to_owned(), row.text(1)?.to_owned()))).collect()
    }
}

impl Postgres {
    /// Puts the store's schema before each of its names, which all start with `cubby_`. Behind a pooler,
    /// a statement outside a transaction runs under the role's search path, which may lead to another store.
    fn qualified(&self, sql: &str) -> String {
        let prefix = format!("{}.cubby_", escape_identifier(&self.schema));
        // Every second part is the inside of a literal.
        let part = |(at, part): (usize, &str)| {
            if at % 2 == 0 { part.replace("cubby_", &prefix) } else { part.to_owned() }
        };
        sql.split('\'').enumerate().map(part).collect::<Vec<_>>().join("'")
    }

    pub(super) async fn builds(&self) -> Result<Vec<Build>, Fault> {
        // A build through a pooler, or an operator's, has no mark. Before it begins, it is known by the
        // lock that it waits for. Afterwards it is found through the locks that it has, since the progress
        // view names the table only to the role that builds.
        let sql = format!(
            "WITH l AS MATERIALIZED (SELECT * FROM pg_locks), \
             begun AS MATERIALIZED (SELECT pid FROM pg_stat_progress_create_index) \
             SELECT DISTINCT c.relname::text, coalesce(l.pid, 0), \
             ((l.pid IN (TABLE begun) AND l.pid NOT IN (SELECT pid FROM l WHERE NOT granted)) IS TRUE)::int \
             FROM l JOIN pg_database AS d ON d.oid = l.database \
             JOIN pg_class AS c ON c.oid = coalesce(l.relation, l.classid) JOIN pg_class AS s USING (relnamespace) \
             WHERE d.datname = current_database() AND s.oid = 'cubby_store'::regclass \
             AND starts_with(c.relname, 'cubby_') AND (l.locktype = 'advisory' AND l.objid = {MARK} \
             OR l.mode = 'ShareUpdateExclusiveLock' AND NOT l.granted OR l.pid IN (TABLE begun))"
        );
        let rows = self.read(Read::new(vec![sql.into()], Effort::Small)).await?;
        let build = |row: Row<'_>| {
            let (table, process) = (row.text(0)?.to_owned(), row.integer(1)?);
            Ok(Build { table, process, is_working: row.integer(2)? == 1 })
        };
        rows.iter().map(build).collect()
    }
}
