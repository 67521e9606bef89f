//! Sort keys as SQLite's expressions.

use crate::manifest::Term;
use crate::sql::elements::Elements;

// SQLite sorts numbers, then text, then blobs. These blobs stand for the other keys.
pub(super) const FALSE: &str = "x'01'";
pub(super) const TRUE: &str = "x'02'";
pub(super) const CONTAINER: &str = "x'03'";
pub(super) const NULL: &str = "x'04'";

/// A JSON value as two expressions.
pub(super) struct Value {
    /// The name of its JSON type.
    kind: String,
    /// Its SQL value.
    atom: String,
    is_folded: bool,
}

impl Value {
    /// The value of a term that has one, in the column `data`.
    pub(super) fn of(term: &Term) -> Self {
        Self::at("data", term.path(), term)
    }

    /// The value in a row of `json_each`.
    pub(super) fn listed() -> Self {
        Self { kind: "type".to_owned(), atom: "atom".to_owned(), is_folded: false }
    }

    fn at(json: &str, path: &str, term: &Term) -> Self {
        let [kind, atom] = ["type", "extract"].map(|it| format!("json_{it}({json}, '$.{path}')"));
        Self { kind, atom, is_folded: term.is_folded() }
    }

    pub(super) fn key(&self) -> String {
        let Self { kind, atom, is_folded } = self;
        let text =
            if *is_folded { format!("WHEN 'text' THEN lower({atom}) ") } else { String::new() };
        format!(
            "CASE {kind} WHEN 'false' THEN {FALSE} WHEN 'true' THEN {TRUE} {text}\
             WHEN 'array' THEN {CONTAINER} WHEN 'object' THEN {CONTAINER} ELSE coalesce({atom}, {NULL}) END"
        )
    }

    /// The same for a trigger, where D1 would take the `END` of a `CASE` for the trigger's.
    pub(super) fn key_in_trigger(&self) -> String {
        let Self { kind, atom, is_folded } = self;
        let mut plain = format!("coalesce({atom}, {NULL})");
        if *is_folded {
            plain = format!("iif({kind} = 'text', lower({atom}), {plain})");
        }
        format!(
            "iif({kind} IN ('array', 'object'), {CONTAINER}, \
             iif({kind} = 'true', {TRUE}, iif({kind} = 'false', {FALSE}, {plain})))"
        )
    }

    /// Its bytes if it is a string, and else `otherwise`. It may stand in a trigger.
    pub(super) fn string_size(&self, otherwise: &str) -> String {
        format!("iif({} = 'text', length(CAST({} AS BLOB)), {otherwise})", self.kind, self.atom)
    }
}

pub(super) fn elements(term: &Term) -> Elements {
    let value = match term.path_in_element() {
        Some(path) => Value::at("iif(type = 'object', value, NULL)", path, term),
        None => Value { is_folded: term.is_folded(), ..Value::listed() },
    };
    // `json_each` gives a scalar and an object's members too, but only an element has a number for its key.
    let rows = format!("json_each(data, '$.{}') WHERE typeof(key) = 'integer'", term.path());
    Elements { rows, key: value.key_in_trigger(), size: value.string_size("NULL") }
}
