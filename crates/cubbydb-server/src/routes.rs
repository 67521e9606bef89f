//! `POST /rpc`, `GET /healthz` and `GET /metrics`.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::{BodyDataStream, HttpBody};
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use futures_util::StreamExt;
use tokio::time::timeout;

use crate::access::{Access, Holder};
use crate::metrics::Metrics;
use crate::options::Options;
use crate::refusal::Refusal;

pub(crate) struct Shared {
    pub(crate) options: Options,
    pub(crate) access: Access,
    pub(crate) metrics: Metrics,
}

pub(crate) fn router(shared: Arc<Shared>) -> Router {
    Router::new()
        .route("/rpc", post(rpc))
        .route("/healthz", get(async || "ok\n"))
        .route("/metrics", get(async |State::<Arc<Shared>>(shared)| shared.metrics.render()))
        .with_state(shared)
}

pub(crate) fn json(text: String) -> Response {
    ([(CONTENT_TYPE, HeaderValue::from_static("application/json"))], text).into_response()
}

/// The log tells who asked and how it went, and never what was asked.
async fn rpc(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let start = Instant::now();
    let (head, body) = request.into_parts();
    let (mut body, mut holder) = (body.into_data_stream(), None);
    let response = match answer(&shared, &head.headers, &mut body, &mut holder).await {
        Ok(Some(reply)) => json(reply),
        Ok(None) => StatusCode::NO_CONTENT.into_response(),
        Err(refusal @ Refusal::Incomplete) => refusal.into_response(),
        Err(refusal) => {
            // A client that is still sending would see a reset connection in place of the refusal.
            tokio::spawn(timeout(shared.options.timeout, body.all(async |chunk| chunk.is_ok())));
            refusal.into_response()
        }
    };
    let (status, elapsed) = (response.status(), start.elapsed());
    shared.metrics.record(status, elapsed);
    let info = holder.as_ref().map(|holder| &holder.info);
    let token = info.map(|info| &*info.id);
    let scope = info.map(|info| tracing::field::display(&info.scope));
    if status.is_success() {
        tracing::debug!(status = status.as_u16(), token, scope, ?elapsed, "answered");
    } else {
        tracing::info!(status = status.as_u16(), token, scope, ?elapsed, "refused");
    }
    response
}

/// The body is not read for a request that is not let in.
async fn answer(
    Shared { options, access, .. }: &Shared,
    headers: &HeaderMap,
    body: &mut BodyDataStream,
    holder: &mut Option<Arc<Holder>>,
) -> Result<Option<String>, Refusal> {
    let token = bearer(headers).ok_or(Refusal::NoToken)?;
    let bridge = access.admit(holder.insert(access.identify(token).await?), token).await?;
    let message = timeout(options.timeout, read(body, options.max_body)).await;
    Ok(bridge.handle(message.map_err(|_| Refusal::Incomplete)??).await)
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

async fn read(body: &mut BodyDataStream, limit: usize) -> Result<Vec<u8>, Refusal> {
    if HttpBody::size_hint(body).lower() > limit as u64 {
        return Err(Refusal::TooLarge(limit));
    }
    let mut message = Vec::new();
    while let Some(chunk) = body.next().await {
        let chunk = chunk.map_err(|_| Refusal::Incomplete)?;
        if message.len() + chunk.len() > limit {
            return Err(Refusal::TooLarge(limit));
        }
        message.extend_from_slice(&chunk);
    }
    Ok(message)
}
