//! Takes messages from a queue, and waits for them.

use std::time::Duration;

use super::Handle;
use super::waiting::Patience;
use crate::backend::{Row, Rows};
use crate::error::Result;
use crate::message::{Leased, QueueStep, Receipt};
use crate::timer::within;
use crate::write::{Effect, Step};

/// The longest that a receiver goes without a look at the store's clock, which may be set or injected.
const TICK: Duration = Duration::from_secs(1);
/// The pause when a message is due and cannot be had, since someone else is just taking it.
const CONTENDED: Duration = Duration::from_millis(10);

/// The messages that a lease has given, in the order of delivery.
pub(super) fn leased(results: &[Rows]) -> Result<Vec<Leased>> {
    let message = |row: Row<'_>| {
        let receipt = Receipt { sequence: row.integer(0)?, revision: row.text(1)?.to_owned() };
        Ok(Leased { receipt, id: row.text(2)?.to_owned(), data: row.text(3)?.to_owned() })
    };
    let mut messages: Vec<_> =
        results.iter().flat_map(Rows::iter).map(message).collect::<Result<_>>()?;
    messages.sort_by_cached_key(|message| message.receipt.place());
    Ok(messages)
}

impl Handle {
    /// Applies a [`QueueStep::Lease`] until it gives messages or the time is over.
    pub(crate) async fn receive(&self, lease: QueueStep, wait: Duration) -> Result<Vec<Leased>> {
        let step = Step::Queue(lease);
        let leased = self.lease(&step).await?;
        match self.patience(wait) {
            Some(patience) if leased.is_empty() => {
                Box::pin(self.wait_to_lease(&step, patience)).await
            }
            _ => Ok(leased),
        }
    }

    async fn lease(&self, step: &Step) -> Result<Vec<Leased>> {
        Ok(if let Some(Effect::Leased(leased)) = self.apply(step).await? {
            leased
        } else {
            Vec::new()
        })
    }

    /// A process's receivers wait in line, so that a commit wakes one of them and not all.
    async fn wait_to_lease(&self, step: &Step, patience: Patience<'_>) -> Result<Vec<Leased>> {
        let (database, table) = (&self.bound.database, &self.bound.table);
        let line = database.commits.receivers_of(table.number);
        let Some(_first) = patience.until(line.lock()).await else { return Ok(Vec::new()) };
        let (mut signal, mut shortest) = (self.bound.watch(table.queue_probe()), Duration::ZERO);
        loop {
            let due = self.read(|reads| reads.next_due()).await?.only()?.integer(0).ok();
            let left = || {
                due.map(|due| {
                    Duration::from_millis(due.saturating_sub(database.now()).max(0) as u64)
                })
            };
            let sent_or_due = async {
                while let Some(left) = left() {
                    let nap = left.clamp(shortest, TICK);
                    if nap.is_zero()
                        || within(nap, signal.changed()).await.is_some()
                        || left <= TICK
                    {
                        return;
                    }
                }
                drop(signal.changed().await);
            };
            if patience.until(sent_or_due).await.is_none() {
                return Ok(Vec::new());
            }
            signal.mark_unchanged();
            let leased = self.lease(step).await?;
            if !leased.is_empty() {
                return Ok(leased);
            }
            shortest = CONTENDED;
        }
    }
}
