//! Plans and writes turned into statements. A user's text is only ever a bound parameter.

mod binder;
pub(crate) mod catalog;
mod dialect;
pub(crate) mod read;
mod sqlite;
mod table;
pub(crate) mod upkeep;
pub(crate) mod write;

use binder::Binder;
pub(crate) use dialect::Dialect;
pub(crate) use sqlite::SQLITE;
pub(crate) use table::{BuiltIndex, Table};
