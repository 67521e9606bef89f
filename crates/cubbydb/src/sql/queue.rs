//! The statements of a queue. `message` says what its columns hold.

use super::binder::{all, runs};
use super::insert::{EXPIRY_WIDTH, dated};
use super::objects::Object;
use super::read::{Reads, by_ids};
use super::write::Writes;
use super::{Binder, Dialect, Table};
use crate::backend::{Effort, Read, Statement};
use crate::json;
use crate::limits;
use crate::message::{self, LAST, LEASED, Outgoing, QueueStep, RETRYING, Receipt, later};

pub(super) const STATE: &str = "substr(revision, 1, 1)";
const ORDER: &str = "ORDER BY updated_at, seq";

/// Holds for a message that will be delivered, now or again.
fn is_open() -> String {
    format!("{STATE} <> '{LAST}'")
}

fn is_last() -> String {
    format!("{STATE} = '{LAST}'")
}

impl Table {
    /// Dead messages have an index of their own, so that no delivery walks past them.
    pub(super) fn queue_indexes(&self) -> [Object; 2] {
        [
            self.own_index(
                "due",
                false,
                &format!("(updated_at, seq, {STATE}) WHERE {}", is_open()),
            ),
            self.own_index("dead", false, &format!("(updated_at, seq) WHERE {}", is_last())),
        ]
    }

    /// An expression that changes whenever the message that is due first does.
    pub(crate) fn queue_probe(&self) -> String {
        format!(
            "(SELECT updated_at || ' ' || revision FROM {} WHERE {} {ORDER} LIMIT 1)",
            self.name(),
            is_open()
        )
    }
}

/// What to select for about the bytes that a reply takes for a message.
fn size(dialect: &dyn Dialect) -> String {
    format!("{} + 6 * {} AS size", dialect.size("data"), dialect.size("id"))
}

/// The sum of those before this one. A window holds all of its rows, so they must have no `data`.
fn bytes_before() -> String {
    format!("sum(size) OVER ({ORDER} ROWS UNBOUNDED PRECEDING) - size")
}

impl Binder<'_> {
    /// A condition that one of these receipts is the row's.
    fn any_held(&mut self, receipts: &[Receipt]) -> String {
        let sequences = self.among_numbers(&Vec::from_iter(receipts.iter().map(|it| it.sequence)));
        let texts = self.text(json::array(receipts.iter().map(|it| json::quote(&it.to_text()))));
        let listed = self.dialect.listed(&texts);
        // `IS TRUE` makes PostgreSQL hash the list, where it might otherwise loop over it.
        format!(
            "seq {sequences} AND ((seq || '.' || revision) IN (SELECT value FROM {listed})) IS TRUE"
        )
    }
}

