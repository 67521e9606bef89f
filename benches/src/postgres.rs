//! The PostgreSQL server that `scripts/test` starts.

use std::time::UNIX_EPOCH;

use tokio_postgres::{Client, NoTls};

use crate::{Result, selected};

/// The URL of an empty schema, if `section` is selected and there is a server for it.
pub async fn schema_for(section: &str) -> Result<Option<String>> {
    if !selected(section) {
        return Ok(None);
    }
    let Ok(server) = std::env::var("CUBBYDB_TEST_POSTGRES") else {
        println!("\nNOT RUN: {section} needs a server. Run it through scripts/test.");
        return Ok(None);
    };
    let schema = format!("bench_{}", UNIX_EPOCH.elapsed()?.as_nanos());
    connect(&server).await?.batch_execute(&format!("CREATE SCHEMA {schema}")).await?;
    Ok(Some(format!("{server}?sslmode=disable&options=-csearch_path%3D{schema}")))
}

/// A connection for hand-written SQL.
pub async fn connect(url: &str) -> Result<Client> {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
    tokio::spawn(connection);
    Ok(client)
}

/// Leaves the schema's tables, ours and the baseline's, as autovacuum would a minute after a load.
pub async fn settle(client: &Client) -> Result {
    let tables =
        "SELECT string_agg(tablename, ', ') FROM pg_tables WHERE schemaname = current_schema()";
    let tables: String = client.query_one(tables, &[]).await?.get(0);
    Ok(client.batch_execute(&format!("VACUUM ANALYZE {tables}")).await?)
}
