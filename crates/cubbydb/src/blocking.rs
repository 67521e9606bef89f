//! Keeps work that waits for a disk off the async executor.

use crate::error::{Error, ErrorKind};

pub(crate) async fn blocking<T: Send + 'static, E: From<Error> + Send + 'static>(
    work: impl FnOnce() -> Result<T, E> + Send + 'static,
) -> Result<T, E> {
    let runtime = tokio::runtime::Handle::try_current()
        .map_err(|_| Error::new(ErrorKind::Unsupported, "CubbyDB needs a Tokio runtime"))?;
    let done = runtime.spawn_blocking(work).await;
    done.map_err(|cause| Error::new(ErrorKind::Failure, format!("a task ended early: {cause}")))?
}
