//! A write as plain data: steps that are applied in order, all or nothing.

use crate::json::Document;
use crate::key::{Key, Revision};
use crate::query::{Conditions, Patch};

/// One change to one collection. A step whose condition fails undoes the whole write.
#[derive(Debug)]
pub(crate) enum Step {
    /// Creates or replaces each document in turn.
    Put(Vec<(Key, Document)>),
    /// Removes documents, and gives a row for each that existed.
    Delete(Vec<Key>),
    /// Stores a document if the key has this revision, or with `None` if it is absent.
    /// Gives the new revision.
    PutIf { key: Key, expected: Option<Revision>, document: Document },
    /// Removes a document if it has this revision.
    DeleteIf { key: Key, expected: Revision },
    /// Patches an object that passes the guard, and gives the new document.
    UpdateIf { key: Key, guard: Conditions, patch: Patch },
}
