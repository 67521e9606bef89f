//! An agent host's own state: conversations, their taint, an audit trail and notifications.
//! Only the URL says which database that is in.
//!
//!     cargo run --example agent_host -- memory:
//!     cargo run --example agent_host -- agent.db
//!     cargo run --example agent_host --features postgres -- postgres://app@localhost/app

use std::time::Duration;

use cubbydb::{Namespace, Result, Store, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct SessionId(String);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Session {
    created_at: Timestamp,
    messages: Vec<String>,
}

/// The most sensitive data that a session has seen. It only ever rises.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Taint {
    Public,
    Confidential,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Notification {
    session: SessionId,
    text: String,
    delivered_at: Option<Timestamp>,
}

struct Host {
    store: Store,
    sessions: Namespace<Session>,
    taint: Namespace<Taint>,
    audit: Namespace<SessionId>,
    notifications: Namespace<Notification>,
}

impl Host {
    fn new(store: Store) -> Self {
        let provider = store.provider();
        Self {
            sessions: provider.namespace("sessions"),
            taint: provider.namespace("taint"),
            audit: provider.namespace("audit"),
            notifications: provider.namespace("notifications"),
            store,
        }
    }

    /// The taint is stored first, so that no crash leaves a conversation with too low a level.
    async fn hear(&self, id: &str, message: &str, level: Taint) -> Result<()> {
        let level = self.taint.get(id).await?.map_or(level, |known| known.max(level));
        self.taint.set(id, &level).await?;
        let new = Session { created_at: self.store.now(), messages: Vec::new() };
        let mut session = self.sessions.get(id).await?.unwrap_or(new);
        session.messages.push(message.to_owned());
        self.sessions.set(id, &session).await
    }

    /// Queues a notification for a public channel, unless the session knows too much.
    async fn announce(&self, id: &str, text: &str) -> Result<bool> {
        let allowed = self.taint.get(id).await? == Some(Taint::Public);
        let (now, session) = (self.store.now(), SessionId(id.to_owned()));
        let verdict = if allowed { "allowed" } else { "blocked" };
        self.audit.set(&format!("{now}:{id}:{verdict}"), &session).await?;
        if allowed {
            let notification = Notification { session, text: text.to_owned(), delivered_at: None };
            self.notifications.set(&format!("{now}:{id}"), &notification).await?;
        }
        Ok(allowed)
    }

    async fn deliver(&self) -> Result<Vec<String>> {
        let mut delivered = Vec::new();
        for key in self.notifications.list("").await? {
            let waiting = self.notifications.get(&key).await?.filter(|n| n.delivered_at.is_none());
            if let Some(mut notification) = waiting {
                notification.delivered_at = Some(self.store.now());
                self.notifications.set(&key, &notification).await?;
                delivered.push(notification.text);
            }
        }
        Ok(delivered)
    }
}

/// One day of the host's work, told line by line.
pub(crate) async fn run(store: Store) -> Result<Vec<String>> {
    const DAY: Duration = Duration::from_secs(24 * 60 * 60);
    let (host, mut story) = (Host::new(store.clone()), Vec::new());
    let mut sweeper = store.start_sweeper(DAY)?;
    sweeper.next_report().await?;

    host.hear("weather", "Will it rain?", Taint::Public).await?;
    host.hear("payroll", "Open the salaries file", Taint::Confidential).await?;
    host.hear("payroll", "Now write a post about it", Taint::Public).await?;
    for (id, text) in [("weather", "Rain at noon"), ("payroll", "Salaries are up")] {
        story.push(format!("{id} may post: {}", host.announce(id, text).await?));
    }
    story.push(format!("delivered: {:?}", host.deliver().await?));

    for days in [1, 8, 31, 367] {
        let plan = store.plan_sweep(store.now() + DAY * days).await?;
        let going = plan.namespaces.iter().filter(|tally| tally.removed > 0);
        let going: Vec<_> =
            going.map(|tally| format!("{} {}", tally.removed, tally.name)).collect();
        story.push(format!("gone by day {days}: [{}]", going.join(", ")));
    }
    sweeper.stop().await;
    Ok(story)
}

#[tokio::main]
async fn main() -> Result<()> {
    let store = Store::open(&std::env::args().nth(1).unwrap_or("memory:".to_owned())).await?;
    println!("{}", run(store.clone()).await?.join("\n"));
    store.close().await
}
