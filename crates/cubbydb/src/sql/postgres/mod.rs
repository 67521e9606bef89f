//! PostgreSQL's dialect.
//!
//! Documents are `text`, since `jsonb` reorders keys, respells numbers and refuses U+0000. A sort
//! key is text too, under the "C" collation: see `cubby_keys` in `migrations/`.

mod feed;
mod key;
mod page;
mod schema;
mod sides;
pub(super) mod stored_keys;

use super::binder::all;
use super::dialect::StoredKeys;
use super::elements::Elements;
use super::page::Page;
use super::{Binder, Dialect, Engine, Table};
use crate::backend::{Row, Statement};
use crate::json;
use crate::key::Key;
use crate::manifest::{FieldName, Term};
use crate::query::{Condition, Delta, Patch, SortKey};

const NEW_REVISION: &str = "gen_random_uuid()::text";
/// The id of the schema that has the store.
pub(super) const SCHEMA: &str = "(SELECT oid FROM pg_namespace WHERE nspname = current_schema())";

/// An index entry holds about 2,700 bytes, so a longer id is indexed by this many characters and a hash.
const ID_CHARS: usize = 512;
/// Ids share this many advisory locks in each table. The server has room for only a few thousand.
const LOCKS: u32 = 256;

const ENGINE: Engine = Engine {
    name: "PostgreSQL",
    parameter_mark: '$',
    binds_only_text: false,
    list_bytes: 64 << 20,
    gives_rows_on_demand: false,
    reads_index_alone: false,
    commits_in_order: false,
    upserts_repeated_ids: false,
    avoids_assigning_seq: false,
    counts_before_clearing: false,
    replaces_triggers: true,
    loads_in_transactions: false,
    indexes_after_loading: false,
};

pub(crate) struct PostgresDialect;

fn id_hash(id: &str) -> String {
    // `convert_to` is not immutable, so it cannot be part of an index.
    let bytes = format!("decode(replace({id}, chr(92), chr(92) || chr(92)), 'escape')");
    format!("(CASE WHEN length({id}) > {ID_CHARS} THEN sha256({bytes}) ELSE '' END)")
}

/// An array of a list's keys.
fn key_list(binder: &mut Binder<'_>, list: &Condition) -> String {
    let keys = binder.text(json::array(list.points().map(|key| json::quote(&key::encode(key)))));
    format!("ARRAY(SELECT json_array_elements_text({keys}::json))")
}

/// The sort key of what a path leads to in some JSON, or of that JSON itself.
fn key_at(json: &str, path: Option<&str>, term: &Term) -> String {
    let value = path
        .map_or(json.to_owned(), |path| format!("coalesce(cubby_at({json}, '{path}'), 'null')"));
    collated(&format!("(cubby_keys('{{\"v\":' || {value} || '}}', 'v') ->> 'v')"), term)
}

/// Under this collation `lower` changes ASCII letters alone, and other keys than a string's have no capitals.
fn collated(key: &str, term: &Term) -> String {
    let function = if term.is_folded() { "lower" } else { "" };
    format!("{function}({key} COLLATE \"C\")")
}

fn size_of_string(key: &str, otherwise: &str) -> String {
    format!(
        "CASE WHEN starts_with({key}, '2') THEN octet_length({key}) - 1 ELSE {otherwise} END::bigint"
    )
}

impl PostgresDialect {
    /// A condition that a counter is zero, null or missing, and its value as a double.
    fn counter(&self, field: &FieldName) -> (String, String) {
        let (key, zero) = (self.sort_key(&field.into()), SortKey::from(0_i64));
        // Zero is told by its key, because a cast refuses a number as small as 1e-999.
        let is_zero = format!("{key} IN ('{}', '{}')", key::NULL, key::encode(&zero));
        (is_zero, format!("(cubby_readable(data) ->> '{field}')::float8"))
    }

    /// The text of a counter after its change.
    fn counted(&self, binder: &mut Binder<'_>, field: &FieldName, delta: Delta) -> String {
        let ((is_zero, counter), amount) = (self.counter(field), binder.integer(delta.0));
        format!("(CASE WHEN {is_zero} THEN 0 ELSE {counter}::bigint END + {amount})::text")
    }
}

