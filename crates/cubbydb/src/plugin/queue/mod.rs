//! A declared queue.

mod consume;
mod options;
mod results;

use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

pub use consume::Consume;
pub use options::{Message, Receive, Retry};
pub use results::{DeadLetter, DeadLetters, Delivery, QueueStats};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Step;
use super::collection::batch;
use crate::error::Result;
use crate::json::Document;
use crate::key::Key;
use crate::limits;
use crate::manifest::Retries;
use crate::message::{self, Leased, Outgoing, QueueStep as Write, Receipt};
use crate::table::{Handle, decode};
use crate::write::{self, Effect};

/// A queue of messages with bodies of type `T`. Each is delivered at least once, the oldest due first.
///
/// ```
/// # use cubbydb::{Manifest, Message, Receive, Retries, Store};
/// # #[tokio::main] async fn main() -> cubbydb::Result<()> {
/// # let store = Store::open("memory:").await?;
/// let shop = store.load(Manifest::builder("shop").queue("mail", Retries::default()).build()?).await?;
/// let mail = shop.queue::<String>("mail")?;
/// mail.send(Message::new("Your order is on its way".to_owned())).await?;
/// for delivery in mail.receive(Receive::new()).await? {
///     assert!(mail.ack(&delivery.receipt).await?);
/// }
/// # Ok(()) }
/// ```
pub struct Queue<T = serde_json::Value> {
    handle: Handle,
    retries: Retries,
    bodies: PhantomData<fn(T) -> T>,
}

/// Makes steps from a queue's calls of the same names. See [`Queue::step`].
#[derive(Debug)]
#[must_use]
pub struct QueueStep<'a, T>(&'a Queue<T>);

impl<T> Queue<T> {
    pub(super) fn new(handle: Handle, retries: Retries) -> Self {
        Self { handle, retries, bodies: PhantomData }
    }

    /// The queue's name.
    pub fn name(&self) -> &str {
        self.handle.bound.declaration.name()
    }

    /// Starts a step for [`Plugin::atomic`](super::Plugin::atomic).
    pub fn step(&self) -> QueueStep<'_, T> {
        QueueStep(self)
    }

    /// Removes a message that has been dealt with. Like [`retry`](Self::retry) and [`extend`](Self::extend),
    /// it gives false, and changes nothing, once the message has gone to someone else.
    pub async fn ack(&self, receipt: &str) -> Result<bool> {
        Ok(self.count(Write::Ack(Receipt::parse(receipt))).await? > 0)
    }

    /// The same for many in one write. Gives how many were still held.
    pub async fn ack_many(&self, receipts: impl IntoIterator<Item: AsRef<str>>) -> Result<u64> {
        self.count(Write::AckMany(parsed(receipts)?)).await
    }

    /// Gives back messages that no handler has seen, as if they had not been delivered.
    pub(crate) async fn release(&self, receipts: Vec<String>) -> Result<u64> {
        self.count(Write::Release(parsed(receipts)?)).await
    }

    /// Ends a lease, and makes the message due again later. After its last attempt it is dead.
    pub async fn retry(&self, receipt: &str, Retry { delay, error }: Retry) -> Result<bool> {
        let receipt = Receipt::parse(receipt);
        let delay =
            delay.unwrap_or_else(|| self.retries.after(message::attempts(&receipt.revision)));
        Ok(self.count(Write::Retry { receipt, delay, error }).await? > 0)
    }

    /// Makes a lease end this long from now. The receipt stays the same.
    pub async fn extend(&self, receipt: &str, lease: Duration) -> Result<bool> {
        let (receipt, lease) = (Receipt::parse(receipt), message::lease(lease)?);
        Ok(self.count(Write::Extend { receipt, lease }).await? > 0)
    }

    /// Makes dead messages due now, with all their attempts ahead of them. Gives how many were dead.
    pub async fn requeue(&self, ids: impl IntoIterator<Item: AsRef<str>>) -> Result<u64> {
        self.count(Write::Requeue(batch(ids, |id| Key::new(id.as_ref()))?)).await
    }

    /// How many messages there are in each state.
    pub async fn stats(&self) -> Result<QueueStats> {
        let now = self.handle.bound.database.now();
        QueueStats::read(&self.handle.read(|reads| reads.queue_counts(now)).await?)
    }

    async fn count(&self, write: Write) -> Result<u64> {
        self.handle.count(&write::Step::Queue(write)).await
    }

    async fn lease(&self, Receive { limit, lease, wait }: Receive) -> Result<Vec<Leased>> {
        let (limit, lease) = (limit.clamp(1, limits::RECEIVE_MESSAGES), message::lease(lease)?);
        self.handle.receive(Write::Lease { limit, lease, retries: self.retries }, wait).await
    }
}

