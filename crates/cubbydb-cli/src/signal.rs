//! SIGTERM and Ctrl-C, for the commands that end in good order.

use std::io;

use crate::failure::{Failure, Result};

/// Ready at the first of them from now on.
pub(crate) fn stop_signal() -> Result<impl Future<Output = ()>> {
    listen().map_err(|cause| Failure::io("wait for signals", &cause))
}

#[cfg(unix)]
fn listen() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn listen() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}
