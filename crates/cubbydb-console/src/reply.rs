//! Answers and refusals.

use cubbydb::{Error, ErrorKind};
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Response, StatusCode};
use serde::Serialize;
use serde_json::{Value, json};

use crate::body::Body;

pub(crate) type Reply = Result<Response<Body>, Refusal>;

pub(crate) struct Refusal(StatusCode, Error);

pub(crate) fn typed(content_type: &'static str, body: Body) -> Response<Body> {
    let mut response = Response::new(body);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

pub(crate) fn json(value: &impl Serialize) -> Reply {
    let text = serde_json::to_vec(value).map_err(failure)?;
    Ok(typed("application/json", Body::whole(text)))
}

pub(crate) fn failure(cause: impl ToString) -> Error {
    Error::new(ErrorKind::Failure, cause.to_string())
}

/// An error as the page reads it.
pub(crate) fn described(error: &Error) -> Value {
    let (code, message, suggestion) = (error.kind().code(), error.message(), error.suggestion());
    json!({ "error": { "code": code, "message": message, "suggestion": suggestion } })
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, message: impl Into<String>, suggestion: &str) -> Self {
        let kind = match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => ErrorKind::AccessDenied,
            StatusCode::PAYLOAD_TOO_LARGE => ErrorKind::LimitExceeded,
            _ => ErrorKind::InvalidArgument,
        };
        Self(status, Error::new(kind, message).with_suggestion(suggestion))
    }

    pub(crate) fn into_response(self) -> Response<Body> {
        let mut response = typed("application/json", Body::whole(described(&self.1).to_string()));
        *response.status_mut() = self.0;
        response
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            _ if error.is_retryable() => StatusCode::SERVICE_UNAVAILABLE,
            ErrorKind::OutcomeUnknown | ErrorKind::Corrupt | ErrorKind::Failure => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
            _ => StatusCode::BAD_REQUEST,
        };
        Self(status, error)
    }
}
