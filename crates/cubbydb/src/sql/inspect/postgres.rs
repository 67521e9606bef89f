//! What PostgreSQL tells about itself.

use std::time::Duration;

use super::Inspect;
use crate::sql::Table;
use crate::sql::postgres::{PostgresDialect, SCHEMA, stored_keys};

/// The store's tables, as `t`.
fn ours() -> String {
    format!("t.relnamespace = {SCHEMA} AND t.relkind = 'r' AND starts_with(t.relname, 'cubby_')")
}

/// The columns, strings and directions in an index's definition, in order. The server spells the
/// rest its own way, with casts, brackets and schemas that differ between its versions.
fn landmarks(definition: &str) -> Vec<&str> {
    const WORDS: [&str; 11] = [
        "lower",
        "seq",
        "id",
        "revision",
        "created_at",
        "updated_at",
        "expires_at",
        "data",
        "keys",
        "DESC",
        "WHERE",
    ];
    // The columns follow the table's name, whose schema may have any name.
    let table = definition.find(".cubby_").unwrap_or(0);
    let columns = definition[table..].split_once(" (").map_or("", |(_, columns)| columns);
    let mut found = Vec::new();
    for (at, part) in columns.split('\'').enumerate() {
        if at % 2 == 0 {
            let words = part.split(|c: char| !c.is_alphanumeric() && !"_.\"".contains(c));
            found.extend(
                words.filter(|word| WORDS.contains(word) || word.starts_with(stored_keys::COLUMN)),
            );
        } else if !matches!(part, "" | "\\x" | "\\\\x") {
            found.push(part);
        }
    }
    found
}

impl Inspect for PostgresDialect {
    fn position(&self) -> &'static str {
        "strpos"
    }

    fn objects(&self) -> String {
        let ours = ours();
        format!(
            "SELECT 'table', t.relname::text, t.relname::text, 0, 1, '' FROM pg_class AS t WHERE {ours} \
             UNION ALL SELECT 'index', c.relname::text, t.relname::text, i.indisunique::int, i.indisvalid::int, \
             pg_get_indexdef(c.oid) \
             FROM pg_index AS i JOIN pg_class AS c ON c.oid = i.indexrelid \
             JOIN pg_class AS t ON t.oid = i.indrelid WHERE {ours} AND NOT i.indisprimary \
             UNION ALL SELECT 'trigger', g.tgname::text, t.relname::text, 0, (g.tgenabled IN ('O', 'A'))::int, '' \
             FROM pg_trigger AS g JOIN pg_class AS t ON t.oid = g.tgrelid WHERE {ours} AND NOT g.tgisinternal \
             UNION ALL SELECT 'function', proname::text, '', 0, 1, '' FROM pg_proc \
             WHERE pronamespace = {SCHEMA} AND starts_with(proname, 'cubby_')"
        )
    }

    fn is_same_index(&self, found: &str, wanted: &str) -> bool {
        landmarks(found) == landmarks(wanted)
    }

    // The grantee 0 is PUBLIC, which the functions on privileges know as 'public'.
    fn grantees(&self) -> Option<String> {
        Some(format!(
            "SELECT DISTINCT coalesce(r.rolname::text, 'public') FROM pg_class AS t \
             CROSS JOIN aclexplode(t.relacl) AS a LEFT JOIN pg_roles AS r ON r.oid = a.grantee \
             WHERE {} AND a.grantee <> t.relowner AND r.rolname IS DISTINCT FROM current_user \
             AND has_schema_privilege(coalesce(r.rolname, 'public'), t.relnamespace, 'USAGE') ORDER BY 1",
            ours()
        ))
    }

    fn disk_usage(&self) -> Option<String> {
        Some(format!(
            "SELECT sum(pg_total_relation_size(t.oid))::bigint, NULL::bigint FROM pg_class AS t WHERE {}",
            ours()
        ))
    }

    // The server quotes the schema's name where it has to.
    fn index_checker(&self) -> Option<(String, &'static str)> {
        let sql = "SELECT e.extnamespace::regnamespace::text || '.bt_index_check' \
                   FROM pg_extension AS e JOIN pg_proc AS p ON p.pronamespace = e.extnamespace \
                   WHERE e.extname = 'amcheck' AND p.proname = 'bt_index_check' AND p.pronargs = 2 \
                   AND has_schema_privilege(e.extnamespace, 'USAGE') \
                   AND has_function_privilege(p.oid, 'EXECUTE')";
        let note = "indexes were not compared with their tables; that takes the extension amcheck, \
                    and the right to run bt_index_check(regclass, boolean)";
        Some((sql.to_owned(), note))
    }

    #[cfg(feature = "operator")]
    fn keeps_deleted(&self) -> Option<&'static str> {
        Some(
            "PostgreSQL keeps deleted rows in its files until they are compacted, and in its WAL, \
             its statistics and its replicas for as long as it is set up to",
        )
    }

    // `CLUSTER` rewrites a table as `VACUUM FULL` does. But it can be given a limit on its wait for
    // the lock, behind a pooler too, and it fails where the other would skip a table with a warning.
    fn compact(&self, tables: &[&Table], wait: Duration) -> Result<Vec<Vec<String>>, &'static str> {
        let rewrite = |(name, index): (String, &str)| {
            vec![
                format!("SET LOCAL lock_timeout = {}", wait.as_millis().max(1)),
                format!("CLUSTER {name} USING {name}_{index}"),
                format!("ALTER TABLE {name} SET WITHOUT CLUSTER"),
            ]
        };
        let mut runs = Vec::new();
        for table in tables {
            let words = table.searches.iter().flat_map(|search| [search.name(), search.marks()]);
            let keyed = [table.name()]
                .into_iter()
                .chain(words)
                .chain(table.feed.iter().map(|feed| feed.marks()))
                .map(|name| (name, "pkey"));
            let entries = table.indexes.iter().filter(|index| index.elements().is_some());
            runs.extend(keyed.chain(entries.map(|index| (index.name(), "keys"))).map(rewrite));
        }
        Ok(runs)
    }
}
