//! The statements that count a plan's matches, or tell that they are many.

use super::Binder;
use super::binder::{all, live};
use super::read::{Reads, filtered};
use crate::backend::{Effort, Read, Statement};
use crate::query::{Plan, Seek};

impl Reads<'_> {
    /// Rows whose numbers add up to the plan's matches.
    pub(crate) fn count(&self, plan: &Plan<'_>) -> Read {
        let seeks = plan.seeks();
        let is_plain = |seek| self.entries(seek).is_none() && seek.conditions.choices.is_empty();
        let statements = if !plan.repeats() && seeks.iter().all(is_plain) {
            seeks.iter().map(|seek| self.count_seek(seek)).collect()
        } else {
            let mut binder = Binder::new(self.dialect);
            let distinct = if plan.repeats() { "DISTINCT seq" } else { "*" };
            let found = self.sequences(&mut binder, plan);
            vec![binder.finish(format!("SELECT count({distinct}) FROM ({found}) AS found"))]
        };
        let bounded = seeks.iter().all(|seek| seek.index.is_some());
        Read::new(statements, if bounded { Effort::Unknown } else { Effort::Large })
    }

    fn count_seek(&self, seek: &Seek<'_>) -> Statement {
        let mut binder = Binder::new(self.dialect);
        let (source, tests) = self.walk(&mut binder, seek);
        let every = format!("SELECT count(*) FROM {}", filtered(source, &tests));
        let sql = match self.now.map(|now| binder.integer(now)) {
            None => every,
            Some(now) if tests.is_empty() => {
                format!("SELECT ({every}) - ({every} WHERE expires_at <= {now})")
            }
            Some(now) if self.dialect.engine().reads_index_alone => {
                self.count_live(&every, &tests, &now)
            }
            // An engine that takes no hints must be kept from finding expired rows by the seek's index.
            Some(now) => {
                let unindexed = binder.conditions(self.table, &seek.conditions, &[]);
                self.count_live(&every, &unindexed, &now)
            }
        };
        binder.finish(sql)
    }

    /// An index alone counts `every` match. Rows are read only to tell the expired ones among them, so
    /// this reads the matches or the expired rows, whichever are fewer.
    fn count_live(&self, every: &str, tests: &[String], now: &str) -> String {
        let (expired, tests, live) = (self.expired(now), all(tests), live(now));
        format!(
            "WITH found(n) AS ({every}) \
             SELECT CASE WHEN (SELECT 1 FROM {expired} LIMIT 1 OFFSET (SELECT n FROM found)) IS NULL \
             THEN (SELECT n FROM found) - (SELECT count(*) FROM {expired} AND {tests}) \
             ELSE ({every} AND {live}) END AS n"
        )
    }

    /// A row, if the stretch of an index that one of the seeks walks has more than this many entries.
    pub(crate) fn entry_beyond(&self, seeks: &[Seek<'_>], entries: i64) -> Read {
        let statement = |seek: &Seek<'_>| {
            let mut binder = Binder::new(self.dialect);
            let conditions = seek.conditions.on(seek.bounded);
            let bounds = Seek { conditions, after: None, until: None, ..seek.clone() };
            let (stretch, keys): (_, Vec<_>) = match self.entries(seek) {
                Some(index) => (
                    filtered(index.name(), &self.entry_tests(&mut binder, &bounds, index)),
                    index.columns().map(|(_, column)| column).collect(),
                ),
                None => {
                    let (source, tests) = self.walk(&mut binder, &bounds);
                    let terms = seek.index.iter().flat_map(|index| &index.fields);
                    let terms = terms.filter(|term| !term.has_elements());
                    (filtered(source, &tests), terms.map(|term| self.sort_key(term)).collect())
                }
            };
            // Without an order, PostgreSQL may gather the whole stretch before it gives a row.
            let order = match self.dialect.engine().reads_index_alone || keys.is_empty() {
                true => String::new(),
                false => format!("ORDER BY {}", keys.join(", ")),
            };
            let entries = binder.integer(entries);
            binder.finish(format!("SELECT 1 FROM {stretch} {order} LIMIT 1 OFFSET {entries}"))
        };
        Read { max_rows: 1, ..Read::new(seeks.iter().map(statement).collect(), Effort::Unknown) }
    }
}
