//! JSON-RPC 2.0's requests, replies and error numbers.

use serde_json::json;
use serde_json::value::RawValue;

use super::replies::Room;
use crate::error::{Error, ErrorKind, Quoted};
use crate::json::{self, Members};
use crate::limits;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const SERVER_ERROR: i32 = -32000;

pub(super) struct Request<'a> {
    /// `None` for a notification.
    pub(super) id: Option<&'a RawValue>,
    pub(super) method: String,
    pub(super) params: Option<&'a RawValue>,
}

pub(super) fn parse(message: &[u8]) -> Result<&RawValue, Failure> {
    if message.len() > limits::MESSAGE_BYTES {
        return Err(Room::exceeded().into());
    }
    serde_json::from_slice(message).map_err(|cause| {
        Failure(PARSE_ERROR, Error::invalid(format!("the message is not valid JSON: {cause}")))
    })
}

pub(super) fn batch(json: &RawValue) -> Result<Vec<&RawValue>, Failure> {
    let requests = json::elements(json, "batch", limits::MESSAGE_CALLS)?;
    if requests.is_empty() {
        return Err(Failure(INVALID_REQUEST, Error::invalid("a batch must not be empty")));
    }
    Ok(requests)
}

/// A failure comes with the id to answer it under.
pub(super) fn request(json: &RawValue) -> Result<Request<'_>, (&RawValue, Failure)> {
    let refuse =
        |id: Option<_>, error| (id.unwrap_or(RawValue::NULL), Failure(INVALID_REQUEST, error));
    let mut members = Members::parse(json, "a request").map_err(|error| refuse(None, error))?;
    let id = members.optional("id");
    id.map_or(Ok(()), check_id).map_err(|error| refuse(None, error))?;
    let mut rest = || {
        if members.string("jsonrpc")? != "2.0" {
            return Err(Error::invalid("\"jsonrpc\" must be \"2.0\""));
        }
        let (method, params) = (members.string("method")?, members.nullable("params"));
        members.finish()?;
        Ok(Request { id, method, params })
    };
    rest().map_err(|error| refuse(id, error))
}

fn check_id(id: &RawValue) -> Result<(), Error> {
    if id.get().starts_with(['{', '[', 't', 'f']) {
        return Err(Error::invalid("a request's \"id\" must be a string, a number or null"));
    }
    limits::check(id.get().len(), limits::REQUEST_ID_BYTES, "bytes in a request's \"id\"")
}

pub(super) fn success(id: &RawValue, result: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)
}

impl Error {
    /// The `data` of this error on the wire. It is for CubbyDB's own transports.
    #[doc(hidden)]
    pub fn wire_data(&self) -> serde_json::Value {
        let kind = self.kind();
        let mut data =
            json!({ "name": kind.name(), "code": kind.code(), "retryable": self.is_retryable() });
        for (name, detail) in [
            ("sqlState", self.sql_state()),
            ("field", self.field()),
            ("suggestion", self.suggestion()),
        ] {
            if let Some(detail) = detail {
                data[name] = detail.into();
            }
        }
        data
    }
}

/// An error with its JSON-RPC number.
pub(super) struct Failure(i32, Error);

impl Failure {
    pub(super) fn unknown_method(method: &str) -> Self {
        Self(METHOD_NOT_FOUND, Error::invalid(format!("unknown method {}", Quoted(method))))
    }

    pub(super) fn reply(&self, id: &RawValue) -> String {
        let Self(number, error) = self;
        let error =
            json!({ "code": number, "message": error.to_string(), "data": error.wire_data() });
        format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(
            if error.kind() == ErrorKind::InvalidArgument { INVALID_PARAMS } else { SERVER_ERROR },
            error,
        )
    }
}
