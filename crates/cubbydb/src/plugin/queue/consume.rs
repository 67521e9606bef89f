//! A worker's loop.

use std::fmt::Display;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::{BoxFuture, Either, join_all, select};
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use super::options::DEFAULT_LEASE;
use super::{Delivery, Queue, Receive, Retry};
use crate::error::Result;
use crate::limits;
use crate::message::Leased;
use crate::table::{Handle, Waiting};
use crate::timer::sleep;

/// Settings for [`Queue::consume`].
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Consume {
    concurrency: usize,
    lease: Duration,
}

impl Consume {
    /// One message at a time, under a lease of 30 seconds.
    pub fn new() -> Self {
        Self { concurrency: 1, lease: DEFAULT_LEASE }
    }

    /// How many handlers may run at once, from 1 to [`RECEIVE_MESSAGES`](limits::RECEIVE_MESSAGES).
    pub fn concurrency(self, concurrency: usize) -> Self {
        Self { concurrency: concurrency.clamp(1, limits::RECEIVE_MESSAGES), ..self }
    }

    /// How long a message stays with a worker that has died. A living one extends it.
    pub fn lease(self, lease: Duration) -> Self {
        Self { lease, ..self }
    }
}

impl Default for Consume {
    fn default() -> Self {
        Self::new()
    }
}

/// Ends the workers' waits, and so never a lease that is on its way.
#[derive(Default)]
struct Stop(watch::Sender<bool>);

impl Stop {
    fn stop(&self) {
        self.0.send_replace(true);
    }

    async fn stopped(&self) {
        drop(self.0.subscribe().wait_for(|is_stopped| *is_stopped).await);
    }
}

#[async_trait]
impl Waiting for Stop {
    async fn pause(&self, wait: BoxFuture<'_, ()>) -> bool {
        matches!(select(pin!(self.stopped()), wait).await, Either::Right(_))
    }
}

impl<T: DeserializeOwned> Queue<T> {
    /// Gives each message to `handler`, until `stop` is ready or the store closes. Then it lets the
    /// handlers that are running finish.
    ///
    /// It extends a lease while its handler runs, acknowledges the message after `Ok`, and retries it with
    /// the error after `Err` or if its body does not fit `T`. It waits out a database that is away, and ends
    /// with any other error of the store's. It cannot run in a transaction.
    ///
    /// ```
    /// # use cubbydb::{Consume, Manifest, Message, Retries, Store};
    /// # #[tokio::main] async fn main() -> cubbydb::Result<()> {
    /// # let store = Store::open("memory:").await?;
    /// # let shop = store.load(Manifest::builder("shop").queue("mail", Retries::default()).build()?).await?;
    /// let (mail, done) = (shop.queue::<String>("mail")?, &tokio::sync::Notify::new());
    /// mail.send(Message::new("Thank you".to_owned())).await?;
    /// mail.consume(Consume::new().concurrency(4), done.notified(), |delivery| async move {
    ///     println!("{}", delivery.body);
    ///     done.notify_one();
    ///     Ok::<_, std::io::Error>(())
    /// })
    /// .await?;
    /// # assert_eq!(mail.stats().await?, Default::default());
    /// # Ok(()) }
    /// ```
    pub async fn consume<F: Future<Output = Result<(), E>>, E: Display>(
        &self,
        Consume { concurrency, lease }: Consume,
        stop: impl Future<Output = ()>,
        handler: impl Fn(Delivery<T>) -> F,
    ) -> Result<()> {
        self.handle.check_direct("a queue cannot be consumed")?;
        let flag = Arc::new(Stop::default());
        let handle = Handle { waiting: Some(Arc::clone(&flag) as _), ..self.handle.clone() };
        let (queue, database) = (Self::new(handle, self.retries), &self.handle.bound.database);
        let receive = || async {
            if *flag.0.borrow() {
                return Ok(None);
            }
            queue.lease(Receive::new().lease(lease).wait(Duration::MAX)).await.map(Some)
        };
        let work = || async {
            while let Some(Some(leased)) = database.outlasting(receive).await.transpose()? {
                for message in leased {
                    queue.deliver(message, lease, &handler, &flag).await?;
                }
            }
            Ok(())
        };
        let worker = |_| async { work().await.inspect_err(|_| flag.stop()) };
        let workers = pin!(join_all((0..concurrency).map(worker)));
        let ended = match select(pin!(stop), workers).await {
            Either::Left(((), workers)) => {
                flag.stop();
                workers.await
            }
            Either::Right((ended, _)) => ended,
        };
        ended.into_iter().collect()
    }

    async fn deliver<F: Future<Output = Result<(), E>>, E: Display>(
        &self,
        message: Leased,
        lease: Duration,
        handler: &impl Fn(Delivery<T>) -> F,
        stop: &Stop,
    ) -> Result<()> {
        let receipt = message.receipt.to_text();
        let handled = async {
            let delivery = Delivery::of(message).map_err(|error| error.to_string())?;
            handler(delivery).await.map_err(|error| error.to_string())
        };
        let keep = async {
            loop {
                sleep(DEFAULT_LEASE.min(lease / 3)).await;
                // One that fails is made up for by the next, or else the message is delivered again.
                drop(self.extend(&receipt, lease).await);
            }
        };
        let outcome = select(pin!(handled), pin!(keep)).await.factor_first().0;
        let settle = || async {
            match &outcome {
                Ok(()) => self.ack(&receipt).await,
                Err(error) => self.retry(&receipt, Retry::new().error(error)).await,
            }
        };
        let database = &self.handle.bound.database;
        match settle().await {
            Err(error) if database.outlasts(&error) => {}
            settled => return settled.map(drop),
        }
        // Giving up would have the work done again, or a message that was dealt with count as dead.
        match select(pin!(database.outlasting(settle)), pin!(stop.stopped())).await {
            Either::Left((Some(settled), _)) => settled.map(drop),
            _ => Ok(()),
        }
    }
}
