//! Tells what a load or an addition has changed.

use crate::catalog::{PluginRecord, TableName};
use crate::manifest::Index;
use crate::plugin::{IndexChange, LoadReport};
use crate::sql::Table;

/// What was built and dropped between two records.
pub(super) fn report(before: &PluginRecord, after: &PluginRecord) -> LoadReport {
    LoadReport {
        built: only_in(after, before),
        dropped: only_in(before, after),
        built_search: searches_only_in(after, before),
        dropped_search: searches_only_in(before, after),
        warnings: Vec::new(),
    }
}

fn searches_only_in(record: &PluginRecord, other: &PluginRecord) -> Vec<String> {
    let differs = |(name, table): &(&TableName, &Table)| {
        let twin = other.tables.get(*name);
        table
            .searches
            .iter()
            .any(|built| twin.and_then(|twin| twin.search(&built.search)).is_none())
    };
    record.tables.iter().filter(differs).map(|(name, _)| name.to_string()).collect()
}

fn only_in(record: &PluginRecord, other: &PluginRecord) -> Vec<IndexChange> {
    let mut changes = Vec::new();
    for (collection, table) in &record.tables {
        let is_in_other = |index: &Index| {
            let built = other.tables.get(collection).and_then(|table| table.index(&index.fields));
            built.is_some_and(|built| built.declared() == *index)
        };
        let indexes =
            table.indexes.iter().map(|built| built.declared()).filter(|index| !is_in_other(index));
        changes
            .extend(indexes.map(|index| IndexChange { collection: collection.to_string(), index }));
    }
    changes
}
