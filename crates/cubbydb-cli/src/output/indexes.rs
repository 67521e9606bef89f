//! The indexes that a load or the host's additions built and dropped.

use cubbydb::LoadReport;
use serde_json::{Value, json};

use super::Output;
use crate::failure::Result;

/// For a program, the object `about` with the report's lists. For a person, one of two sentences and a table.
pub(crate) fn report(
    out: &mut Output,
    mut about: Value,
    report: &LoadReport,
    [unchanged, changed]: [&str; 2],
) -> Result {
    if out.wants_json() {
        // Warnings have gone to standard error.
        let members = json!(report).as_object().cloned().unwrap_or_default();
        for (name, list) in members.into_iter().filter(|(name, _)| name != "warnings") {
            about[name] = list;
        }
        return out.json(&about);
    }
    let mut rows = Vec::new();
    for (verb, indexes, searched) in [
        ("built", &report.built, &report.built_search),
        ("dropped", &report.dropped, &report.dropped_search),
    ] {
        rows.extend(indexes.iter().map(|c| [c.collection.clone(), format!("{verb} {}", c.index)]));
        rows.extend(searched.iter().map(|name| [name.clone(), format!("{verb} search")]));
    }
    if rows.is_empty() {
        return out.line(unchanged);
    }
    out.line(changed)?;
    out.table(["collection", "change"], rows)
}
