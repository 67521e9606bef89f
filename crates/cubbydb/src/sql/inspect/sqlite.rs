//! What SQLite and D1 tell about themselves.

use std::time::Duration;

use super::Inspect;
use crate::sql::Table;
use crate::sql::sqlite::SqliteDialect;

impl Inspect for SqliteDialect {
    fn position(&self) -> &'static str {
        "instr"
    }

    // An index without text is one that SQLite made for a table's own constraint.
    fn objects(&self) -> String {
        "SELECT type, name, tbl_name, sql GLOB 'CREATE UNIQUE *' AS is_unique, 1 AS usable, sql \
         FROM sqlite_master WHERE tbl_name GLOB 'cubby_*' AND type <> 'view' AND sql IS NOT NULL"
            .to_owned()
    }

    // SQLite keeps the text that it was given.
    fn is_same_index(&self, found: &str, wanted: &str) -> bool {
        found.split_whitespace().eq(wanted.split_whitespace())
    }

    // This leaves out the tables in which a virtual one keeps its data.
    fn foreign_tables(&self) -> Option<String> {
        let sql = "SELECT name FROM pragma_table_list WHERE type IN ('table', 'virtual') \
                   AND name NOT GLOB 'cubby_*' AND name NOT GLOB 'sqlite_*' ORDER BY name";
        (!self.is_d1).then(|| sql.to_owned())
    }

    fn disk_usage(&self) -> Option<String> {
        let sql = "SELECT page_count * page_size, freelist_count * page_size \
                   FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        (!self.is_d1).then(|| sql.to_owned())
    }

    // D1 allows only the check that does not compare indexes with their tables.
    fn check_database(&self) -> Option<String> {
        Some(format!("PRAGMA {}_check", if self.is_d1 { "quick" } else { "integrity" }))
    }

    #[cfg(feature = "operator")]
    fn keeps_deleted(&self) -> Option<&'static str> {
        self.is_d1.then_some("D1's Time Travel keeps the deleted records for up to 30 days")
    }

    // We never run `ANALYZE`, but another program on the file may have.
    #[cfg(feature = "operator")]
    fn samples(&self) -> Option<[&'static str; 2]> {
        Some([
            "SELECT 1 FROM sqlite_master WHERE name = 'sqlite_stat4'",
            "DELETE FROM sqlite_stat4 WHERE tbl GLOB 'cubby_*'",
        ])
    }

    // `VACUUM` writes the new file to the log, so it is the checkpoint that shrinks both. That keeps
    // writers out while it waits for readers, and so waits only briefly at a time.
    fn compact(&self, _: &[&Table], _: Duration) -> Result<Vec<Vec<String>>, &'static str> {
        if self.is_d1 {
            return Err(
                "D1 frees a page by itself once it is empty, and cannot be compacted further",
            );
        }
        let checkpoint = ["PRAGMA busy_timeout = 20", "PRAGMA wal_checkpoint(TRUNCATE)"];
        Ok(vec![vec!["VACUUM".to_owned()], checkpoint.map(str::to_owned).into()])
    }
}
