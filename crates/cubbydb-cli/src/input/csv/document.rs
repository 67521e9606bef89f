//! Puts a row's values together into a document.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::failure::{Failure, Result};
use crate::input::quoted;
use crate::target::Json;

/// A value, with the name of its column and the keys that lead to it.
pub(super) struct Field<'a> {
    pub(super) name: &'a str,
    pub(super) keys: &'a [String],
    pub(super) json: Cow<'a, str>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Node<'a> {
    Value(&'a RawValue),
    Object(Members<'a>),
}

type Members<'a> = IndexMap<Cow<'a, str>, Node<'a>>;

pub(super) fn assemble(fields: &[Field]) -> Result<Json> {
    let broken = |cause: serde_json::Error| Failure::new(format!("not valid JSON: {cause}"));
    let mut root = Members::new();
    for (at, field) in fields.iter().enumerate() {
        let value: &RawValue = serde_json::from_str(&field.json).map_err(broken)?;
        let fits = match field.keys {
            [] if fields.len() == 1 => return Ok(value.to_owned()),
            // The column for the rest of a document adds its members to the others.
            [] => {
                serde_json::from_str::<IndexMap<String, &RawValue>>(value.get()).is_ok_and(|rest| {
                    rest.into_iter()
                        .all(|(key, value)| root.insert(key.into(), Node::Value(value)).is_none())
                })
            }
            keys => insert(&mut root, keys, value),
        };
        if !fits {
            return Err(clash(fields, at));
        }
    }
    to_raw_value(&root).map_err(broken)
}

/// Fails if another value is in the way.
fn insert<'a>(members: &mut Members<'a>, keys: &'a [String], value: &'a RawValue) -> bool {
    match keys {
        [] => false,
        [key] => members.insert(key.into(), Node::Value(value)).is_none(),
        [key, rest @ ..] => match members.entry(key.into()).or_insert(Node::Object(Members::new()))
        {
            Node::Object(inner) => insert(inner, rest, value),
            Node::Value(_) => false,
        },
    }
}

fn clash(fields: &[Field], at: usize) -> Failure {
    let field = &fields[at];
    let overlaps = |(other, Field { keys, .. }): &(usize, &Field)| {
        *other != at && (keys.starts_with(field.keys) || field.keys.starts_with(keys))
    };
    let other = fields.iter().enumerate().find(overlaps).map_or("", |(_, other)| other.name);
    let [one, other] = [other, field.name].map(quoted);
    Failure::new(format!(
        "the columns {one} and {other} both have a value, and one is inside the other"
    ))
    .with_help("a dot in a column's name leads into an object; rename one of the two")
}

/// The path of the first field of an object that lies under none of some columns' keys.
pub(super) fn first_uncovered(
    object: &serde_json::value::RawValue,
    columns: &[&[String]],
) -> Option<String> {
    if columns.iter().any(|keys| keys.is_empty()) {
        return None;
    }
    let fields: indexmap::IndexMap<String, _> = serde_json::from_str(object.get()).ok()?;
    fields.into_iter().find_map(|(name, value)| {
        let below =
            columns.iter().filter_map(|keys| keys.split_first()).filter(|(key, _)| **key == name);
        match Vec::from_iter(below.map(|(_, rest)| rest)) {
            below if below.is_empty() => Some(name),
            below => first_uncovered(value, &below).map(|rest| format!("{name}.{rest}")),
        }
    })
}
