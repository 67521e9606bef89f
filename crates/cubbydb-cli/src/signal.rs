//! SIGTERM, Ctrl-C and a closed pipe, for the commands that end in good order.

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

/// Ready once nobody reads standard output's pipe. Where the system does not tell, the next write does.
pub(crate) async fn reader_gone() {
    #[cfg(unix)]
    {
        use std::os::fd::AsFd;
        // Nothing is written through the copy, so it need not be a pipe, and stays blocking.
        let copy = io::stdout().as_fd().try_clone_to_owned();
        if let Ok(stdout) = copy.and_then(tokio::net::unix::pipe::Sender::from_owned_fd_unchecked)
            && stdout.ready(tokio::io::Interest::ERROR).await.is_ok()
        {
            return;
        }
    }
    std::future::pending().await
}
