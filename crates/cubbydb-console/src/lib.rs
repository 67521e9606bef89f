#![doc = include_str!("../README.md")]

mod assets;
mod body;
mod calls;
mod cells;
mod console;
mod downloads;
mod guard;
mod options;
mod reply;
mod routes;
mod serve;

pub use body::Body;
pub use console::Console;
pub use options::Options;
