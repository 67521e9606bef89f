//! The commands, one file for each group.

mod aggregate;
mod backup;
mod bridge;
mod bulk;
mod completions;
mod console;
mod diff;
mod documents;
mod export;
mod extend;
mod find;
mod forget;
mod import;
mod keys;
mod kv;
mod migrate;
mod plugin;
mod query;
mod queue;
mod retention;
mod run;
mod search;
mod secret;
mod serve;
mod tail;
mod token;
mod triggerfish;
mod types;
mod upkeep;

use self::extend::Need;
use crate::context::Context;
use crate::failure::Result;
use crate::target::Target;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Install, list, remove and check plugins
    #[command(subcommand)]
    Plugin(plugin::Command),
    /// Print a document
    Get(documents::Address),
    /// Create or replace a document
    Put(documents::Put),
    /// Delete a document, or all that match
    Delete(bulk::Delete),
    /// Change fields of all the documents that match
    Update(bulk::Change),
    /// Print the documents that match, a page at a time
    Query(query::Shown),
    /// Count the documents that match
    Count(query::Matches),
    /// Count, sum and group the documents that match
    Aggregate(aggregate::Summary),
    /// Show which index serves a query
    Explain(query::Pages),
    /// Print the documents that have some words, best first
    Search(search::Search),
    /// Print a collection's changes as they happen
    Tail(tail::Tail),
    /// Add indexes, a search or a change feed of your own to a plugin's collection, or show them
    Extend(extend::Extend),
    /// Count a queue's messages, and list and requeue the dead ones
    #[command(subcommand)]
    Queue(queue::Command),
    /// Read and write a plugin's key-value store
    #[command(subcommand)]
    Kv(kv::Command),
    /// Print every document, pair, message and key of the host's that holds some text
    Find(find::Find),
    /// Delete every record that holds some text, and what the file keeps of it
    Erase(find::Erase),
    /// Store the records of a file, all or nothing
    Import(import::Import),
    /// Write the documents that match as lines of {id, data}, or as CSV
    Export(export::Export),
    /// Serve a plugin's storage, or the host's keys, as JSON-RPC on standard input and output
    Bridge(bridge::Bridge),
    /// Call a plugin's hook or route in the sandbox
    Run(run::Run),
    /// Serve the store over HTTP
    Serve(serve::Serve),
    /// Serve the web console, and print the link that logs in
    Console(console::Console),
    /// Create, list and revoke the server's tokens
    #[command(subcommand)]
    Token(token::Command),
    /// Read and write the host's own keys
    #[command(subcommand)]
    Keys(keys::Command),
    /// Remove the records that are too old, or see which those are
    #[command(subcommand)]
    Retention(retention::Command),
    /// Keep the passwords and keys that the configuration refers to
    #[command(subcommand)]
    Secret(secret::Command),
    /// Write a snapshot of the whole store to a file
    Backup(backup::Backup),
    /// Make the store hold what a backup does
    Restore(backup::Restore),
    /// Copy the whole store to another database
    Copy(backup::Copy),
    /// Bring in the data of EmDash or Triggerfish
    MigrateFrom(migrate::MigrateFrom),
    /// Write the data back to EmDash or Triggerfish
    #[command(subcommand)]
    MigrateTo(migrate::MigrateTo),
    /// Remove a host's old table, once its keys are in the store
    #[command(subcommand)]
    Retire(triggerfish::Retire),
    /// Count the records and bytes of each plugin, collection, queue and namespace
    Stats,
    /// Look for damage, and compare the catalog with the real tables and indexes
    Check,
    /// Give unused space back to the disk. Writers wait meanwhile
    Compact,
    /// Build every index, trigger and quota meter anew from the documents. Writers wait meanwhile
    Reindex,
    /// Tell the store that its host has given up encryption, its own rules or its provider
    Forget(forget::Forget),
    /// Print a shell's completion script
    Completions(completions::Completions),
}

impl Command {
    pub(crate) async fn run(self, context: &mut Context) -> Result {
        match (self.queried(), self.dispatch(context).await) {
            (Some((target, need)), Err(failure)) => {
                Err(extend::advise(failure, &target, need, context).await)
            }
            (_, done) => done,
        }
    }

    /// The collection whose indexes or feed the command needs.
    fn queried(&self) -> Option<(Target, Need)> {
        let matches = match self {
            Self::Query(query::Shown { pages, .. }) | Self::Explain(pages) => &pages.matches,
            Self::Delete(delete) => &delete.matches,
            Self::Update(change) => &change.matches,
            Self::Export(export) => &export.matches,
            Self::Count(matches) => matches,
            Self::Aggregate(summary) => &summary.matches,
            Self::Search(search) => &search.matches,
            Self::Tail(tail) => return Some((tail.target.clone(), Need::Feed)),
            _ => return None,
        };
        Some((matches.target.clone(), Need::Indexes))
    }

    async fn dispatch(self, context: &mut Context) -> Result {
        match self {
            Self::Plugin(command) => command.run(context).await,
            Self::Get(address) => address.get(context).await,
            Self::Put(put) => put.run(context).await,
            Self::Delete(delete) => delete.run(context).await,
            Self::Update(change) => change.run(context).await,
            Self::Query(shown) => shown.run(context).await,
            Self::Count(matches) => matches.count(context).await,
            Self::Aggregate(summary) => summary.run(context).await,
            Self::Explain(pages) => pages.explain(context).await,
            Self::Search(search) => search.run(context).await,
            Self::Tail(tail) => tail.run(context).await,
            Self::Queue(command) => command.run(context).await,
            Self::Kv(command) => command.run(context).await,
            Self::Find(find) => find.run(context).await,
            Self::Erase(erase) => erase.run(context).await,
            Self::Extend(extend) => extend.run(context).await,
            Self::Import(import) => import.run(context).await,
            Self::Export(export) => export.run(context).await,
            Self::Bridge(bridge) => bridge.run(context).await,
            Self::Run(run) => run.run(context).await,
            Self::Serve(serve) => serve.run(context).await,
            Self::Console(console) => console.run(context).await,
            Self::Token(command) => command.run(context).await,
            Self::Keys(command) => command.run(context).await,
            Self::Retention(command) => command.run(context).await,
            Self::Secret(command) => command.run(context).await,
            Self::Backup(backup) => backup.run(context).await,
            Self::Restore(restore) => restore.run(context).await,
            Self::Copy(copy) => copy.run(context).await,
            Self::MigrateFrom(migrate) => migrate.run(context).await,
            Self::MigrateTo(migrate) => migrate.run(context).await,
            Self::Retire(triggerfish::Retire::Triggerfish(table)) => table.retire(context).await,
            Self::Stats => upkeep::stats(context).await,
            Self::Check => upkeep::check(context).await,
            Self::Compact => upkeep::compact(context).await,
            Self::Reindex => upkeep::reindex(context).await,
            Self::Forget(forget) => forget.run(context).await,
            Self::Completions(completions) => completions.run(context),
        }
    }
}
