//! Changes the catalog of a database that builds and drops indexes beside its writers.
//!
//! Such a build cannot be part of a transaction. So indexes are built first, the catalog is switched
//! last, and whatever index the catalog then does not record is dropped. That one rule also clears up
//! after a build that failed, was cancelled or crashed, whose index may still enforce uniqueness.

use std::collections::{BTreeMap, HashSet};

use super::change::{Change, fence};
use super::{Catalog, Owner};
use crate::backend::{Backend, Fault, OnlineIndexes, Statement};
use crate::database::Database;
use crate::sql::built::marks_of;
use crate::sql::objects::{Object, Purpose};
use crate::sql::{Dialect, Table};

/// Applies a change, and gives false if the catalog had moved on. The caller holds the lock.
pub(super) async fn apply(
    database: &Database,
    online: &dyn OnlineIndexes,
    only: Option<&Owner>,
    change: &Change<'_>,
) -> Result<bool, Fault> {
    drop_strays(database, online, only).await?;
    if change.is_empty() {
        return Ok(true);
    }
    let applied = build_and_switch(&*database.backend, online, change).await;
    match applied {
        // Someone else has the catalog, and may be building indexes of their own.
        Ok(false) => Ok(false),
        Ok(true) => drop_strays(database, online, only).await.map(|()| true),
        Err(fault) => {
            if let Err(later) = drop_strays(database, online, only).await {
                tracing::warn!(?later, "a half-built index stays until the next load");
            }
            Err(fault)
        }
    }
}

async fn build_and_switch(
    backend: &dyn Backend,
    online: &dyn OnlineIndexes,
    change: &Change<'_>,
) -> Result<bool, Fault> {
    let (reserve, objects, switch) = change.in_steps();
    if backend.write(vec![reserve]).await?.is_err() {
        return Ok(false);
    }
    let (sides, indexes): (Vec<_>, _) =
        objects.into_iter().partition(|it| it.purpose == Purpose::Side);
    // From here on, triggers see to whatever is written.
    for objects in sides.chunk_by(|a, b| a.table == b.table) {
        let statements = objects.iter().flat_map(Object::statements).map(Statement::from);
        online.between_writers(statements.collect()).await?;
    }
    for table in change.changed_tables() {
        for index in table.among(&sides) {
            backend.run_apart(vec![index.fill_beside_writers(change.dialect, table)]).await?;
        }
    }
    for index in indexes {
        online.build(&index.table.name(), &index.create_concurrently()).await?;
    }
    Ok(backend.write(switch).await?.is_ok())
}

/// Whether the tables have no index to drop, nor a build that may yet leave one.
pub(super) async fn is_tidy(
    online: &dyn OnlineIndexes,
    change: &Change<'_>,
) -> Result<bool, Fault> {
    // In this order, a build that ends between the two questions is found by the second.
    let in_build = online.tables_in_build().await?;
    let is_in_build = change.before.tables().any(|(.., table)| in_build.contains(&table.name()));
    Ok(!is_in_build && strays(online, change.dialect, change.before).await?.is_empty())
}

/// The indexes on the catalog's tables, and the triggers of side tables, that it does not list. Each
/// comes with its table.
async fn strays(
    online: &dyn OnlineIndexes,
    dialect: &dyn Dialect,
    catalog: &Catalog,
) -> Result<Vec<(String, String)>, Fault> {
    let tables = || catalog.tables().map(|(.., table)| table);
    let recorded: HashSet<_> = tables().flat_map(|t| t.objects(dialect)).map(|o| o.name).collect();
    let mut found = online.objects_on(tables().map(Table::name).collect()).await?;
    let is_ours = |name: &str| Table::is_declared_index(name) || Table::side_of(name).is_some();
    found.retain(|(name, _)| is_ours(name) && !recorded.contains(name));
    Ok(found)
}

/// Neither the caller's record nor its lock is relied on: a lost reply leaves it open which record is in
/// force, a lost connection ends the lock, and the commit of a loader that is gone may still be under way.
async fn drop_strays(
    database: &Database,
    online: &dyn OnlineIndexes,
    only: Option<&Owner>,
) -> Result<(), Fault> {
    let names = loop {
        let catalog = database.catalog(only).await?;
        let names = strays(online, database.dialect, &catalog).await?;
        // Past the fence, nobody can record one of these.
        let fence = vec![fence(catalog.next_number)];
        if names.is_empty() || database.backend.write(fence).await?.is_ok() {
            break names;
        }
    };
    let mut sides = BTreeMap::<_, Vec<_>>::new();
    for (name, table) in &names {
        match Table::side_of(name) {
            Some(side) => sides
                .entry(side)
                .or_default()
                .push(format!("DROP TRIGGER IF EXISTS {name} ON {table}")),
            None => online.run(&format!("DROP INDEX CONCURRENTLY IF EXISTS {name}")).await?,
        }
    }
    for (side, mut drops) in sides {
        drops.push(format!("DROP TABLE IF EXISTS {side}, {}", marks_of(side)));
        online.between_writers(drops.into_iter().map(Statement::from).collect()).await?;
    }
    Ok(())
}
