//! Takes JSON apart one level at a time, leaving the values as text.

use std::fmt;

use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::surrogate::lone_surrogate;
use crate::error::{Error, Quoted, Result};
use crate::limits;

/// The members of a JSON object of arguments, in the order written. No name is repeated.
pub(crate) struct Members<'a> {
    what: &'static str,
    members: Vec<(String, &'a RawValue)>,
}

impl<'a> Members<'a> {
    /// `what` names the object in messages.
    pub(crate) fn parse(json: &'a RawValue, what: &'static str) -> Result<Self> {
        if !json.get().starts_with('{') {
            return Err(Error::invalid(format!("{what} must be an object")));
        }
        let mut members = Vec::new();
        each_member(json.get(), |name, value| {
            if members.len() <= limits::CALL_FIELDS {
                members.push((name, value));
            }
        })
        .map_err(|_| lone_surrogate(format_args!("a name in {what}")))?;
        limits::check(members.len(), limits::CALL_FIELDS, "fields in one object of arguments")?;
        for (at, (name, _)) in members.iter().enumerate() {
            if members[..at].iter().any(|(earlier, _)| earlier == name) {
                return Err(Error::invalid(format!("{} is repeated in {what}", Quoted(name))));
            }
        }
        Ok(Self { what, members })
    }

    /// An object that was left out, and so has no members.
    pub(crate) fn none(what: &'static str) -> Self {
        Self { what, members: Vec::new() }
    }

    pub(crate) fn optional(&mut self, name: &str) -> Option<&'a RawValue> {
        let at = self.members.iter().position(|(found, _)| found == name)?;
        Some(self.members.remove(at).1)
    }

    /// An optional member for which null means the same as leaving it out.
    pub(crate) fn nullable(&mut self, name: &str) -> Option<&'a RawValue> {
        self.optional(name).filter(|value| !is_null(value))
    }

    pub(crate) fn required(&mut self, name: &str) -> Result<&'a RawValue> {
        let found = self.optional(name);
        found.ok_or_else(|| Error::invalid(format!("\"{name}\" is missing from {}", self.what)))
    }

    pub(crate) fn string(&mut self, name: &str) -> Result<String> {
        string(self.required(name)?, name)
    }

    pub(crate) fn nullable_string(&mut self, name: &str) -> Result<Option<String>> {
        self.nullable(name).map(|json| string(json, name)).transpose()
    }

    /// An optional boolean, false by default.
    pub(crate) fn flag(&mut self, name: &str) -> Result<bool> {
        let flag = self.nullable(name).map_or(Ok(false), |json| json.get().parse());
        flag.map_err(|_| Error::invalid(format!("\"{name}\" must be true or false")))
    }

    /// What `take` takes, which must be all that is left.
    pub(crate) fn only<T>(&mut self, take: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let taken = take(self)?;
        self.finish().map(|()| taken)
    }

    /// Refuses any member that was not taken.
    pub(crate) fn finish(&self) -> Result<()> {
        match self.members.first() {
            Some((name, _)) => {
                Err(Error::invalid(format!("unknown {} in {}", Quoted(name), self.what)))
            }
            None => Ok(()),
        }
    }
}

impl<'a> IntoIterator for Members<'a> {
    type Item = (String, &'a RawValue);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.members.into_iter()
    }
}

pub(crate) fn is_null(json: &RawValue) -> bool {
    json.get() == "null"
}

/// The text of a JSON string. `name` names it in messages.
pub(crate) fn string(json: &RawValue, name: &str) -> Result<String> {
    if !json.get().starts_with('"') {
        return Err(Error::invalid(format!("\"{name}\" must be a string")));
    }
    serde_json::from_str(json.get()).map_err(|_| lone_surrogate(format_args!("\"{name}\"")))
}

/// A field of an object. Anything else has no fields.
///
/// As in SQLite, whose indexes cannot be told otherwise, the first of a repeated key counts, and a key
/// is compared up to any U+0000.
pub(crate) fn member<'a>(document: &'a str, field: &str) -> Option<&'a RawValue> {
    let mut found = None;
    each_member(document, |name, value| {
        if found.is_none() && name.split('\0').next() == Some(field) {
            found = Some(value);
        }
    })
    .ok()?;
    found
}

pub(crate) fn each_member<'a>(
    json: &'a str,
    visit: impl FnMut(String, &'a RawValue),
) -> serde_json::Result<()> {
    struct Each<F>(F);

    impl<'a, F: FnMut(String, &'a RawValue)> Visitor<'a> for Each<F> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<(), A::Error> {
            while let Some((name, value)) = map.next_entry()? {
                (self.0)(name, value);
            }
            Ok(())
        }
    }

    serde_json::Deserializer::from_str(json).deserialize_map(Each(visit))
}

/// The elements of a JSON array of at most `limit`. `name` names it in messages.
pub(crate) fn elements<'a>(
    json: &'a RawValue,
    name: &str,
    limit: usize,
) -> Result<Vec<&'a RawValue>> {
    struct First(usize);

    impl<'a> Visitor<'a> for First {
        type Value = Vec<&'a RawValue>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an array")
        }

        fn visit_seq<A: SeqAccess<'a>>(self, mut array: A) -> Result<Self::Value, A::Error> {
            let mut elements = Vec::new();
            while let Some(element) = array.next_element()? {
                elements.push(element);
                if elements.len() == self.0 {
                    while array.next_element::<IgnoredAny>()?.is_some() {}
                    break;
                }
            }
            Ok(elements)
        }
    }

    let elements = serde_json::Deserializer::from_str(json.get())
        .deserialize_seq(First(limit + 1))
        .map_err(|_| Error::invalid(format!("\"{name}\" must be an array")))?;
    limits::check(elements.len(), limit, &format!("values in \"{name}\""))?;
    Ok(elements)
}
