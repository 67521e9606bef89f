//! The steps that [`Plugin::atomic`](super::Plugin::atomic) takes.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::{Collection, Kv};
use crate::error::Result;
use crate::json::Document;
use crate::key::Revision;
use crate::query::{Filter, Update};
use crate::table::{BoundTable, Handle};
use crate::write;

/// A write, or a check of a revision, that waits for [`Plugin::atomic`](super::Plugin::atomic).
///
/// It comes from [`Collection::step`], [`Kv::step`] or [`Queue::step`](super::Queue::step). A mistake in it
/// is reported by `atomic`.
#[derive(Clone)]
#[must_use = "a step does nothing until it is given to `atomic`"]
pub struct Step {
    pub(super) bound: Arc<BoundTable>,
    pub(super) write: Result<write::Step>,
}

impl fmt::Debug for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Step").field("collection", &self.bound.declaration.name()).finish()
    }
}

/// Makes steps from a collection's calls of the same names. See [`Collection::step`].
#[derive(Debug)]
#[must_use]
pub struct CollectionStep<'a, T>(&'a Collection<T>);

/// Makes steps from the key-value store's calls of the same names. See [`Kv::step`].
#[derive(Debug)]
#[must_use]
pub struct KvStep<'a>(&'a Kv);

impl<T> Collection<T> {
    /// Starts a step for [`Plugin::atomic`](super::Plugin::atomic), with this handle's time to live.
    pub fn step(&self) -> CollectionStep<'_, T> {
        CollectionStep(self)
    }
}

impl Kv {
    /// Starts a step for [`Plugin::atomic`](super::Plugin::atomic), with this handle's time to live.
    pub fn step(&self) -> KvStep<'_> {
        KvStep(self)
    }
}

impl<T> CollectionStep<'_, T> {
    /// Creates or replaces a document.
    pub fn put(self, id: &str, data: &T) -> Step
    where
        T: Serialize,
    {
        self.of(Document::new(data).and_then(|data| write::Step::put(id, data, self.0.handle.ttl)))
    }

    /// Removes a document. An absent one is no failure.
    pub fn delete(self, id: &str) -> Step {
        self.of(write::Step::delete(id))
    }

    /// Stores a document, and fails unless its revision is `expected` or, given `None`, it is absent.
    pub fn compare_and_set(self, id: &str, expected: Option<&Revision>, data: &T) -> Step
    where
        T: Serialize,
    {
        let step = |data| write::Step::compare_and_set(id, expected, data, self.0.handle.ttl);
        self.of(Document::new(data).and_then(step))
    }

    /// Removes a document, and fails unless it has this revision.
    pub fn compare_and_delete(self, id: &str, expected: &Revision) -> Step {
        self.of(write::Step::compare_and_delete(id, expected))
    }

    /// Changes a document's fields, and fails where [`Collection::update_if`] would give `None`.
    pub fn update_if(self, id: &str, guard: Filter, update: Update) -> Step {
        self.of(write::Step::update_if(id, guard, update, self.0.handle.ttl))
    }

    /// Changes or creates a document, and fails where [`Collection::upsert`] would give `None`.
    pub fn upsert(self, id: &str, update: Update) -> Step {
        self.of(write::Step::upsert(id, update, self.0.handle.ttl))
    }

    /// Removes every document that matches. None is no failure.
    pub fn delete_where(self, filter: Filter) -> Step {
        self.of(write::Step::delete_where(&self.0.handle.bound.declaration, filter))
    }

    /// Changes every document that matches, as [`Collection::update_where`] does. None is no failure.
    pub fn update_where(self, filter: Filter, update: Update) -> Step {
        let Handle { bound, ttl, .. } = &self.0.handle;
        self.of(write::Step::update_where(&bound.declaration, filter, update, *ttl))
    }

    /// Sets or clears a document's expiry. An absent one is no failure.
    pub fn expire(self, id: &str, ttl: Option<Duration>) -> Step {
        self.of(write::Step::expire(id, ttl))
    }

    /// Changes nothing, and fails unless the document's revision is `expected` or, given `None`, it
    /// is absent. Nobody else can change that before the steps are applied.
    pub fn check(self, id: &str, expected: Option<&Revision>) -> Step {
        self.of(write::Step::check(id, expected))
    }

    fn of(&self, write: Result<write::Step>) -> Step {
        Step { bound: Arc::clone(&self.0.handle.bound), write }
    }
}

impl KvStep<'_> {
    /// Creates or replaces a value.
    pub fn set<T: Serialize + ?Sized>(self, key: &str, value: &T) -> Step {
        self.of(self.0.setting(key, value))
    }

    /// Removes a key. An absent one is no failure.
    pub fn delete(self, key: &str) -> Step {
        self.of(self.0.full(key).and_then(|key| write::Step::delete(&key)))
    }

    /// Stores a value, and fails unless the key's revision is `expected` or, given `None`, it is absent.
    pub fn compare_and_set<T: Serialize + ?Sized>(
        self,
        key: &str,
        expected: Option<&Revision>,
        value: &T,
    ) -> Step {
        self.of(self.0.setting_if(key, expected, value))
    }

    /// Removes a key, and fails unless it has this revision.
    pub fn compare_and_delete(self, key: &str, expected: &Revision) -> Step {
        self.of(self.0.full(key).and_then(|key| write::Step::compare_and_delete(&key, expected)))
    }

    /// Sets or clears a key's expiry. An absent one is no failure.
    pub fn expire(self, key: &str, ttl: Option<Duration>) -> Step {
        self.of(self.0.full(key).and_then(|key| write::Step::expire(&key, ttl)))
    }

    /// Changes nothing, and fails unless the key's revision is `expected` or, given `None`, it is absent.
    pub fn check(self, key: &str, expected: Option<&Revision>) -> Step {
        self.of(self.0.full(key).and_then(|key| write::Step::check(&key, expected)))
    }

    fn of(&self, write: Result<write::Step>) -> Step {
        Step { bound: self.0.handle().bound, write }
    }
}
