//! The messages of all queues, as a metric. Anyone may ask, so they are seldom counted.

use std::sync::Arc;
use std::time::{Duration, Instant};

use cubbydb::{QueueStats, Store};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use tokio::sync::Mutex;
use tracing::instrument::WithSubscriber;

const KEPT_FOR: Duration = Duration::from_secs(10);
/// After this long a request goes on with the last count, since the other metrics need no database.
const PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct QueueTotals {
    store: Store,
    pub(crate) by_state: Family<[(&'static str, &'static str); 1], Gauge>,
    /// When the last count ended. It is locked while one runs.
    counted: Arc<Mutex<Option<Instant>>>,
}

impl QueueTotals {
    pub(crate) fn new(store: &Store) -> Self {
        Self { store: store.clone(), by_state: Family::default(), counted: Arc::default() }
    }

    pub(crate) async fn refresh(&self) {
        drop(tokio::time::timeout(PATIENCE, self.count_if_stale()).await);
    }

    async fn count_if_stale(&self) {
        let mut counted = Arc::clone(&self.counted).lock_owned().await;
        if counted.is_some_and(|at| at.elapsed() < KEPT_FOR) {
            return;
        }
        let (store, by_state) = (self.store.clone(), self.by_state.clone());
        let count = async move {
            match store.queue_totals().await {
                Ok(QueueStats { ready, delayed, leased, dead, .. }) => {
                    let states = ["ready", "delayed", "leased", "dead"];
                    for (state, total) in states.into_iter().zip([ready, delayed, leased, dead]) {
                        by_state.get_or_create(&[("state", state)]).set(total as i64);
                    }
                }
                Err(error) => {
                    tracing::warn!(%error, "cannot count the queues' messages");
                    by_state.clear();
                }
            }
            *counted = Some(Instant::now());
        };
        // A task of its own, so that a client cannot start count after count by leaving early.
        drop(tokio::spawn(count.with_current_subscriber()).await);
    }
}
