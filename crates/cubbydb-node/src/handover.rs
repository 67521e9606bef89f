//! Takes a call to the thread that works on it, and its reply back.
//!
//! Waking a sleeping thread costs several times what a lookup does, and a call would wake two. So
//! while quick calls follow one another, each thread looks out for the other for a moment first.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use napi::bindgen_prelude::{PromiseRaw, create_custom_tokio_runtime, spawn};
use napi::{Either, Env, Result};
use tokio::sync::oneshot;

/// The longest that either thread looks out, and so the longest that a call holds the event loop.
const MOMENT: Duration = Duration::from_micros(200);

/// How many calls have been made, so that a thread that looks out for the next can stop.
static CALLS: AtomicU64 = AtomicU64::new(0);

/// One worker keeps up with JavaScript's one thread, and a second would be woken for every call.
/// SQLite's writes and long reads have threads of their own.
#[napi_derive::module_init]
fn start_runtime() {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    if let Ok(runtime) = builder.worker_threads(1).enable_all().build() {
        create_custom_tokio_runtime(runtime);
    }
}

#[derive(Default)]
pub(crate) struct Handover {
    /// Whether the last call took less than a moment.
    was_quick: Arc<AtomicBool>,
}

impl Handover {
    /// The reply, if `may_wait` and it comes within a moment, or else a promise of it.
    pub(crate) fn call<'env>(
        &self,
        env: &'env Env,
        may_wait: bool,
        work: impl Future<Output = String> + Send + 'static,
    ) -> Result<Either<String, PromiseRaw<'env, String>>> {
        let (sender, mut reply) = oneshot::channel();
        let (was_quick, waits) =
            (Arc::clone(&self.was_quick), may_wait && self.was_quick.load(Relaxed));
        let number = CALLS.fetch_add(1, Relaxed) + 1;
        spawn(async move {
            let start = Instant::now();
            let result = work.await;
            was_quick.store(start.elapsed() < MOMENT, Relaxed);
            // Nobody listens once the program is ending.
            let _ = sender.send(result);
            let done = Instant::now();
            while CALLS.load(Relaxed) == number && done.elapsed() < MOMENT {
                tokio::task::yield_now().await;
                std::thread::yield_now();
            }
        });
        let start = Instant::now();
        while waits && start.elapsed() < MOMENT {
            match reply.try_recv() {
                Ok(result) => return Ok(Either::A(result)),
                Err(oneshot::error::TryRecvError::Empty) => std::thread::yield_now(),
                Err(_) => return Err(lost()),
            }
        }
        env.spawn_future(async { reply.await.map_err(|_| lost()) }).map(Either::B)
    }
}

fn lost() -> napi::Error {
    napi::Error::from_reason("the call ended without a reply")
}
