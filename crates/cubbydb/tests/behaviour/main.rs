//! The behaviour suite: every case, on every backend, through the Rust API and through the bridge.
//!
//! A test is named `backend::transport::topic::case`, so `cargo test --test behaviour sqlite::bridge`
//! runs one column of the matrix.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod backends;
mod bench;
mod cases;
mod child;
mod client;
mod log;
mod matrix;
mod model;
mod pauses;
mod reader;
mod workloads;

use std::process::ExitCode;

fn main() -> ExitCode {
    if child::play_role() {
        return ExitCode::SUCCESS;
    }
    log::start();
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), matrix::trials()).exit_code()
}
