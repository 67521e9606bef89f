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

impl Postgres {
    /// Whether the server is building an index on one of this store's tables. The table is found through
    /// the build's locks, since the progress view names it only to the role that builds.
    async fn is_building(&self) -> Result<bool, Fault> {
        let sql = "SELECT 1 FROM pg_stat_progress_create_index AS b JOIN pg_locks AS l USING (pid) \
                   JOIN pg_class AS c ON c.oid = l.relation JOIN pg_class AS s USING (relnamespace) \
                   WHERE b.datname = current_database() AND s.oid = 'cubby_store'::regclass \
                   AND starts_with(c.relname, 'cubby_') LIMIT 1";
        Ok(self.read(Read::new(vec![sql.to_owned().into()], Effort::Small)).await?.len() > 0)
    }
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
                if !self.is_building().await? {
                    return Ok(Box::new(CatalogLock { _connection: lease, _loading: loading }));
                }
                lease.roll_back().await;
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
    }

    async fn run(&self, sql: &str) -> Result<(), Fault> {
        Ok(self.lease().await?.run_without_timeout(sql).await?)
    }

    async fn indexes_on(&self, tables: Vec<String>) -> Result<Vec<String>, Fault> {
        let sql = "SELECT c.relname::text FROM pg_index AS i JOIN pg_class AS c ON c.oid = i.indexrelid \
                   WHERE i.indrelid = ANY (ARRAY(SELECT to_regclass(value)::oid FROM json_array_elements_text($1::json)))";
        let params = vec![Param::Text(json::array(tables.iter().map(|table| json::quote(table))))];
        let rows = self
            .read(Read::new(vec![Statement { params, ..sql.to_owned().into() }], Effort::Small))
            .await?;
        rows.iter().map(|row| Ok(row.text(0)?.to_owned())).collect()
    }
}
