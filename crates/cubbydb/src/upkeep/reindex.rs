//! Makes each table's indexes, triggers and meter anew from its documents.

use std::sync::Arc;

use crate::backend::Statement;
use crate::catalog::{self, Owner, TableName, keys, meters};
use crate::database::Database;
use crate::error::{Error, Result};
use crate::sql::objects::{Kind, Object, Purpose};
use crate::sql::{Dialect, Table};
use crate::table::BoundTable;

/// Gives the number of tables.
pub(crate) async fn reindex(database: &Arc<Database>) -> Result<u64> {
    let mut count = 0;
    for (owner, name, table) in database.catalog(None).await?.tables() {
        let context = |error: Error| error.context(format_args!("cannot reindex {owner}/{name}"));
        count += u64::from(one(database, owner, name).await.map_err(context)?);
        BoundTable::new(database, owner, name, table.clone(), None).build_words().await;
    }
    Ok(count)
}

/// Gives false if the table has gone meanwhile.
async fn one(database: &Database, owner: &Owner, name: &TableName) -> Result<bool> {
    let backend = &database.backend;
    loop {
        let _no_loads = database.lock_catalog().await?;
        let catalog = database.catalog(Some(owner)).await?;
        let Some((.., table)) = catalog.tables().find(|found| found.1 == name) else {
            return Ok(false);
        };
        let is_metered = meters::metered(database).await?.contains(&table.number);
        let takes_keys = !keys::taken_by(database, &[table.number]).await?.is_empty();
        let mut statements = statements(database.dialect, table, takes_keys);
        if is_metered {
            statements.extend(meters::install(database, owner, table));
        }
        // With its loads kept out, a server needs no fence, and may take as long as the builds do.
        if backend.online_indexes().is_some() {
            backend.run_apart(statements.into_iter().map(|s| s.sql).collect()).await?;
            return Ok(true);
        }
        let fenced = [catalog::fence(catalog.next_number)].into_iter().chain(statements);
        if backend.change_schema(fenced.collect()).await?.is_ok() {
            return Ok(true);
        }
    }
}

fn statements(dialect: &dyn Dialect, table: &Table, takes_keys: bool) -> Vec<Statement> {
    let mut objects = table.objects(dialect);
    objects.retain(|object| match object.purpose {
        Purpose::Keys => takes_keys,
        Purpose::Side => true,
        purpose => purpose.follows_catalog() && object.kind != Kind::Table,
    });
    let drops = objects.iter().map(|object| object.drop(dialect));
    let made = objects.iter().flat_map(Object::statements).chain(table.fills(dialect, &objects));
    drops.chain([dialect.reindex(table)]).chain(made).map(Statement::from).collect()
}
