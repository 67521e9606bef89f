//! The version bump that a change of storage needs.

use super::{Declaration, Manifest};
use crate::error::{Error, ErrorKind, Result};

/// One difference between what two manifests store. Each needs a higher version.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct StorageChange {
    /// The collection or queue that changes.
    pub collection: String,
    /// The change in words.
    pub description: String,
    /// Whether it can break a query or a uniqueness assumption, and so needs a higher major version.
    pub breaking: bool,
}

pub(crate) fn check_bump(old: &Manifest, new: &Manifest) -> Result<()> {
    let changes = changes(old, new);
    let Some(change) = changes.iter().find(|change| change.breaking).or(changes.first()) else {
        return Ok(());
    };
    let found = match (&old.version, &new.version) {
        (Some(from), Some(to)) if to.major > from.major => return Ok(()),
        (Some(from), Some(to)) if !change.breaking && to.cmp_precedence(from).is_gt() => {
            return Ok(());
        }
        (Some(from), Some(to)) => format!("the version goes from {from} to {to}"),
        _ => "one of the manifests has no version".to_owned(),
    };
    let bump = if change.breaking { "a major version bump" } else { "a version bump" };
    let message = format!("{}, which needs {bump}, but {found}", change.description);
    Err(Error::new(ErrorKind::InvalidManifest, message))
}

pub(super) fn changes(old: &Manifest, new: &Manifest) -> Vec<StorageChange> {
    let mut changes = Vec::new();
    let mut note = |collection: &Declaration, breaking, description| {
        changes.push(StorageChange { collection: collection.name.clone(), description, breaking });
    };
    for before in &old.collections {
        match new.collection(&before.name) {
            Some(after) => index_changes(before, after, &mut |b, words| note(before, b, words)),
            None => note(before, true, format!("the collection \"{}\" is removed", before.name)),
        }
    }
    for added in new.collections.iter().filter(|after| old.collection(&after.name).is_none()) {
        note(added, false, format!("the collection \"{}\" is added", added.name));
    }
    changes.extend(queue_changes(old, new));
    changes
}

fn queue_changes<'m>(old: &'m Manifest, new: &'m Manifest) -> impl Iterator<Item = StorageChange> {
    let added = new.queues.keys().filter(|name| !old.queues.contains_key(*name));
    old.queues.keys().chain(added).filter_map(|name| {
        let (words, breaking) = match (old.queues.get(name), new.queues.get(name)) {
            (before, after) if before == after => return None,
            (None, _) => ("is added", false),
            (_, None) => ("is removed", true),
            _ => ("has other settings", false),
        };
        let description = format!("the queue \"{name}\" {words}");
        Some(StorageChange { collection: name.clone(), description, breaking })
    })
}

fn index_changes(before: &Declaration, after: &Declaration, note: &mut impl FnMut(bool, String)) {
    let name = &before.name;
    for field in before.queryable_fields().difference(&after.queryable_fields()) {
        note(true, format!("\"{name}\" can no longer be queried by \"{field}\""));
    }
    if before.changes != after.changes {
        let words = if after.changes { "gains a" } else { "loses its" };
        note(before.changes, format!("\"{name}\" {words} change feed"));
    }
    match (&before.search, &after.search) {
        (Some(_), None) => note(true, format!("\"{name}\" can no longer be searched")),
        (None, Some(new)) => note(false, format!("\"{name}\" gains the {new}")),
        (Some(old), Some(new)) if old != new => {
            note(false, format!("\"{name}\" has the {new} in place of the {old}"));
        }
        _ => {}
    }
    for (from, to, verb) in [(before, after, "loses"), (after, before, "gains")] {
        for index in from.indexes.iter().filter(|index| !to.indexes.contains(index)) {
            note(index.unique, format!("\"{name}\" {verb} the {index}"));
        }
    }
}
