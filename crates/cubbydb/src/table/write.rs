//! The one loop that applies a write's steps, whoever makes the call and however many there are.
//!
//! Expired rows that have not been swept still sit in unique indexes and in a plugin's usage. No write
//! pays for that up front. One that is refused removes those in its way, and is then sent again.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::route::Turn;
use super::{BoundTable, Route, expirer, expiry, queue};
use crate::backend::{Fault, Obstacle, Rows, Statement, Unmet};
use crate::catalog::meters;
use crate::error::{Error, Result};
use crate::limits;
use crate::message::QueueStep;
use crate::sql::Table;
use crate::sql::upkeep::first_expiries;
use crate::sql::write::Writes;
use crate::write::{EACH, Effect, Step};

/// Steps, each with its table. All the tables have one owner.
type Steps<'a> = [(&'a BoundTable, &'a Step)];

/// Applies the steps in order, all or nothing. Gives the effect of each, or the position of the first
/// whose condition failed.
pub(crate) async fn apply(route: &Route, steps: &Steps<'_>) -> Result<Result<Vec<Effect>, usize>> {
    let Some(&(first, _)) = steps.first() else { return Ok(Ok(Vec::new())) };
    let database = &*first.database;
    let signalled = steps.iter().filter(|(_, step)| step.ends_waits());
    let mut tables: Vec<_> = signalled.map(|(bound, _)| bound.table.number).collect();
    tables.sort_unstable();
    tables.dedup();
    let one_try = route.executor(database).ends_on_failure();
    let mut tried = Tried { renewing: one_try, freeing: one_try, ..Tried::default() };
    let turn = match Step::are_small(steps.iter().map(|(_, step)| *step)) {
        true => Turn::Small(&first.share),
        false => Turn::Large(&first.share),
    };
    loop {
        let now = database.now();
        let known: Vec<_> = steps.iter().map(|(bound, _)| bound.latest()).collect();
        let (statements, starts) = statements(steps, &known, now, &tried);
        let fault = match route.write_in_turn(database, &tables, statements, turn).await {
            Ok(Ok(results)) => {
                let expiries = steps.iter().filter_map(|(_, step)| step.first_expiry(now));
                expirer::expect(database, expiries.min());
                let effects = effects(steps, &starts, &results)?;
                for ((bound, step), effect) in
                    steps.iter().zip(&effects).filter(|_| route.is_direct())
                {
                    let weight = if let Effect::Matched(count) = effect {
                        EACH * *count as usize
                    } else {
                        step.weight()
                    };
                    if bound.owe_merge(weight) && matches!(turn, Turn::Large(_)) {
                        Box::pin(bound.merge_words()).await;
                    }
                }
                return Ok(Ok(effects));
            }
            Ok(Err(Unmet(at))) => return Ok(Err(starts[1..].partition_point(|next| *next <= at))),
            Err(fault) => fault,
        };
        let again = match &fault {
            Fault::DocumentTooLarge if patched_bytes(steps) < limits::DOCUMENT_BYTES => {
                return Err(over_share(steps));
            }
            Fault::MissingIndex => {
                steps.iter().for_each(|(bound, _)| bound.forget_indexes());
                once(&mut tried.unnamed_indexes)
            }
            Fault::MissingTable => {
                let mut has_changed = false;
                for ((bound, _), known) in steps.iter().zip(&known) {
                    has_changed |= Box::pin(bound.look_again(route, known)).await;
                }
                has_changed
            }
            _ if one_try => false,
            Fault::Obstacle(Obstacle::Expired) => once(&mut tried.renewing),
            Fault::Duplicate(index) if once(&mut tried.unique_values) => {
                tried.freeing = Box::pin(free_unique_values(route, steps, index, turn)).await?;
                true
            }
            Fault::Obstacle(Obstacle::ByteCap | Obstacle::RecordCap) if once(&mut tried.quota) => {
                Box::pin(first.free_quota(route)).await?;
                true
            }
            Fault::Obstacle(Obstacle::Unmetered)
                if route.is_direct() && once(&mut tried.meters) =>
            {
                Box::pin(meters::match_quota(database, &first.owner, false)).await?;
                true
            }
            _ => false,
        };
        if !again {
            return Err(Box::pin(first.explain(route, fault)).await);
        }
    }
}

/// Each remedy is tried once.
#[derive(Default)]
struct Tried {
    unnamed_indexes: bool,
    renewing: bool,
    unique_values: bool,
    /// Each step first removes the expired rows that have its unique values.
    freeing: bool,
    quota: bool,
    meters: bool,
}

fn once(tried: &mut bool) -> bool {
    !std::mem::replace(tried, true)
}

/// The statements, with the place where each step's begin and then their end.
fn statements(
    steps: &Steps<'_>,
    tables: &[Arc<Table>],
    now: i64,
    tried: &Tried,
) -> (Vec<Statement>, Vec<usize>) {
    let mut statements = Vec::from_iter(locks(steps));
    let (mut starts, patched_bytes) = (Vec::new(), patched_bytes(steps));
    for ((bound, step), table) in steps.iter().zip(tables) {
        let writes = Writes { table, renews: tried.renewing, patched_bytes, ..bound.writes(now) };
        if tried.freeing {
            // These give no rows, so the step before may count them as its own.
            statements.extend(writes.free_unique_values(step));
        }
        starts.push(statements.len());
        statements.extend(writes.statements(step));
    }
    starts.push(statements.len());
    (statements, starts)
}

