//! `queue stats`, `dead` and `requeue`.

use cubbydb::operator::requeue_all;
use cubbydb::{DeadLetter, QueueStats};
use serde_json::json;

use super::query::Paging;
use crate::context::Context;
use crate::failure::Result;
use crate::output::{documents, messages};
use crate::target::{Json, Target, installed};

/// Dead messages in a page, unless `--limit` says otherwise.
const PAGE: usize = 50;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Count the messages that are ready, delayed, leased and dead
    Stats(Queue),
    /// Print the messages that have used up their attempts, a page at a time
    #[command(mut_arg("limit", |limit| limit.help("Messages in a page, from 1 to 100 [default: 50]")))]
    Dead(Dead),
    /// Make dead messages due again, with all their attempts
    Requeue(Requeue),
}

#[derive(clap::Args)]
pub(crate) struct Queue {
    /// The queue, such as shop/webhooks
    #[arg(value_name = "PLUGIN/QUEUE", value_parser = named)]
    target: Target,
}

#[derive(clap::Args)]
pub(crate) struct Dead {
    #[command(flatten)]
    queue: Queue,
    #[command(flatten)]
    paging: Paging,
}

#[derive(clap::Args)]
pub(crate) struct Requeue {
    #[command(flatten)]
    queue: Queue,
    /// The messages' ids
    #[arg(value_name = "ID", required_unless_present = "all", allow_negative_numbers = true)]
    ids: Vec<String>,
    /// Every dead message
    #[arg(long, conflicts_with = "ids")]
    all: bool,
}

fn named(text: &str) -> std::result::Result<Target, &'static str> {
    text.parse().map_err(|_| "name a plugin and one of its queues, such as shop/webhooks")
}

impl Command {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        match self {
            Self::Stats(queue) => queue.stats(context).await,
            Self::Dead(dead) => dead.run(context).await,
            Self::Requeue(requeue) => requeue.run(context).await,
        }
    }
}

pub(super) const STATES: [&str; 4] = ["ready", "delayed", "leased", "dead"];

/// A table's cells under [`STATES`].
pub(super) fn counts(&QueueStats { ready, delayed, leased, dead, .. }: &QueueStats) -> [String; 4] {
    [ready, delayed, leased, dead].map(|count| indicatif::HumanCount(count).to_string())
}

impl Queue {
    async fn open(&self, context: &mut Context) -> Result<cubbydb::Queue<Json>> {
        let plugin = installed(&context.store().await?, &self.target.plugin).await?;
        Ok(plugin.queue(&self.target.collection)?)
    }

    async fn stats(self, context: &mut Context) -> Result {
        let stats = self.open(context).await?.stats().await?;
        if context.out.wants_json() {
            return context.out.json(&stats);
        }
        context.out.table(STATES, [counts(&stats)])
    }
}

impl Dead {
    async fn run(self, context: &mut Context) -> Result {
        let (queue, paging) = (self.queue.open(context).await?, &self.paging);
        let page = queue.dead(paging.limit().unwrap_or(PAGE), Some(paging.cursor())).await?;
        let out = &mut context.out;
        if out.wants_json() {
            return out.json(&page);
        }
        if page.items.is_empty() {
            return out.line("No messages are dead");
        }
        let row = |DeadLetter { id, body, attempt, error, .. }: &DeadLetter<Json>| {
            let error = error.clone().unwrap_or_default();
            [id.clone(), attempt.to_string(), error, documents::cell(body)]
        };
        out.table(["id", "attempts", "error", "body"], page.items.iter().map(row))?;
        if let Some(cursor) = page.cursor {
            messages::say(&format!("More follow: add --cursor {cursor}"));
        }
        Ok(())
    }
}

impl Requeue {
    async fn run(self, context: &mut Context) -> Result {
        let queue = self.queue.open(context).await?;
        let requeued =
            if self.all { requeue_all(&queue).await? } else { queue.requeue(&self.ids).await? };
        let sentence = format!("Requeued {requeued} in {}", self.queue.target);
        context.out.json_or(&json!({ "requeued": requeued }), &sentence)
    }
}
