//! SQLite's dialect.
//!
//! Tables and indexes use only what SQLite 3.37 knows, so that an operator's own `sqlite3` can
//! write them.

use super::{Binder, Dialect, Table};
use crate::backend::Statement;
use crate::backend::sqlite::DOCUMENT_TOO_LARGE;
use crate::json::{self, Document};
use crate::key::Key;
use crate::limits;
use crate::manifest::FieldName;
use crate::query::{Patch, SortKey};

// SQLite sorts numbers, then text, then blobs. These blobs stand for the other keys.
const FALSE: &str = "x'01'";
const TRUE: &str = "x'02'";
const CONTAINER: &str = "x'03'";
const NULL: &str = "x'04'";

const NEW_REVISION: &str = "lower(hex(randomblob(12)))";
const NOW: &str = "CAST(round((julianday('now') - 2440587.5) * 86400000) AS INTEGER)";

/// D1 allows a function 32 arguments: the document, and a path and a value for each of these.
const FIELDS_PER_CALL: usize = 15;

pub(crate) struct SqliteDialect {
    list_bytes: usize,
}

pub(crate) const SQLITE: SqliteDialect = SqliteDialect { list_bytes: 8 << 20 };

/// The sort key of a value, given its JSON type's name and its SQL value.
fn key_of(json_type: &str, value: &str) -> String {
    format!(
        "CASE {json_type} WHEN 'text' THEN {value} WHEN 'integer' THEN {value} WHEN 'real' THEN {value} \
         WHEN 'false' THEN {FALSE} WHEN 'true' THEN {TRUE} \
         WHEN 'array' THEN {CONTAINER} WHEN 'object' THEN {CONTAINER} ELSE {NULL} END"
    )
}

/// A packed string or number as an SQL value.
fn unpack(binder: &mut Binder<'_>, json: impl Into<String>) -> String {
    let (array, at) = binder.pack(json);
    format!("json_extract({array}, '$[{at}]')")
}

impl Dialect for SqliteDialect {
    fn parameter_mark(&self) -> char {
        '?'
    }

    fn sort_key(&self, field: &FieldName) -> String {
        key_of(
            &format!("json_type(data, '$.{field}')"),
            &format!("json_extract(data, '$.{field}')"),
        )
    }

    fn unindexed_sort_key(&self, field: &FieldName) -> String {
        format!("+{}", self.sort_key(field))
    }

    fn constant(&self, key: &SortKey) -> Option<&'static str> {
        match key {
            SortKey::Number(_) | SortKey::String(_) => None,
            SortKey::Bool(false) => Some(FALSE),
            SortKey::Bool(true) => Some(TRUE),
            SortKey::Container => Some(CONTAINER),
            SortKey::Null => Some(NULL),
        }
    }

    // A double bound as such can differ in its last bit from what SQLite makes of the same digits.
    fn operand(&self, binder: &mut Binder<'_>, key: &SortKey) -> String {
        unpack(binder, key.to_json())
    }

    fn one_of(&self, binder: &mut Binder<'_>, keys: &[SortKey]) -> String {
        let (array, at) = binder.pack(json::array(keys.iter().map(SortKey::to_json)));
        format!("IN (SELECT {} FROM json_each({array}, '$[{at}]'))", key_of("type", "atom"))
    }

    fn through_index(&self, table: &str, index: &str) -> String {
        format!("{table} INDEXED BY {index}")
    }

    fn new_revision(&self) -> &'static str {
        NEW_REVISION
    }

    fn id_in(&self, ids: &str) -> String {
        format!("id IN (SELECT value FROM json_each({ids}))")
    }

    fn list_bytes(&self) -> usize {
        self.list_bytes
    }

    fn items(&self, binder: &mut Binder<'_>, items: &[(Key, Document)]) -> String {
        // An object from id to document, each document as a string so that SQLite leaves it as it
        // is. `json_each` walks the members in order, those with a repeated name too.
        let members = items.iter().map(|(key, document)| (key.as_str(), document.as_str()));
        let object = binder.text(json::object_of_strings(members));
        format!("SELECT key AS id, value AS data FROM json_each({object}) ORDER BY rowid")
    }

    fn patch(&self, binder: &mut Binder<'_>, patch: &Patch) -> (String, Vec<String>) {
        let mut tests = vec!["json_type(data) = 'object'".to_owned()];
        let mut changes = Vec::new();
        for (field, value) in &patch.set {
            let (array, at) = binder.pack(value.as_str());
            changes.push(format!("'$.{field}', {array} -> '$[{at}]'"));
        }
        for (field, delta) in &patch.delta {
            let counter = format!("coalesce(json_extract(data, '$.{field}'), 0)");
            let (low, high) = delta.allowed_counters().into_inner();
            let [low, high, amount] = [low, high, delta.0].map(|n| unpack(binder, n.to_string()));
            tests.push(format!(
                "coalesce(json_type(data, '$.{field}'), 'null') IN ('null', 'integer', 'real') \
                 AND {counter} BETWEEN {low} AND {high} AND {counter} = CAST({counter} AS INTEGER)"
            ));
            changes.push(format!("'$.{field}', CAST({counter} AS INTEGER) + {amount}"));
        }
        let calls = changes.chunks(FIELDS_PER_CALL);
        let patched = calls.fold("data".to_owned(), |inner, some| {
            format!("json_set({inner}, {})", some.join(", "))
        });
        (patched, tests)
    }

    fn checked_data(&self) -> String {
        format!(
            "CASE WHEN length(CAST(data AS BLOB)) <= {} THEN data \
             ELSE json_extract(data, '{DOCUMENT_TOO_LARGE}') END",
            limits::DOCUMENT_BYTES
        )
    }

    fn create_table(&self, table: &Table) -> Vec<Statement> {
        let name = table.name();
        // The document comes last, so that the other columns are read without its overflow pages.
        let create = format!(
            "CREATE TABLE {name} (seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, \
             revision TEXT NOT NULL DEFAULT ({NEW_REVISION}), \
             created_at INTEGER NOT NULL DEFAULT ({NOW}), updated_at INTEGER NOT NULL DEFAULT ({NOW}), \
             expires_at INTEGER, data TEXT NOT NULL) STRICT"
        );
        let expiry = format!(
            "CREATE INDEX {name}_expiry ON {name} (expires_at) WHERE expires_at IS NOT NULL"
        );
        let revise = format!(
            "CREATE TRIGGER {name}_revise AFTER UPDATE ON {name} WHEN NEW.revision = OLD.revision \
             BEGIN UPDATE {name} SET revision = {NEW_REVISION}, updated_at = {NOW} WHERE seq = NEW.seq; END"
        );
        vec![create.into(), expiry.into(), revise.into()]
    }
}
