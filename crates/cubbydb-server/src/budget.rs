//! The memory that large bodies and replies may take while they cross the network.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

/// A body or a reply up to this size is not counted. The limit on connections bounds those.
pub(crate) const FREE_BYTES: usize = 64 * 1024;

/// How many of a token's calls may run at once whose replies will be kept whatever their size.
const CREDITS: usize = 8;

pub(crate) type Credit = OwnedSemaphorePermit;

pub(crate) struct Budget {
    most: usize,
    used: watch::Sender<usize>,
    credits: Arc<Semaphore>,
    /// The server's budget, which a token's is part of.
    whole: Option<Arc<Budget>>,
}

/// Bytes that are given back when this is dropped.
pub(crate) struct Claim(Arc<Budget>, usize);

impl Budget {
    pub(crate) fn new(most: usize) -> Arc<Self> {
        Self::within(None, most)
    }

    /// Half of this budget, for one token.
    pub(crate) fn share(self: &Arc<Self>) -> Arc<Self> {
        Self::within(Some(Arc::clone(self)), self.most / 2)
    }

    fn within(whole: Option<Arc<Self>>, most: usize) -> Arc<Self> {
        let credits = Arc::new(Semaphore::new(CREDITS));
        Arc::new(Self { most, used: watch::Sender::new(0), credits, whole })
    }

    /// The bytes, if there is room for them now. One message always has room by itself.
    pub(crate) fn try_claim(self: &Arc<Self>, bytes: usize) -> Option<Claim> {
        let claim = self.claim_anyway(bytes);
        self.levels()
            .all(|level| level.has_room(*level.used.borrow() - bytes, bytes))
            .then_some(claim)
    }

    pub(crate) async fn claim(self: &Arc<Self>, bytes: usize) -> Claim {
        loop {
            for level in self.levels() {
                // The sender lives as long as the budget.
                let _ = level.used.subscribe().wait_for(|used| level.has_room(*used, bytes)).await;
            }
            if let Some(claim) = self.try_claim(bytes) {
                return claim;
            }
            tokio::task::yield_now().await;
        }
    }

    /// For the reply to a write, which has to be kept whether or not there is room.
    pub(crate) fn claim_anyway(self: &Arc<Self>, bytes: usize) -> Claim {
        self.levels().for_each(|level| level.used.send_modify(|used| *used += bytes));
        Claim(Arc::clone(self), bytes)
    }

    /// Lets a call with such a reply begin: a few at a time, and none while the budget is overdrawn.
    pub(crate) async fn credit(&self) -> Option<Credit> {
        let credit = Arc::clone(&self.credits).acquire_owned().await.ok();
        let most = self.most.max(cubbydb::limits::MESSAGE_BYTES);
        if *self.used.borrow() > most {
            let _ = self.used.subscribe().wait_for(|used| *used <= most).await;
        }
        credit
    }

    fn has_room(&self, used: usize, bytes: usize) -> bool {
        used == 0 || used + bytes <= self.most
    }

    fn levels(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.whole.as_deref())
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.levels().for_each(|level| level.used.send_modify(|used| *used -= self.1));
    }
}

/// A reply that keeps its claim until the last of it has been sent.
pub(crate) struct Reply {
    pub(crate) text: String,
    pub(crate) _claim: Option<Claim>,
}

impl AsRef<[u8]> for Reply {
    fn as_ref(&self) -> &[u8] {
        self.text.as_bytes()
    }
}
