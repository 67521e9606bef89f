//! SQLite's dialect, which D1 shares.

mod feed;
mod keys;
mod page;
mod schema;
mod sides;

use keys::{CONTAINER, FALSE, NULL, TRUE, Value};

use super::elements::Elements;
use super::page::Page;
use super::{Binder, Dialect, Engine};
use crate::backend::sqlite::errors;
use crate::backend::{Row, Statement};
use crate::manifest::Term;
use crate::query::{Condition, Patch, SortKey};
use crate::{json, limits};

const NEW_REVISION: &str = "lower(hex(randomblob(12)))";

/// D1 allows a function 32 arguments: the document, and a path and a value for each of these.
const FIELDS_PER_CALL: usize = 15;

pub(crate) struct SqliteDialect {
    engine: Engine,
    /// D1 has limits of its own, and allows fewer statements.
    pub(super) is_d1: bool,
}

pub(crate) const SQLITE: SqliteDialect = SqliteDialect {
    engine: Engine {
        name: "SQLite",
        parameter_mark: '?',
        binds_only_text: false,
        list_bytes: 8 << 20,
        gives_rows_on_demand: true,
        reads_index_alone: true,
        commits_in_order: true,
        upserts_repeated_ids: true,
        avoids_assigning_seq: true,
        counts_before_clearing: true,
        replaces_triggers: false,
        loads_in_transactions: true,
        indexes_after_loading: true,
    },
    is_d1: false,
};

/// The same engine at the far end of a request, where every second try is a round trip.
#[cfg(feature = "d1")]
pub(crate) const D1: SqliteDialect = SqliteDialect {
    engine: Engine {
        name: "Cloudflare D1",
        binds_only_text: true,
        // Escaping may double a list, which must then be no larger than a row.
        list_bytes: limits::D1_ROW_BYTES / 2 - 100,
        gives_rows_on_demand: false,
        avoids_assigning_seq: false,
        counts_before_clearing: false,
        loads_in_transactions: false,
        indexes_after_loading: false,
        ..SQLITE.engine
    },
    is_d1: true,
};

/// A packed string or number as an SQL value.
fn unpack(binder: &mut Binder<'_>, json: impl Into<String>) -> String {
    let (array, at) = binder.pack(json);
    format!("json_extract({array}, '$[{at}]')")
}

impl Dialect for SqliteDialect {
    #[cfg(feature = "archive")]
    fn bulk(&self) -> &'static dyn super::archive::Bulk {
        &super::archive::SqliteBulk
    }

    fn engine(&self) -> &Engine {
        &self.engine
    }

    fn size(&self, text: &str) -> String {
        format!("length(CAST({text} AS BLOB))")
    }

    // A bad JSON path is the one error with a text of our own that SQL can raise outside a trigger.
    fn raise(&self, mark: &str) -> String {
        format!("json_extract('1', coalesce({mark}, '$'))")
    }

    fn sort_key(&self, term: &Term) -> String {
        Value::of(term).key()
    }

    fn key_in_trigger(&self, term: &Term) -> String {
        Value::of(term).key_in_trigger()
    }

    fn unindexed(&self, key: &str) -> String {
        format!("+{key}")
    }

    fn elements(&self, term: &Term) -> Elements {
        keys::elements(term)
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

    fn least_string(&self) -> &'static str {
        "''"
    }

    fn one_of(&self, binder: &mut Binder<'_>, list: &Condition) -> String {
        let (array, at) = binder.pack(json::array(list.points().map(SortKey::to_json)));
        format!("IN (SELECT {} FROM json_each({array}, '$[{at}]'))", Value::listed().key())
    }

    // A double goes as such, and the rest as JSON: D1 would round an integer and drop an infinity.
    fn key_out(&self, key: &str) -> String {
        format!(
            "CASE WHEN typeof({key}) = 'real' AND {key} - {key} = 0 THEN {key} \
             WHEN typeof({key}) <> 'blob' THEN json_quote({key}) WHEN {key} = {FALSE} THEN 'false' \
             WHEN {key} = {TRUE} THEN 'true' WHEN {key} = {CONTAINER} THEN '[]' ELSE 'null' END"
        )
    }

    fn key_in(&self, row: Row<'_>, column: usize) -> crate::Result<SortKey> {
        match row.text(column) {
            Ok(json) => SortKey::of(serde_json::from_str(json).map_err(crate::Error::corrupt)?),
            Err(_) => row.double(column).map(SortKey::from),
        }
    }

    fn string_size(&self, term: &Term, otherwise: usize) -> String {
        Value::of(term).string_size(&otherwise.to_string())
    }

    fn listed(&self, array: &str) -> String {
        format!("json_each({array})")
    }

    fn in_query(&self, query: &str) -> String {
        format!("IN ({query})")
    }

    fn new_entries(&self, select: &str) -> String {
        format!("SELECT {select} ON CONFLICT DO UPDATE SET revision = excluded.revision")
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

    fn page(&self, page: &Page<'_>) -> Vec<Statement> {
        page::statements(page)
    }

    // `total` carries the error of each addition along.
    fn total(&self, key: &str, numbers: &str) -> String {
        format!("total({key}) {numbers}")
    }

    fn items(&self, object: &str) -> String {
        format!("SELECT key AS id, value AS data FROM json_each({object}) ORDER BY rowid")
    }

    fn patch(&self, binder: &mut Binder<'_>, patch: &Patch, _: usize) -> (String, Vec<String>) {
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
        let removals: Vec<_> = patch.unset.iter().map(|field| format!("'$.{field}'")).collect();
        let calls = (changes.chunks(FIELDS_PER_CALL).map(|some| ("json_set", some)))
            .chain(removals.chunks(2 * FIELDS_PER_CALL).map(|some| ("json_remove", some)));
        let patched = calls.fold("data".to_owned(), |inner, (function, some)| {
            format!("{function}({inner}, {})", some.join(", "))
        });
        (patched, tests)
    }

    fn patched_data(&self, max_bytes: usize) -> String {
        let (limit, failure, size) = match self.is_d1 && max_bytes > limits::D1_ROW_BYTES {
            true => (limits::D1_ROW_BYTES, errors::ROW_TOO_LARGE, self.size("id || data")),
            false => (max_bytes, errors::DOCUMENT_TOO_LARGE, self.size("data")),
        };
        format!("CASE WHEN {size} <= {limit} THEN data ELSE json_extract(data, '{failure}') END")
    }
}