impl Writes<'_> {
    pub(super) fn queue_step(&self, step: &QueueStep) -> Vec<Statement> {
        let (dialect, table, mut binder) =
            (self.dialect, self.table.name(), Binder::new(self.dialect));
        let held = |binder: &mut Binder<'_>, Receipt { sequence, revision }: &Receipt| {
            format!("seq = {} AND revision = {}", binder.integer(*sequence), binder.text(revision))
        };
        let with_error = |binder: &mut Binder<'_>, error: Option<&str>| {
            let start = binder.text(message::error_member(error));
            let data = format!("{start} || substr(data, {}(data, ','))", dialect.position());
            // A retry is never refused, so it is the error that gives way to a quota.
            match error.and_then(|_| self.is_over_quota(binder)) {
                Some(is_over) => format!(", data = CASE WHEN {is_over} THEN data ELSE {data} END"),
                None => format!(", data = {data}"),
            }
        };
        let sql = match step {
            QueueStep::Send(messages) => return self.send(&Outgoing::distinct(messages)),
            QueueStep::Lease { limit, lease, retries } => {
                return vec![self.lease(*limit, later(self.now, *lease), retries.max_attempts)];
            }
            QueueStep::Ack(receipt) => {
                let sql = format!("DELETE FROM {table} WHERE {}", held(&mut binder, receipt));
                return vec![Statement { required: true, counted: true, ..binder.finish(sql) }];
            }
            QueueStep::AckMany(receipts) => {
                format!("DELETE FROM {table} WHERE {}", binder.any_held(receipts))
            }
            QueueStep::Release(receipts) => {
                let attempts =
                    "substr(CAST(9999 + CAST(substr(revision, 2, 4) AS INTEGER) AS TEXT), 2)";
                let due = format!(
                    "substr(revision, 7, {}(substr(revision, 7), '.') - 1)",
                    dialect.position()
                );
                format!(
                    "UPDATE {table} SET revision = '{RETRYING}' || {attempts} || '.' || {}, \
                     updated_at = CAST({due} AS BIGINT) WHERE {}",
                    dialect.new_revision(),
                    binder.any_held(receipts)
                )
            }
            QueueStep::Retry { receipt, delay, error } => {
                let (state, due) = match receipt.revision.starts_with(LAST) {
                    true => (LAST, self.now),
                    false => (RETRYING, later(self.now, *delay)),
                };
                let error = error.as_deref().map(|error| with_error(&mut binder, Some(error)));
                format!(
                    "UPDATE {table} SET revision = '{state}' || substr(revision, 2, 5) || {}, updated_at = {}{} WHERE {}",
                    dialect.new_revision(),
                    binder.integer(due),
                    error.unwrap_or_default(),
                    held(&mut binder, receipt)
                )
            }
            QueueStep::Extend { receipt, lease } => {
                let end = binder.integer(later(self.now, *lease));
                format!(
                    "UPDATE {table} SET updated_at = {end} WHERE {}",
                    held(&mut binder, receipt)
                )
            }
            QueueStep::Requeue(keys) => {
                let requeue = |binder: &mut Binder<'_>, ids| {
                    let (stamp, now, error) =
                        (self.stamp(binder), self.now(binder), with_error(binder, None));
                    // Neither test may draw an engine to the index of all the dead.
                    format!(
                        "UPDATE {table} SET {stamp}{error} WHERE {ids} AND {STATE} || '' = '{LAST}' AND updated_at + 0 <= {now}"
                    )
                };
                let statements = by_ids(dialect, keys, requeue).into_iter();
                return statements
                    .map(|statement| Statement { counted: true, ..statement })
                    .collect();
            }
        };
        vec![Statement { counted: true, ..binder.finish(sql) }]
    }

    fn send(&self, messages: &[&Outgoing]) -> Vec<Statement> {
        let (dialect, table) = (self.dialect, self.table.name());
        let mut locked: Vec<_> =
            messages.iter().filter(|it| it.is_named).map(|it| &it.key).collect();
        let insert = |run: &[&Outgoing]| {
            let mut binder = Binder::new(dialect);
            let due = |message: &Outgoing| later(self.now, message.delay);
            let rows = match run {
                [only] => {
                    let (id, data) = (binder.text(only.key.as_str()), binder.text(&only.data));
                    format!(
                        "SELECT {id} AS id, {data} AS data, {} AS due",
                        binder.integer(due(only))
                    )
                }
                _ => {
                    let members =
                        run.iter().map(|it| (it.key.as_str(), dated(Some(due(it)), &it.data)));
                    format!(
                        "SELECT id, substr(data, {EXPIRY_WIDTH} + 1) AS data, \
                         CAST(trim(substr(data, 1, {EXPIRY_WIDTH})) AS BIGINT) AS due FROM ({}) AS items",
                        dialect.items(&binder.text(json::object_of_strings(members)))
                    )
                }
            };
            let lock = self.lock(&mut binder, &std::mem::take(&mut locked), true);
            let fits = self.fits(&mut binder, |_| {
                let [id, data] = ["id", "data"].map(|column| dialect.size(column));
                let stored = format!(
                    "SELECT count(*) AS records, coalesce(sum({id} + {data}), 0) AS bytes FROM ({rows}) AS sent \
                     WHERE (SELECT 1 FROM {table} WHERE {}) IS NULL",
                    dialect.id_is("sent.id")
                );
                (stored, "false".to_owned())
            });
            let (tests, now) =
                (all(&Vec::from_iter(lock.into_iter().chain(fits))), self.now(&mut binder));
            binder.finish(format!(
                "INSERT INTO {table} (id, data, updated_at, created_at) SELECT id, data, due, {now} \
                 FROM ({rows}) AS sent WHERE {tests} ON CONFLICT ({}) DO NOTHING",
                dialect.id_index()
            ))
        };
        let size = |it: &&Outgoing| it.key.listed_bytes() + it.data.len() + EXPIRY_WIDTH;
        runs(messages, dialect.engine().list_bytes, size).map(insert).collect()
    }

    /// Gives `seq`, `revision`, `id` and `data` of each message, in any order.
    fn lease(&self, limit: usize, end: i64, max_attempts: u32) -> Statement {
        let (dialect, table, mut binder) =
            (self.dialect, self.table.name(), Binder::new(self.dialect));
        let (now, open, free) = (self.now(&mut binder), is_open(), dialect.skip_locked());
        let due = format!(
            "FROM {table} WHERE {open} AND updated_at <= {now} {ORDER} LIMIT {} {free}",
            binder.integer(limit as i64)
        );
        let chosen = match limit * limits::BODY_BYTES <= limits::PAGE_BYTES {
            true => format!("SELECT seq {due}"),
            false => format!(
                "SELECT seq FROM (SELECT seq, {} AS earlier FROM (SELECT seq, updated_at, {} {due}) AS due) AS sized \
                 WHERE earlier < {}",
                bytes_before(),
                size(dialect),
                limits::PAGE_BYTES
            ),
        };
        let attempt = format!(
            "(1 + CASE WHEN {STATE} IN ('{LEASED}', '{RETRYING}') THEN CAST(substr(revision, 2, 4) AS INTEGER) ELSE 0 END)"
        );
        let revision = format!(
            "CASE WHEN {attempt} < {max_attempts} THEN '{LEASED}' ELSE '{LAST}' END \
             || substr(CAST(10000 + {attempt} AS TEXT), 2) || '.' || updated_at || '.' || {}",
            dialect.new_revision()
        );
        let (end, chosen) = (binder.integer(end), dialect.in_query(&chosen));
        binder.finish(format!(
            "UPDATE {table} SET revision = {revision}, updated_at = {end} WHERE seq {chosen} \
             RETURNING seq, revision, id, data"
        ))
    }
}

