//! The parameter and the results that the calls with revisions share.

use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::json::{self, Members};
use crate::key::Revision;

const EXPECTED: &str = "expectedRevision";

/// `expectedRevision`, which must be there. Null stands for an absent key.
pub(super) fn expected(params: &mut Members<'_>) -> Result<Option<Revision>> {
    let revision = params.required(EXPECTED)?;
    (!json::is_null(revision)).then(|| json::string(revision, EXPECTED)?.try_into()).transpose()
}

/// `expectedRevision`, where null would mean nothing.
pub(super) fn expected_present(params: &mut Members<'_>) -> Result<Revision> {
    expected(params)?.ok_or_else(|| Error::invalid(format!("\"{EXPECTED}\" must be a string")))
}

pub(super) fn set_result(revision: Option<Revision>) -> Value {
    revision.map_or(applied(false), |revision| json!({ "applied": true, "revision": revision }))
}

pub(super) fn applied(applied: bool) -> Value {
    json!({ "applied": applied })
}
