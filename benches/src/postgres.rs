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
