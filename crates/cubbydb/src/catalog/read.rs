//! Reads the catalog, and refuses what this release does not understand of it.

use std::collections::BTreeMap;

use semver::Version;
use serde_json::error::Category;

use super::{Owner, PluginRecord, TableName, migrations};
use crate::backend::{Effort, Executor, Read, Row, Rows};
use crate::database::Database;
use crate::error::{Error, Result};
use crate::sql::{Binder, Dialect, Table};

/// Some owners' records, read at one moment.
#[derive(Clone)]
pub(crate) struct Catalog {
    /// The next number for a table or an index. Every change to the catalog raises it.
    pub(crate) next_number: i64,
    pub(crate) owners: BTreeMap<Owner, PluginRecord>,
}

impl Database {
    /// One owner's record, or all of them.
    pub(crate) async fn catalog(&self, only: Option<&Owner>) -> Result<Catalog> {
        Catalog::read(&*self.backend, self.dialect, only).await
    }

    pub(crate) async fn record(&self, owner: &Owner) -> Result<Option<PluginRecord>> {
        Ok(self.catalog(Some(owner)).await?.owners.remove(owner))
    }
}

impl Catalog {
    /// Each read checks the format, since a newer release may have raised it under this process.
    pub(crate) async fn read(
        executor: &dyn Executor,
        dialect: &dyn Dialect,
        only: Option<&Owner>,
    ) -> Result<Self> {
        let mut binder = Binder::new(dialect);
        let which =
            only.map_or("true".to_owned(), |id| format!("p.id = {}", binder.text(id.to_string())));
        let key_columns =
            dialect.stored_keys().map_or("NULL".to_owned(), |keys| keys.columns_of("c.number"));
        let sql = format!(
            "SELECT s.next_number, p.id, p.version, p.installed, p.secret_settings, \
             c.name, c.number, c.declared, c.indexes, s.format, {key_columns} AS key_columns \
             FROM cubby_store AS s LEFT JOIN cubby_plugins AS p ON {which} \
             LEFT JOIN cubby_collections AS c ON c.plugin = p.id"
        );
        let rows = match executor.read(Read::new(vec![binder.finish(sql)], Effort::Unknown)).await {
            Ok(rows) => rows,
            Err(fault) => return Err(migrations::blame_format(executor, dialect, fault).await),
        };
        migrations::check_known(dialect, rows.only()?.integer(9)?)?;
        Self::from_rows(&rows, dialect)
    }

    /// Every table, with its owner and its name.
    pub(crate) fn tables(&self) -> impl Iterator<Item = (&Owner, &TableName, &Table)> {
        self.owners.iter().flat_map(|(owner, record)| {
            record.tables.iter().map(move |(name, table)| (owner, name, table))
        })
    }

    fn from_rows(rows: &Rows, dialect: &dyn Dialect) -> Result<Self> {
        let mut owners = BTreeMap::<Owner, PluginRecord>::new();
        for row in rows.iter().filter(|row| !row.is_null(1)) {
            let record = owners.entry(row.text(1)?.parse()?).or_default();
            if !row.is_null(2) {
                record.version = Some(Version::parse(row.text(2)?).map_err(|_| unreadable())?);
            }
            record.installed = row.integer(3)? != 0;
            record.secret_settings = from_json(row, 4)?;
            if row.is_null(5) {
                continue;
            }
            let name: TableName = row.text(5)?.parse()?;
            if row.integer(7)? != 0 {
                record.declared.insert(name.clone());
            }
            let columns = row.text(10).unwrap_or_default().split(' ');
            let key_columns =
                columns.filter_map(|name| dialect.stored_keys()?.term_in(name)).collect();
            let table = Table { key_columns, ..Table::bare(row.integer(6)?) }
                .with_built(from_json(row, 8)?);
            record.tables.insert(name, table);
        }
        Ok(Self { next_number: rows.only()?.integer(0)?, owners })
    }
}

/// A member that were passed over here would be erased by the next change.
fn from_json<T: serde::de::DeserializeOwned>(row: Row<'_>, column: usize) -> Result<T> {
    serde_json::from_str(row.text(column)?).map_err(|cause| match cause.classify() {
        Category::Data => {
            Error::too_new("an entry of the catalog says more than this release knows")
        }
        _ => unreadable(),
    })
}

fn unreadable() -> Error {
    Error::corrupt("an entry of the catalog cannot be read")
}
