//! The `cubbydb` command.

mod commands;
mod context;
mod failure;
mod input;
mod location;
mod output;
mod signal;
mod target;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::location::Location;
use crate::output::{Output, messages, report};

/// Indexed JSON collections and key-value storage for plugins
#[derive(Parser)]
#[command(name = "cubbydb", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Global options")]
    location: Location,
    /// Print JSON on a terminal too
    #[arg(long, global = true)]
    json: bool,
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(usage) => return report::usage(&usage),
    };
    messages::show_warnings();
    match run(cli) {
        Ok(()) | Err(Failure::ClosedPipe) => ExitCode::SUCCESS,
        Err(Failure::Usage(message)) => {
            report::usage(&clap::Error::raw(clap::error::ErrorKind::TooManyValues, message))
        }
        Err(Failure::Problem(problem)) => {
            report::problem(&problem);
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> Result {
    // Commands block this thread on files and pipes, so the store's tasks get threads of their own.
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build();
    runtime.map_err(|cause| Failure::io("start", &cause))?.block_on(async {
        let mut context = Context::new(cli.location, Output::new(cli.json));
        let done = cli.command.run(&mut context).await;
        let finished = context.finish().await;
        done.and(finished)
    })
}
