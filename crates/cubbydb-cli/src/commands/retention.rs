//! `retention plan` and `retention sweep`.

use std::time::Duration;

use cubbydb::retention::{Period, Report, Tally};
use cubbydb::{Clock, Store, Timestamp};

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output::{Output, messages};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Show what a sweep would remove, and change nothing
    Plan {
        /// A time such as 2027-01-29T10:00:00Z, a date, or a time from now such as +30d [default: now]
        #[arg(long, value_name = "TIME", value_parser = time)]
        as_of: Option<Timestamp>,
        /// Print the host's keys that would go, one a line, in place of the counts
        #[arg(long)]
        keys: bool,
    },
    /// Remove what the rules no longer keep, and what has expired
    Sweep {
        /// Do not ask first on a terminal
        #[arg(long, short)]
        yes: bool,
    },
}

fn time(text: &str) -> cubbydb::Result<Timestamp> {
    match text.strip_prefix('+') {
        Some(period) => {
            let end = period.parse::<Period>()?.after(Clock::default().now());
            Ok(end.unwrap_or(Timestamp::from_millis(i64::MAX)))
        }
        None => format!("{text}T00:00:00Z").parse().or_else(|_| text.parse()),
    }
}

/// The time between sweeps.
pub(super) fn interval(text: &str) -> cubbydb::Result<Duration> {
    let period = text.parse::<Period>();
    let period = period.map_err(|error| cubbydb::Error::new(error.kind(), error.message()))?;
    Ok(period.duration().max(Duration::from_millis(1)))
}

impl Command {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        context.location.check_rules_are_not_bypassed()?;
        let store = context.host_store(false).await?;
        match self {
            Self::Plan { as_of, keys } => {
                let as_of = as_of.unwrap_or_else(|| store.now());
                if keys {
                    return list(&mut context.out, store, as_of).await;
                }
                show(&mut context.out, &store.plan_sweep(as_of).await?)
            }
            Self::Sweep { yes } => {
                // The rules are the consent of a scheduled job. A person gets to see the count first.
                if !yes && messages::can_ask() {
                    let removed = store.plan_sweep(store.now()).await?.removed;
                    if removed > 0 {
                        messages::confirm(&format!(
                            "remove {}",
                            messages::some(removed, "record")
                        ))?;
                    }
                }
                show(&mut context.out, &store.sweep().await?)
            }
        }
    }
}

/// The plan runs in a task of its own, which waits while the reader of the output is behind.
async fn list(out: &mut Output, store: Store, as_of: Timestamp) -> Result {
    let (sender, keys) = std::sync::mpsc::sync_channel(1024);
    let runtime = tokio::runtime::Handle::current();
    let plan = tokio::task::spawn_blocking(move || {
        runtime.block_on(store.plan_sweep_keys(as_of, |key| drop(sender.send(key.to_owned()))))
    });
    for key in keys {
        // A key must never be read as two.
        let is_plain = !key.contains(char::is_control) && !key.starts_with('"');
        if is_plain { out.line(&key)? } else { out.json(&key)? }
    }
    let report = plan.await.map_err(|cause| Failure::new(cause.to_string()))??;
    report.notes.iter().for_each(|note| messages::say(note));
    Ok(())
}

fn show(out: &mut Output, report: &Report) -> Result {
    if out.wants_json() {
        return out.json(report);
    }
    let row = |Tally { name, rule, examined, removed, undated, .. }: &Tally| {
        [name.clone(), rule.clone(), examined.to_string(), removed.to_string(), undated.to_string()]
    };
    let going = if report.planned { "to remove" } else { "removed" };
    let rows = report.namespaces.iter().chain(&report.collections).map(row);
    out.table(["name", "rule", "examined", going, "undated"], rows)?;
    report.notes.iter().try_for_each(|note| out.line(note))?;
    let Report { as_of, removed, expired, .. } = report;
    let records = messages::some(*removed, "record");
    out.line(&format!("As of {as_of}: {records} {going}, of which {expired} expired"))
}
