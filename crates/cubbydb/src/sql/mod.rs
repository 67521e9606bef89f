//! Plans and writes turned into statements. A user's text is only ever a bound parameter.

mod aggregate;
#[cfg(feature = "archive")]
pub(crate) mod archive;
mod binder;
pub(crate) mod built;
mod clashes;
mod conditions;
mod count;
mod dialect;
mod elements;
mod engine;
mod feed;
mod filtered;
pub(crate) mod index_bytes;
mod insert;
pub(crate) mod inspect;
pub(crate) mod objects;
pub(crate) mod page;
// It is only text, so it is always built, and no layer below it has to know of the feature.
#[cfg_attr(not(feature = "postgres"), allow(dead_code))]
mod postgres;
mod queue;
pub(crate) mod read;
#[cfg(feature = "operator")]
mod scan;
mod sqlite;
mod table;
#[cfg(feature = "operator")]
mod traces;
pub(crate) mod upkeep;
pub(crate) mod usage;
mod walk;
pub(crate) mod word_writes;
pub(crate) mod words;
pub(crate) mod write;

pub(crate) use binder::Binder;
pub(crate) use built::{BuiltFeed, BuiltIndex, BuiltSearch, By};
pub(crate) use dialect::Dialect;
use engine::Engine;
#[cfg(feature = "postgres")]
pub(crate) use postgres::PostgresDialect;
#[cfg(feature = "d1")]
pub(crate) use sqlite::D1;
pub(crate) use sqlite::SQLITE;
pub(crate) use table::Table;
