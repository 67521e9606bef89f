//! Accepts connections. A request whose connection closes is dropped, which is how a scan is cancelled.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use crate::console::Shared;
use crate::routes;

/// A browser opens six. Others wait to be accepted.
const CONNECTIONS: usize = 256;
/// How long a connection may stay without sending a request's headers.
const IDLE: Duration = Duration::from_secs(30);
const TIME_TO_FINISH: Duration = Duration::from_secs(1);

pub(crate) async fn until(
    shared: Arc<Shared>,
    listener: TcpListener,
    stop: impl Future<Output = ()>,
) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(IDLE);
    let (graceful, mut connections) = (GracefulShutdown::new(), JoinSet::new());
    tokio::pin!(stop);
    loop {
        tokio::select! {
            () = &mut stop => break,
            Some(_) = connections.join_next() => {}
            stream = accept(&listener), if connections.len() < CONNECTIONS => {
                let (shared, local) = (Arc::clone(&shared), stream.local_addr().ok().map(|it| it.ip()));
                let service = service_fn(move |request: Request<Incoming>| {
                    let answer = routes::answer(Arc::clone(&shared), local, request.map(routes::incoming));
                    answer.map(Ok::<_, Infallible>).boxed()
                });
                connections.spawn(graceful.watch(http.serve_connection(TokioIo::new(stream), service)));
            }
        }
    }
    drop(listener);
    // What is left after that is a long poll, a scan or a download.
    let _ = tokio::time::timeout(TIME_TO_FINISH, graceful.shutdown()).await;
    connections.shutdown().await;
}

async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        let accepted = listener.accept().await;
        match accepted.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)) {
            Ok(stream) => return stream,
            // Such as too many open files, which passes as connections close.
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}
