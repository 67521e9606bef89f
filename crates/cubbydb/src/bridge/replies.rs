//! Keeps replies within one message.

use serde::Serialize;

use crate::error::{Error, Result};
use crate::limits;

/// What is kept back for the envelope, and for the refusals of a batch's later calls.
const RESERVE: usize = 2 * 1024 * 1024;

/// The bytes that a call's result may take.
#[derive(Clone, Copy)]
pub(super) struct Room(pub(super) usize);

impl Room {
    /// The room that is left after `used` bytes. A call does not start without room for a whole
    /// document, so a write is never applied and then answered with a refusal.
    pub(super) fn after(used: usize) -> Result<Self> {
        let room = (limits::MESSAGE_BYTES - RESERVE).saturating_sub(used);
        if room < limits::DOCUMENT_BYTES + 1024 {
            let error =
                Self::exceeded().context("the call was not run, as the batch's reply could go");
            return Err(error.with_suggestion("send it in another message"));
        }
        Ok(Self(room))
    }

    pub(super) fn fill(self, result: impl Serialize) -> Result<String> {
        let text = serde_json::to_string(&result).map_err(Error::corrupt)?;
        if text.len() > self.0 {
            return Err(Self::exceeded());
        }
        // Documents are stored on one line, unless some other program's SQL wrote them.
        Ok(match memchr::memchr2(b'\n', b'\r', text.as_bytes()) {
            Some(_) => text.replace(['\n', '\r'], " "),
            None => text,
        })
    }

    pub(super) fn exceeded() -> Error {
        limits::exceeded(limits::MESSAGE_BYTES, "bytes in a message")
    }
}
