//! Requests that the bridge does not get to answer. Each gets a status, and an error in the bridge's own shape.

use std::time::Duration;

use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use cubbydb::{Error, ErrorKind};
use serde_json::json;

pub(crate) enum Refusal {
    NoToken,
    UnknownToken,
    /// With the time until the next request is allowed.
    TooFast(Duration),
    TooManyConnections,
    /// The budget for bodies and replies stayed full.
    NoRoom,
    /// With the limit in bytes.
    TooLarge(usize),
    /// The body stalled or broke off.
    Incomplete,
    /// The store could not say what the token reaches.
    Store(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Store(error)
    }
}

impl Refusal {
    /// Whether it says nothing of the token, which may well be good.
    pub(crate) fn is_passing(&self) -> bool {
        matches!(self, Self::Store(error) if !is_denial(error))
    }

    fn describe(&self) -> (StatusCode, Error) {
        use ErrorKind::{AccessDenied, LimitExceeded, Unavailable};
        let (status, kind, message): (_, _, &str) = match self {
            Self::NoToken => {
                (StatusCode::UNAUTHORIZED, AccessDenied, "send `Authorization: Bearer TOKEN`")
            }
            Self::UnknownToken => {
                (StatusCode::UNAUTHORIZED, AccessDenied, "the token is unknown or revoked")
            }
            Self::TooFast(_) => {
                (StatusCode::TOO_MANY_REQUESTS, Unavailable, "the token is over its rate limit")
            }
            Self::TooManyConnections => (
                StatusCode::TOO_MANY_REQUESTS,
                Unavailable,
                "the token has too many connections open",
            ),
            Self::NoRoom => (
                StatusCode::SERVICE_UNAVAILABLE,
                Unavailable,
                "the server is holding too many large requests and replies",
            ),
            Self::TooLarge(limit) => (
                StatusCode::PAYLOAD_TOO_LARGE,
                LimitExceeded,
                &format!("over the limit of {limit} bytes in a request"),
            ),
            Self::Incomplete => {
                (StatusCode::REQUEST_TIMEOUT, Unavailable, "the body did not arrive whole in time")
            }
            Self::Store(error) if is_denial(error) => {
                return (StatusCode::FORBIDDEN, error.clone());
            }
            Self::Store(error) => {
                tracing::warn!(%error, "cannot check a token");
                return (StatusCode::SERVICE_UNAVAILABLE, error.clone());
            }
        };
        (status, Error::new(kind, message))
    }
}

fn is_denial(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::AccessDenied | ErrorKind::QuotaExceeded)
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (status, error) = self.describe();
        let mut data = error.wire_data();
        let header = match self {
            Self::NoToken | Self::UnknownToken => {
                Some([(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))])
            }
            Self::TooFast(wait) => {
                data["retryAfterMs"] = json!(wait.as_millis() + 1);
                Some([(RETRY_AFTER, (wait.as_secs() + 1).into())])
            }
            Self::TooManyConnections | Self::NoRoom => Some([(RETRY_AFTER, 1.into())]),
            _ => None,
        };
        let error = json!({ "code": -32000, "message": error.to_string(), "data": data });
        let reply = json!({ "jsonrpc": "2.0", "id": null, "error": error });
        (status, header, crate::routes::json(reply.to_string())).into_response()
    }
}
