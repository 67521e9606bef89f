//! One JSON value, however it is laid out.

use cubbydb::limits::MESSAGE_BYTES;
use serde::Deserialize;
use serde_json::Deserializer;

use crate::failure::{Failure, Result};
use crate::input::source::Source;
use crate::input::{not_in_utf8, too_large};
use crate::target::Json;

/// The value that starts at the next byte. One that is `alone` may be a wrapper around the records.
pub(super) fn read(source: &mut Source, alone: bool) -> Result<Json> {
    let mut wanted = 1;
    loop {
        let bytes = source.ahead(wanted)?;
        let parsed = Json::deserialize(&mut Deserializer::from_slice(bytes));
        let end = match &parsed {
            Ok(value) => value.get().len(),
            Err(cause) if cause.is_eof() => bytes.len(),
            Err(cause) => offset(bytes, cause),
        };
        if end > MESSAGE_BYTES {
            let help = "if the records are in an array under a field, name it with --list";
            return Err(if alone { too_large().with_help(help) } else { too_large() });
        }
        // Where the parser stopped at the end of what it was given, more may change its answer.
        if end >= bytes.len() && bytes.len() >= wanted {
            wanted = (2 * bytes.len()).min(MESSAGE_BYTES + 1);
            continue;
        }
        let value = parsed.map_err(|cause| explain(source, &cause, end))?;
        source.consume(end);
        source.found_record();
        return Ok(value);
    }
}

/// How many bytes the parser had read when it failed.
fn offset(bytes: &[u8], cause: &serde_json::Error) -> usize {
    let lines = bytes.split_inclusive(|&byte| byte == b'\n').take(cause.line().saturating_sub(1));
    (lines.map(<[u8]>::len).sum::<usize>() + cause.column()).min(bytes.len())
}

fn explain(source: &mut Source, cause: &serde_json::Error, end: usize) -> Failure {
    let (mut reason, first) = (reason(cause), source.line());
    if reason == "invalid unicode code point" {
        return not_in_utf8();
    }
    source.consume(end.saturating_sub(1));
    if source.line() > first {
        reason += &format!(" on line {}", source.line());
    }
    source.ahead("Infinity".len()).map_or_else(|failure| failure, |found| invalid(&reason, found))
}

/// `found` starts with the byte at which the parser stopped.
fn invalid(reason: &str, found: &[u8]) -> Failure {
    let failure = |reason: &str| Failure::new(format!("not valid JSON: {reason}"));
    let not_number =
        ["NaN", "Infinity"].into_iter().find(|word| found.starts_with(word.as_bytes()));
    match (not_number, found.first()) {
        (Some(word), _) => failure(&format!("{reason}, since JSON has no {word}"))
            .with_help("write null or a string in its place"),
        (_, Some(b'\'')) => failure(reason).with_help("JSON's strings take double quotes"),
        (_, Some(b'`')) => failure(reason).with_help("remove the Markdown fence around it"),
        (_, Some(b'/' | b'#')) => failure(reason).with_help("JSON has no comments"),
        _ => failure(reason)
            .with_help("the input must be JSON objects one after another, or one JSON array"),
    }
}

/// What a JSON error says, without its line and column, which count from the record's start.
pub(super) fn reason(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(&*text, |(reason, _)| reason).to_owned()
}
