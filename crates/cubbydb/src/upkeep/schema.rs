//! The catalog against the tables and indexes that are really there.

use std::collections::BTreeMap;

use super::{Check, Problem, ProblemKind};
use crate::database::Database;
use crate::error::{Error, Quoted, Result};
use crate::sql::catalog::Catalog;
use crate::sql::inspect::{self, Kind, Object};
use crate::sql::{Dialect, Table};

/// The objects that the engine has, by kind and name.
type Found = BTreeMap<(Kind, String), Object>;

/// Adds the differences to `check`, and gives the catalog that was compared.
pub(super) async fn compare(database: &Database, check: &mut Check) -> Result<Catalog> {
    let (catalog, mut found) = read(database).await?;
    let dialect = database.dialect;
    for wanted in Object::of_store(dialect) {
        check.problems.extend(take(&mut found, None, &wanted));
    }
    let mut places = BTreeMap::new();
    for (id, record) in &catalog.plugins {
        for (name, table) in &record.tables {
            let place = format!("{id}/{name}");
            check.problems.extend(of_table(
                dialect,
                &mut found,
                &place,
                table,
                catalog.next_number,
            ));
            places.insert(table.name(), place);
        }
    }
    for other in found.values() {
        let Object { kind, name, table, unique, .. } = other;
        let (place, shown) = (places.get(table).map(String::as_str), Quoted(name));
        let is_ours = other.number().is_some();
        match (kind, place) {
            (Kind::Table, _) if is_ours => {
                let message = format!("the table {shown} is not in the catalog");
                let suggestion = "copy out what you need of it, and drop it";
                check.problems.push(Problem::new(ProblemKind::Stray, None, message, suggestion));
            }
            // A unique one refuses writes that the manifest allows.
            (Kind::Index, Some(_)) if is_ours || *unique || !other.usable => {
                let state = if other.usable { "" } else { "unfinished " };
                let message = format!("the {state}index {shown} is not in the catalog");
                check.problems.push(Problem::new(ProblemKind::Stray, place, message, "drop it"));
            }
            (Kind::Index | Kind::Trigger, Some(place)) if !name.starts_with("cubby_") => {
                check.notes.push(format!("{place}: the {kind} {shown} is not one of CubbyDB's"));
            }
            _ => {}
        }
    }
    Ok(catalog)
}

/// Both sides, with no load between them or half done.
async fn read(database: &Database) -> Result<(Catalog, Found)> {
    let _no_loads = match database.backend.online_indexes() {
        Some(online) => Some(online.lock().await?),
        None => None,
    };
    let mut catalog = database.catalog(None).await?;
    loop {
        let rows = database.backend.read(inspect::query(database.dialect.objects())).await?;
        let earlier = std::mem::replace(&mut catalog, database.catalog(None).await?);
        if earlier.next_number == catalog.next_number {
            let keyed = |object: Object| ((object.kind, object.name.clone()), object);
            let found = rows.iter().map(|row| Object::found(row).map(keyed));
            return Ok((catalog, found.collect::<Result<_, Error>>()?));
        }
    }
}

fn of_table(
    dialect: &dyn Dialect,
    found: &mut Found,
    place: &str,
    table: &Table,
    next_number: i64,
) -> Vec<Problem> {
    let wanted = Object::of_table(dialect, table);
    let is_there = found.contains_key(&(Kind::Table, table.name()));
    // What belonged to a missing table is no news.
    let reported = wanted.iter().filter(|object| is_there || object.kind == Kind::Table);
    let mut problems: Vec<_> = reported.filter_map(|w| take(found, Some(place), w)).collect();
    if wanted.iter().filter_map(Object::number).any(|number| number >= next_number) {
        let message = "the catalog would give out one of its numbers again";
        problems.push(Problem::damaged(Some(place), message));
    }
    problems
}

/// Takes an object out of those found, and says what is wrong with it.
fn take(found: &mut Found, place: Option<&str>, wanted: &Object) -> Option<Problem> {
    let Object { kind, name, .. } = wanted;
    let (class, state) = match found.remove(&(*kind, name.clone())) {
        None => (ProblemKind::Missing, "is missing"),
        Some(real) if !real.serves_as(wanted) => (ProblemKind::Invalid, "is not the one declared"),
        Some(real) if real.usable => return None,
        Some(_) if *kind == Kind::Index => (ProblemKind::Invalid, "is marked invalid"),
        Some(_) => (ProblemKind::Invalid, "is turned off"),
    };
    let suggestion = match (kind, &wanted.sql) {
        (Kind::Index, _) if wanted.number().is_some() => {
            "remove the plugin and install it again, which keeps its data".to_owned()
        }
        (Kind::Index | Kind::Trigger, Some(sql)) => format!("create it anew: {sql}"),
        _ => "restore a backup".to_owned(),
    };
    Some(Problem::new(class, place, format!("the {kind} {} {state}", Quoted(name)), suggestion))
}
