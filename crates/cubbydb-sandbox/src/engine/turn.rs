//! A plugin's calls to its bridge take turns, so that the host holds one reply at a time. A long poll
//! gives up its turn while it waits.

use std::pin::pin;
use std::sync::Arc;

use async_trait::async_trait;
use cubbydb::Waiting;
use futures_util::future::{BoxFuture, Either, select};
use tokio::sync::{Mutex, OwnedMutexGuard, watch};
use tokio::time::{Instant, timeout_at};

pub(super) type Turns = Arc<Mutex<()>>;

/// One call's turn, which ends when this is dropped.
pub(super) struct Turn {
    turns: Turns,
    held: Mutex<Option<OwnedMutexGuard<()>>>,
    /// Its sender is dropped when the plugin no longer wants the call to wait, or has been stopped.
    wanted: watch::Receiver<()>,
    deadline: Instant,
}

impl Turn {
    pub(super) async fn take(turns: Turns, wanted: watch::Receiver<()>, deadline: Instant) -> Self {
        let held = Mutex::new(Some(Arc::clone(&turns).lock_owned().await));
        Self { turns, held, wanted, deadline }
    }
}

#[async_trait]
impl Waiting for Turn {
    async fn pause(&self, wait: BoxFuture<'_, ()>) -> bool {
        let mut held = self.held.lock().await;
        *held = None;
        let mut wanted = self.wanted.clone();
        let resumed = async {
            wait.await;
            Arc::clone(&self.turns).lock_owned().await
        };
        let (unwanted, resumed) = (pin!(wanted.changed()), pin!(resumed));
        if let Ok(Either::Right((turn, _))) =
            timeout_at(self.deadline, select(unwanted, resumed)).await
            && Instant::now() < self.deadline
        {
            *held = Some(turn);
        }
        held.is_some()
    }
}
