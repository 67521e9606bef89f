//! Accepts connections, drops slow ones, and stops without cutting a request short.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use cubbydb::{Error, ErrorKind, Result, Store};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_io_timeout::TimeoutStream;
use tracing::instrument::WithSubscriber;

use crate::access::Access;
use crate::budget::FREE_BYTES;
use crate::listener::{accept, listen};
use crate::metrics::Metrics;
use crate::options::Options;
use crate::places::Place;
use crate::routes::{Shared, router};

/// How long a stopping server waits for its requests, beyond the time that clients have.
const TIME_TO_ANSWER: Duration = Duration::from_secs(30);

/// A server that holds its port, and answers once it is [run](Self::run). It speaks plain HTTP/1.1.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    shared: Arc<Shared>,
}

impl Server {
    /// Listens on an address such as `127.0.0.1:7420`. Port 0 takes a free one.
    pub async fn bind(store: &Store, address: &str, mut options: Options) -> Result<Self> {
        let refuse = |cause: io::Error| {
            Error::new(ErrorKind::InvalidConfig, format!("cannot listen on {address:?}: {cause}"))
        };
        let listener = listen(address).await.map_err(refuse)?;
        let address = listener.local_addr().map_err(refuse)?;
        options.max_connections = within_open_files(options.max_connections);
        let access = Access::new(store, options.clone()).await?;
        let (metrics, stopping) = (Metrics::new(store), watch::Sender::new(false));
        let shared = Arc::new(Shared { options, access, metrics, stopping });
        Ok(Self { listener, address, shared })
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop` is ready, then finishes the requests that have begun. Long polls answer at
    /// once that there is nothing. The store stays open.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let Self { listener, address, shared } = self;
        let Options { timeout, max_connections, .. } = shared.options;
        let service = TowerToHyperService::new(router(Arc::clone(&shared)));
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(timeout);
        // A reply is sent from where it is, and a connection reads little ahead, so the budget holds.
        http.writev(true).max_buf_size(FREE_BYTES);
        let (graceful, mut connections) = (GracefulShutdown::new(), JoinSet::new());

        tracing::info!(%address, "listening");
        if !address.ip().is_loopback() {
            tracing::warn!("tokens and data travel in clear; put a TLS proxy in front");
        }
        tokio::pin!(stop);
        loop {
            tokio::select! {
                () = &mut stop => break,
                Some(_) = connections.join_next() => {}
                stream = accept(&listener), if connections.len() < max_connections => {
                    let mut stream = TimeoutStream::new(stream);
                    stream.set_write_timeout(Some(timeout));
                    let (service, place) = (service.clone(), Place::default());
                    let seated = service_fn(move |mut request: hyper::Request<hyper::body::Incoming>| {
                        request.extensions_mut().insert(place.clone());
                        service.call(request)
                    });
                    let served = http.serve_connection(TokioIo::new(Box::pin(stream)), seated);
                    connections.spawn(graceful.watch(served).with_current_subscriber());
                }
            }
            shared.metrics.connections.set(connections.len() as i64);
        }

        drop(listener);
        shared.stopping.send_replace(true);
        tracing::info!(connections = connections.len(), "stopping");
        if tokio::time::timeout(timeout + TIME_TO_ANSWER, graceful.shutdown()).await.is_err() {
            tracing::warn!("some requests did not finish in time, and were dropped");
        }
    }
}

/// Raises the process's limit on open files to fit the connections, or else lowers those to fit it.
fn within_open_files(connections: usize) -> usize {
    /// For the database and the rest of the program.
    const OTHER_FILES: usize = 128;
    let wanted = connections + OTHER_FILES;
    let files = rlimit::increase_nofile_limit(wanted as u64).map_or(wanted, |files| files as usize);
    if files >= wanted {
        return connections;
    }
    let fitting = files.saturating_sub(OTHER_FILES).max(files / 4).clamp(1, connections);
    tracing::warn!("only {files} files may be open, so {fitting} connections are served at once");
    fitting
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}
