//! What every command is given: the database, opened on demand, and standard output.

use cubbydb::Store;

use crate::failure::{Failure, Result};
use crate::location::Location;
use crate::output::Output;

pub(crate) struct Context {
    pub(crate) location: Location,
    store: Option<Store>,
    pub(crate) out: Output,
}

impl Context {
    pub(crate) fn new(location: Location, out: Output) -> Self {
        Self { location, store: None, out }
    }

    /// The store, which must exist.
    pub(crate) async fn store(&mut self) -> Result<Store> {
        self.open(false).await
    }

    /// The store, created if there is none. For commands that can put something in an empty one.
    pub(crate) async fn create_store(&mut self) -> Result<Store> {
        self.open(true).await
    }

    async fn open(&mut self, create: bool) -> Result<Store> {
        if self.location.is_provider_only() {
            let failure = Failure::new("this URL can hold the host's keys, and no plugin's data");
            return Err(failure.with_help("use it with `keys`, `retention` or `bridge --host`"));
        }
        self.host_store(create).await
    }

    /// The store for a command on the host's keys, which `--db` may put in a provider alone.
    pub(crate) async fn host_store(&mut self, create: bool) -> Result<Store> {
        let store = match self.store.take() {
            Some(store) => store,
            None => self.location.open(create).await?,
        };
        Ok(self.store.insert(store).clone())
    }

    /// The store as the target of a restore or a migration, created if there is none.
    pub(crate) async fn receiving_store(&mut self) -> Result<Store> {
        Ok(self.store.insert(self.location.open_to_receive().await?).clone())
    }

    /// Sends what is left of the output, and closes the store.
    pub(crate) async fn finish(mut self) -> Result {
        let flushed = self.out.flush();
        if let Some(store) = self.store {
            store.close().await?;
        }
        flushed
    }
}
