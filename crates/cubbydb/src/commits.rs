//! Tells whoever waits in this process that a table has been written.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::task::JoinHandle;

/// A signal says to look again, and nothing more: it may stand for several commits, or for a write
/// whose outcome is unknown.
#[derive(Default)]
pub(crate) struct Commits {
    tables: Mutex<HashMap<i64, Watched>>,
    /// The task that hears of other processes' commits, while there is one.
    pub(crate) listener: Mutex<Option<JoinHandle<()>>>,
    /// True once the store is closing.
    pub(crate) closing: watch::Sender<bool>,
    /// For each queue, what its waiting receivers take turns at.
    receivers: Mutex<HashMap<i64, Arc<tokio::sync::Mutex<()>>>>,
}

#[derive(Default)]
struct Watched {
    signal: watch::Sender<()>,
    /// An SQL expression that changes with the commits that matter, and its last value.
    probe: String,
    value: Option<String>,
}

impl Commits {
    /// Changes after each later commit to the table with this number.
    pub(crate) fn watch(&self, table: i64, probe: String) -> watch::Receiver<()> {
        let mut tables = self.tables.lock();
        let watched = tables.entry(table).or_default();
        watched.probe = probe;
        watched.signal.subscribe()
    }

    pub(crate) fn signal(&self, tables: &[i64]) {
        let watched = self.tables.lock();
        tables
            .iter()
            .filter_map(|table| watched.get(table))
            .for_each(|it| it.signal.send_replace(()));
    }

    /// After a change of the catalog, which may drop or refill any table.
    pub(crate) fn signal_all(&self) {
        self.tables.lock().retain(|_, watched| watched.signal.send(()).is_ok());
    }

    pub(crate) fn is_watched(&self) -> bool {
        self.tables.lock().values().any(|watched| watched.signal.receiver_count() > 0)
    }

    /// Each table that someone is waiting for, with its probe.
    pub(crate) fn probes(&self) -> Vec<(i64, String)> {
        let tables = self.tables.lock();
        let wanted = tables.iter().filter(|(_, watched)| watched.signal.receiver_count() > 0);
        wanted.map(|(table, watched)| (*table, watched.probe.clone())).collect()
    }

    /// Signals unless a probe has given what it gave the last time.
    pub(crate) fn note(&self, table: i64, value: Option<String>) {
        if let Some(watched) = self.tables.lock().get_mut(&table)
            && (value.is_none() || watched.value != value)
        {
            watched.value = value;
            watched.signal.send_replace(());
        }
    }

    pub(crate) fn receivers_of(&self, table: i64) -> Arc<tokio::sync::Mutex<()>> {
        Arc::clone(self.receivers.lock().entry(table).or_default())
    }

    /// Ends every wait, now and from now on.
    pub(crate) fn close(&self) {
        self.closing.send_replace(true);
        self.listener.lock().iter().for_each(JoinHandle::abort);
    }
}
