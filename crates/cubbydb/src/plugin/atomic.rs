//! Several writes as one.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::{Plugin, Step};
use crate::error::{Error, ErrorKind, Result};
use crate::key::Revision;
use crate::limits;
use crate::table::{self, BoundTable, decode};
use crate::write::{Effect, Step as Write};

/// What [`Plugin::atomic`] did.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use = "the steps may not have been applied"]
pub enum Outcome {
    /// Every step was applied, with these results.
    Applied(Vec<StepResult>),
    /// The step at this position was the first whose condition failed. Nothing was changed.
    FailedAt(usize),
}

impl Outcome {
    /// Whether every step was applied.
    pub fn is_applied(&self) -> bool {
        matches!(self, Self::Applied(_))
    }
}

/// What an applied step gave: the same as the call of its name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StepResult(pub(crate) Effect);

impl StepResult {
    /// For a `delete` or an `expire`, whether the key existed.
    pub fn existed(&self) -> Option<bool> {
        if let Effect::Existed(count) = self.0 { Some(count > 0) } else { None }
    }

    /// For a `delete_where` or an `update_where`, the number of documents.
    pub fn count(&self) -> Option<u64> {
        if let Effect::Matched(count) = self.0 { Some(count) } else { None }
    }

    /// For a queue's `send`, the message's id.
    pub fn message_id(&self) -> Option<&str> {
        if let Effect::Sent(ids) = &self.0 { ids.first().map(String::as_str) } else { None }
    }

    /// For a `compare_and_set`, the new revision.
    pub fn revision(&self) -> Option<&Revision> {
        if let Effect::Revision(revision) = &self.0 { Some(revision) } else { None }
    }

    /// For an `update_if` or an `upsert`, the whole new document.
    pub fn document<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let Effect::Document { id, text } = &self.0 else { return Ok(None) };
        decode(id, text).map(Some)
    }
}

impl Plugin {
    /// Applies steps across this plugin's collections, queues and key-value store, in order, all or nothing.
    /// It works on every backend, and never has to be run again because of a race.
    ///
    /// ```
    /// # use cubbydb::{Manifest, Outcome, Store, Update, field};
    /// # use serde_json::{Value, json};
    /// # #[tokio::main] async fn main() -> cubbydb::Result<()> {
    /// # let store = Store::open("memory:").await?;
    /// # let bank = store.load(Manifest::builder("bank").collection("accounts", |c| c).build()?).await?;
    /// let accounts = bank.collection::<Value>("accounts")?;
    /// accounts.put("ann", &json!({ "cents": 20 })).await?;
    /// let transfer = [
    ///     accounts.step().upsert("bob", Update::new().inc("cents", 30)),
    ///     accounts.step().update_if("ann", field("cents").gte(30), Update::new().dec("cents", 30)),
    /// ];
    /// assert_eq!(bank.atomic(transfer).await?, Outcome::FailedAt(1));
    /// assert!(!accounts.exists("bob").await?);
    /// # Ok(()) }
    /// ```
    pub async fn atomic(&self, steps: impl IntoIterator<Item = Step>) -> Result<Outcome> {
        let steps: Vec<_> = steps.into_iter().take(limits::ATOMIC_STEPS + 1).collect();
        limits::check(steps.len(), limits::ATOMIC_STEPS, "steps in one atomic write")?;
        let own = |(at, step)| self.own(step).map_err(|e| e.context(format_args!("step {at}")));
        let steps: Vec<_> = steps.into_iter().enumerate().map(own).collect::<Result<_>>()?;
        let steps: Vec<_> = steps.iter().map(|(bound, write)| (&**bound, write)).collect();
        Ok(match table::apply(&self.route, &steps).await? {
            Ok(effects) => Outcome::Applied(effects.into_iter().map(StepResult).collect()),
            Err(at) => Outcome::FailedAt(at),
        })
    }

    /// A step as a call of its own. Gives `None` if its condition failed.
    pub(crate) async fn alone(&self, step: Step) -> Result<Option<StepResult>> {
        let (bound, write) = self.own(step)?;
        Ok(self.handle(&bound).apply(&write).await?.map(StepResult))
    }

    fn own(&self, Step { bound, write }: Step) -> Result<(Arc<BoundTable>, Write)> {
        if bound.owner != self.loaded.kv.owner || !Arc::ptr_eq(&bound.database, self.database()) {
            let message = "it was made from a handle of another plugin or another store";
            return Err(Error::new(ErrorKind::AccessDenied, message));
        }
        Ok((bound, write?))
    }
}
