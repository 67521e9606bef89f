//! Several calls as one transaction.

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use super::Plugin;
use crate::backend::{Executor, Fault, Read, Rows, Session, Statement, Written};
use crate::backoff::Backoff;
use crate::error::{Error, ErrorKind, Result};
use crate::table::Route;

/// An open transaction. It gives the same collections, queues and key-value store as the [`Plugin`] it
/// came from, and calls on those see its writes before anyone else does.
///
/// It rolls back when it is dropped, when the database fails one of its calls, and at its
/// [deadline](crate::Options::transaction_timeout). Calls after that fail.
#[must_use = "dropping a transaction rolls it back"]
pub struct Transaction {
    plugin: Plugin,
    open: Arc<Open>,
}

impl Plugin {
    /// Starts a serializable transaction, on SQLite and PostgreSQL.
    ///
    /// Use the handles that it gives. On SQLite, a write through any other waits until it ends.
    pub async fn begin(&self) -> Result<Transaction> {
        let database = self.database();
        self.handle(&self.loaded.kv).prepare_session("another transaction").await?;
        let session = database.backend.begin(Some(database.tuning.transaction_timeout)).await?;
        let open =
            Arc::new(Open { turn: tokio::sync::Mutex::new(()), state: Mutex::new(Ok(session)) });
        let plugin = Plugin { route: Route::through(Arc::clone(&open) as _), ..self.clone() };
        Ok(Transaction { plugin, open })
    }

    /// Runs `work` in a transaction, and commits if it gives `Ok`.
    ///
    /// When the database gives up on the transaction because it raced with another, `work` runs again
    /// from its first read, up to [`Options::retries`](crate::Options::retries) times. So it must do
    /// nothing outside the transaction that cannot be repeated.
    ///
    /// ```
    /// # use cubbydb::{Manifest, Store};
    /// # #[tokio::main] async fn main() -> cubbydb::Result<()> {
    /// # let store = Store::open("memory:").await?;
    /// # let bank = store.load(Manifest::builder("bank").collection("accounts", |c| c).build()?).await?;
    /// bank.transaction(|bank| async move {
    ///     let accounts = bank.collection::<i64>("accounts")?;
    ///     for (account, change) in [("savings", -30), ("spending", 30)] {
    ///         let balance = accounts.get(account).await?.unwrap_or(0);
    ///         accounts.put(account, &(balance + change)).await?;
    ///     }
    ///     Ok::<_, cubbydb::Error>(())
    /// })
    /// .await?;
    /// # assert_eq!(bank.collection::<i64>("accounts")?.get("spending").await?, Some(30));
    /// # Ok(()) }
    /// ```
    pub async fn transaction<T, E, F>(&self, mut work: impl FnMut(Plugin) -> F) -> Result<T, E>
    where
        F: Future<Output = Result<T, E>>,
        E: From<Error>,
    {
        let mut backoff = Backoff::after_conflict(self.database().tuning.retries);
        loop {
            let transaction = self.begin().await?;
            let open = Arc::clone(&transaction.open);
            let error = match work(transaction.plugin.clone()).await {
                Ok(value) => match transaction.commit().await {
                    Ok(()) => return Ok(value),
                    Err(error) => error.into(),
                },
                Err(error) => {
                    drop(transaction);
                    error
                }
            };
            if !(open.lost_a_race() && backoff.pause(Duration::ZERO).await) {
                return Err(error);
            }
        }
    }
}

impl Transaction {
    /// Makes every write of the transaction last, or fails and makes none.
    pub async fn commit(self) -> Result<()> {
        Ok(self.plugin.route.commit(self.database()).await?)
    }
}

impl Deref for Transaction {
    type Target = Plugin;

    fn deref(&self) -> &Plugin {
        &self.plugin
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        let mut state = self.open.state.lock();
        if state.is_ok() {
            *state = Err(ended());
        }
    }
}

impl std::fmt::Debug for Transaction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Transaction").field(&self.plugin).finish()
    }
}

fn ended() -> Error {
    Error::new(ErrorKind::Failure, "the transaction has ended")
}

/// A session that ends at its first failure, whoever still holds a handle on it.
struct Open {
    /// Calls take turns.
    turn: tokio::sync::Mutex<()>,
    /// The session, or why it ended.
    state: Mutex<Result<Arc<dyn Session>>>,
}

/// Ends the transaction unless it is told that the call finished.
struct InFlight<'a>(&'a Open, Option<Error>);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        if let Some(error) = self.1.take() {
            *self.0.state.lock() = Err(error);
        }
    }
}

impl Open {
    async fn call<T>(
        &self,
        call: impl for<'a> FnOnce(&'a dyn Session) -> BoxFuture<'a, Result<T, Fault>>,
    ) -> Result<T, Fault> {
        let _turn = self.turn.lock().await;
        let session = self.state.lock().clone()?;
        // Nobody knows what a call did if it was dropped on its way.
        let mut in_flight =
            InFlight(self, Some(ended().with_suggestion("one of its calls was dropped")));
        let result = call(&*session).await;
        in_flight.1 = match &result {
            Ok(_) | Err(Fault::MissingIndex) => None,
            Err(fault) => Some(Error::from(fault.clone()).context("the transaction has ended")),
        };
        result
    }

    fn lost_a_race(&self) -> bool {
        self.state
            .lock()
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::SerializationFailure)
    }
}

#[async_trait]
impl Executor for Open {
    async fn read(&self, read: Read) -> Result<Rows, Fault> {
        self.call(|session| session.read(read)).await
    }

    async fn write(&self, statements: Vec<Statement>) -> Result<Written, Fault> {
        self.call(|session| session.write(statements)).await
    }

    fn ends_on_failure(&self) -> bool {
        true
    }
}

#[async_trait]
impl Session for Open {
    async fn commit(&self) -> Result<(), Fault> {
        self.call(|session| session.commit()).await
    }
}
