//! `backup`, `restore` and `copy`.

use std::path::PathBuf;

use cubbydb::archive::{self, Report, Transfer};

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::location::Location;
use crate::output::{messages, progress};
use crate::signal::stop_signal;

#[derive(clap::Args)]
pub(crate) struct Backup {
    /// The file to write, which is replaced only once the backup is whole
    file: PathBuf,
}

#[derive(clap::Args)]
pub(crate) struct Restore {
    /// The backup
    file: PathBuf,
    #[command(flatten)]
    choices: Choices,
}

#[derive(clap::Args)]
pub(crate) struct Copy {
    /// The database to copy to: a file's path or a URL
    #[arg(long, value_name = "URL")]
    to: String,
    #[command(flatten)]
    choices: Choices,
}

#[derive(clap::Args)]
struct Choices {
    /// Replace whatever the target holds
    #[arg(long)]
    replace: bool,
    /// Do not ask before replacing
    #[arg(long)]
    yes: bool,
    /// Move the host's keys alone, as to S3
    #[arg(long)]
    keys_only: bool,
}

impl Choices {
    fn transfer(&self, target: &Location) -> Result<Transfer> {
        if target.is_provider_only() && !self.keys_only {
            let failure = Failure::new("the target can hold the host's keys, and no plugin's data");
            return Err(failure.with_help("pass --keys-only to move just those"));
        }
        if self.replace && !self.yes {
            let what = if self.keys_only { "the host's keys" } else { "everything" };
            messages::confirm(&format!("replace {what} in the target"))?;
        }
        Ok(progress::transfer().replace(self.replace).keys_only(self.keys_only))
    }
}

impl Backup {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        if self.file.as_os_str() == "-" {
            return Err(Failure::Usage("a backup goes to a file, and not to standard output"));
        }
        let store = context.host_store(false).await?;
        let (stop, transfer) = (stop_signal()?, progress::transfer());
        // Dropping the backup deletes its partial file.
        let report = tokio::select! {
            report = archive::backup(&store, &self.file, &transfer) => report?,
            () = stop => return Err(Failure::new("the backup was stopped")),
        };
        drop(transfer);
        show(
            context,
            &report,
            &format!("Backed up {} records to {}", report.records, self.file.display()),
        )
    }
}

impl Restore {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        let checking = progress::spinner("Checking the backup");
        let backup = archive::Backup::open(&self.file).await?;
        drop(checking);
        let transfer = self.choices.transfer(&context.location)?;
        let report =
            archive::restore(&backup, &context.receiving_store().await?, &transfer).await?;
        drop(transfer);
        show(
            context,
            &report,
            &format!("Restored {} records from {}", report.records, report.taken_at),
        )
    }
}

impl Copy {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        let location = Location::of(&self.to);
        let mut transfer = self.choices.transfer(&location)?;
        // A provider has no plugins to put in the place of the target's.
        if context.location.is_provider_only() {
            transfer = transfer.keys_only(true);
        }
        let source = context.host_store(false).await?;
        let target = location.open_to_receive().await.map_err(|failure| failure.context("--to"))?;
        let report = archive::copy(&source, &target, &transfer).await;
        drop(transfer);
        let closed = target.close().await;
        let report = report.and_then(|report| closed.map(|()| report))?;
        show(context, &report, &format!("Copied {} records", report.records))
    }
}

fn show(context: &mut Context, report: &Report, sentence: &str) -> Result {
    report.warnings.iter().for_each(|warning| messages::say(&format!("warning: {warning}")));
    context.out.json_or(report, sentence)
}
