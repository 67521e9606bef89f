//! `stats`, `check`, `compact` and `reindex`.

use cubbydb::upkeep::{Disk, Problem, Usage};
use indicatif::{DecimalBytes, HumanCount};
use serde_json::json;

use super::{queue, triggerfish};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output::progress;

pub(super) async fn stats(context: &mut Context) -> Result {
    let stats = progress::during("Counting", context.store().await?.stats()).await?;
    if context.out.wants_json() {
        return context.out.json(&stats);
    }
    let row = |owner: &str, part: &str, Usage { records, bytes, expired, .. }: &Usage| {
        let [records, expired] = [records, expired].map(|count| HumanCount(*count).to_string());
        [owner.to_owned(), part.to_owned(), records, DecimalBytes(*bytes).to_string(), expired]
    };
    let (mut rows, mut queues) = (Vec::new(), Vec::new());
    for (id, plugin) in &stats.plugins {
        rows.push(row(id, "(all)", &plugin.total));
        rows.extend(plugin.collections.iter().map(|(name, usage)| row("", name, usage)));
        for (name, usage) in &plugin.queues {
            rows.push(row("", &format!("{name} (queue)"), &usage.total));
            queues.push([format!("{id}/{name}")].into_iter().chain(queue::counts(&usage.states)));
        }
        rows.push(row("", "(key-value)", &plugin.kv));
    }
    for (name, usage) in &stats.namespaces {
        let name = if name.is_empty() { "(no namespace)".to_owned() } else { format!("{name}:") };
        rows.push(row("(host)", &name, usage));
    }
    rows.push(row("(all)", "", &stats.total));
    context.out.table(["plugin", "part", "records", "size", "expired"], rows)?;
    if !queues.is_empty() {
        context.out.table(["queue"].into_iter().chain(queue::STATES), queues)?;
    }
    context.out.line(&format!("The database takes {}", size(stats.disk)))
}

fn size(Disk { bytes, log_bytes, free_bytes, .. }: Disk) -> String {
    let part = |bytes: Option<u64>, what| Some(format!("{} {what}", DecimalBytes(bytes?)));
    let parts = [part(log_bytes, "of log"), part(free_bytes, "unused")];
    match parts.into_iter().flatten().collect::<Vec<_>>().join(", ") {
        parts if parts.is_empty() => DecimalBytes(bytes).to_string(),
        parts => format!("{} ({parts})", DecimalBytes(bytes)),
    }
}

pub(super) async fn check(context: &mut Context) -> Result {
    let store = context.store().await?;
    let mut check = progress::during("Checking", store.check()).await?;
    if check.is_sound() {
        let note = triggerfish::note(context, &store).await?;
        check.notes.extend(note.filter(|note| !check.notes.contains(note)));
    }
    let out = &mut context.out;
    let printed = if out.wants_json() {
        out.json(&check)
    } else {
        let problems = check.problems.iter().map(Problem::to_string);
        let notes = check.notes.iter().map(|note| format!("note: {note}"));
        let verdict = check.is_sound().then(|| "No problem was found".to_owned());
        problems.chain(notes).chain(verdict).try_for_each(|line| out.line(&line))
    };
    // The verdict comes first, since a closed pipe would count as a success.
    match check.problems.len() {
        0 => printed,
        1 => Err(Failure::new("the check found 1 problem")),
        count => Err(Failure::new(format!("the check found {count} problems"))),
    }
}

pub(super) async fn compact(context: &mut Context) -> Result {
    let done = progress::during("Compacting", context.store().await?.compact()).await?;
    let [before, after] = [done.before, done.after].map(|disk| DecimalBytes(disk.bytes));
    let sizes = format!("The database took {before}, and now takes {after}");
    context.out.json_or(&done, &[&[sizes], &done.notes[..]].concat().join(". "))
}

pub(super) async fn reindex(context: &mut Context) -> Result {
    let tables = progress::during("Reindexing", context.store().await?.reindex()).await?;
    let sentence = format!("Every index has been built anew; there are {tables} tables");
    context.out.json_or(&json!({ "tables": tables }), &sentence)
}
