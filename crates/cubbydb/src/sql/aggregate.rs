//! The one statement that answers an aggregate.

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
        let (source, mut tests) = self.walk(&mut binder, &summary.seek);
        tests.extend(self.live_in_index(&mut binder));
        let first_string = dialect.least_string();

        let keys: Vec<_> = summary.group_by.iter().map(|field| dialect.sort_key(field)).collect();
        let mut columns: Vec<_> = keys.iter().map(|key| (key.clone(), true)).collect();
        columns.push(("count(*)".to_owned(), false));
        columns.extend(summary.measures.iter().map(|(measure, field)| {
            let key = dialect.sort_key(field);
            let numbers = format!("FILTER (WHERE {key} < {first_string})");
            let in_index = summary.seek.index.is_some_and(|index| index.fields.contains(field));
            match measure {
                Measure::Count => (format!("count(*) {numbers}"), false),
                Measure::Sum => (dialect.total(field, &numbers, in_index), false),
                Measure::Min => (format!("min({key}) {numbers}"), true),
                Measure::Max => (format!("max({key}) {numbers}"), true),
            }
        }));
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
        let (inner, outer, matches) =
            (inner.join(", "), outer.join(", "), filtered(source, &tests));
        let sql = format!("SELECT {outer} FROM (SELECT {inner} FROM {matches}{groups}) AS found");
        let effort = if summary.seek.bounded.is_empty() { Effort::Large } else { Effort::Unknown };
        Read { max_bytes: limits::MESSAGE_BYTES, ..Read::new(vec![binder.finish(sql)], effort) }
    }
}
