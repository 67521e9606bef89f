//! A write as plain data: steps that are applied in order, all or nothing.

use std::time::Duration;

use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::json::Document;
use crate::key::{Key, Revision};
use crate::limits;
use crate::manifest::{Declaration, Term};
use crate::message::{Leased, QueueStep};
use crate::query::{Conditions, Filter, Patch, Update};

/// What each document adds to a [weight](Step::weight), beside its text.
pub(crate) const EACH: usize = 2048;
/// The greatest weight of a small write.
const SMALL: usize = 64 * 1024;

/// How long a record lives after the write that gives it this: a millisecond or more.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ttl(Duration);

impl Ttl {
    pub(crate) fn new(ttl: Option<Duration>) -> Result<Option<Self>> {
        match ttl {
            Some(Duration::ZERO) => Err(Error::invalid("a time to live must be above zero")),
            // Part of a millisecond counts as a whole one, so that nothing expires early.
            _ => Ok(ttl.map(|ttl| Self(ttl.saturating_add(Duration::from_nanos(999_999))))),
        }
    }

    /// The moment of expiry. Both times are in milliseconds since the Unix epoch.
    pub(crate) fn after(self, now: i64) -> i64 {
        (Timestamp::from_millis(now) + self.0).as_millis()
    }
}

/// A document to store under a key.
#[derive(Debug, Clone)]
pub(crate) struct Put {
    pub(crate) key: Key,
    pub(crate) document: Document,
    pub(crate) ttl: Option<Ttl>,
}

/// A change to the object under a key. Without a `ttl`, its expiry stays as it is.
#[derive(Debug, Clone)]
pub(crate) struct Edit {
    pub(crate) key: Key,
    pub(crate) patch: Patch,
    pub(crate) ttl: Option<Ttl>,
}

/// One change to one collection. A step whose condition fails undoes the whole write.
#[derive(Debug, Clone)]
pub(crate) enum Step {
    /// Creates or replaces each document in turn.
    Put(Vec<Put>),
    /// Removes documents, and gives how many there were.
    Delete(Vec<Key>),
    /// Removes every document that matches, and gives how many.
    DeleteWhere(Conditions),
    /// Patches every object that matches and that the patch applies to, and gives how many.
    UpdateWhere {
        conditions: Conditions,
        patch: Patch,
        ttl: Option<Ttl>,
    },
    /// Sets or clears a document's expiry, and gives whether there was one.
    Expire {
        key: Key,
        ttl: Option<Ttl>,
    },
    /// Stores a document if the key has this revision, or with `None` if it is absent.
    /// Gives the new revision.
    PutIf {
        put: Put,
        expected: Option<Revision>,
    },
    /// Removes a document if it has this revision.
    DeleteIf {
        key: Key,
        expected: Revision,
    },
    /// Patches an object that passes the guard, and gives the new document.
    UpdateIf {
        edit: Edit,
        guard: Conditions,
    },
    /// Patches an object, or else stores `create` patched, and gives the new document.
    /// The patch is known to apply to `create`.
    Upsert {
        edit: Edit,
        create: Document,
    },
    /// Holds if the key has this revision, or with `None` is absent, until the write is done.
    Check {
        key: Key,
        expected: Option<Revision>,
    },
    Queue(QueueStep),
}

impl Step {
    /// The keys that it may change, or `None` for any.
    pub(crate) fn keys(&self) -> Option<Vec<&Key>> {
        Some(match self {
            Self::DeleteWhere(_) | Self::UpdateWhere { .. } => return None,
            Self::Put(items) => items.iter().map(|put| &put.key).collect(),
            Self::Delete(keys) | Self::Queue(QueueStep::Requeue(keys)) => keys.iter().collect(),
            Self::Queue(QueueStep::Send(sent)) => {
                sent.iter().filter(|it| it.is_named).map(|it| &it.key).collect()
            }
            Self::Queue(_) => Vec::new(),
            Self::PutIf { put, .. } => vec![&put.key],
            Self::UpdateIf { edit, .. } | Self::Upsert { edit, .. } => vec![&edit.key],
            Self::DeleteIf { key, .. } | Self::Check { key, .. } | Self::Expire { key, .. } => {
                vec![key]
            }
        })
    }

