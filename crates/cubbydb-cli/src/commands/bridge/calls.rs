//! Answers calls in turn, and moves one that begins to wait out of the others' way.

use std::sync::Arc;

use async_trait::async_trait;
use cubbydb::{Bridge, Waiting};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::task::{JoinError, JoinSet, spawn_blocking};

use crate::failure::{Failure, Result};
use crate::output::Output;

/// The messages that may wait at once. A further one is answered as if its time were over.
const WAITING: usize = 1000;

pub(super) struct Calls {
    bridge: Bridge,
    out: Arc<Mutex<Output>>,
    waiting: JoinSet<Result>,
    input_ended: watch::Sender<bool>,
}

/// The pauses of one message's calls.
struct Pauses {
    may_wait: bool,
    began: Notify,
    input_ended: watch::Receiver<bool>,
}

#[async_trait]
impl Waiting for Pauses {
    async fn pause(&self, mut wait: BoxFuture<'_, ()>) -> bool {
        if (&mut wait).now_or_never().is_some() {
            return true;
        }
        if !self.may_wait {
            return false;
        }
        self.began.notify_one();
        let mut input_ended = self.input_ended.clone();
        tokio::select! {
            biased;
            () = wait => true,
            _ = input_ended.wait_for(|has_ended| *has_ended) => false,
        }
    }
}

impl Calls {
    pub(super) fn new(bridge: Bridge) -> Self {
        let out = Arc::new(Mutex::new(Output::new(true)));
        Self { bridge, out, waiting: JoinSet::new(), input_ended: watch::Sender::new(false) }
    }

    /// Fails if the reply to a call that waited could not be sent.
    pub(super) fn collect(&mut self) -> Result {
        std::iter::from_fn(|| self.waiting.try_join_next()).try_for_each(joined)
    }

    /// Ready once the message has been answered, or has begun to wait.
    pub(super) async fn answer(&mut self, message: Vec<u8>) -> Result {
        let pauses = Arc::new(Pauses {
            may_wait: self.waiting.len() < WAITING,
            began: Notify::new(),
            input_ended: self.input_ended.subscribe(),
        });
        let bridge = self.bridge.waiting(Arc::clone(&pauses) as _);
        let mut call = Box::pin(async move { bridge.handle(message).await });
        tokio::select! {
            biased;
            reply = &mut call => return send(&self.out, reply),
            () = pauses.began.notified() => {}
        }
        let out = Arc::clone(&self.out);
        self.waiting.spawn(async move {
            let reply = call.await;
            // A full pipe must not hold up the store's tasks.
            joined(spawn_blocking(move || send(&out, reply)).await)
        });
        Ok(())
    }

    /// Ends the waits, and sends their replies.
    pub(super) async fn finish(mut self) -> Result {
        self.input_ended.send_replace(true);
        while let Some(sent) = self.waiting.join_next().await {
            joined(sent)?;
        }
        Ok(())
    }
}

fn send(out: &Mutex<Output>, reply: Option<String>) -> Result {
    let Some(reply) = reply else { return Ok(()) };
    let mut out = out.lock();
    out.message(&reply).and_then(|()| out.flush())
}

fn joined(task: std::result::Result<Result, JoinError>) -> Result {
    task.map_err(|cause| Failure::new(format!("a waiting call was lost: {cause}")))?
}
