//! Looks for damage: with the engine's own check, and by reading every record.

use std::sync::Arc;

use futures_util::TryStreamExt;
use serde::de::IgnoredAny;

use super::stats::is_changed;
use super::{Check, Problem, ProblemKind, schema};
use crate::database::Database;
use crate::error::{ErrorKind, Quoted, Result};
use crate::provider::{SqlProvider, StorageProvider};
use crate::sql::Table;
use crate::sql::catalog::HOST_TABLE;
use crate::sql::catalog::unfinished::STAGING;
use crate::sql::inspect::{self, Kind, Object};

/// How many unreadable records of one table are named.
const NAMED: usize = 10;

pub(crate) async fn check(database: &Arc<Database>) -> Result<Check> {
    let mut check = Check::default();
    let walked = walk(database, &mut check).await;
    check.problems.extend(damage(walked, None)?);
    if database.host.provider.is_some() {
        check
            .notes
            .push("the host's keys are in another backend, which was not checked".to_owned());
    }
    Ok(check)
}

/// Damage is a finding. Any other error means that the check could not be made.
fn damage(result: Result<()>, place: Option<&str>) -> Result<Option<Problem>> {
    match result {
        Err(error) if error.kind() == ErrorKind::Corrupt => {
            Ok(Some(Problem::damaged(place, error.message())))
        }
        other => other.map(|()| None),
    }
}

async fn walk(database: &Arc<Database>, check: &mut Check) -> Result<()> {
    let engine = by_engine(database, &mut check.problems).await;
    check.problems.extend(damage(engine, None)?);
    let catalog = schema::compare(database, check).await?;
    if catalog.plugins.keys().any(|id| id.starts_with(STAGING)) {
        let note = "a restore or a copy is running, or was cut short; what has arrived takes up room until one finishes";
        check.notes.push(note.to_owned());
    }
    let checker = index_checker(database, check).await?;
    for (id, record) in &catalog.plugins {
        for (name, table) in &record.tables {
            let place = format!("{id}/{name}");
            // Without its table or its index on ids, its records cannot be walked.
            if check.problems.iter().any(|problem| problem.place.as_ref() == Some(&place)) {
                continue;
            }
            let read = records(database, table, &place, &mut check.problems).await;
            let compared = indexes(database, table, checker.as_deref()).await;
            let result = read.and(compared);
            if result.is_ok() || !is_changed(database, id, record).await? {
                check.problems.extend(damage(result, Some(&place))?);
            }
        }
    }
    Ok(())
}

async fn by_engine(database: &Database, problems: &mut Vec<Problem>) -> Result<()> {
    let Some(sql) = database.dialect.check_database() else { return Ok(()) };
    for row in database.backend.run_apart(vec![sql]).await?.iter() {
        let findings =
            row.text(0)?.lines().filter(|line| *line != "ok" && !line.starts_with("***"));
        problems
            .extend(findings.map(|line| Problem::damaged(None, format!("SQLite says: {line}"))));
    }
    Ok(())
}

async fn index_checker(database: &Database, check: &mut Check) -> Result<Option<String>> {
    let Some((sql, note)) = database.dialect.index_checker() else { return Ok(None) };
    let rows = database.backend.read(inspect::query(sql)).await?;
    check.notes.extend((rows.len() == 0).then(|| note.to_owned()));
    rows.first().map(|row| row.text(0).map(str::to_owned)).transpose()
}

async fn indexes(database: &Database, table: &Table, checker: Option<&str>) -> Result<()> {
    let Some(checker) = checker else { return Ok(()) };
    let objects = Object::of_table(database.dialect, table);
    let indexes = objects.iter().filter(|object| object.kind == Kind::Index);
    let statements = indexes.map(|index| inspect::check_index(checker, &index.name)).collect();
    Ok(database.backend.run_apart(statements).await.map(drop)?)
}

/// An engine checks its pages, and not the text in them.
async fn records(
    database: &Arc<Database>,
    table: &Table,
    place: &str,
    problems: &mut Vec<Problem>,
) -> Result<()> {
    let records = SqlProvider::documents(database, table.clone());
    let (mut pages, mut previous) = (records.scan("", true), None);
    let (mut named, mut count) = (Vec::new(), 0_u64);
    while let Some(page) = pages.try_next().await? {
        for record in page {
            if previous.as_ref().is_some_and(|previous| *previous >= record.key) {
                return Err(crate::Error::corrupt("the index on ids is out of order"));
            }
            let is_json = |text| serde_json::from_str::<IgnoredAny>(text).is_ok();
            if !record.text().is_some_and(|text| *table == HOST_TABLE || is_json(text)) {
                named.extend((named.len() < NAMED).then(|| Quoted(&record.key).to_string()));
                count += 1;
            }
            previous = Some(record.key);
        }
    }
    if count > 0 {
        let more =
            if count > NAMED as u64 { format!(", … ({count} in all)") } else { String::new() };
        let message = format!("these records cannot be read: {}{more}", named.join(", "));
        let suggestion = "write them again or delete them, or restore a backup";
        problems.push(Problem::new(ProblemKind::Damaged, Some(place), message, suggestion));
    }
    Ok(())
}
