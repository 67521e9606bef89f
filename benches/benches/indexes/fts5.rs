//! A table of documents with an FTS5 index that triggers keep, under the store's own settings.

use cubbydb_bench::Result;
use rusqlite::Connection;

use crate::notes::Item;
use crate::search::{PAGE, Words};

/// The index holds no copy of the text.
const SCHEMA: &str = "
    CREATE TABLE notes (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, data TEXT NOT NULL);
    CREATE VIRTUAL TABLE words USING fts5(text, content = '');
    CREATE TRIGGER entered AFTER INSERT ON notes BEGIN
      INSERT INTO words (rowid, text) VALUES (NEW.seq, NEW.data ->> 'text');
    END;
    CREATE TRIGGER changed AFTER UPDATE ON notes BEGIN
      INSERT INTO words (words, rowid, text) VALUES ('delete', OLD.seq, OLD.data ->> 'text');
      INSERT INTO words (rowid, text) VALUES (NEW.seq, NEW.data ->> 'text');
    END";

pub(crate) struct Fts5(Connection);

impl Fts5 {
    pub(crate) fn create(path: &str, durability: &str) -> Result<Self> {
        let connection = Connection::open(path)?;
        connection.execute_batch(&cubbydb_bench::sqlite_settings(durability))?;
        connection.execute_batch(SCHEMA)?;
        Ok(Self(connection))
    }

    /// One statement, since FTS5 writes out what it has gathered at each statement that a trigger is in.
    pub(crate) fn put_many(&self, items: &[Item]) -> Result {
        let replace = "ON CONFLICT (id) DO UPDATE SET data = excluded.data";
        if let [(id, note)] = items {
            let sql = format!("INSERT INTO notes (id, data) VALUES (?, ?) {replace}");
            self.0.prepare_cached(&sql)?.execute([id, &serde_json::to_string(note)?])?;
        } else {
            let rows = "SELECT value ->> 0, value -> 1 FROM json_each(?) WHERE true";
            let sql = format!("INSERT INTO notes (id, data) {rows} {replace}");
            self.0.prepare_cached(&sql)?.execute([serde_json::to_string(items)?])?;
        }
        Ok(())
    }

    /// Only the page's documents are fetched.
    pub(crate) fn ranked(&self, words: &Words) -> Result<Vec<Item>> {
        let mut statement = self.0.prepare_cached(&format!(
            "SELECT id, data FROM (SELECT rowid, rank FROM words WHERE words MATCH ? ORDER BY rank LIMIT {PAGE}) \
             AS best JOIN notes ON seq = best.rowid ORDER BY rank"
        ))?;
        let rows = statement.query_and_then([words.joined(" AND ", " OR ")], |row| {
            Ok((row.get(0)?, serde_json::from_str(row.get_ref(1)?.as_str()?)?))
        })?;
        rows.collect()
    }
}
