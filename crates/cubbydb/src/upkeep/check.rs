//! Looks for damage: with the engine's own check, and by reading every record.

use std::sync::Arc;

use futures_util::TryStreamExt;
use serde::de::IgnoredAny;

use super::stats::is_changed;
use super::{Check, Problem, ProblemKind, schema, sides, without_effect};
use crate::catalog::Owner;
use crate::catalog::succession::Succession;
use crate::database::Database;
use crate::error::{ErrorKind, Quoted, Result};
use crate::provider::StorageProvider;
use crate::setup::Setup;
use crate::sql::objects::Kind;
use crate::sql::{Table, inspect};
use crate::table::{BoundTable, SqlProvider};

/// How many unreadable records of one table are named.
const NAMED: usize = 10;

pub(crate) async fn check(database: &Arc<Database>) -> Result<Check> {
    let mut check = Check::default();
    let walked = walk(database, &mut check).await;
    check.problems.extend(damage(walked, None)?);
    if database.host.provider.is_some() || database.lacking.lock().contains(&Setup::Provider) {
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
    if catalog.owners.keys().any(|owner| matches!(owner, Owner::Incoming(_))) {
        let note = "a restore or a copy is running, or was cut short; what has arrived takes up room until one finishes";
        check.notes.push(note.to_owned());
    }
    check.notes.extend(without_effect(&database.host, &catalog));
    check.notes.extend(grants(database).await?);
    check.notes.extend(Succession::beside_table(database).await?.map(|it| it.note().to_owned()));
    let checker = index_checker(database, check).await?;
    for (owner, record) in &catalog.owners {
        for (name, table) in &record.tables {
            let place = format!("{owner}/{name}");
            // Without its table or its index on ids, its records cannot be walked.
            if has_problem(check, &place) {
                continue;
            }
            let stored = SqlProvider::of(database, owner, name, table);
            let read = records(&stored, owner, &place, &mut check.problems).await;
            let mut compared = indexes(database, table, checker.as_deref()).await;
            // The keys of a document that cannot be read cannot be worked out.
            if compared.is_ok() && read.is_ok() && !has_problem(check, &place) {
                let bound = BoundTable::new(database, owner, name, table.clone(), None);
                compared = sides::compare(&bound, &place, check).await;
            }
            if (read.is_err() || compared.is_err()) && is_changed(database, owner, record).await? {
                continue;
            }
            let in_index = |problem: Problem| Problem::damaged_index(Some(&place), problem.message);
            check.problems.extend(match damage(read, Some(&place))? {
                None => damage(compared, Some(&place))?.map(in_index),
                in_table => in_table,
            });
        }
    }
    Ok(())
}

fn has_problem(check: &Check, place: &str) -> bool {
    check.problems.iter().any(|problem| problem.place.as_deref() == Some(place))
}

/// A hosted server may grant every new table to a role that anyone on the web can take.
async fn grants(database: &Database) -> Result<Option<String>> {
    let Some(sql) = database.dialect.grantees() else { return Ok(None) };
    let rows = database.backend.read(inspect::query(sql)).await?;
    let roles: Vec<_> =
        rows.iter().map(|row| Ok(Quoted(row.text(0)?).to_string())).collect::<Result<_>>()?;
    Ok((!roles.is_empty()).then(|| {
        format!(
            "other roles have been granted the store's tables, and so can reach plugins' data and the host's keys: {}; \
             revoke those grants and the schema's default privileges, or give the store a schema of its own",
            roles.join(", ")
        )
    }))
}

async fn by_engine(database: &Database, problems: &mut Vec<Problem>) -> Result<()> {
    let Some(sql) = database.dialect.check_database() else { return Ok(()) };
    for row in database.backend.run_apart(vec![sql]).await?.iter() {
        let findings =
            row.text(0)?.lines().filter(|line| *line != "ok" && !line.starts_with("***"));
        for finding in findings {
            let message = format!("SQLite says: {finding}");
            problems.push(match finding.split(' ').any(|word| word == "index") {
                true => Problem::damaged_index(None, message),
                false => Problem::damaged(None, message),
            });
        }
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
    let objects = table.objects(database.dialect);
    let indexes = objects.iter().filter(|object| object.kind == Kind::Index);
    let statements = indexes.map(|index| inspect::check_index(checker, &index.name)).collect();
    Ok(database.backend.run_apart(statements).await.map(drop)?)
}

/// An engine checks its pages, and not the text in them.
async fn records(
    records: &SqlProvider,
    owner: &Owner,
    place: &str,
    problems: &mut Vec<Problem>,
) -> Result<()> {
    let (mut pages, mut previous) = (records.scan("", true), None);
    let (mut named, mut count) = (Vec::new(), 0_u64);
    while let Some(page) = pages.try_next().await? {
        for record in page {
            if previous.as_ref().is_some_and(|previous| *previous >= record.key) {
                return Err(crate::Error::corrupt("the index on ids is out of order"));
            }
            let is_json = |text| serde_json::from_str::<IgnoredAny>(text).is_ok();
            if !record.text().is_some_and(|text| *owner == Owner::Host || is_json(text)) {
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
