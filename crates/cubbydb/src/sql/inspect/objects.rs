//! Tables, indexes, triggers and functions: as the catalog wants them, and as the engine has them.

use std::fmt;

use crate::backend::Row;
use crate::error::{Error, Result};
use crate::sql::catalog::{Change, PluginRecord};
use crate::sql::{Dialect, Table};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Table,
    Index,
    Trigger,
    Function,
}

impl Kind {
    fn named(word: &str) -> Option<Self> {
        let all = [Self::Table, Self::Index, Self::Trigger, Self::Function];
        all.into_iter().find(|kind| kind.to_string().eq_ignore_ascii_case(word))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Object {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    /// The table that it is or belongs to. A function has none.
    pub(crate) table: String,
    pub(crate) unique: bool,
    /// False for an index whose build did not finish, and for a trigger that is turned off.
    pub(crate) usable: bool,
    /// The statement that creates it, if known.
    pub(crate) sql: Option<String>,
}

impl Object {
    /// From a row with these fields in order.
    pub(crate) fn found(row: Row<'_>) -> Result<Self> {
        Ok(Self {
            kind: Kind::named(row.text(0)?)
                .ok_or_else(|| Error::corrupt("its schema is unreadable"))?,
            name: row.text(1)?.to_owned(),
            table: row.text(2)?.to_owned(),
            unique: row.integer(3)? != 0,
            usable: row.integer(4)? != 0,
            sql: row.text(5).ok().map(str::to_owned),
        })
    }

    /// What every store has besides its tables.
    pub(crate) fn of_store(dialect: &dyn Dialect) -> Vec<Self> {
        dialect.functions().into_iter().filter_map(Self::created_by).collect()
    }

    /// A table, and then all that belongs to it. They are read from the statements that create them,
    /// so that no second list has to be kept.
    pub(crate) fn of_table(dialect: &dyn Dialect, table: &Table) -> Vec<Self> {
        let mut record = PluginRecord::default();
        record.tables.insert(String::new(), table.clone());
        let change =
            Change { dialect, plugin: "", before: &record, after: &record, numbers: (0, 0) };
        let declared = change.indexes(&record).into_values().map(|index| index.create(""));
        let own = dialect.create_table(table).into_iter().map(|statement| statement.sql);
        let on_table = |object| Self { table: table.name(), ..object };
        own.chain(declared).filter_map(Self::created_by).map(on_table).collect()
    }

    fn created_by(sql: String) -> Option<Self> {
        let words = sql.split_once("CREATE ")?.1.split([' ', '(']);
        let mut words = words.filter(|word| !word.is_empty()).peekable();
        let unique = words.next_if_eq(&"UNIQUE").is_some();
        let (kind, name) = (Kind::named(words.next()?)?, words.next()?.to_owned());
        Some(Self { kind, name, table: String::new(), unique, usable: true, sql: Some(sql) })
    }

    /// The catalog number in the name of a collection's table or of a declared index.
    pub(crate) fn number(&self) -> Option<i64> {
        self.name.strip_prefix("cubby_")?.strip_prefix(['c', 'i', 'u'])?.parse().ok()
    }

    /// Whether this, as found, does the work of `wanted`, which has its name.
    pub(crate) fn serves_as(&self, wanted: &Self) -> bool {
        let same_text = match (self.kind, &self.sql, &wanted.sql) {
            (Kind::Index, Some(a), Some(b)) => a.split_whitespace().eq(b.split_whitespace()),
            _ => true,
        };
        same_text && (&self.table, self.unique) == (&wanted.table, wanted.unique)
    }
}
