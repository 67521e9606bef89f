//! Turns other processes' commits into signals, with one task for all of a store's waiting calls.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tracing::instrument::WithSubscriber;

use super::BoundTable;
use crate::backend::{Heard, Listener};
use crate::database::Database;
use crate::sql::{Table, upkeep};

/// How long the task outlasts the last wait, since a long poll is mostly followed by another.
const LINGER: Duration = Duration::from_secs(10);

impl BoundTable {
    /// Changes after each later commit to this table that changes `probe`, whoever makes it.
    pub(super) fn watch(&self, probe: String) -> watch::Receiver<()> {
        let Database { commits, backend, .. } = &*self.database;
        let mut task = commits.listener.lock();
        let signal = commits.watch(self.table.number, probe);
        if task.as_ref().is_none_or(|task| task.is_finished())
            && !*commits.closing.borrow()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let listen = listen(Arc::downgrade(&self.database), backend.listen());
            *task = Some(runtime.spawn(listen.with_current_subscriber()));
        }
        signal
    }
}

async fn listen(database: Weak<Database>, mut listener: Box<dyn Listener>) {
    let mut last_wanted = Instant::now();
    loop {
        let heard = listener.next().await;
        let Some(database) = database.upgrade() else { return };
        {
            let mut task = database.commits.listener.lock();
            if database.commits.is_watched() {
                last_wanted = Instant::now();
            } else if last_wanted.elapsed() > LINGER {
                *task = None;
                return;
            }
        }
        match heard {
            Heard::Nothing => {}
            Heard::Table(name) => database.commits.signal(Table::number_in(&name).as_slice()),
            Heard::Perhaps => probe(&database).await,
        }
    }
}

/// A probe that fails wakes its waiters, who then learn what is wrong.
async fn probe(database: &Database) {
    for some in database.commits.probes().chunks(upkeep::TABLES) {
        let rows = database.backend.read(upkeep::probed(some)).await.ok();
        for (at, (table, _)) in some.iter().enumerate() {
            let value = rows.as_ref().and_then(|rows| rows.first()?.text(at).ok());
            database.commits.note(*table, value.map(str::to_owned));
        }
    }
}
