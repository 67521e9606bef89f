//! Plans and writes turned into statements. A user's text is only ever a bound parameter.

mod aggregate;
#[cfg(feature = "archive")]
pub(crate) mod archive;
mod binder;
pub(crate) mod catalog;
mod dialect;
mod insert;
pub(crate) mod inspect;
pub(crate) mod page;
#[cfg(feature = "postgres")]
mod postgres;
pub(crate) mod read;
mod sqlite;
mod table;
pub(crate) mod upkeep;
pub(crate) mod usage;
pub(crate) mod write;

use binder::Binder;
pub(crate) use dialect::Dialect;
#[cfg(feature = "postgres")]
pub(crate) use postgres::PostgresDialect;
#[cfg(feature = "d1")]
pub(crate) use sqlite::D1;
pub(crate) use sqlite::SQLITE;
pub(crate) use table::{BuiltIndex, Table};
