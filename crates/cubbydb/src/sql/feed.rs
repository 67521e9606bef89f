//! The statements of a change feed.
//!
//! Triggers keep one mark for each id that has been written, with the position of its last change. A
//! reader is given the document as it is when it reads, so no mark holds one. `deleted_at` is null for a
//! document that is there, 0 for a new deletion, and otherwise the time of the first sweep after it.

use super::binder::union_all;
use super::objects::Object;
use super::page::{SMALL, WITHHELD};
use super::read::Reads;
use super::{Binder, BuiltFeed, Table};
use crate::backend::{Effort, Read, Statement};
use crate::feed::Progress;

/// The marks that one statement of a sweep changes, so that writers get their turn.
const BATCH: usize = 512;

/// What differs between engines in their feeds.
pub(crate) trait Feeds {
    /// The feed's table of one row, its table of marks, and then their indexes and triggers.
    fn feed(&self, table: &Table, feed: &BuiltFeed) -> Vec<Object>;

    /// The column of a mark that has its position.
    fn position_column(&self) -> &'static str;

    /// An expression for the statement's snapshot, in the notation that `Snapshot` parses.
    fn snapshot(&self, feed: &BuiltFeed) -> String;

    /// An expression for the end of that snapshot.
    fn snapshot_end(&self, feed: &BuiltFeed) -> String;

    /// An expression on the feed's one row, for its epoch.
    fn epoch(&self) -> &'static str {
        "epoch"
    }

    /// An expression on that row, for the highest position whose deletion has been forgotten.
    fn horizon(&self) -> &'static str {
        "horizon"
    }

    /// An expression that changes whenever a change commits, and seldom otherwise.
    fn feed_probe(&self, feed: &BuiltFeed) -> String;
}

impl Table {
    /// The table of a feed's one row.
    pub(super) fn feed_head(&self, feed: &BuiltFeed, new_revision: &str) -> Object {
        let columns =
            "(epoch TEXT NOT NULL PRIMARY KEY, horizon BIGINT NOT NULL, swept TEXT NOT NULL)";
        let row = format!("INSERT INTO {} VALUES ({new_revision}, -1, '0:0:')", feed.name());
        self.side_table(&feed.name(), columns.to_owned(), Some(row))
    }

    pub(super) fn feed_deletions(&self, feed: &BuiltFeed) -> Object {
        self.side_index(&feed.marks(), "deleted", "(deleted_at) WHERE deleted_at IS NOT NULL")
    }
}

