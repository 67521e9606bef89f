//! Ends a long poll from JavaScript.

use std::pin::pin;
use std::sync::Arc;

use async_trait::async_trait;
use cubbydb::Waiting;
use futures_util::future::{BoxFuture, Either, select};
use napi_derive::napi;
use tokio::sync::watch;

/// Ends a call only while it waits, and so never a lease that is on its way.
#[napi]
#[derive(Default)]
pub struct Interrupt {
    fired: Arc<Fired>,
}

#[derive(Default)]
struct Fired(watch::Sender<bool>);

#[napi]
impl Interrupt {
    /// One that has not been fired.
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the call answer that there is nothing, now or when it would next wait.
    #[napi]
    pub fn fire(&self) {
        self.fired.0.send_replace(true);
    }

    pub(crate) fn waiting(&self) -> Arc<dyn Waiting> {
        Arc::clone(&self.fired) as _
    }
}

#[async_trait]
impl Waiting for Fired {
    async fn pause(&self, wait: BoxFuture<'_, ()>) -> bool {
        let fired = async { drop(self.0.subscribe().wait_for(|is_fired| *is_fired).await) };
        matches!(select(pin!(fired), wait).await, Either::Right(_))
    }
}
