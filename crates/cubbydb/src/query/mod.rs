//! Filters, updates, aggregates, order and cursors, and the plan that picks an index. Nothing here does I/O.

mod aggregate;
mod condition;
mod conditions;
mod cursor;
mod explain;
mod filter;
mod fit;
mod notation;
mod options;
mod plan;
#[cfg(feature = "operator")]
mod scan;
mod search;
mod seek;
mod sort_key;
mod update;

pub use aggregate::Aggregate;
pub(crate) use aggregate::{Measure, Summary};
pub(crate) use condition::Condition;
pub(crate) use conditions::Conditions;
pub(crate) use cursor::{Cursor, Cursors, Position, refuse_cursor};
pub use explain::Explanation;
pub use filter::{Field, Filter, Operand, field};
pub(crate) use notation::{integer, limit};
pub use options::Query;
pub(crate) use options::{DEFAULT_LIMIT, Direction, Order};
pub(crate) use plan::{Plan, ResolvedQuery};
#[cfg(feature = "operator")]
pub(crate) use scan::ScannedQuery;
pub(crate) use search::ResolvedSearch;
pub use search::Search;
pub(crate) use seek::Seek;
pub(crate) use sort_key::SortKey;
pub use update::Update;
pub(crate) use update::{Delta, Patch};
