//! PostgreSQL: a pool of connections, on which most calls are one prepared statement.

mod catalog_lock;
mod config;
mod errors;
mod lease;
mod listener;
mod long_statement;
mod online;
mod preamble;
mod process_id;
mod server;
mod session;
mod sharing;
mod tls;
mod values;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
pub(crate) use config::Settings;
use lease::Lease;
use server::{Pool, Server};
use session::Transaction;
use sharing::Connections;
use tokio::sync::{Mutex, RwLock};
use tokio_postgres::config::{Config, Host};

use super::{
    Backend, Capacity, Effort, Executor, Fault, Listener, OnlineIndexes, Read, Rows, Session,
    Statement, Written, closed, is_loopback,
};
use crate::backoff::Backoff;
use crate::error::{Error, ErrorKind};

pub(crate) struct Postgres {
    /// `None` once closed.
    connections: parking_lot::Mutex<Option<Arc<Connections>>>,
    pool: Pool,
    server: Arc<Server>,
    schema: String,
    /// Every write holds this shared, so that closing can wait for them.
    in_flight: Arc<RwLock<()>>,
    /// One load at a time holds a connection for the catalog's lock, which leaves it others to work with.
    loading: Arc<Mutex<()>>,
}

impl Postgres {
    /// Stores that are opened with the same `sharing` use one pool.
    pub(crate) async fn open(settings: Settings, sharing: Option<String>) -> Result<Self, Fault> {
        let connections = Connections::to(settings, sharing)?;
        let mut postgres = Self {
            pool: connections.pool.clone(),
            server: Arc::clone(&connections.server),
            schema: String::new(),
            in_flight: Arc::default(),
            loading: Arc::clone(&connections.loading),
            connections: Some(connections).into(),
        };
        let facts = "SELECT current_setting('server_version_num')::bigint, \
                     current_setting('server_encoding'), current_schema()::text";
        let rows = postgres.read(Read::new(vec![facts.to_owned().into()], Effort::Small)).await?;
        let facts = rows.only()?;
        let unsupported = |problem| Error::new(ErrorKind::Unsupported, problem);
        let error = match (facts.integer(0)?, facts.text(1)?) {
            (..150_000, _) => unsupported("CubbyDB needs PostgreSQL 15 or later"),
            (_, encoding) if encoding != "UTF8" => {
                unsupported("the database's encoding must be UTF8")
            }
            _ if facts.is_null(2) => {
                Error::config("the search path names no schema that the role may use")
                    .with_suggestion("create the schema first, with CREATE SCHEMA")
            }
            _ => {
                postgres.schema = facts.text(2)?.to_owned();
                return Ok(postgres);
            }
        };
        Err(error.into())
    }

    async fn lease(&self) -> Result<Lease, Fault> {
        if self.connections.lock().is_none() {
            return Err(closed());
        }
        Ok(Lease::new(self.pool.get().await.map_err(errors::of_pool)?, Arc::clone(&self.server)))
    }

    /// Runs a call again while it fails in a way that shows that nothing was applied: after a lost
    /// race, on a pooled connection that turns out to have died while idle, and once on a new connection
    /// if the server is read-only, since another may have taken its place.
    async fn retrying<T, F>(&self, attempt: impl Fn(Lease) -> F) -> Result<T, Fault>
    where
        F: Future<Output = Result<T, errors::Failed>>,
    {
        let mut backoff = Backoff::after_conflict(self.server.settings.retries);
        let mut spare_connections = self.server.settings.pool_size;
        let mut has_reconnected = false;
        loop {
            match attempt(self.lease().await?).await {
                Ok(result) => return Ok(result),
                Err(failed) if failed.is_harmless_disconnect() && spare_connections > 0 => {
                    spare_connections -= 1
                }
                Err(failed) if failed.is_read_only() && !has_reconnected => {
                    self.server.reconnect();
                    has_reconnected = true;
                }
                Err(failed) if failed.is_lost_race() && backoff.pause(Duration::ZERO).await => {}
                Err(failed) => return Err(failed.into()),
            }
        }
    }
}

#[async_trait]
impl Executor for Postgres {
    async fn read(&self, read: Read) -> Result<Rows, Fault> {
        let read = &read;
        self.retrying(|mut lease| async move { lease.read_alone(read).await }).await
    }

    async fn write(&self, statements: Vec<Statement>) -> Result<Written, Fault> {
        let (_in_flight, statements) = (self.in_flight.read().await, &statements);
        self.retrying(|mut lease| async move { lease.write_alone(statements).await }).await
    }
}

#[async_trait]
impl Backend for Postgres {
    fn capacity(&self) -> Capacity {
        let Settings { hosts, pool_size, .. } = &self.server.settings;
        let is_local = |host: &Host| match host {
            Host::Tcp(name) => is_loopback(name),
            #[cfg(unix)]
            Host::Unix(_) => true,
        };
        Capacity::of_pool(*pool_size, hosts.iter().flat_map(Config::get_hosts).all(is_local))
    }

    async fn begin(&self, limit: Option<Duration>) -> Result<Arc<dyn Session>, Fault> {
        self.server.reconnect_if_read_only();
        Ok(self.retrying(|lease| Transaction::begin(lease, limit)).await?)
    }

    #[cfg(feature = "archive")]
    async fn snapshot(&self) -> Result<Option<Arc<dyn Executor>>, Fault> {
        Ok(Some(Arc::new(self.retrying(Transaction::snapshot).await?)))
    }

    fn online_indexes(&self) -> Option<&dyn OnlineIndexes> {
        Some(self)
    }

    fn listen(&self) -> Box<dyn Listener> {
        Box::new(listener::Notifications::new(&self.server, &self.schema))
    }

    async fn run_apart(&self, statements: Vec<String>) -> Result<Rows, Fault> {
        self.run_in_transaction(&statements.join("; ")).await.map(|()| Rows::default())
    }

    async fn close(&self) -> Result<(), Fault> {
        let _all_done = self.in_flight.write().await;
        self.connections.lock().take();
        Ok(())
    }
}
