//! The id and the document in a JSON record.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::value::reason;
use crate::failure::{Failure, Result};
use crate::input::quoted;
use crate::target::Json;

/// What `export` writes. Any other key is refused, since it would be lost without a word.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Exported<'a> {
    #[serde(borrow)]
    id: &'a RawValue,
    data: Json,
}

/// An id as `mongoexport` writes it.
#[derive(Deserialize)]
enum Mongo {
    #[serde(rename = "$oid", alias = "$numberLong", alias = "$numberInt")]
    Id(String),
}

type Fields<'a> = IndexMap<String, &'a RawValue>;

/// A record that is `alone` may be a wrapper around the real ones.
pub(super) fn split(record: Json, id_field: Option<&str>, alone: bool) -> Result<(String, Json)> {
    if !record.get().starts_with('{') {
        return Err(Failure::new("a record must be an object"));
    }
    let advise = |failure: Failure, help: &str| match alone.then(|| list(&record)).flatten() {
        Some(list) => failure.with_help(format!(
            "if the records are in its array, pass --list {}; {help}",
            quoted(&list)
        )),
        None => failure.with_help(help),
    };
    let Some(field) = id_field else {
        let Exported { id, data } = serde_json::from_str(record.get()).map_err(|cause| {
            let failure =
                Failure::new(format!("the record is not {{id, data}}: {}", reason(&cause)));
            advise(failure, "for plain documents, name the field that holds the id with --id-field")
        })?;
        return Ok((parse_id(id)?, data));
    };
    let fields: Fields = serde_json::from_str(record.get())
        .map_err(|cause| Failure::new(format!("not valid JSON: {}", reason(&cause))))?;
    let id = fields.get(field).ok_or_else(|| {
        let failure = Failure::new(format!("the document has no field {field:?}"));
        advise(failure, "--id-field must name a field that every document has")
    })?;
    Ok((parse_id(id)?, record))
}

/// The field that holds the longest array of objects.
fn list(record: &RawValue) -> Option<String> {
    let fields: Fields = serde_json::from_str(record.get()).ok()?;
    let is_list = |json: &str| {
        json.strip_prefix('[').is_some_and(|inside| inside.trim_start().starts_with(['{', ']']))
    };
    let lists = fields.into_iter().filter(|(_, value)| is_list(value.get()));
    lists.max_by_key(|(_, value)| value.get().len()).map(|(name, _)| name)
}

/// A string, or the digits of an integer, which is what other databases' exports often hold.
fn parse_id(id: &RawValue) -> Result<String> {
    let text = id.get();
    let refuse = |fault: &str| {
        let id = quoted(text);
        Failure::new(format!("the id must be a string or an integer, and {id} {fault}"))
    };
    if text.starts_with('"') {
        serde_json::from_str(text).map_err(|_| Failure::new("the id holds a lone surrogate"))
    } else if text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') {
        Ok(text.to_owned())
    } else if text.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
        Err(refuse("has a decimal point or an exponent").with_help("write 1.0 as 1, or as \"1.0\""))
    } else {
        serde_json::from_str(text).map(|Mongo::Id(id)| id).map_err(|_| refuse("is neither"))
    }
}