    /// Whether these steps together touch few documents, and bring few bytes.
    pub(crate) fn are_small<'s>(steps: impl Iterator<Item = &'s Self>) -> bool {
        steps.map(Self::weight).sum::<usize>() <= SMALL
    }

    /// A measure of its work, in which a document counts as its bytes and a little more.
    pub(crate) fn weight(&self) -> usize {
        let put = |put: &Put| EACH + put.document.as_str().len();
        let edit = |edit: &Edit| {
            EACH + edit.patch.set.iter().map(|(_, value)| value.as_str().len()).sum::<usize>()
        };
        match self {
            Self::DeleteWhere(_) | Self::UpdateWhere { .. } => SMALL + 1,
            Self::Put(items) => items.iter().map(put).sum(),
            Self::Delete(keys) | Self::Queue(QueueStep::Requeue(keys)) => EACH * keys.len(),
            Self::Queue(QueueStep::Send(sent)) => sent.iter().map(|it| EACH + it.data.len()).sum(),
            Self::Queue(QueueStep::Lease { limit, .. }) => EACH * limit,
            Self::Queue(QueueStep::AckMany(receipts) | QueueStep::Release(receipts)) => {
                EACH * receipts.len()
            }
            Self::Queue(_) => EACH,
            Self::PutIf { put: one, .. } => put(one),
            Self::UpdateIf { edit: one, .. } => edit(one),
            Self::Upsert { edit: one, create } => edit(one) + create.as_str().len(),
            Self::DeleteIf { .. } | Self::Check { .. } | Self::Expire { .. } => EACH,
        }
    }

    /// Whether it may bring what a waiting call is waiting for.
    pub(crate) fn ends_waits(&self) -> bool {
        if let Self::Queue(step) = self { step.wakes_receivers() } else { true }
    }

    /// When the first of the records that it writes at `now` expires.
    pub(crate) fn first_expiry(&self, now: i64) -> Option<i64> {
        let after = |ttl: Option<Ttl>| Some(ttl?.after(now));
        match self {
            Self::Put(items) => items.iter().filter_map(|put| after(put.ttl)).min(),
            Self::PutIf { put, .. } => after(put.ttl),
            Self::UpdateWhere { ttl, .. } | Self::Expire { ttl, .. } => after(*ttl),
            Self::UpdateIf { edit, .. } | Self::Upsert { edit, .. } => after(edit.ttl),
            _ => None,
        }
    }
}

/// What an applied step gave.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Effect {
    Nothing,
    Applied,
    /// How many of the named documents were there.
    Existed(u64),
    /// How many documents a filter matched.
    Matched(u64),
    Revision(Revision),
    /// The ids of messages.
    Sent(Vec<String>),
    Leased(Vec<Leased>),
    Document {
        id: String,
        text: String,
    },
}

/// A call's arguments, checked. A call of its own and a step of `atomic` both start here.
impl Step {
    pub(crate) fn put(id: &str, document: Document, ttl: Option<Duration>) -> Result<Self> {
        Ok(Self::Put(vec![Put::new(id, document, ttl)?]))
    }

    pub(crate) fn delete(id: &str) -> Result<Self> {
        Ok(Self::Delete(vec![Key::new(id)?]))
    }

    pub(crate) fn delete_where(collection: &Declaration, filter: Filter) -> Result<Self> {
        filter.resolve_indexed(collection).map(Self::DeleteWhere)
    }

    pub(crate) fn update_where(
        collection: &Declaration,
        filter: Filter,
        update: Update,
        ttl: Option<Duration>,
    ) -> Result<Self> {
        let conditions = filter.resolve_indexed(collection)?;
        Ok(Self::UpdateWhere { conditions, patch: update.resolve()?, ttl: Ttl::new(ttl)? })
    }

    pub(crate) fn expire(id: &str, ttl: Option<Duration>) -> Result<Self> {
        Ok(Self::Expire { key: Key::new(id)?, ttl: Ttl::new(ttl)? })
    }

    pub(crate) fn check(id: &str, expected: Option<&Revision>) -> Result<Self> {
        Ok(Self::Check { key: Key::versioned(id)?, expected: expected.cloned() })
    }

    pub(crate) fn compare_and_set(
        id: &str,
        expected: Option<&Revision>,
        document: Document,
        ttl: Option<Duration>,
    ) -> Result<Self> {
        let (key, bytes) = (Key::versioned(id)?, document.as_str().len());
        limits::check(bytes, limits::COMPARE_AND_SET_BYTES, "bytes of JSON in a compare-and-set")?;
        let put = Put { key, document, ttl: Ttl::new(ttl)? };
        Ok(Self::PutIf { put, expected: expected.cloned() })
    }

    pub(crate) fn compare_and_delete(id: &str, expected: &Revision) -> Result<Self> {
        Ok(Self::DeleteIf { key: Key::versioned(id)?, expected: expected.clone() })
    }

    pub(crate) fn update_if(
        id: &str,
        guard: Filter,
        update: Update,
        ttl: Option<Duration>,
    ) -> Result<Self> {
        let guard = guard.resolve(Term::parse)?;
        Ok(Self::UpdateIf { edit: Edit::new(id, update, ttl)?, guard })
    }

    pub(crate) fn upsert(id: &str, mut update: Update, ttl: Option<Duration>) -> Result<Self> {
        let (create, edit) = (update.take_create()?, Edit::new(id, update, ttl)?);
        Ok(match edit.patch.applies_to(&create) {
            true => Self::Upsert { edit, create },
            false => Self::UpdateIf { edit, guard: Conditions::default() },
        })
    }
}

impl Put {
    pub(crate) fn new(id: &str, document: Document, ttl: Option<Duration>) -> Result<Self> {
        Ok(Self { key: Key::new(id)?, document, ttl: Ttl::new(ttl)? })
    }
}

impl Edit {
    fn new(id: &str, update: Update, ttl: Option<Duration>) -> Result<Self> {
        Ok(Self { key: Key::new(id)?, patch: update.resolve()?, ttl: Ttl::new(ttl)? })
    }
}
