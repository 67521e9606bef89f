//! Several writes as one.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::place::Place;
use super::records::{decode, removed};
use super::{Plugin, Step};
use crate::backend::{Rows, Unmet};
use crate::error::{Error, ErrorKind, Result};
use crate::json::Document;
use crate::key::Revision;
use crate::limits;
use crate::sql::write::Writes;
use crate::write::Step as Write;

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
pub struct StepResult(pub(crate) Given);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Given {
    Nothing,
    Applied,
    Existed(bool),
    Revision(Revision),
    Document { id: String, text: String },
}

impl StepResult {
    /// For a `delete`, whether the key existed.
    pub fn existed(&self) -> Option<bool> {
        if let Given::Existed(existed) = self.0 { Some(existed) } else { None }
    }

    /// For a `compare_and_set`, the new revision.
    pub fn revision(&self) -> Option<&Revision> {
        if let Given::Revision(revision) = &self.0 { Some(revision) } else { None }
    }

    /// For an `update_if` or an `upsert`, the whole new document.
    pub fn document<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let Given::Document { id, text } = &self.0 else { return Ok(None) };
        decode(id, text).map(Some)
    }

    fn new(step: &Write, results: &[Rows]) -> Result<Self> {
        let text = || results.first().ok_or_else(Rows::missing)?.only()?.text(0);
        Ok(Self(match step {
            Write::Put(_) | Write::Check { .. } => Given::Nothing,
            Write::DeleteIf { .. } => Given::Applied,
            Write::Delete(_) => Given::Existed(removed(results)? > 0),
            Write::PutIf { .. } => Given::Revision(text()?.parse()?),
            Write::UpdateIf { edit, .. } | Write::Upsert { edit, .. } => {
                Given::Document { id: edit.key.as_str().to_owned(), text: text()?.to_owned() }
            }
        }))
    }
}

impl Plugin {
    /// Applies steps across this plugin's collections and key-value store, in order, all or nothing.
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
        self.apply(&steps.into_iter().enumerate().map(own).collect::<Result<Vec<_>>>()?).await
    }

    /// A step as a call of its own. Gives `None` if its condition failed.
    pub(crate) async fn alone(&self, step: Step) -> Result<Option<StepResult>> {
        Ok(match self.apply(&[self.own(step)?]).await? {
            Outcome::Applied(mut results) => results.pop(),
            Outcome::FailedAt(_) => None,
        })
    }

    fn own(&self, Step { place, write }: Step) -> Result<(Arc<Place>, Write)> {
        if place.plugin != self.id() || !Arc::ptr_eq(&place.database, &self.loaded.kv.database) {
            let message = "it was made from a handle of another plugin or another store";
            return Err(Error::new(ErrorKind::AccessDenied, message));
        }
        Ok((place, write?))
    }

    async fn apply(&self, steps: &[(Arc<Place>, Write)]) -> Result<Outcome> {
        let Some(((first, _), later)) = steps.split_first() else {
            return Ok(Outcome::Applied(Vec::new()));
        };
        let mut tables = BTreeMap::new();
        for (place, step) in steps.iter().filter(|_| !later.is_empty()) {
            tables
                .entry(place.table.number)
                .or_insert((&**place, Vec::new()))
                .1
                .extend(step.keys());
        }
        let locked = tables.values().map(|(place, keys)| (&place.table, keys.clone()));
        let lock = Writes::lock_all(first.database.dialect, locked);
        tables.remove(&first.table.number);
        let others: Vec<_> = tables.values().map(|(place, _)| *place).collect();

        // Each step's statements lie between two of these.
        let mut bounds = Vec::new();
        let patched_bytes = patched_bytes(steps);
        let written = first.write(&*self.executor, &others, |attempt| {
            let mut statements = Vec::from_iter(lock.clone());
            bounds = vec![statements.len()];
            for (place, step) in steps {
                statements
                    .extend(Writes { patched_bytes, ..place.writes(attempt) }.statements(step));
                bounds.push(statements.len());
            }
            statements
        });
        let results = match written.await.map_err(|error| name_share(error, patched_bytes))? {
            Ok(results) => results,
            Err(Unmet(at)) => {
                return Ok(Outcome::FailedAt(bounds[1..].partition_point(|end| *end <= at)));
            }
        };
        let result = |((_, step), &[start, end]): (&(_, Write), &[usize; 2])| {
            StepResult::new(step, results.get(start..end).ok_or_else(Rows::missing)?)
        };
        steps
            .iter()
            .zip(bounds.array_windows())
            .map(result)
            .collect::<Result<_>>()
            .map(Outcome::Applied)
    }
}

/// The most bytes in each document that the steps give back, so that together they fit one message.
fn patched_bytes(steps: &[(Arc<Place>, Write)]) -> usize {
    let patches =
        |(_, step): &&(_, Write)| matches!(step, Write::UpdateIf { .. } | Write::Upsert { .. });
    match steps.len() {
        1 => limits::DOCUMENT_BYTES,
        _ => limits::ATOMIC_RESULT_BYTES / steps.iter().filter(patches).count().max(1),
    }
}

fn name_share(error: Error, share: usize) -> Error {
    if share == limits::DOCUMENT_BYTES || error.message() != Document::too_large().message() {
        return error;
    }
    let what = "bytes in the documents that one atomic write updates";
    limits::exceeded(limits::ATOMIC_RESULT_BYTES, what)
        .with_suggestion(format!("each has an equal share, here {share} bytes"))
}
