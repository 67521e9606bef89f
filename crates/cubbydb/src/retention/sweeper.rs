//! Sweeps in the background.

use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinHandle;
use tracing::instrument::WithSubscriber;

use super::Report;
use crate::error::{Error, ErrorKind, Result};

/// A task that sweeps at once and then after each interval. Dropping this stops it.
///
/// A sweep that fails is logged, and the next one runs as usual.
#[derive(Debug)]
#[must_use = "dropping the sweeper stops it"]
pub struct Sweeper {
    task: JoinHandle<()>,
    reports: watch::Receiver<Option<Result<Report>>>,
}

impl Sweeper {
    pub(crate) fn start<F: Future<Output = Result<Report>> + Send>(
        interval: Duration,
        sweep: impl Fn() -> F + Send + 'static,
    ) -> Result<Self> {
        if interval.is_zero() {
            return Err(Error::config("the interval between sweeps must be above zero"));
        }
        let runtime = tokio::runtime::Handle::try_current()
            .map_err(|_| Error::new(ErrorKind::Unsupported, "a sweeper needs a Tokio runtime"))?;
        let (sender, reports) = watch::channel(None);
        let sweeps = async move {
            loop {
                let result = sweep().await;
                match &result {
                    Ok(report) => tracing::info!(report.removed, report.undated, "swept"),
                    Err(error) => tracing::error!(%error, "a sweep failed"),
                }
                sender.send_replace(Some(result));
                crate::timer::sleep(interval).await;
            }
        };
        Ok(Self { task: runtime.spawn(sweeps.with_current_subscriber()), reports })
    }

    /// The result of the latest sweep that this call has not given yet, waiting for one if need be.
    pub async fn next_report(&mut self) -> Result<Report> {
        let stopped = || Error::new(ErrorKind::Failure, "the sweeper has stopped");
        self.reports.changed().await.map_err(|_| stopped())?;
        self.reports.borrow_and_update().clone().ok_or_else(stopped)?
    }

    /// Stops, and waits until it has. A sweep under way ends at its current batch.
    pub async fn stop(mut self) {
        self.task.abort();
        // Its only possible result is that it was stopped.
        let _ = (&mut self.task).await;
    }
}

impl Drop for Sweeper {
    fn drop(&mut self) {
        self.task.abort();
    }
}
