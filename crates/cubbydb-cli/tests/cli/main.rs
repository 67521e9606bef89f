//! Drives the built `cubbydb` binary as its users do.

#![cfg(test)]

mod additions;
mod archive;
mod authors;
mod bridge;
#[cfg(unix)]
mod docs;
mod documents;
mod export;
mod export_csv;
mod find;
mod host;
mod import;
mod import_csv;
mod import_json;
mod kv;
mod locations;
mod options;
mod plugins;
mod queries;
mod queues;
mod round_trip;
mod run;
mod sandbox;
mod scans;
mod search;
mod secrets;
#[cfg(unix)]
mod serve;
mod setup;
#[cfg(unix)]
mod tail;
#[cfg(unix)]
mod terminal;
mod upkeep;
mod variables;
