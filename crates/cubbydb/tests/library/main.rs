//! What is the same on every backend because it touches none, and what only a SQLite file has.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod huge_replies;
mod import;
mod layers;
mod manifest_files;
mod manifest_queues;
mod manifest_rules;
mod sqlite_damage;
mod sqlite_file;
mod sqlite_idle;
mod sqlite_memory;
#[cfg(unix)]
mod sqlite_moved;
mod sqlite_opening;
mod sqlite_turns;
mod sqlite_writers;
mod stored_words;
mod term_spellings;
mod typed;
mod version_bumps;
