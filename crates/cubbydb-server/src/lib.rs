#![doc = include_str!("../README.md")]

mod access;
mod budget;
mod listener;
mod long_poll;
mod metrics;
mod options;
mod places;
mod queue_totals;
mod refusal;
mod routes;
mod server;
mod tokens;

pub use options::Options;
pub use server::Server;
pub use tokens::{Scope, TokenInfo, Tokens};
