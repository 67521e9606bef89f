//! The pauses of a long poll. A call that waits holds no connection and no turn.

use std::pin::pin;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use futures_util::future::{BoxFuture, select};

use super::Handle;
use crate::limits;
use crate::timer::within;

/// What a transport does while one of its calls waits. It is for CubbyDB's own transports.
#[doc(hidden)]
#[async_trait]
pub trait Waiting: Send + Sync {
    /// Awaits `wait`, or drops it, and gives whether the call may go on. If not, the call answers that
    /// there is nothing. It is in the middle of nothing meanwhile.
    async fn pause(&self, wait: BoxFuture<'_, ()>) -> bool;
}

/// The time that one call may spend waiting.
pub(super) struct Patience<'a> {
    handle: &'a Handle,
    end: Instant,
}

impl Handle {
    /// A transaction never waits: it would hold its connection, and see nothing new.
    pub(super) fn patience(&self, wait: Duration) -> Option<Patience<'_>> {
        let end = Instant::now() + wait.min(Duration::from_millis(limits::WAIT_MS as u64));
        (!wait.is_zero() && self.route.is_direct()).then_some(Patience { handle: self, end })
    }
}

impl Patience<'_> {
    /// The future's result, unless the time is over, the store closes or the transport calls it off.
    pub(super) async fn until<T: Send>(&self, future: impl Future<Output = T> + Send) -> Option<T> {
        let (left, mut result) = (self.end.checked_duration_since(Instant::now())?, None);
        let mut closing = self.handle.bound.database.commits.closing.subscribe();
        let wait = async {
            let closed = async { drop(closing.wait_for(|is_closing| *is_closing).await) };
            let done = async { result = within(left, future).await };
            select(pin!(closed), pin!(done)).await;
        };
        match &self.handle.waiting {
            Some(waiting) => waiting.pause(Box::pin(wait)).await.then_some(())?,
            None => wait.await,
        }
        result
    }
}