/// A read of a feed gives rows of two numbers, an id and a document. A document is null if it is gone,
/// and [`WITHHELD`] if large. One row has no first number, and then the table's last sequence, the epoch,
/// and the horizon and two snapshots between spaces.
impl Reads<'_> {
    fn with_head(&self, binder: Binder<'_>, feed: &BuiltFeed, rows: Option<String>) -> Read {
        let (dialect, table) = (self.dialect, self.table.name());
        let head = format!(
            "SELECT CAST(NULL AS BIGINT) AS place, (SELECT coalesce(max(seq), 0) FROM {table}) AS mark, {} AS id, \
             {} || ' ' || swept || ' ' || {} AS data FROM {}",
            dialect.epoch(),
            dialect.horizon(),
            dialect.snapshot(feed),
            feed.name()
        );
        let sql = union_all([head].into_iter().chain(rows).collect());
        Read::new(vec![binder.finish(sql)], Effort::Small)
    }

    fn small_data(&self) -> String {
        format!(
            "CASE WHEN {} <= {SMALL} THEN data ELSE '{WITHHELD}' END",
            self.dialect.size("data")
        )
    }

    pub(crate) fn feed_head(&self, feed: &BuiltFeed) -> Read {
        self.with_head(Binder::new(self.dialect), feed, None)
    }

    /// The first live documents in `after + 1 ..= last`, each with its sequence for both numbers.
    pub(crate) fn feed_walk(
        &self,
        feed: &BuiltFeed,
        (after, last): (i64, i64),
        rows: usize,
    ) -> Read {
        let mut binder = Binder::new(self.dialect);
        let (table, after, last) = (self.table.name(), binder.integer(after), binder.integer(last));
        let (live, data) = (self.live(&mut binder).unwrap_or("true".to_owned()), self.small_data());
        let rows = format!(
            "SELECT * FROM (SELECT seq, seq AS mark, id, {data} AS data FROM {table} \
             WHERE seq > {after} AND seq <= {last} AND {live} ORDER BY seq LIMIT {rows}) AS walked"
        );
        self.with_head(binder, feed, Some(rows))
    }

    /// At least the first changes that a reader has yet to get, each with its place.
    pub(crate) fn feed_changes(&self, feed: &BuiltFeed, progress: &Progress, rows: usize) -> Read {
        let (dialect, mut binder) = (self.dialect, Binder::new(self.dialect));
        let (position, marks) = (dialect.position_column(), feed.marks());
        let within = match &progress.window {
            // A dump that is loaded into another server brings positions from its future.
            None => format!("{position} < {}", dialect.snapshot_end(feed)),
            Some((until, _)) => {
                let (end, open) = (binder.integer(until.end), binder.among_numbers(&until.open));
                format!("{position} < {end} AND NOT ({position} {open})")
            }
        };
        let late = Some(progress.late()).filter(|late| !late.is_empty());
        let late = late.map(|late| {
            (format!("{position} {} AND ", binder.among_numbers(&late)), progress.last())
        });
        let stretch = |(among, (at, mark)): (String, _)| {
            let (at, mark) = (binder.integer(at), binder.integer(mark));
            format!(
                "SELECT * FROM (SELECT {position} AS place, mark, id FROM {marks} \
                 WHERE {among}({position}, mark) > ({at}, {mark}) AND {within} \
                 ORDER BY {position}, mark LIMIT {rows}) AS stretch"
            )
        };
        let changed = union_all(
            late.into_iter().chain([(String::new(), progress.start())]).map(stretch).collect(),
        );
        let (table, data, id) = (self.table.name(), self.small_data(), dialect.id_is("changed.id"));
        let live = self.live(&mut binder).unwrap_or("true".to_owned());
        let rows = format!(
            "SELECT place, mark, id, (SELECT {data} FROM {table} WHERE {id} AND {live}) FROM ({changed}) AS changed"
        );
        self.with_head(binder, feed, Some(rows))
    }

    /// One row, with the earliest `deleted_at`, or null.
    pub(crate) fn first_deletion(&self, feed: &BuiltFeed) -> Read {
        let sql =
            format!("SELECT min(deleted_at) FROM {} WHERE deleted_at IS NOT NULL", feed.marks());
        Read::new(vec![sql.into()], Effort::Small)
    }

    /// Gives some new deletions their time, and counts them.
    pub(crate) fn date_deletions(&self, feed: &BuiltFeed, now: i64) -> Statement {
        let mut binder = Binder::new(self.dialect);
        let (now, some) = (binder.integer(now.max(1)), self.some_marks(feed, "deleted_at = 0"));
        let sql = format!("UPDATE {} SET deleted_at = {now} WHERE {some}", feed.marks());
        Statement { counted: true, ..binder.finish(sql) }
    }

    /// Moves the horizon past the deletions up to a time. From then on no reader relies on them.
    pub(crate) fn pass_deletions(&self, feed: &BuiltFeed, until: i64) -> Statement {
        let (dialect, mut binder) = (self.dialect, Binder::new(self.dialect));
        let (position, until) = (dialect.position_column(), binder.integer(until));
        let last = format!(
            "(SELECT max({position} + 0) FROM {} WHERE deleted_at BETWEEN 1 AND {until} AND {position} + 0 < {})",
            feed.marks(),
            dialect.snapshot_end(feed)
        );
        let (head, swept, horizon) = (feed.name(), dialect.snapshot(feed), dialect.horizon());
        // A deletion below the horizon is that of a transaction which the last snapshot has as open.
        binder.finish(format!(
            "UPDATE {head} SET horizon = CASE WHEN {horizon} < {last} THEN {last} ELSE horizon END, \
             swept = {swept} WHERE {last} IS NOT NULL"
        ))
    }

    /// Removes some of those, and counts them.
    pub(crate) fn forget_deletions(&self, feed: &BuiltFeed, until: i64) -> Statement {
        let (position, mut binder) = (self.dialect.position_column(), Binder::new(self.dialect));
        let (until, head) = (binder.integer(until), feed.name());
        let old = format!(
            "deleted_at BETWEEN 1 AND {until} AND {position} + 0 <= (SELECT horizon FROM {head})"
        );
        let sql = format!("DELETE FROM {} WHERE {}", feed.marks(), self.some_marks(feed, &old));
        Statement { counted: true, ..binder.finish(sql) }
    }

    fn some_marks(&self, feed: &BuiltFeed, test: &str) -> String {
        let (marks, free) = (feed.marks(), self.dialect.skip_locked());
        let some = format!("SELECT mark FROM {marks} WHERE {test} LIMIT {BATCH} {free}");
        format!("mark {}", self.dialect.in_query(&some))
    }
}
