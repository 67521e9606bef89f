//! What the server does around each pause of a call that waits.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use cubbydb::Waiting;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::time::timeout;

use crate::access::Holder;
use crate::budget::Credit;
use crate::refusal::Refusal;
use crate::routes::Shared;

/// One request, any call of which may turn out to wait.
pub(crate) struct LongPoll {
    shared: Arc<Shared>,
    holder: Arc<Holder>,
    token: String,
    /// A batch may not: it would hold its earlier replies outside the budget, and could be refused
    /// after some of its calls had run.
    may_wait: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    credit: Option<Credit>,
    waited: Option<Duration>,
    refusal: Option<Refusal>,
}

impl LongPoll {
    pub(crate) fn new(
        shared: &Arc<Shared>,
        holder: &Arc<Holder>,
        token: &str,
        message: &[u8],
    ) -> Arc<Self> {
        Arc::new(Self {
            shared: Arc::clone(shared),
            holder: Arc::clone(holder),
            token: token.to_owned(),
            may_wait: !message.trim_ascii_start().starts_with(b"["),
            state: Mutex::default(),
        })
    }

    /// Holds a credit until the next pause, or until the request is dropped.
    pub(crate) async fn take_credit(&self) -> Result<(), Refusal> {
        let credit = timeout(self.shared.options.timeout, self.holder.budget.credit()).await;
        self.state.lock().credit = Some(credit.ok().flatten().ok_or(Refusal::NoRoom)?);
        Ok(())
    }

    /// The time spent in pauses, if there was one.
    pub(crate) fn waited(&self) -> Option<Duration> {
        self.state.lock().waited
    }

    /// Fails if a pause ended in a refusal, which then takes the place of the call's empty answer.
    pub(crate) fn verdict(&self) -> Result<(), Refusal> {
        self.state.lock().refusal.take().map_or(Ok(()), Err)
    }

    /// Gives false if the server is stopping.
    async fn wait(&self, wait: BoxFuture<'_, ()>) -> Result<bool, Refusal> {
        let Shared { access, metrics, stopping, .. } = &*self.shared;
        let (start, mut stopping) = (Instant::now(), stopping.subscribe());
        self.state.lock().credit = None;
        let counted = metrics.begin_wait();
        let is_woken = tokio::select! {
            biased;
            _ = stopping.wait_for(|is_stopping| *is_stopping) => Ok(false),
            () = wait => Ok(true),
            refusal = access.lost(&self.holder, &self.token) => Err(refusal),
        };
        drop(counted);
        *self.state.lock().waited.get_or_insert_default() += start.elapsed();
        if !is_woken? {
            return Ok(false);
        }
        // The credit may be long in coming, so the token is looked at last.
        self.take_credit().await?;
        access.verify(&self.holder, &self.token, Instant::now()).await.map(|()| true)
    }
}

#[async_trait]
impl Waiting for LongPoll {
    async fn pause(&self, mut wait: BoxFuture<'_, ()>) -> bool {
        if !self.may_wait {
            return false;
        }
        // Until it has had to wait, the call is as fresh as any other that has just been let in.
        if self.waited().is_none() && (&mut wait).now_or_never().is_some() {
            return true;
        }
        self.wait(wait).await.unwrap_or_else(|refusal| {
            self.state.lock().refusal = Some(refusal);
            false
        })
    }
}
