//! A change feed where one transaction writes at a time, so that a counter gives the positions.

use super::{NEW_REVISION, SqliteDialect};
use crate::sql::feed::Feeds;
use crate::sql::objects::Object;
use crate::sql::{BuiltFeed, Table};

impl Feeds for SqliteDialect {
    fn feed(&self, table: &Table, feed: &BuiltFeed) -> Vec<Object> {
        let (name, marks) = (table.name(), feed.marks());
        let columns = "(mark INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, deleted_at INTEGER) STRICT";
        let trigger = |suffix, event: &str, when: &str, values: &str| {
            let body = format!(
                "INSERT INTO {marks} (id, deleted_at) VALUES ({values}) \
                 ON CONFLICT (id) DO UPDATE SET mark = excluded.mark, deleted_at = excluded.deleted_at"
            );
            table.side_trigger(
                &feed.name(),
                suffix,
                format!("AFTER {event} ON {name} {when} BEGIN {body}; END"),
            )
        };
        let differs = "WHEN (NEW.seq, NEW.id, NEW.expires_at, NEW.data) IS NOT (OLD.seq, OLD.id, OLD.expires_at, OLD.data)";
        vec![
            table.feed_head(feed, NEW_REVISION),
            table.side_table(&marks, columns.to_owned(), None),
            table.feed_deletions(feed),
            trigger("insert", "INSERT", "", "NEW.id, NULL"),
            trigger("update", "UPDATE", differs, "NEW.id, NULL"),
            trigger("rename", "UPDATE OF id", "WHEN NEW.id <> OLD.id", "OLD.id, 0"),
            trigger("delete", "DELETE", "", "OLD.id, 0"),
        ]
    }

    fn position_column(&self) -> &'static str {
        "mark"
    }

    fn snapshot(&self, feed: &BuiltFeed) -> String {
        format!("('0:' || {} || ':')", self.snapshot_end(feed))
    }

    // The last mark may be a deletion that has been forgotten.
    fn snapshot_end(&self, feed: &BuiltFeed) -> String {
        let (marks, head) = (feed.marks(), feed.name());
        format!(
            "(1 + max((SELECT coalesce(max(mark), 0) FROM {marks}), (SELECT horizon FROM {head})))"
        )
    }

    fn feed_probe(&self, feed: &BuiltFeed) -> String {
        self.snapshot(feed)
    }
}
