//! The way of every request: the guards, and then a file of the page, a call or a download.

use std::net::IpAddr;
use std::sync::Arc;

use bytes::Bytes;
use cubbydb::limits;
use http::{HeaderValue, Method, Request, Response, StatusCode};
use http_body::Body as _;
use http_body_util::BodyExt;
use http_body_util::combinators::UnsyncBoxBody;

use crate::body::Body;
use crate::console::Shared;
use crate::reply::{Refusal, Reply};
use crate::{assets, calls, guard};

type Incoming = UnsyncBoxBody<Bytes, Refusal>;

const CALL_BYTES: usize = 1 << 20;
/// A document's text travels in a JSON string, where escapes may double it.
const SAVE_BYTES: usize = 2 * limits::DOCUMENT_BYTES + CALL_BYTES;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
];

pub(crate) fn incoming(body: impl http_body::Body<Data = Bytes> + Send + 'static) -> Incoming {
    let broken = |_| Refusal::new(StatusCode::BAD_REQUEST, "the request broke off", "try again");
    body.map_err(broken).boxed_unsync()
}

/// `local` is the address that the connection came to, if that is known.
pub(crate) async fn answer(
    shared: Arc<Shared>,
    local: Option<IpAddr>,
    request: Request<Incoming>,
) -> Response<Body> {
    let mut response = route(shared, local, request).await.unwrap_or_else(Refusal::into_response);
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn route(shared: Arc<Shared>, local: Option<IpAddr>, request: Request<Incoming>) -> Reply {
    let (request, body) = request.into_parts();
    let host = guard::host(&request, &shared.options, local)?;
    let path = request.uri.path().trim_start_matches('/');
    let is_get = matches!(request.method, Method::GET | Method::HEAD);
    // The page holds no data, and the link to it may be clicked anywhere.
    if is_get && path.is_empty() {
        return Ok(assets::page());
    }
    guard::same_origin(&request, &host, &shared.options)?;
    match path.split_once('/') {
        Some(("assets", name)) if is_get => assets::file(name).ok_or_else(not_found),
        Some(("download", ticket)) if request.method == Method::GET => {
            shared.downloads.take(ticket)
        }
        Some(("api", name)) if request.method == Method::POST => {
            guard::login(&request, &shared.login)?;
            let call = calls::named(name, &shared.options)?.ok_or_else(not_found)?;
            let limit = if name == "save" { SAVE_BYTES } else { CALL_BYTES };
            call(shared, read(body, limit).await?).await
        }
        _ => Err(not_found()),
    }
}

fn not_found() -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "the console has nothing at this path", "reload its page")
}

async fn read(mut body: Incoming, limit: usize) -> Result<Bytes, Refusal> {
    let too_large = || {
        let message = format!("the request has more than {limit} bytes");
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message, "send less")
    };
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    let mut whole = Vec::new();
    while let Some(frame) = body.frame().await {
        let part = frame?.into_data().unwrap_or_default();
        if whole.len() + part.len() > limit {
            return Err(too_large());
        }
        whole.extend_from_slice(&part);
    }
    Ok(whole.into())
}