fn parsed(receipts: impl IntoIterator<Item: AsRef<str>>) -> Result<Vec<Receipt>> {
    let receipts = receipts.into_iter().take(limits::RECEIVE_MESSAGES + 1);
    let receipts: Vec<_> = receipts.map(|receipt| Receipt::parse(receipt.as_ref())).collect();
    limits::check(receipts.len(), limits::RECEIVE_MESSAGES, "receipts in one call")
        .map(|()| receipts)
}

impl<T: Serialize> Queue<T> {
    /// Adds a message, and gives its id.
    pub async fn send(&self, message: Message<impl Borrow<T>>) -> Result<String> {
        Ok(self.send_all(vec![self.outgoing(&message)?]).await?.pop().unwrap_or_default())
    }

    /// Adds messages in order, all or nothing, and gives their ids.
    pub async fn send_many<B: Borrow<T>>(
        &self,
        messages: impl IntoIterator<Item = Message<B>>,
    ) -> Result<Vec<String>> {
        self.send_all(batch(messages, |message| self.outgoing(&message))?).await
    }

    async fn send_all(&self, messages: Vec<Outgoing>) -> Result<Vec<String>> {
        let effect = self.handle.apply(&write::Step::Queue(Write::Send(messages))).await?;
        Ok(if let Some(Effect::Sent(ids)) = effect { ids } else { Vec::new() })
    }

    fn outgoing(&self, Message { body, id, delay }: &Message<impl Borrow<T>>) -> Result<Outgoing> {
        let body = Document::new::<T>(body.borrow())?;
        Outgoing::new(&body, id.as_deref(), *delay, self.handle.bound.database.now())
    }
}

impl<T: DeserializeOwned> Queue<T> {
    /// Leases the first messages that are due. Nobody else gets one until its lease ends.
    ///
    /// If a body does not fit `T`, the call fails, and the messages come again after their lease.
    pub async fn receive(&self, receive: Receive) -> Result<Vec<Delivery<T>>> {
        self.lease(receive).await?.into_iter().map(Delivery::of).collect()
    }

    /// A page of the messages that have used up their attempts, in the order of their deaths. `limit` is
    /// from 1 to 100, and `cursor` is that of the page before.
    pub async fn dead(&self, limit: usize, cursor: Option<&str>) -> Result<DeadLetters<T>> {
        let (bound, size) = (&self.handle.bound, limit.clamp(1, limits::PAGE_ITEMS));
        let cursors = self.handle.cursors(&[]);
        let after =
            cursor.filter(|cursor| !cursor.is_empty()).map(|cursor| cursors.parse_death(cursor));
        let (after, now) = (after.transpose()?.unwrap_or((i64::MIN, 0)), bound.database.now());
        let rows = self.handle.read(|reads| reads.dead(now, after, size + 1)).await?;
        let (mut items, mut last) = (Vec::new(), after);
        for row in rows.iter().take(size).take_while(|row| !row.is_null(4)) {
            let (id, (body, error)) = (row.text(3)?, message::contents(row.text(4)?));
            let attempt = message::attempts(row.text(2)?);
            items.push(DeadLetter { id: id.to_owned(), body: decode(id, body)?, attempt, error });
            last = (row.integer(0)?, row.integer(1)?);
        }
        let cursor = (items.len() < rows.len()).then(|| cursors.after_death(last));
        Ok(DeadLetters { items, has_more: cursor.is_some(), cursor })
    }
}

impl<T> QueueStep<'_, T> {
    /// Adds a message. One whose id is in the queue is no failure.
    pub fn send(self, message: Message<impl Borrow<T>>) -> Step
    where
        T: Serialize,
    {
        self.of(self.0.outgoing(&message).map(|message| Write::Send(vec![message])))
    }

    /// Removes a message, and fails if it has gone to someone else.
    pub fn ack(self, receipt: &str) -> Step {
        self.of(Ok(Write::Ack(Receipt::parse(receipt))))
    }

    fn of(&self, write: Result<Write>) -> Step {
        Step { bound: Arc::clone(&self.0.handle.bound), write: write.map(write::Step::Queue) }
    }
}

impl<T> Clone for Queue<T> {
    fn clone(&self) -> Self {
        Self::new(self.handle.clone(), self.retries)
    }
}

impl<T> fmt::Debug for Queue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue").field("name", &self.name()).finish_non_exhaustive()
    }
}
