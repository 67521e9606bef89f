//! The one statement that answers an aggregate.

use indexmap::IndexSet;

use super::Binder;
use super::read::{Reads, filtered};
use crate::backend::{Effort, Read};
use crate::limits;
use crate::query::{Measure, Summary};

impl Reads<'_> {
    /// For each group, in any order: its sort keys, its count, and each of the summary's measures.
    /// Arrays and objects are a group of their own here, which lets an index give the groups.
    pub(crate) fn aggregate(&self, summary: &Summary<'_>) -> Read {
        let (dialect, mut binder) = (self.dialect, Binder::new(self.dialect));
        let (source, mut tests) = self.matches(&mut binder, &summary.plan);
        tests.extend(self.live_in_index(&mut binder));

        // Where documents are read, a subquery that the engine cannot merge works out each key once.
        let (in_index, mut worked_out) =
            (summary.is_covered && dialect.engine().reads_index_alone, IndexSet::new());
        let mut key_of = |field| match self.sort_key(field) {
            key if in_index => key,
            key => format!("k{}", worked_out.insert_full(key).0),
        };
        let keys: Vec<_> = summary.group_by.iter().map(&mut key_of).collect();
        let mut columns: Vec<_> = keys.iter().map(|key| (key.clone(), true)).collect();
        columns.push(("count(*)".to_owned(), false));
        columns.extend(summary.measures.iter().map(|(measure, field)| {
            let key = key_of(field);
            let numbers = format!("FILTER (WHERE {key} < {})", dialect.least_string());
            match measure {
                Measure::Count => (format!("count(*) {numbers}"), false),
                Measure::Sum => (dialect.total(&key, &numbers), false),
                Measure::Min => (format!("min({key}) {numbers}"), true),
                Measure::Max => (format!("max({key}) {numbers}"), true),
            }
        }));
        let mut matches = filtered(source, &tests);
        if !worked_out.is_empty() {
            let named = worked_out.iter().enumerate().map(|(at, key)| format!("{key} AS k{at}"));
            let named = named.collect::<Vec<_>>().join(", ");
            matches =
                format!("(SELECT {named} FROM {matches} LIMIT {} OFFSET 0) AS matches", i64::MAX);
        }
        let (mut inner, mut outer) = (Vec::new(), Vec::new());
        for (at, (value, is_key)) in columns.into_iter().enumerate() {
            let name = format!("c{at}");
            inner.push(format!("{value} AS {name}"));
            outer.push(if is_key { format!("{} AS {name}", dialect.key_out(&name)) } else { name });
        }
        let groups = match keys.is_empty() {
            true => String::new(),
            false => format!(" GROUP BY {} LIMIT {}", keys.join(", "), summary.most_rows() + 1),
        };
        let (inner, outer) = (inner.join(", "), outer.join(", "));
        let sql = format!("SELECT {outer} FROM (SELECT {inner} FROM {matches}{groups}) AS found");
        let effort = if summary.plan.is_bounded() { Effort::Unknown } else { Effort::Large };
        Read { max_bytes: limits::MESSAGE_BYTES, ..Read::new(vec![binder.finish(sql)], effort) }
    }
}