impl Reads<'_> {
    /// One row, with the time when the first message is due, or null.
    pub(crate) fn next_due(&self) -> Read {
        let sql = format!("SELECT min(updated_at) FROM {} WHERE {}", self.table.name(), is_open());
        Read::new(vec![sql.into()], Effort::Small)
    }

    /// One row, with the numbers of ready, delayed, leased and dead messages.
    pub(crate) fn queue_counts(&self, now: i64) -> Read {
        let mut binder = Binder::new(self.dialect);
        let (table, now, open, last) = (self.table.name(), binder.now(now), is_open(), is_last());
        let count = |test: String| format!("(SELECT count(*) FROM {table} WHERE {test})");
        let [ready, later, held, held_last, dead] = [
            format!("{open} AND updated_at <= {now}"),
            format!("{open} AND updated_at > {now} AND {STATE} <> '{LEASED}'"),
            format!("{open} AND updated_at > {now} AND {STATE} = '{LEASED}'"),
            format!("{last} AND updated_at > {now}"),
            format!("{last} AND updated_at <= {now}"),
        ]
        .map(count);
        let sql = format!(
            "SELECT {ready} AS ready, {later} AS later, {held} + {held_last} AS held, {dead} AS dead"
        );
        Read::new(vec![binder.finish(sql)], Effort::Unknown)
    }

    /// `updated_at`, `seq`, `revision`, `id` and `data` of the dead messages after a place, in the order of
    /// their deaths. Those past a page's bytes have no `data`.
    pub(crate) fn dead(&self, now: i64, after: (i64, i64), rows: usize) -> Read {
        let mut binder = Binder::new(self.dialect);
        let (table, now, last) = (self.table.name(), binder.now(now), is_last());
        let (time, sequence) = (binder.integer(after.0), binder.integer(after.1));
        let first = |test| {
            format!(
                "SELECT * FROM (SELECT updated_at, seq, revision, id, {} FROM {table} WHERE {last} AND {test} {ORDER} LIMIT {rows}) AS part",
                size(self.dialect)
            )
        };
        let tied = first(format!("updated_at = {time} AND seq > {sequence}"));
        let later = first(format!("updated_at > {time} AND updated_at <= {now}"));
        let data = format!(
            "CASE WHEN earlier < {} THEN (SELECT data FROM {table} WHERE seq = sized.seq) END",
            limits::PAGE_BYTES
        );
        let sized = format!(
            "SELECT dead.*, {} AS earlier FROM ({tied} UNION ALL {later}) AS dead",
            bytes_before()
        );
        let sql = format!(
            "SELECT updated_at, seq, revision, id, {data} AS data FROM ({sized}) AS sized {ORDER} LIMIT {rows}"
        );
        Read::new(vec![binder.finish(sql)], Effort::Unknown)
    }
}
