//! D1's answers as rows and errors.

use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::Value;

use super::request::REFUSED;
use super::trouble;
use crate::backend::{Fault, Rows, Unmet, failure, root_cause, sqlite};
use crate::error::{Error, ErrorKind};

#[derive(Default)]
pub(super) struct Answer {
    /// The rows of each statement.
    pub(super) results: Vec<Rows>,
    /// The bytes that the database takes afterwards.
    pub(super) size: Option<u64>,
}

pub(super) enum Failed {
    /// A required statement gave no row, and the batch was undone.
    Refused(Unmet),
    /// The batch is known not to have been applied.
    NotApplied(Fault),
    /// The batch was turned away before it ran, and may be sent again after a pause.
    Busy(Error),
    /// There was no answer that tells, for this reason.
    Unanswered(String),
}

impl Failed {
    pub(super) fn of_read(self) -> Fault {
        self.into_fault(ErrorKind::Unavailable, "D1 did not answer")
    }

    pub(super) fn of_write(self) -> Fault {
        self.into_fault(
            ErrorKind::OutcomeUnknown,
            "D1 did not confirm a write, so it may or may not have been applied",
        )
    }

    fn into_fault(self, kind: ErrorKind, unanswered: &str) -> Fault {
        match self {
            Self::Refused(_) => sqlite::errors::malformed_document().into(),
            Self::NotApplied(fault) => fault,
            Self::Busy(error) => error.into(),
            Self::Unanswered(cause) => Error::new(kind, format!("{unanswered}: {cause}")).into(),
        }
    }
}

impl From<Fault> for Failed {
    fn from(fault: Fault) -> Self {
        Self::NotApplied(fault)
    }
}

impl From<Error> for Failed {
    fn from(error: Error) -> Self {
        Self::NotApplied(error.into())
    }
}

impl From<reqwest::Error> for Failed {
    fn from(cause: reqwest::Error) -> Self {
        let cause = cause.without_url();
        if cause.is_connect() {
            return Error::new(
                ErrorKind::Unavailable,
                format!("cannot connect to D1: {}", root_cause(&cause)),
            )
            .into();
        }
        Self::Unanswered(root_cause(&cause))
    }
}

#[derive(Deserialize)]
struct Reply {
    success: bool,
    result: Option<Vec<Outcome>>,
    errors: Option<Vec<Problem>>,
}

#[derive(Deserialize)]
struct Outcome {
    results: Option<Table>,
    meta: Option<Meta>,
}

#[derive(Deserialize)]
struct Meta {
    size_after: Option<serde_json::Number>,
}

#[derive(Deserialize)]
struct Table {
    rows: Vec<Vec<Value>>,
}

#[derive(Deserialize)]
struct Problem {
    message: String,
}

/// An SQL error may come with any status, so the body is asked first.
pub(super) fn parse(status: StatusCode, body: &[u8]) -> Result<Answer, Failed> {
    let problems = match serde_json::from_slice(body) {
        Ok(Reply { success: true, result: Some(results), .. }) => {
            let size =
                results.last().and_then(|last| last.meta.as_ref()?.size_after.as_ref()?.as_u64());
            let results = results.into_iter().map(rows).collect::<Result<_, _>>()?;
            return Ok(Answer { results, size });
        }
        Ok(Reply { errors, .. }) => errors.unwrap_or_default(),
        Err(_) => Vec::new(),
    };
    let message =
        problems.into_iter().map(|problem| problem.message).collect::<Vec<_>>().join("; ");
    if let Some(at) =
        message.split(REFUSED).nth(1).and_then(|at| at.split_once(':')?.0.parse().ok())
    {
        return Err(Failed::Refused(Unmet(at)));
    }
    let known =
        |kind, message: &str| Error::new(kind, format!("{message} (HTTP {})", status.as_u16()));
    Err(match status.as_u16() {
        _ if let Some(fault) = sqlite::errors::classify(&message) => return Err(fault.into()),
        _ if let Some(failed) = trouble::recognize(&message) => return Err(failed),
        _ if message.contains("SQLITE_TOOBIG") => sqlite::errors::row_too_large(),
        _ if message.contains("SQLITE_NOMEM") => {
            known(ErrorKind::LimitExceeded, "the call needs more memory than D1 gives a statement")
        }
        _ if message.contains("SQLITE_") => failure("D1 refused a statement", &message),
        401 | 403 => known(ErrorKind::InvalidConfig, "D1 refused the token"),
        300..400 | 404 | 405 => {
            known(ErrorKind::InvalidConfig, "there is no such account, database or endpoint")
        }
        413 => known(ErrorKind::LimitExceeded, "the request is over the endpoint's limit"),
        // The API's own rate limit. Other words from the database may come after the batch ran.
        429 if !message.contains("D1") && !message.contains("reset") => {
            return Err(Failed::Busy(known(
                ErrorKind::Unavailable,
                "D1 has had too many requests",
            )));
        }
        400 if !message.is_empty() && !message.contains("D1") => {
            failure("D1 refused the request", &message)
        }
        _ => {
            tracing::warn!(%status, ?message, "D1 gave no result");
            return Err(Failed::Unanswered(format!(
                "the endpoint gave HTTP {} and no result",
                status.as_u16()
            )));
        }
    }
    .into())
}

fn rows(outcome: Outcome) -> Result<Rows, Error> {
    let mut rows = Rows::default();
    for row in outcome.results.map(|table| table.rows).unwrap_or_default() {
        for cell in row {
            match cell {
                Value::Null => rows.push_null(),
                Value::String(text) => rows.push_text(&text),
                other if let Some(integer) = other.as_i64() => rows.push_integer(integer),
                other => rows.push_double(other.as_f64().ok_or_else(Rows::bad_value)?),
            }
        }
        rows.end_row();
    }
    Ok(rows)
}
