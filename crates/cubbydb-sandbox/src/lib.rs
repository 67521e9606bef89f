#![doc = include_str!("../README.md")]

mod engine;
mod error;
mod options;
mod request;
mod sandbox;
mod script;

pub use error::{Error, ErrorKind, Result};
pub use options::{Level, Options};
pub use request::Request;
pub use sandbox::Sandbox;
pub use script::Script;
