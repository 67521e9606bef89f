//! When marks are merged. Nothing that a call answers depends on it, only how long a search takes.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tracing::instrument::WithSubscriber;

use super::state::State;
use crate::error::{Error, ErrorKind, Result};
use crate::table::{BoundTable, Route};
use crate::write::EACH;

/// The [weight](crate::write::Step::weight) of writes that is worth a merge.
const DUE: usize = 256 * EACH;
/// Once merging is this far behind, writers wait for it.
const BEHIND: usize = 16_384 * EACH;

impl BoundTable {
    /// Notes work that a merge would end: a write's, or that of a search which read marked documents.
    /// Gives whether merging had fallen behind.
    pub(in crate::table) fn owe_merge(&self, weight: usize) -> bool {
        let Some(backlog) = &self.backlog else { return false };
        let before = backlog.weight.fetch_add(weight, Relaxed);
        if before + weight >= DUE
            && let Ok(turn) = Arc::clone(&backlog.turn).try_lock_owned()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let (bound, backlog) = (self.twin(), Arc::clone(backlog));
            let merge = async move {
                while backlog.weight.load(Relaxed) >= DUE {
                    bound.merge_each().await.unwrap_or_else(|error| bound.postpone(&error));
                }
                drop(turn);
            };
            runtime.spawn(merge.with_current_subscriber());
        }
        before >= BEHIND
    }

    /// Brings the table's word indexes up to date. A failure leaves that to a later call.
    pub(crate) async fn merge_words(&self) {
        let Some(backlog) = &self.backlog else { return };
        let _turn = backlog.turn.lock().await;
        self.merge_each().await.unwrap_or_else(|error| self.postpone(&error));
    }

    /// Does so if one of them is new, or its build was cut short.
    pub(crate) async fn build_words(&self) {
        for search in &self.latest().searches {
            let rows = self.read(&Route::Direct, None, |reads| reads.index_state(search)).await;
            // `check` tells of a missing table. It is no reason to keep a plugin from its documents.
            let state = rows.and_then(|rows| Ok(State::parse(rows.only()?.text(0)?)));
            if state.inspect_err(|error| self.postpone(error)).is_ok_and(|it| it.unbuilt.is_some())
            {
                self.merge_words().await;
            }
        }
    }

    pub(in crate::table) async fn merge_each(&self) -> Result<()> {
        self.backlog.iter().for_each(|backlog| backlog.weight.store(0, Relaxed));
        let table = self.latest();
        for search in &table.searches {
            match self.merge_all(search).await {
                // Another load has dropped it.
                Err(_) if !self.latest().searches.contains(search) => {}
                merged => merged?,
            }
        }
        Ok(())
    }

    fn postpone(&self, error: &Error) {
        if !self.database.is_closed.load(Relaxed) && error.kind() != ErrorKind::AccessDenied {
            let (plugin, collection) = (self.owner.to_string(), self.declaration.name());
            tracing::warn!(
                plugin,
                collection,
                "searches are slower until their index can be updated: {error}"
            );
        }
    }
}
