//! The console as its host sees it.

use std::convert::Infallible;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use cubbydb::operator::Operator;
use cubbydb::{Result, Store};
use http::{Request, Response};
use tokio::net::TcpListener;

use crate::body::Body;
use crate::downloads::Downloads;
use crate::guard::{self, Secret};
use crate::options::Options;
use crate::{routes, serve};

/// The console of one store. Clones share one login.
///
/// It is a [`tower_service::Service`], which a router can mount under any path that it strips from the
/// request, as axum's `nest_service` does.
#[derive(Clone)]
pub struct Console(Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) store: Store,
    pub(crate) operator: Operator,
    pub(crate) options: Options,
    pub(crate) login: Secret,
    pub(crate) downloads: Downloads,
}

impl Console {
    /// Makes a new login, which lasts as long as this console. It does not touch the store.
    pub fn new(store: &Store, options: Options) -> Result<Self> {
        options.hosts.iter().try_for_each(|name| guard::check_name(name))?;
        let (store, operator) = (store.clone(), Operator::new(store));
        let (login, downloads) = (Secret::new()?, Downloads::default());
        Ok(Self(Arc::new(Shared { store, operator, options, login, downloads })))
    }

    /// The link that logs in, given where a browser finds the console, such as `http://127.0.0.1:7421` or
    /// `https://example.com/admin/data`. Whoever has the link can do all that the console can.
    pub fn link(&self, base: &str) -> String {
        format!("{}/#login={}", base.trim_end_matches('/'), self.0.login.text())
    }

    /// Serves plain HTTP/1.1 until `stop` is ready, and gives requests a second more. It also answers under
    /// the address that a connection came to. The store stays open.
    pub async fn serve(self, listener: TcpListener, stop: impl Future<Output = ()>) {
        serve::until(self.0, listener, stop).await;
    }
}

impl<B> tower_service::Service<Request<B>> for Console
where
    B: http_body::Body<Data = Bytes> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = Pin<Box<dyn Future<Output = Result<Response<Body>, Infallible>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let (shared, request) = (Arc::clone(&self.0), request.map(routes::incoming));
        Box::pin(async move { Ok(routes::answer(shared, None, request).await) })
    }
}

impl fmt::Debug for Console {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Console").field("options", &self.0.options).finish_non_exhaustive()
    }
}
