//! A SQLite file for one test, as a store and as another program see it.

use std::path::PathBuf;

use cubbydb::{Collection, Manifest, Result, Store};
use rusqlite::Connection;
use tempfile::TempDir;

pub(crate) struct File {
    pub(crate) folder: TempDir,
    pub(crate) path: PathBuf,
}

impl File {
    pub(crate) fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self { path: folder.path().join("app.db"), folder }
    }

    pub(crate) fn url(&self) -> &str {
        self.path.to_str().unwrap()
    }

    /// Opens it with these URL settings, and loads a collection in which `u` is unique.
    pub(crate) async fn open(&self, settings: &str) -> Result<(Store, Collection)> {
        let store = Store::open(&format!("{}{settings}", self.url())).await?;
        let manifest = Manifest::builder("app").collection("docs", |c| c.unique(["u"])).build()?;
        let docs = store.load(manifest).await?.collection("docs")?;
        Ok((store, docs))
    }

    /// Another program's connection, after it has run this SQL. `{docs}` is the collection's table.
    pub(crate) fn run(&self, sql: &str) -> Connection {
        let connection = Connection::open(&self.path).unwrap();
        let find = "SELECT 'cubby_c' || number FROM cubby_collections WHERE name = 'docs'";
        let table: String = connection.query_row(find, [], |row| row.get(0)).unwrap_or_default();
        connection.execute_batch(&sql.replace("{docs}", &table)).unwrap();
        connection
    }
}
