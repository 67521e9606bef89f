//! `POST /rpc`, `GET /healthz` and `GET /metrics`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CONNECTION, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use cubbydb::Bridge;
use futures_util::StreamExt;
use tokio::sync::watch;
use tokio::time::timeout;

use crate::access::{Access, Holder};
use crate::budget::{Budget, Claim, FREE_BYTES, Reply};
use crate::long_poll::LongPoll;
use crate::metrics::Metrics;
use crate::options::Options;
use crate::places::{self, Place};
use crate::refusal::Refusal;

pub(crate) struct Shared {
    pub(crate) options: Options,
    pub(crate) access: Access,
    pub(crate) metrics: Metrics,
    /// True once the server is stopping.
    pub(crate) stopping: watch::Sender<bool>,
}

pub(crate) fn router(shared: Arc<Shared>) -> Router {
    Router::new()
        .route("/rpc", post(rpc))
        .route("/healthz", get(async || "ok\n"))
        .route("/metrics", get(async |State::<Arc<Shared>>(shared)| shared.metrics.render().await))
        .with_state(shared)
}

pub(crate) fn json(text: impl Into<Body>) -> Response {
    ([(CONTENT_TYPE, HeaderValue::from_static("application/json"))], text.into()).into_response()
}

/// What is learnt of a request on its way in.
#[derive(Default)]
struct Caller {
    holder: Option<Arc<Holder>>,
    /// Whether its token has more connections than it may keep open.
    must_leave: bool,
    /// The time that its call spent waiting for a message or a change.
    waited: Duration,
}

/// The log tells who asked and how it went, and never what was asked.
async fn rpc(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let start = Instant::now();
    let (head, body) = request.into_parts();
    let (mut body, mut caller) = (body.into_data_stream(), Caller::default());
    let place = head.extensions.get::<Place>().cloned().unwrap_or_default();
    let mut response = match answer(&shared, &head.headers, &place, &mut body, &mut caller).await {
        Ok(Some(reply)) => json(Bytes::from_owner(reply)),
        Ok(None) => StatusCode::NO_CONTENT.into_response(),
        Err(refusal @ Refusal::Incomplete) => refusal.into_response(),
        Err(refusal) => {
            // A client that is still sending would see a reset connection in place of the refusal.
            let time = if caller.must_leave { places::PATIENCE } else { shared.options.timeout };
            tokio::spawn(timeout(time, body.all(async |chunk| chunk.is_ok())));
            refusal.into_response()
        }
    };
    if caller.must_leave {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    let (status, elapsed) = (response.status(), start.elapsed().saturating_sub(caller.waited));
    shared.metrics.record(status, elapsed);
    let info = caller.holder.as_ref().map(|holder| &holder.info);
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
    shared: &Arc<Shared>,
    headers: &HeaderMap,
    place: &Place,
    body: &mut BodyDataStream,
    caller: &mut Caller,
) -> Result<Option<Reply>, Refusal> {
    let Shared { options, access, .. } = &**shared;
    let token = bearer(headers).ok_or(Refusal::NoToken)?;
    let holder = caller.holder.insert(access.identify(token).await?);
    let seated = holder.places.seat(place).await;
    caller.must_leave = !matches!(seated, Ok(true));
    seated?;
    let (bridge, budget) = (access.admit(holder, token).await?, &holder.budget);
    let read = timeout(options.timeout, read(body, options, budget)).await;
    let (message, _claim) = read.map_err(|_| Refusal::Incomplete)??;
    let poll = LongPoll::new(shared, holder, token, &message);
    let bridge = bridge.waiting(Arc::clone(&poll) as _);
    let reply = reply(&bridge, &poll, &message, budget, options.timeout).await;
    caller.waited = poll.waited().unwrap_or_default();
    poll.verdict().and(reply)
}

/// A reply's size shows only once it is made. A read's that finds no room is dropped, and made again
/// when there is some. One that has waited is kept, since it may have been for changes from "now".
async fn reply(
    bridge: &Bridge,
    poll: &LongPoll,
    message: &[u8],
    budget: &Arc<Budget>,
    patience: Duration,
) -> Result<Option<Reply>, Refusal> {
    let (writes, gives_documents) = Bridge::classify(message);
    // A large message holds a claim of its own, and must not wait for another.
    let may_repeat = !writes && message.len() <= FREE_BYTES;
    if gives_documents && !may_repeat {
        poll.take_credit().await?;
    }
    let Some(text) = bridge.handle(message).await else { return Ok(None) };
    let bytes = text.len();
    if bytes <= FREE_BYTES {
        return Ok(Some(Reply { text, _claim: None }));
    }
    let (text, claim) = match budget.try_claim(bytes) {
        Some(claim) => (Some(text), claim),
        None if may_repeat && poll.waited().is_none() => {
            drop(text);
            let room = timeout(patience, budget.claim(bytes)).await.map_err(|_| Refusal::NoRoom)?;
            let text = bridge.handle(message).await;
            let claim = budget.claim_anyway(text.as_ref().map_or(0, String::len));
            drop(room);
            (text, claim)
        }
        None => (Some(text), budget.claim_anyway(bytes)),
    };
    Ok(text.map(|text| Reply { text, _claim: Some(claim) }))
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

async fn read(
    body: &mut BodyDataStream,
    options: &Options,
    budget: &Arc<Budget>,
) -> Result<(Vec<u8>, Option<Claim>), Refusal> {
    let (limit, announced) = (options.max_body, HttpBody::size_hint(body));
    if announced.lower() > limit as u64 {
        return Err(Refusal::TooLarge(limit));
    }
    let (mut message, mut claim) = (Vec::new(), None);
    while let Some(chunk) = body.next().await {
        let chunk = chunk.map_err(|_| Refusal::Incomplete)?;
        if message.len() + chunk.len() > limit {
            return Err(Refusal::TooLarge(limit));
        }
        message.extend_from_slice(&chunk);
        if message.len() > FREE_BYTES && claim.is_none() {
            let bytes = announced.exact().map_or(limit, |bytes| bytes as usize);
            claim = Some(budget.claim(bytes).await);
            message.reserve_exact(bytes.saturating_sub(message.len()));
        }
    }
    Ok((message, claim))
}
