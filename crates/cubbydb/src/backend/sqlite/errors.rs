//! SQLite's errors as CubbyDB's.

use rusqlite::{ErrorCode, ffi};

use crate::backend::{Fault, Obstacle, Rows, failure};
use crate::error::{Error, ErrorKind};
use crate::limits;

/// SQL cannot raise an error outside a trigger, but a bad JSON path is one that quotes the path.
/// A statement uses one of these to undo an update that made a document too large.
pub(crate) const DOCUMENT_TOO_LARGE: &str = "cubby:document-too-large";
pub(crate) const ROW_TOO_LARGE: &str = "cubby:row-too-large";

pub(crate) fn row_too_large() -> Error {
    limits::exceeded(limits::D1_ROW_BYTES, "bytes in a row of D1, whose limit is 2 MB")
}

pub(crate) fn malformed_document() -> Error {
    Error::corrupt("a stored document is not valid JSON")
}

/// The faults that only the message tells apart. D1 passes on the same messages.
pub(crate) fn classify(message: &str) -> Option<Fault> {
    if let Some((_, rest)) = message.split_once("UNIQUE constraint failed: index '") {
        return rest.split_once('\'').map(|(index, _)| Fault::Duplicate(index.to_owned()));
    }
    if message.contains("no such table: ") {
        Some(Fault::MissingTable)
    } else if message.contains("no such index: ") {
        Some(Fault::MissingIndex)
    } else if message.contains(DOCUMENT_TOO_LARGE) {
        Some(Fault::DocumentTooLarge)
    } else if message.contains(ROW_TOO_LARGE) {
        Some(row_too_large().into())
    } else if message.contains("malformed JSON") {
        Some(malformed_document().into())
    } else {
        Obstacle::quoted_in(message).map(Fault::Obstacle)
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(cause: rusqlite::Error) -> Self {
        let (code, message) = match &cause {
            rusqlite::Error::SqliteFailure(code, message) => (code, message.as_deref()),
            rusqlite::Error::SqlInputError { error, msg, .. } => (error, Some(msg.as_str())),
            rusqlite::Error::FromSqlConversionFailure(..) | rusqlite::Error::Utf8Error(..) => {
                return Rows::bad_value().into();
            }
            _ => return failure("an unexpected result", &cause).into(),
        };
        let error = match code.code {
            ErrorCode::DatabaseCorrupt => Error::corrupt("SQLite found it malformed or cut short"),
            ErrorCode::NotADatabase => Error::corrupt("the file is not a SQLite database"),
            ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked => Error::new(
                ErrorKind::Unavailable,
                "the database is busy: another writer held it for longer than the timeout",
            ),
            ErrorCode::DiskFull => failure("the disk is full", &cause),
            ErrorCode::ReadOnly => failure("it is read-only", &cause),
            // SQLite does not pass the system's reason on.
            ErrorCode::CannotOpen if is_out_of_descriptors() => {
                failure("the process has too many files open", &cause)
                    .with_kind(ErrorKind::Unavailable)
                    .with_suggestion("raise its limit, which `ulimit -n` shows")
            }
            ErrorCode::CannotOpen => {
                failure("its file or its log cannot be opened; is the folder read-only?", &cause)
            }
            ErrorCode::SystemIoFailure => failure("the disk reported an error", &cause),
            _ => match message.and_then(classify) {
                Some(fault) => return fault,
                None => failure(&format!("SQLite error {}", code.extended_code), &cause),
            },
        };
        error.into()
    }
}

fn is_out_of_descriptors() -> bool {
    // A pipe takes two, as a connection does, and needs no file system.
    std::io::pipe().is_err()
}

/// A failed commit. One that could not write the WAL left nothing in it that counts; after any
/// other I/O error, such as a failed sync, recovery may still find the transaction whole.
pub(super) fn of_commit(cause: rusqlite::Error) -> Fault {
    let in_doubt = cause.sqlite_error().is_some_and(|error| {
        error.code == ErrorCode::SystemIoFailure
            && error.extended_code.get() != ffi::SQLITE_IOERR_WRITE
    });
    if !in_doubt {
        return cause.into();
    }
    let summary = "the disk reported an error during the commit, so the write may or may not last";
    failure(summary, &cause).with_kind(ErrorKind::OutcomeUnknown).into()
}
