//! The host's part of the catalog.

use super::KV;
use crate::backend::{Effort, Read, Statement};
use crate::sql::{Binder, Dialect, Table};

/// The namespace of the host's keys. No plugin can have this id.
pub(crate) const HOST: &str = "$host";

/// The table of the host's keys. Other tables are numbered from 1.
pub(crate) const HOST_TABLE: Table = Table { number: 0, indexes: Vec::new() };

/// The statements that give a new store the host's table.
pub(super) fn create(dialect: &dyn Dialect) -> Vec<String> {
    let number = HOST_TABLE.number;
    let entries = [
        format!("INSERT INTO cubby_plugins VALUES ('{HOST}', NULL, 0, '[]')"),
        format!("INSERT INTO cubby_collections VALUES ('{HOST}', '{KV}', {number}, 0, '[]')"),
    ];
    let table = dialect.create_table(&HOST_TABLE).into_iter().map(|statement| statement.sql);
    table.chain(entries).collect()
}

/// One row, with the name of the store's retention preset or null.
pub(crate) fn read_preset() -> Read {
    Read::new(vec!["SELECT retention_preset FROM cubby_store".to_owned().into()], Effort::Small)
}

pub(crate) fn write_preset(dialect: &dyn Dialect, name: &str) -> Statement {
    let mut binder = Binder::new(dialect);
    let sql = format!("UPDATE cubby_store SET retention_preset = {}", binder.text(name));
    binder.finish(sql)
}