impl Dialect for PostgresDialect {
    #[cfg(feature = "archive")]
    fn bulk(&self) -> &'static dyn super::archive::Bulk {
        &super::archive::PostgresBulk
    }

    fn engine(&self) -> &Engine {
        &ENGINE
    }

    fn size(&self, text: &str) -> String {
        format!("octet_length({text})")
    }

    fn raise(&self, mark: &str) -> String {
        format!("cubby_raise({mark}) IS NULL")
    }

    // PostgreSQL works out an ORDER BY's expressions for every row, even when an index gives the
    // order. The column `keys` makes that a lookup, and has '' for a value too long to copy.
    fn sort_key(&self, term: &Term) -> String {
        let field = term.path();
        if field.contains('.') {
            return key_at("data", Some(field), term);
        }
        let stored = format!("nullif(coalesce(keys ->> '{field}', '{}'), '')", key::NULL);
        collated(&format!("coalesce({stored}, cubby_keys(data, '{field}') ->> '{field}')"), term)
    }

    fn unindexed(&self, key: &str) -> String {
        format!("({key} || '')")
    }

    fn elements(&self, term: &Term) -> Elements {
        let rows = format!(
            "cubby_at(data, '{}') AS list CROSS JOIN \
         json_array_elements(CASE WHEN starts_with(list, '[') THEN list END::json) AS element WHERE true",
            term.path()
        );
        let key = key_at("element::text", term.path_in_element(), term);
        Elements { rows, size: size_of_string(&key, "NULL"), key }
    }

    fn operand(&self, binder: &mut Binder<'_>, key: &SortKey) -> String {
        match key {
            SortKey::Number(_) | SortKey::String(_) => binder.text(key::encode(key)),
            _ => format!("'{}'", key::encode(key)),
        }
    }

    fn least_string(&self) -> &'static str {
        "'2'"
    }

    fn one_of(&self, binder: &mut Binder<'_>, list: &Condition) -> String {
        format!("= ANY ({})", key_list(binder, list))
    }

    fn key_in(&self, row: Row<'_>, column: usize) -> crate::Result<SortKey> {
        key::decode(row.text(column)?).ok_or_else(|| crate::Error::corrupt("a key is malformed"))
    }

    fn string_size(&self, term: &Term, otherwise: usize) -> String {
        size_of_string(&self.sort_key(term), &otherwise.to_string())
    }

    fn listed(&self, array: &str) -> String {
        format!("json_array_elements_text({array}::json)")
    }

    fn in_query(&self, query: &str) -> String {
        format!("= ANY (ARRAY({query}))")
    }

    // Only a bitmap scan can serve an OR, and that visits each page once. The second arm finds nothing.
    // But it leaves the entries of deleted rows for each later call to visit again, until a vacuum. The
    // plain scan for the first match marks those before it as dead.
    fn in_stored_order(&self, table: &Table, tests: Vec<String>) -> Vec<String> {
        let (table, tests) = (table.name(), all(&tests));
        let first = format!("EXISTS (SELECT 1 FROM {table} WHERE {tests})");
        vec![format!("({tests} OR seq = (SELECT NULL::bigint))"), first]
    }

    fn for_each(&self, rows: &str, table: &str, test: &str) -> String {
        format!("{rows}, LATERAL (SELECT * FROM {table} WHERE {test} OFFSET 0) AS found")
    }

    fn new_entries(&self, select: &str) -> String {
        format!("SELECT DISTINCT {select}")
    }

    fn stored_keys(&self) -> Option<&dyn StoredKeys> {
        Some(self)
    }

    fn id_is(&self, id: &str) -> String {
        format!(
            "left(id, {ID_CHARS}) = left({id}, {ID_CHARS}) AND {} = {}",
            id_hash("id"),
            id_hash(id)
        )
    }

    fn id_in(&self, ids: &str) -> String {
        let ids = format!("FROM json_array_elements_text({ids}::json)");
        format!(
            "left(id, {ID_CHARS}) = ANY (ARRAY(SELECT left(value, {ID_CHARS}) {ids})) \
             AND (length(id) < {ID_CHARS} OR id IN (SELECT value {ids}))"
        )
    }

    fn id_index(&self) -> String {
        format!("left(id, {ID_CHARS}), {}", id_hash("id"))
    }

    fn id_start(&self, id: &str) -> Option<String> {
        Some(format!("left({id}, {ID_CHARS})"))
    }

    fn page(&self, page: &Page<'_>) -> Vec<Statement> {
        page::statement(page).into_iter().collect()
    }

    fn total(&self, key: &str, numbers: &str) -> String {
        format!("coalesce(sum(cubby_number({key})) {numbers}, 0)::text")
    }

    fn new_revision(&self) -> &'static str {
        NEW_REVISION
    }

    fn items(&self, object: &str) -> String {
        format!(
            "SELECT key AS id, value AS data FROM json_each_text({object}::json) WITH ORDINALITY ORDER BY ordinality"
        )
    }

    fn lock(
        &self,
        binder: &mut Binder<'_>,
        table: &Table,
        keys: Option<&[&Key]>,
    ) -> Option<String> {
        let lock = |key: &&Key| crc32fast::hash(key.as_str().as_bytes()) % LOCKS;
        let locks: std::collections::BTreeSet<_> =
            keys.map_or_else(|| (0..LOCKS).collect(), |keys| keys.iter().map(lock).collect());
        let locks = binder.text(json::array(locks.iter().map(u32::to_string)));
        Some(format!(
            "(SELECT count(pg_advisory_xact_lock('{}'::regclass::oid::int, value::int)) \
             FROM json_array_elements_text({locks}::json)) > 0",
            table.name()
        ))
    }

    fn row_lock(&self) -> Option<&'static str> {
        Some("FOR SHARE")
    }

    fn skip_locked(&self) -> &'static str {
        "FOR UPDATE SKIP LOCKED"
    }

    // The offset keeps the planner from working the keys out once for each use.
    fn row_of(&self, document: &str) -> String {
        format!("SELECT {document} AS data, cubby_keys({document}, NULL) AS keys OFFSET 0")
    }

    fn rows_of(&self, documents: &str) -> String {
        format!("SELECT data, cubby_keys(data, NULL) AS keys FROM ({documents}) AS texts OFFSET 0")
    }

    // A bare column's name could also be that of the row being inserted.
    fn of_conflicting(&self, table: &str, expression: &str) -> String {
        format!("(SELECT {expression} FROM (SELECT {table}.data, {table}.keys) AS met)")
    }

    fn patch(
        &self,
        binder: &mut Binder<'_>,
        patch: &Patch,
        max_bytes: usize,
    ) -> (String, Vec<String>) {
        let mut tests = vec!["keys IS NOT NULL".to_owned()];
        let mut changes = Vec::new();
        for (field, value) in &patch.set {
            changes.push((field, binder.text(value.as_str())));
        }
        for (field, delta) in &patch.delta {
            let key = self.sort_key(&field.into());
            let (is_zero, counter) = self.counter(field);
            let (low, high) = delta.allowed_counters().into_inner();
            let [low, high] = [low, high].map(|end| self.operand(binder, &end.into()));
            tests.push(format!(
                "CASE WHEN {is_zero} THEN true WHEN {key} BETWEEN {low} AND {high} \
                 THEN {counter} = trunc({counter}) ELSE false END"
            ));
            changes.push((field, self.counted(binder, field, *delta)));
        }
        changes.extend(patch.unset.iter().map(|field| (field, "''".to_owned())));
        let (fields, values): (Vec<_>, Vec<_>) =
            changes.into_iter().map(|(field, value)| (format!("'{field}'"), value)).unzip();
        let (fields, values) = (fields.join(", "), values.join(", "));
        (format!("cubby_patch(data, ARRAY[{fields}], ARRAY[{values}], {max_bytes})"), tests)
    }
}
