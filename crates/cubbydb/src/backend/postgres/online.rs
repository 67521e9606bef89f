//! Index builds that run beside writers, and the lock that lets one loader at a time start them.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::OwnedMutexGuard;

use super::Postgres;
use super::errors::Failed;
use super::lease::Lease;
use crate::backend::{Effort, Executor, Fault, OnlineIndexes, Param, Read, Statement};
use crate::json;

/// The advisory lock of a table that says that a build is on its way, from before its statement is sent
/// until its connection ends. The locks of ids have lower numbers.
const MARK: i32 = i32::MAX;

/// Dropping the connection ends its transaction, and with that the lock.
struct CatalogLock {
    _connection: Lease,
    _loading: OwnedMutexGuard<()>,
}

/// A lock that belongs to a transaction works through a pooler. It is polled because a build waits for
/// every running statement, and so would deadlock with one that waits for the lock.
async fn try_lock(mut lease: Lease) -> Result<Option<Lease>, Failed> {
    lease.begin("READ COMMITTED", "SET LOCAL idle_in_transaction_session_timeout = 0").await?;
    if lease
        .is_true("SELECT pg_try_advisory_xact_lock('cubby_store'::regclass::oid::int, 0)")
        .await?
    {
        return Ok(Some(lease));
    }
    lease.roll_back().await;
    Ok(None)
}

#[async_trait]
impl OnlineIndexes for Postgres {
    async fn lock(&self) -> Result<Box<dyn Send>, Fault> {
        let loading = Arc::clone(&self.loading).lock_owned().await;
        loop {
            if let Some(mut lease) = self.retrying(try_lock).await? {
                // A build outlives a loader that is killed. If it saw the statement that took the lock,
                // it waits for the lock's transaction, while the holder would wait for its table. The
                // server cannot see that cycle. Asking afterwards, on another connection, leaves no gap.
                if self.tables_in_build().await?.is_empty() {
                    return Ok(Box::new(CatalogLock { _connection: lease, _loading: loading }));
                }
                lease.roll_back().await;
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
    }

    async fn build(&self, table: &str, sql: &str) -> Result<(), Fault> {
        let mut lease = self.lease().await?;
        let mark = format!("SELECT pg_advisory_lock_shared('{table}'::regclass::oid::int, {MARK})");
        lease.change_session(&mark).await?;
        Ok(lease.run_without_timeout(sql).await?)
    }

    async fn run(&self, sql: &str) -> Result<(), Fault> {
        Ok(self.lease().await?.run_without_timeout(sql).await?)
    }

    async fn tables_in_build(&self) -> Result<Vec<String>, Fault> {
        // A build through a pooler, or an operator's, has no mark. It is found through its locks, since
        // the progress view names the table only to the role that builds.
        let sql = format!(
            "SELECT DISTINCT c.relname::text FROM pg_locks AS l JOIN pg_database AS d ON d.oid = l.database \
             JOIN pg_class AS c ON c.oid = coalesce(l.relation, l.classid) JOIN pg_class AS s USING (relnamespace) \
             WHERE d.datname = current_database() AND s.oid = 'cubby_store'::regclass \
             AND starts_with(c.relname, 'cubby_') AND (l.locktype = 'advisory' AND l.objid = {MARK} \
             OR l.pid IN (SELECT pid FROM pg_stat_progress_create_index))"
        );
        self.names(sql.into()).await
    }

    async fn indexes_on(&self, tables: Vec<String>) -> Result<Vec<String>, Fault> {
        let sql = "SELECT c.relname::text FROM pg_index AS i JOIN pg_class AS c ON c.oid = i.indexrelid \
                   WHERE i.indrelid = ANY (ARRAY(SELECT to_regclass(value)::oid FROM json_array_elements_text($1::json)))";
        let params = vec![Param::Text(json::array(tables.iter().map(|table| json::quote(table))))];
        self.names(Statement { params, ..sql.to_owned().into() }).await
    }
}

impl Postgres {
    async fn names(&self, statement: Statement) -> Result<Vec<String>, Fault> {
        let rows = self.read(Read::new(vec![statement], Effort::Small)).await?;
        rows.iter().map(|row| Ok(row.text(0)?.to_owned())).collect()
    }
}
