//! An agent host's own state: conversations, their taint, an audit trail and a queue of notifications.
//! Only the URL says which database that is in.
//!
//!     cargo run --example agent_host -- memory:
//!     cargo run --example agent_host -- agent.db
//!     cargo run --example agent_host --features postgres -- postgres://app@localhost/app

use std::time::Duration;

use cubbydb::{Manifest, Message, Namespace, Queue, Receive, Result, Retries, Store, Timestamp};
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
struct Notification {
    session: SessionId,
    text: String,
}

struct Host {
    store: Store,
    sessions: Namespace<Session>,
    taint: Namespace<Taint>,
    audit: Namespace<SessionId>,
    notifications: Queue<Notification>,
}

impl Host {
    async fn new(store: Store) -> Result<Self> {
        // Queues are declared in a manifest, so the host loads one of its own.
        let manifest = Manifest::builder("agent").queue("notifications", Retries::default());
        let (agent, provider) = (store.load(manifest.build()?).await?, store.provider());
        Ok(Self {
            sessions: provider.namespace("sessions"),
            taint: provider.namespace("taint"),
            audit: provider.namespace("audit"),
            notifications: agent.queue("notifications")?,
            store,
        })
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
            let notification = Notification { session, text: text.to_owned() };
            self.notifications.send(Message::new(notification)).await?;
        }
        Ok(allowed)
    }

    /// Delivers those that are due. One that a crash leaves unacknowledged comes again after its lease.
    /// A host that stays up would call `consume` instead.
    async fn deliver(&self) -> Result<Vec<String>> {
        let mut delivered = Vec::new();
        for delivery in self.notifications.receive(Receive::new().limit(100)).await? {
            delivered.push(delivery.body.text);
            self.notifications.ack(&delivery.receipt).await?;
        }
        Ok(delivered)
    }
}

/// One day of the host's work, told line by line.
pub(crate) async fn run(store: Store) -> Result<Vec<String>> {
    const DAY: Duration = Duration::from_secs(24 * 60 * 60);
    let (host, mut story) = (Host::new(store.clone()).await?, Vec::new());
    let mut sweeper = store.start_sweeper(DAY)?;
    sweeper.next_report().await?;

    host.hear("weather", "Will it rain?", Taint::Public).await?;
    host.hear("payroll", "Open the salaries file", Taint::Confidential).await?;
    host.hear("payroll", "Now write a post about it", Taint::Public).await?;
    for (id, text) in [("weather", "Rain at noon"), ("payroll", "Salaries are up")] {
        story.push(format!("{id} may post: {}", host.announce(id, text).await?));
    }
    story.push(format!("delivered: {:?}", host.deliver().await?));
    let left = host.notifications.stats().await?;
    story.push(format!("left to deliver: {}", left.ready + left.leased));

    for days in [1, 31, 367] {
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
