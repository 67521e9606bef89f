//! SQLite's dialect, which D1 shares.
//!
//! Tables and indexes use only what SQLite 3.37 knows, so that an operator's own `sqlite3` can
//! write them.

use super::page::{Page, named, order_by};
use super::{Binder, BuiltIndex, Dialect, Table};
use crate::backend::Statement;
use crate::backend::sqlite::errors;
use crate::manifest::FieldName;
use crate::query::{Patch, Seek, SortKey};
use crate::{json, limits};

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
    /// The most bytes that an update may leave in a document, and the JSON path that fails it.
    document_limit: (usize, &'static str),
    pub(super) remote: bool,
}

pub(crate) const SQLITE: SqliteDialect = SqliteDialect {
    list_bytes: 8 << 20,
    document_limit: (limits::DOCUMENT_BYTES, errors::DOCUMENT_TOO_LARGE),
    remote: false,
};

#[cfg(feature = "d1")]
pub(crate) const D1: SqliteDialect = SqliteDialect {
    // Escaping may double a list, which must then be no larger than a row.
    list_bytes: limits::D1_ROW_BYTES / 2 - 100,
    document_limit: (limits::D1_ROW_BYTES, errors::ROW_TOO_LARGE),
    remote: true,
};

/// The sort key of a value, given its JSON type's name and its SQL value.
fn key_of(json_type: &str, value: &str) -> String {
    format!(
        "CASE {json_type} WHEN 'false' THEN {FALSE} WHEN 'true' THEN {TRUE} \
         WHEN 'array' THEN {CONTAINER} WHEN 'object' THEN {CONTAINER} ELSE coalesce({value}, {NULL}) END"
    )
}

fn size(text: &str) -> String {
    format!("length(CAST({text} AS BLOB))")
}

/// SQLite runs a page's statements one at a time, and stops when the page is full.
fn seek(page: &Page<'_>, seek: &Seek<'_>) -> Statement {
    let (dialect, rows) = (page.reads.dialect, page.rows);
    let mut binder = Binder::new(dialect);
    let matches = page.reads.matches(&mut binder, seek);
    let keys: Vec<_> = seek.order.iter().map(|(field, _)| dialect.sort_key(field)).collect();
    let sql = if seek.in_order {
        let (data, order) = (page.data("data"), order_by(&seek.order, &keys, "seq", seek.ties));
        format!("SELECT id, {data}, seq FROM {matches} ORDER BY {order} LIMIT {rows}")
    } else {
        // Only keys go through the sorter, and documents are fetched for the page alone. For an
        // `in`, SQLite leaves each value's walk as soon as it has no more to offer the page.
        let (names, columns) = named(&keys);
        let (table, data) = (page.reads.table.name(), page.data("t.data"));
        let order = order_by(&seek.order, &names, "seq", seek.ties);
        format!(
            "SELECT t.id, {data}, page.seq AS seq \
             FROM (SELECT seq{columns} FROM {matches} ORDER BY {order} LIMIT {rows}) AS page \
             CROSS JOIN {table} AS t WHERE t.seq = page.seq ORDER BY {order}"
        )
    };
    binder.finish(sql)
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

    fn operand(&self, binder: &mut Binder<'_>, key: &SortKey) -> String {
        match key {
            // A double bound as such can differ in its last bit from what SQLite makes of its digits.
            SortKey::Number(_) | SortKey::String(_) => unpack(binder, key.to_json()),
            SortKey::Bool(false) => FALSE.to_owned(),
            SortKey::Bool(true) => TRUE.to_owned(),
            SortKey::Container => CONTAINER.to_owned(),
            SortKey::Null => NULL.to_owned(),
        }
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

    fn page(&self, page: &Page<'_>) -> Vec<Statement> {
        page.seeks.iter().map(|one| seek(page, one)).collect()
    }

    fn remote_size(&self, data: &str) -> Option<String> {
        self.remote.then(|| size(data))
    }

    fn items(&self, object: &str) -> String {
        format!("SELECT key AS id, value AS data FROM json_each({object}) ORDER BY rowid")
    }

    fn upserts_repeated_ids(&self) -> bool {
        true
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

    fn patched_data(&self) -> String {
        let (limit, failure) = self.document_limit;
        let size = size(if self.remote { "id || data" } else { "data" });
        format!("CASE WHEN {size} <= {limit} THEN data ELSE json_extract(data, '{failure}') END")
    }

    // SQLite ends every index with the row's sequence by itself.
    fn index_columns(&self, keys: &str) -> String {
        keys.to_owned()
    }

    fn check_indexes(&self, table: &Table) -> crate::Result<()> {
        let weight =
            |index: &BuiltIndex| index.fields.len() * if index.unique.is_some() { 3 } else { 1 };
        let fields = table.indexes.iter().filter(|_| self.remote).map(weight).sum();
        limits::check(
            fields,
            limits::D1_INDEX_FIELDS,
            "fields in all of a collection's indexes on D1",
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
        let revise = format!(
            "CREATE TRIGGER {name}_revise AFTER UPDATE ON {name} WHEN NEW.revision = OLD.revision \
             BEGIN UPDATE {name} SET revision = {NEW_REVISION}, updated_at = {NOW} WHERE seq = NEW.seq; END"
        );
        vec![create.into(), table.expiry_index().into(), revise.into()]
    }
}
