//! Drives the built `cubbydb` binary as its users do.

#![cfg(test)]

mod bridge;
#[cfg(unix)]
mod docs;
mod documents;
mod export;
mod import;
mod options;
mod plugins;
mod queries;
mod sandbox;
#[cfg(unix)]
mod terminal;
