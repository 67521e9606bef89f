//! `LISTEN`, on one connection for all of a store's waiting calls.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout};

use super::server::{Connection, Server};
use crate::backend::listener::Polling;
use crate::backend::{Heard, Listener};

/// How often to ask where nobody can listen: behind a pooler, on a standby, and while connecting fails.
const POLL: Duration = Duration::from_millis(100);
/// How often to ask all the same, since a connection can die in silence, and to try to connect again.
const DOUBT: Duration = Duration::from_secs(5);

pub(super) struct Notifications {
    server: Arc<Server>,
    /// What the payload starts with for a table of this store.
    prefix: String,
    listening: Option<(Connection, mpsc::UnboundedReceiver<String>)>,
    is_behind_pooler: bool,
    next_doubt: Instant,
}

impl Notifications {
    pub(super) fn new(server: &Arc<Server>, schema: &str) -> Self {
        let (server, prefix) = (Arc::clone(server), format!("{schema}."));
        let is_behind_pooler = server.settings.shares_sessions == Some(true);
        Self { server, prefix, listening: None, is_behind_pooler, next_doubt: Instant::now() }
    }

    /// Makes sure of the connection, or gets another.
    async fn listen(&mut self) -> Option<(Connection, mpsc::UnboundedReceiver<String>)> {
        let (connection, payloads) = match self.listening.take() {
            Some(listening) => listening,
            None => {
                let (sender, payloads) = mpsc::unbounded_channel();
                (self.server.connect(Some(&sender)).await.ok()?, payloads)
            }
        };
        if connection.is_shared {
            self.is_behind_pooler = true;
            return None;
        }
        timeout(DOUBT, connection.client.batch_execute("LISTEN cubbydb")).await.ok()?.ok()?;
        Some((connection, payloads))
    }
}

#[async_trait]
impl Listener for Notifications {
    async fn next(&mut self) -> Heard {
        if !self.is_behind_pooler && Instant::now() >= self.next_doubt {
            self.listening = self.listen().await;
            self.next_doubt = Instant::now() + DOUBT;
            return Heard::Perhaps;
        }
        let Some((_, payloads)) = &mut self.listening else { return Polling(POLL).next().await };
        match timeout(Duration::from_secs(1), payloads.recv()).await {
            Ok(Some(payload)) => payload
                .strip_prefix(&self.prefix)
                .map_or(Heard::Nothing, |name| Heard::Table(name.to_owned())),
            Ok(None) => {
                self.listening = None;
                Heard::Perhaps
            }
            Err(_) => Heard::Nothing,
        }
    }
}
