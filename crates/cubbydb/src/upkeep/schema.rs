//! The catalog against the tables and indexes that are really there.

use std::collections::{BTreeMap, BTreeSet};

use super::problem::REINDEX;
use super::{Check, Problem, ProblemKind};
use crate::catalog::{Catalog, keys, meters};
use crate::database::Database;
use crate::error::{Quoted, Result};
use crate::sql::inspect::{self, Found};
use crate::sql::objects::{Kind, Object, Purpose};
use crate::sql::{Dialect, Table};

/// The catalog's own tables that a store opens without.
const TABLES: [&str; 1] = ["cubby_usage"];

/// What the engine has, read together with the catalog.
struct Schema {
    objects: BTreeMap<(Kind, String), Found>,
    metered: BTreeSet<i64>,
    takes_keys: BTreeSet<i64>,
}

/// Adds the differences to `check`, and gives the catalog that was compared.
pub(super) async fn compare(database: &Database, check: &mut Check) -> Result<Catalog> {
    let (catalog, mut schema) = read(database).await?;
    let functions = database.dialect.functions().iter().map(|name| (Kind::Function, name));
    for (kind, name) in TABLES.iter().map(|name| (Kind::Table, name)).chain(functions) {
        if schema.objects.remove(&(kind, (*name).to_owned())).is_none() {
            let message = format!("the {kind} \"{name}\" is missing");
            let suggestion = "copy the store into a new database, or restore a backup there";
            check.problems.push(Problem::new(ProblemKind::Missing, None, message, suggestion));
        }
    }
    let mut places = BTreeMap::new();
    for (owner, name, table) in catalog.tables() {
        let place = format!("{owner}/{name}");
        check.problems.extend(schema.take_table(database.dialect, &place, table));
        let indexes =
            table.indexes.iter().flat_map(|index| index.unique.into_iter().chain([index.number]));
        let searches = table.searches.iter().map(|search| search.number);
        if indexes
            .chain(searches)
            .chain(table.feed.iter().map(|feed| feed.number))
            .chain([table.number])
            .any(|number| number >= catalog.next_number)
        {
            let message = "the catalog would give out one of its numbers again";
            check.problems.push(Problem::damaged(Some(&place), message));
        }
        places.insert(table.name(), place);
    }
    for other in schema.objects.values() {
        note_stray(other, places.get(&other.table).map(String::as_str), check);
    }
    Ok(catalog)
}

/// Both sides, with no load between them or half done.
async fn read(database: &Database) -> Result<(Catalog, Schema)> {
    let _no_loads = database.lock_catalog().await?;
    let (mut catalog, mut metered) =
        (database.catalog(None).await?, meters::metered(database).await?);
    loop {
        // A table that is handed over after this has triggers to spare, which is no problem.
        let numbers: Vec<_> = catalog.tables().map(|(.., table)| table.number).collect();
        let takes_keys = keys::taken_by(database, &numbers).await?;
        let rows = database.backend.read(inspect::query(database.dialect.objects())).await?;
        let earlier = (catalog.next_number, metered);
        (catalog, metered) = (database.catalog(None).await?, meters::metered(database).await?);
        if (earlier.0, &earlier.1) == (catalog.next_number, &metered) {
            let keyed = |found: Found| ((found.kind, found.name.clone()), found);
            let objects =
                rows.iter().map(|row| Found::read(row).map(keyed)).collect::<Result<_>>()?;
            return Ok((catalog, Schema { objects, metered, takes_keys }));
        }
    }
}

impl Schema {
    /// Takes a table's objects out of those found, and says what is wrong with them.
    fn take_table(&mut self, dialect: &dyn Dialect, place: &str, table: &Table) -> Vec<Problem> {
        let mut wanted = table.objects(dialect);
        wanted.retain(|object| match object.purpose {
            Purpose::Meter => self.metered.contains(&table.number),
            Purpose::Keys => self.takes_keys.contains(&table.number),
            Purpose::Base | Purpose::Declared | Purpose::Side => true,
        });
        // What belonged to a missing table is no news.
        if !self.objects.contains_key(&(Kind::Table, table.name())) {
            wanted.truncate(1);
        }
        wanted.iter().filter_map(|object| self.take(dialect, place, object)).collect()
    }

    fn take(&mut self, dialect: &dyn Dialect, place: &str, wanted: &Object) -> Option<Problem> {
        let Object { kind, name, .. } = wanted;
        let is_as_wanted = |found: &Found| {
            (&found.table, found.unique) == (&wanted.on, wanted.unique)
                && (*kind != Kind::Index || dialect.is_same_index(&found.sql, &wanted.create()))
        };
        let (class, state) = match self.objects.remove(&(*kind, name.clone())) {
            None => (ProblemKind::Missing, "is missing"),
            Some(found) if !found.usable && *kind == Kind::Index => {
                (ProblemKind::Invalid, "is marked invalid")
            }
            Some(found) if !found.usable => (ProblemKind::Invalid, "is turned off"),
            Some(found) if is_as_wanted(&found) => return None,
            Some(_) => (ProblemKind::Invalid, "is not the one declared"),
        };
        let suggestion = match (kind, wanted.purpose, class) {
            (Kind::Table, Purpose::Base, _) => "restore a backup".to_owned(),
            (_, Purpose::Base, ProblemKind::Missing) => {
                format!("create it anew: {}", wanted.create())
            }
            _ => REINDEX.to_owned(),
        };
        Some(Problem::new(
            class,
            Some(place),
            format!("the {kind} {} {state}", Quoted(name)),
            suggestion,
        ))
    }
}

/// `place` is that of the object's table, if the catalog has it.
fn note_stray(other: &Found, place: Option<&str>, check: &mut Check) {
    let Found { kind, name, unique, usable, .. } = other;
    let shown = Quoted(name);
    match (kind, place) {
        (Kind::Table, _) if Table::is_name(name) => {
            let message = format!("the table {shown} is not in the catalog");
            let suggestion = match Table::is_side(name) {
                true => "load its plugin again, which clears up after a build that was cut short",
                false => "copy out what you need of it, and drop it",
            };
            check.problems.push(Problem::new(ProblemKind::Stray, None, message, suggestion));
        }
        // A unique one refuses writes that the manifest allows.
        (Kind::Index, Some(_)) if Table::is_declared_index(name) || *unique || !usable => {
            let state = if *usable { "" } else { "unfinished " };
            let message = format!("the {state}index {shown} is not in the catalog");
            check.problems.push(Problem::new(ProblemKind::Stray, place, message, "drop it"));
        }
        (Kind::Index | Kind::Trigger, Some(place)) if !name.starts_with("cubby_") => {
            check.notes.push(format!("{place}: the {kind} {shown} is not one of CubbyDB's"));
        }
        _ => {}
    }
}
