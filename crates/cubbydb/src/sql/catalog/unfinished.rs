//! The mark on a store whose data has not all arrived: an entry of the catalog without collections.

use crate::backend::{Effort, Read, Statement};

/// No plugin can have this id.
pub(crate) const UNFINISHED: &str = "$unfinished";

pub(crate) fn mark() -> Statement {
    format!(
        "INSERT INTO cubby_plugins (id, installed, secret_settings) VALUES ('{UNFINISHED}', 0, '[]') \
         ON CONFLICT (id) DO NOTHING"
    )
    .into()
}

/// A row, if the store has the mark.
pub(crate) fn read() -> Read {
    let sql = format!("SELECT 1 FROM cubby_plugins WHERE id = '{UNFINISHED}'");
    Read::new(vec![sql.into()], Effort::Small)
}
