//! Sweeps beside writers, and sweeps that are cut short.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use cubbydb::provider::{Pages, Record, Removal, async_trait};
use cubbydb::{Error, ErrorKind, Result, StorageProvider};
use futures_util::future::BoxFuture;

use crate::place::{DAY, Host, Place};

type Provider = Arc<dyn StorageProvider>;

crate::cases! {
    Place::has_write_times => [
        a_record_that_is_rewritten_during_a_sweep_stays,
        a_session_that_returns_during_a_sweep_keeps_its_taint,
    ],
    Place::obeys_clock => [
        a_taint_level_that_is_written_during_a_sweep_stays,
        a_sweep_that_is_cut_short_leaves_no_session_without_its_taint,
    ],
}

struct Hooked {
    inner: Provider,
    hook: Box<dyn Fn(Provider) -> BoxFuture<'static, Result<()>> + Send + Sync>,
}

/// Runs `hook` just before each batch of conditional deletes.
pub(crate) fn hooked<F>(
    inner: Provider,
    hook: impl Fn(Provider) -> F + Send + Sync + 'static,
) -> Provider
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    Arc::new(Hooked { inner, hook: Box::new(move |provider| Box::pin(hook(provider))) })
}

#[async_trait]
impl StorageProvider for Hooked {
    async fn get(&self, key: &str) -> Result<Option<String>> {
        self.inner.get(key).await
    }

    async fn set(&self, key: &str, value: &str) -> Result<()> {
        self.inner.set(key, value).await
    }

    async fn delete(&self, key: &str) -> Result<()> {
        self.inner.delete(key).await
    }

    async fn list(&self, prefix: &str) -> Result<Vec<String>> {
        self.inner.list(prefix).await
    }

    async fn clear(&self) -> Result<()> {
        self.inner.clear().await
    }

    async fn record(&self, key: &str) -> Result<Option<Record>> {
        self.inner.record(key).await
    }

    fn scan<'a>(&'a self, prefix: &'a str, values: bool) -> Pages<'a> {
        self.inner.scan(prefix, values)
    }

    async fn existing(&self, keys: &[String]) -> Result<Vec<String>> {
        self.inner.existing(keys).await
    }

    async fn delete_unchanged(&self, removals: &[Removal]) -> Result<Vec<String>> {
        (self.hook)(self.inner.clone()).await?;
        self.inner.delete_unchanged(removals).await
    }
}

/// Sweeps a month later, and runs `event` just before the batch with this number.
async fn sweep_with<F>(
    host: &Host,
    batch: usize,
    event: impl Fn() -> F + Send + Sync + 'static,
) -> Result<u64>
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    let batches = AtomicUsize::new(0);
    let provider = hooked(host.store.stored_provider(), move |_| {
        let event = (batches.fetch_add(1, SeqCst) == batch).then(&event);
        async { futures_util::future::OptionFuture::from(event).await.unwrap_or(Ok(())) }
    });
    host.clock.advance(DAY * 31);
    let report = host.reopened(|options| options.provider(provider)).await.store.sweep().await?;
    Ok(report.namespaces.iter().map(|tally| tally.changed).sum())
}

async fn write_during_sweep(host: &Host, batch: usize, key: &'static str) -> u64 {
    let (provider, clock) = (host.provider.clone(), host.clock.clone());
    let write = move || {
        clock.advance(DAY);
        let provider = provider.clone();
        async move { provider.set(key, "new").await }
    };
    sweep_with(host, batch, write).await.unwrap()
}

async fn a_record_that_is_rewritten_during_a_sweep_stays(host: Host) {
    host.fill(&["sessions:a", "sessions:b", "taint:a", "taint:b"]).await;
    assert_eq!(write_during_sweep(&host, 0, "sessions:a").await, 1);
    assert_eq!(host.keys().await, ["sessions:a", "taint:a"]);
}

async fn a_session_that_returns_during_a_sweep_keeps_its_taint(host: Host) {
    host.fill(&["sessions:a", "sessions:b", "taint:a", "taint:b"]).await;
    assert_eq!(write_during_sweep(&host, 1, "sessions:a").await, 1);
    assert_eq!(host.keys().await, ["sessions:a", "taint:a"]);
}

async fn a_taint_level_that_is_written_during_a_sweep_stays(host: Host) {
    host.fill(&["sessions:a", "taint:a"]).await;
    assert_eq!(write_during_sweep(&host, 0, "taint:a").await, 1);
    assert_eq!(host.keys().await, ["taint:a"]);
}

async fn a_sweep_that_is_cut_short_leaves_no_session_without_its_taint(host: Host) {
    let keys: Vec<_> =
        (0..600).flat_map(|n| [format!("sessions:{n}"), format!("taint:{n}")]).collect();
    for some in keys.chunks(40) {
        futures_util::future::join_all(some.iter().map(|key| host.set(key, "{}"))).await;
    }
    // Each sweep gets one batch further than the last.
    let (crash, mut crashes) = (|| async { Err(Error::new(ErrorKind::Failure, "crash")) }, 0);
    while let Err(error) = sweep_with(&host, 1, crash).await {
        assert_eq!(error.message(), "crash");
        crashes += 1;
        let left = host.keys().await;
        assert!(
            left.iter().all(|key| left.binary_search(&key.replace("sessions", "taint")).is_ok())
        );
    }
    assert_eq!((crashes, host.keys().await.len()), (3, 0));
}
