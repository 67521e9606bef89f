//! Sends a write, and clears away what only seems to be in its way.
//!
//! Expired rows that have not been swept still sit in unique indexes and in a plugin's usage. No write
//! pays for that up front. One that is refused removes them, and is then sent again.

use super::place::Place;
use crate::backend::{Executor, Fault, Obstacle, Statement, Written};
use crate::error::Result;
use crate::sql::Table;
use crate::sql::upkeep::Upkeep;
use crate::sql::write::Writes;
use crate::{expiry, quota};

/// What the statements of one try depend on.
#[derive(Clone, Copy)]
pub(super) struct Attempt {
    now: i64,
    renews: bool,
}

impl Place {
    pub(super) fn writes(&self, Attempt { now, renews }: Attempt) -> Writes<'_> {
        let quota = self.quota.map(|quota| (self.plugin.as_str(), quota));
        Writes { renews, quota, ..Writes::new(self.database.dialect, &self.table, now) }
    }

    /// Applies what `build` gives: a write to this place, and to any `others` of the same plugin.
    pub(super) async fn write(
        &self,
        executor: &dyn Executor,
        others: &[&Place],
        mut build: impl FnMut(Attempt) -> Vec<Statement>,
    ) -> Result<Written> {
        let places = || std::iter::once(self).chain(others.iter().copied());
        let one_try = executor.ends_on_failure();
        let (mut renews, mut tried) = (one_try, Tried::default());
        loop {
            let now = self.database.now();
            for place in places().filter(|place| one_try && place.table.has_unique_index()) {
                Box::pin(place.remove_expired(executor, &place.table, now)).await?;
            }
            let fault = match executor.write(build(Attempt { now, renews })).await {
                Ok(written) => return Ok(written),
                Err(fault) => fault,
            };
            let again = match &fault {
                Fault::MissingIndex => {
                    self.forget_indexes();
                    first(&mut tried.indexes)
                }
                _ if one_try => false,
                Fault::Obstacle(Obstacle::Expired) => first(&mut renews),
                Fault::Duplicate(_) if first(&mut tried.clash) => {
                    for place in places() {
                        Box::pin(place.remove_expired(executor, &place.table, now)).await?;
                    }
                    true
                }
                Fault::Obstacle(Obstacle::ByteCap | Obstacle::RecordCap)
                    if first(&mut tried.cap) =>
                {
                    Box::pin(self.free_quota(executor)).await?;
                    true
                }
                Fault::Obstacle(Obstacle::Unmetered)
                    if self.is_standalone(executor) && first(&mut tried.meter) =>
                {
                    Box::pin(quota::meter(&self.database, &self.plugin, false)).await?;
                    true
                }
                _ => false,
            };
            if !again {
                return Err(Box::pin(self.explain(executor, fault)).await);
            }
        }
    }

    /// Whether calls go straight to the database, and not through a transaction or an import.
    pub(super) fn is_standalone(&self, executor: &dyn Executor) -> bool {
        std::ptr::addr_eq(executor, &*self.database.backend)
    }

    /// Does before a transaction or an import what a refused write could not do inside it.
    pub(super) async fn prepare_session(&self) -> Result<()> {
        let backend = &*self.database.backend;
        if self.quota.is_some() {
            quota::meter(&self.database, &self.plugin, false).await?;
            self.free_quota(backend).await?;
        } else if self.table.has_unique_index() {
            self.remove_expired(backend, &self.table, self.database.now()).await?;
        }
        Ok(())
    }

    async fn free_quota(&self, executor: &dyn Executor) -> Result<()> {
        for table in self.record(executor).await?.tables.values() {
            self.remove_expired(executor, table, self.database.now()).await?;
        }
        Ok(())
    }

    async fn remove_expired(&self, executor: &dyn Executor, table: &Table, now: i64) -> Result<()> {
        let table = Upkeep { dialect: self.database.dialect, table };
        expiry::remove(executor, &table, now).await.map(drop)
    }
}

/// Each remedy is tried once.
#[derive(Default)]
struct Tried {
    indexes: bool,
    clash: bool,
    cap: bool,
    meter: bool,
}

fn first(tried: &mut bool) -> bool {
    !std::mem::replace(tried, true)
}
