//! The column `keys`, worked out here as `cubby_keys` would, which spares the server half of a write.

use super::{PostgresDialect, SCHEMA, key};
use crate::json::{self, Document};
use crate::manifest::Term;
use crate::query::{Patch, SortKey};
use crate::sql::dialect::StoredKeys;
use crate::sql::{Binder, Table};

/// A string whose JSON is longer has the key `''`, and is read from the document.
const COPIED_BYTES: usize = 128;

/// Starts the name of a term's own column. The term follows in hexadecimal, which needs no quotes.
pub(in crate::sql) const COLUMN: &str = "key_";
/// PostgreSQL cuts a longer name.
const NAME_BYTES: usize = 63;

/// The keys of an object's fields as JSON. It is null for anything else, which leaves it to the server.
fn keys_of(document: &str) -> String {
    let (mut keys, mut is_whole) = (Vec::new(), true);
    let parsed = json::each_member(document, |name, value| match value.get() {
        text if text.starts_with('"') && text.len() > COPIED_BYTES => {
            keys.push((key::escape(&name), String::new()));
        }
        _ => match SortKey::of(value) {
            Ok(value) => keys.push((key::escape(&name), key::encode(&value))),
            Err(_) => is_whole = false,
        },
    });
    match parsed.is_ok() && is_whole {
        true => json::object_of_strings(keys.iter().map(|(name, key)| (name.as_str(), key))),
        false => "null".to_owned(),
    }
}

fn bound(binder: &mut Binder<'_>, document: &str) -> String {
    format!("nullif({}, 'null')::jsonb", binder.text(keys_of(document)))
}

impl StoredKeys for PostgresDialect {
    fn of(&self, binder: &mut Binder<'_>, document: &Document) -> String {
        bound(binder, document.as_str())
    }

    fn items(&self, binder: &mut Binder<'_>, object: &str, documents: &[&Document]) -> String {
        let keys = binder.text(json::array(documents.iter().map(|one| keys_of(one.as_str()))));
        format!(
            "SELECT id, data, keys::jsonb AS keys \
             FROM ROWS FROM (json_each_text({object}::json), json_array_elements_text({keys}::json)) \
             WITH ORDINALITY AS item (id, data, keys, place) ORDER BY place"
        )
    }

    fn patched(&self, binder: &mut Binder<'_>, patch: &Patch) -> String {
        let unset: String = patch.unset.iter().map(|field| format!(" - '{field}'")).collect();
        let mut keys = format!("(keys{unset})");
        if !patch.set.is_empty() {
            let set =
                patch.set.iter().map(|(field, value)| format!("\"{field}\":{}", value.as_str()));
            let set = format!("{{{}}}", set.collect::<Vec<_>>().join(","));
            keys += &format!(" || {}", bound(binder, &set));
        }
        for (field, delta) in &patch.delta {
            let counter = self.counted(binder, field, *delta);
            keys += &format!(" || cubby_keys('{{\"{field}\":' || {counter} || '}}', NULL)");
        }
        keys
    }

    fn column(&self, term: &Term) -> Option<String> {
        Some(format!("{COLUMN}{}", hex::encode(term.as_str())))
            .filter(|name| name.len() <= NAME_BYTES)
    }

    // `to_regclass` might not yet know of a table that the statement's snapshot has.
    fn columns_of(&self, number: &str) -> String {
        format!(
            "(SELECT string_agg(attname, ' ') FROM pg_attribute WHERE starts_with(attname, '{COLUMN}') \
             AND attrelid = (SELECT oid FROM pg_class WHERE relname = ('cubby_c' || {number})::name \
             AND relnamespace = {SCHEMA}))"
        )
    }

    fn term_in(&self, column: &str) -> Option<Term> {
        Term::parse(str::from_utf8(&hex::decode(column.strip_prefix(COLUMN)?).ok()?).ok()?).ok()
    }

    fn among(&self, binder: &mut Binder<'_>, tables: &[i64]) -> String {
        let numbers = binder.text(json::array(tables.iter().map(i64::to_string)));
        format!(
            "SELECT value::bigint FROM json_array_elements_text({numbers}::json) \
             WHERE (SELECT attgenerated = '' FROM pg_attribute \
             WHERE attrelid = to_regclass('cubby_c' || value) AND attname = 'keys')"
        )
    }

    // This rewrites no row. But every call on the table queues behind it while it waits for its lock.
    fn hand_over(&self, table: &Table) -> Vec<String> {
        let alter = format!("ALTER TABLE {} ALTER keys DROP EXPRESSION IF EXISTS", table.name());
        vec!["SET LOCAL lock_timeout = 200".to_owned(), alter]
    }
}
