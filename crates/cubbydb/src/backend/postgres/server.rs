//! Makes the pool's connections, and knows when those it has made are no longer worth keeping.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use deadpool::Runtime;
use deadpool::managed::{self, Metrics, RecycleError, RecycleResult};
use deadpool_postgres::ClientWrapper;
use tokio::time::timeout;
use tokio_postgres::config::SslMode;
use tokio_postgres::{AsyncMessage, Config, SimpleQueryMessage, SimpleQueryRow};

use super::{Settings, errors, preamble, process_id};
use crate::error::{Error, Result};

type Payloads<'a> = Option<&'a tokio::sync::mpsc::UnboundedSender<String>>;
pub(super) type Pool = managed::Pool<Connector>;
pub(super) type Pooled = managed::Object<Connector>;

/// Whichever server the URL leads to at present.
pub(super) struct Server {
    pub(super) settings: Settings,
    /// A connection of an earlier generation is not used again.
    generation: AtomicU64,
    /// As last seen.
    is_read_only: AtomicBool,
}

pub(super) struct Connection {
    pub(super) client: ClientWrapper,
    /// Whether it leads to a pooler, where each transaction may get another server process. That process
    /// goes on to serve other clients, so nothing may be left in its session.
    pub(super) is_shared: bool,
    is_read_only: bool,
    generation: u64,
}

impl Server {
    pub(super) fn new(settings: Settings) -> Arc<Self> {
        Arc::new(Self { settings, generation: 0.into(), is_read_only: false.into() })
    }

    pub(super) fn pool(self: &Arc<Self>) -> Result<Pool> {
        let pool = Pool::builder(Connector(Arc::clone(self)))
            .max_size(self.settings.pool_size)
            .runtime(Runtime::Tokio1)
            .wait_timeout(Some(self.settings.pool_timeout));
        pool.build().map_err(|cause| Error::config(cause.to_string()))
    }

    /// Later calls get new connections. Those look up the hosts again, and so find a new primary, and
    /// their sessions start with the database's settings as they now are.
    pub(super) fn reconnect(&self) {
        self.generation.fetch_add(1, Relaxed);
    }

    pub(super) fn note_read_only(&self) {
        self.is_read_only.store(true, Relaxed);
    }

    /// For work that writes and cannot simply be tried again.
    pub(super) fn reconnect_if_read_only(&self) {
        if self.is_read_only.load(Relaxed) {
            self.reconnect();
        }
    }

    /// `heard` is sent the payload of each notification.
    pub(super) async fn connect(&self, heard: Payloads<'_>) -> Result<Connection> {
        let mut hosts: Vec<_> = self.settings.hosts.iter().collect();
        if self.settings.shuffles_hosts {
            fastrand::shuffle(&mut hosts);
        }
        let mut best = Err(errors::no_answer());
        for host in hosts {
            match self.connect_to(host, heard).await {
                Ok(found) if !(found.is_read_only && self.settings.prefers_writable) => {
                    return Ok(found);
                }
                other => best = best.or(other),
            }
        }
        best
    }

    async fn connect_to(&self, host: &Config, heard: Payloads<'_>) -> Result<Connection> {
        // The driver's own timeout covers the socket alone, not the handshake.
        let client = timeout(self.settings.connect_timeout, self.log_in(host, heard)).await;
        let client = client.map_err(|_| errors::no_answer())?.map_err(errors::of_connecting)?;

        // A pooler cannot announce the id of a server process, since it has yet to choose one. The
        // server compares the ids itself, so that no setting outlasts this statement unless they agree.
        let is_shared = match (self.settings.shares_sessions, process_id::announced(&client).await)
        {
            (Some(declared), _) => declared.to_string(),
            (None, id) => format!("pg_backend_pid() <> {}", id.unwrap_or(0)),
        };
        let sql = format!(
            "SELECT {is_shared}, current_setting('transaction_read_only')::bool, {}",
            preamble::items(&self.settings, &is_shared)
        );
        let reply = timeout(self.settings.answer_timeout(), client.simple_query(&sql)).await;
        let reply =
            reply.map_err(|_| errors::no_answer_after_login())?.map_err(errors::of_connecting)?;
        let is_true = |column| first_row(&reply).is_some_and(|row| is_true(row, column));
        let generation = self.generation.load(Relaxed);
        Ok(Connection { client, is_shared: is_true(0), is_read_only: is_true(1), generation })
    }

    async fn log_in(
        &self,
        host: &Config,
        heard: Payloads<'_>,
    ) -> Result<ClientWrapper, tokio_postgres::Error> {
        let tls = &self.settings.tls;
        let (client, mut connection) = match host.connect(tls.connector.clone()).await {
            Err(first) if tls.may_fall_back && errors::may_be_due_to_tls(&first) => {
                let mut in_clear = host.clone();
                let second =
                    in_clear.ssl_mode(SslMode::Disable).connect(tls.connector.clone()).await;
                second.map_err(
                    |second| if errors::may_be_due_to_tls(&second) { first } else { second },
                )?
            }
            connected => connected?,
        };
        // The connection's failure reaches whoever uses the client.
        let heard = heard.cloned();
        let serve = async move {
            while let Some(Ok(message)) = poll_fn(|context| connection.poll_message(context)).await
            {
                if let (AsyncMessage::Notification(notification), Some(heard)) = (message, &heard) {
                    drop(heard.send(notification.payload().to_owned()));
                }
            }
        };
        Ok(ClientWrapper::new(client, tokio::spawn(serve)))
    }
}

pub(super) fn first_row(reply: &[SimpleQueryMessage]) -> Option<&SimpleQueryRow> {
    reply.iter().find_map(|message| match message {
        SimpleQueryMessage::Row(row) => Some(row),
        _ => None,
    })
}

pub(super) fn is_true(row: &SimpleQueryRow, column: usize) -> bool {
    matches!(row.try_get(column), Ok(Some("t")))
}

pub(super) struct Connector(Arc<Server>);

impl managed::Manager for Connector {
    type Type = Connection;
    type Error = Error;

    async fn create(&self) -> Result<Connection> {
        let Self(server) = self;
        let mut connection = server.connect(None).await?;
        // A pool that held both a primary and a standby would not read its own writes.
        if server.is_read_only.swap(connection.is_read_only, Relaxed) != connection.is_read_only {
            server.reconnect();
            connection.generation = server.generation.load(Relaxed);
        }
        Ok(connection)
    }

    async fn recycle(&self, connection: &mut Connection, _: &Metrics) -> RecycleResult<Error> {
        if connection.client.is_closed() || connection.generation != self.0.generation.load(Relaxed)
        {
            return Err(RecycleError::message("out of use"));
        }
        Ok(())
    }
}