/// Several steps take all their locks first. A single one takes its own.
fn locks(steps: &Steps<'_>) -> Option<Statement> {
    let [(first, _), _, ..] = steps else { return None };
    let mut tables = BTreeMap::new();
    for (bound, step) in steps {
        let (_, locked) =
            tables.entry(bound.table.number).or_insert((&bound.table, Some(Vec::new())));
        match (locked.as_mut(), step.keys()) {
            (Some(locked), Some(keys)) => locked.extend(keys),
            _ => *locked = None,
        }
    }
    Writes::lock_all(first.database.dialect, tables.into_values())
}

fn effects(steps: &Steps<'_>, starts: &[usize], results: &[Rows]) -> Result<Vec<Effect>> {
    let effect = |((_, step), &[start, end]): (&(_, &Step), &[usize; 2])| {
        // An import on D1 has no results yet, and its puts need none.
        let results = results.get(start..end).unwrap_or_default();
        let text = || results.first().ok_or_else(Rows::missing)?.only()?.text(0);
        let counts =
            results.iter().flat_map(Rows::iter).map(|row| row.integer(0).map(i64::unsigned_abs));
        Ok(match step {
            Step::Put(_) | Step::Check { .. } => Effect::Nothing,
            Step::DeleteIf { .. } => Effect::Applied,
            Step::Queue(QueueStep::Send(sent)) => {
                Effect::Sent(sent.iter().map(|it| it.key.as_str().to_owned()).collect())
            }
            Step::Queue(QueueStep::Lease { .. }) => Effect::Leased(queue::leased(results)?),
            Step::Queue(_) => Effect::Existed(counts.sum::<Result<_>>()?),
            Step::Delete(_) | Step::Expire { .. } => Effect::Existed(counts.sum::<Result<_>>()?),
            Step::DeleteWhere(_) | Step::UpdateWhere { .. } => {
                Effect::Matched(counts.sum::<Result<_>>()?)
            }
            Step::PutIf { .. } => Effect::Revision(text()?.parse()?),
            Step::UpdateIf { edit, .. } | Step::Upsert { edit, .. } => {
                Effect::Document { id: edit.key.as_str().to_owned(), text: text()?.to_owned() }
            }
        })
    };
    steps.iter().zip(starts.array_windows()).map(effect).collect()
}

/// The most bytes in each document that the steps give back, so that together they fit one message.
fn patched_bytes(steps: &Steps<'_>) -> usize {
    let patches =
        |(_, step): &&(_, &Step)| matches!(step, Step::UpdateIf { .. } | Step::Upsert { .. });
    match (steps.len(), steps.iter().filter(patches).count()) {
        (1, _) | (_, 0) => limits::DOCUMENT_BYTES,
        (_, patches) => limits::ATOMIC_RESULT_BYTES / patches,
    }
}

fn over_share(steps: &Steps<'_>) -> Error {
    let what = "bytes in the documents that one atomic write updates";
    limits::exceeded(limits::ATOMIC_RESULT_BYTES, what)
        .with_suggestion(format!("each has an equal share, here {} bytes", patched_bytes(steps)))
}

/// Removes the expired rows that may have made `index` refuse the steps. Gives true if the steps have to
/// do that themselves, since what one writes may depend on those before it.
async fn free_unique_values(
    route: &Route,
    steps: &Steps<'_>,
    index: &str,
    turn: Turn<'_>,
) -> Result<bool> {
    let is_known = steps.iter().any(|(bound, _)| bound.table.constraint(index).is_some());
    match steps {
        [(bound, step)] if is_known => bound.free_unique_values(route, step, turn).await?,
        _ if is_known => return Ok(true),
        // A later load has built it, so its fields are not known here.
        _ => {
            let tables: BTreeMap<_, _> = steps.iter().map(|s| (s.0.table.number, s.0)).collect();
            for BoundTable { database, table, .. } in tables.into_values() {
                expiry::remove(database, route, table, database.now()).await?;
            }
        }
    }
    Ok(false)
}

impl BoundTable {
    fn writes(&self, now: i64) -> Writes<'_> {
        Writes {
            dialect: self.database.dialect,
            table: &self.table,
            declared: &self.declaration.indexes,
            name_indexes: self.names_indexes(),
            brings_keys: self.takes_keys,
            now,
            renews: false,
            quota: self.owner.plugin_id().zip(self.quota),
            patched_bytes: limits::DOCUMENT_BYTES,
        }
    }

    /// Each statement goes alone, since D1 takes several only through its Worker.
    async fn free_unique_values(&self, route: &Route, step: &Step, turn: Turn<'_>) -> Result<()> {
        let Self { database, table, .. } = self;
        let (now, first) =
            (database.now(), self.read(route, None, |_| first_expiries(&[table])).await?);
        if !first.only()?.integer(0).is_ok_and(|first| first <= now) {
            return Ok(());
        }
        // A later load may have dropped another of the indexes, so none is named.
        for statement in (Writes { name_indexes: false, declared: &[], ..self.writes(now) })
            .free_unique_values(step)
        {
            route
                .write_in_turn(database, &[table.number], vec![statement], turn)
                .await
                .map(drop)?;
        }
        Ok(())
    }

    /// Does before a transaction or an import what a refused write could not do inside it.
    pub(super) async fn prepare_session(&self) -> Result<()> {
        let Self { database, owner, table, .. } = self;
        if self.quota.is_some() {
            meters::match_quota(database, owner, false).await?;
            self.free_quota(&Route::Direct).await?;
        } else if table.has_unique_index() {
            expiry::remove(database, &Route::Direct, table, database.now()).await?;
        }
        Ok(())
    }

    async fn free_quota(&self, route: &Route) -> Result<()> {
        for table in self.record(route).await?.tables.values() {
            expiry::remove(&self.database, route, table, self.database.now()).await?;
        }
        Ok(())
    }
}
