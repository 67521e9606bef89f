//! Calls by id on one table, shared by collections and the key-value store.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::de::{DeserializeOwned, IgnoredAny};

use super::Versioned;
use crate::backend::{Executor, Fault, Read, Rows};
use crate::database::Database;
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::json::Document;
use crate::key::{Key, Revision};
use crate::limits;
use crate::manifest::Declaration;
use crate::sql::Table;
use crate::sql::catalog::Catalog;
use crate::sql::read::Reads;
use crate::sql::write::Writes;
use crate::write::Step;

/// A collection as it was declared, and where its documents are.
pub(super) struct Place {
    pub(super) database: Arc<Database>,
    pub(super) plugin: String,
    pub(super) declaration: Declaration,
    pub(super) table: Table,
    /// Set once another load has dropped an index that this handle knew.
    indexes_changed: AtomicBool,
}

impl Place {
    pub(super) fn new(
        database: Arc<Database>,
        plugin: &str,
        declaration: Declaration,
        table: Table,
    ) -> Self {
        Self {
            database,
            plugin: plugin.to_owned(),
            declaration,
            table,
            indexes_changed: false.into(),
        }
    }
}

#[derive(Clone)]
pub(super) struct Records {
    pub(super) place: Arc<Place>,
    pub(super) executor: Arc<dyn Executor>,
}

impl Records {
    pub(super) async fn get<T: DeserializeOwned>(&self, id: &str) -> Result<Option<T>> {
        self.get_as(id, |text| decode(id, text)).await
    }

    /// What `parse` makes of a document's text.
    pub(super) async fn get_as<T>(
        &self,
        id: &str,
        parse: impl Fn(&str) -> Result<T>,
    ) -> Result<Option<T>> {
        let key = Key::new(id)?;
        let rows = self.read(|reads| reads.one("data", &key)).await?;
        rows.first().map(|row| parse(row.text(0)?)).transpose()
    }

    pub(super) async fn get_versioned<T: DeserializeOwned>(
        &self,
        id: &str,
    ) -> Result<Option<Versioned<T>>> {
        self.get_versioned_as(id, |text| decode(id, text)).await
    }

    pub(super) async fn get_versioned_as<T>(
        &self,
        id: &str,
        parse: impl Fn(&str) -> Result<T>,
    ) -> Result<Option<Versioned<T>>> {
        let key = Key::versioned(id)?;
        let rows = self.read(|reads| reads.one("data, revision", &key)).await?;
        let Some(row) = rows.first() else { return Ok(None) };
        Ok(Some(Versioned { value: parse(row.text(0)?)?, revision: row.text(1)?.parse()? }))
    }

    pub(super) async fn put(&self, id: &str, document: Document) -> Result<()> {
        self.apply(&Step::Put(vec![(Key::new(id)?, document)])).await.map(drop)
    }

    /// Gives how many documents were removed.
    pub(super) async fn delete(&self, keys: Vec<Key>) -> Result<u64> {
        let results = self.apply(&Step::Delete(keys)).await?.unwrap_or_default();
        Ok(results.iter().map(|rows| rows.len() as u64).sum())
    }

    pub(super) async fn compare_and_set(
        &self,
        id: &str,
        expected: Option<&Revision>,
        document: Document,
    ) -> Result<Option<Revision>> {
        let key = Key::versioned(id)?;
        let bytes = document.as_str().len();
        limits::check(bytes, limits::COMPARE_AND_SET_BYTES, "bytes of JSON in a compare-and-set")?;
        let rows =
            self.apply_if(&Step::PutIf { key, expected: expected.cloned(), document }).await?;
        rows.map(|rows| rows.only()?.text(0)?.parse()).transpose()
    }

    pub(super) async fn compare_and_delete(&self, id: &str, expected: &Revision) -> Result<bool> {
        let step = Step::DeleteIf { key: Key::versioned(id)?, expected: expected.clone() };
        Ok(self.apply_if(&step).await?.is_some())
    }

    pub(super) async fn read(&self, build: impl Fn(&Reads<'_>) -> Read) -> Result<Rows> {
        let Place { database, table, indexes_changed, .. } = &*self.place;
        loop {
            let name_indexes = !indexes_changed.load(Relaxed);
            let read = build(&Reads { dialect: database.dialect, table, name_indexes });
            match self.executor.read(read).await {
                Ok(rows) => return Ok(rows),
                Err(Fault::MissingIndex) if name_indexes => indexes_changed.store(true, Relaxed),
                Err(fault) => return Err(Box::pin(self.explain(fault)).await),
            }
        }
    }

    /// Applies a step that has a condition, and gives its row if that held.
    pub(super) async fn apply_if(&self, step: &Step) -> Result<Option<Rows>> {
        Ok(self.apply(step).await?.and_then(|mut results| results.pop()))
    }

    pub(super) async fn apply(&self, step: &Step) -> Result<Option<Vec<Rows>>> {
        let Place { database, table, .. } = &*self.place;
        let statements =
            Writes { dialect: database.dialect, table, now: database.now() }.statements(step);
        match self.executor.write(statements).await {
            Ok(written) => Ok(written),
            Err(fault) => Err(Box::pin(self.explain(fault)).await),
        }
    }

    /// Refuses `what` inside a transaction, where it would wait for that transaction to end.
    pub(super) fn check_standalone(&self, what: &str) -> Result<()> {
        if std::ptr::addr_eq(Arc::as_ptr(&self.executor), Arc::as_ptr(&self.place.database.backend))
        {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Unsupported, format!("{what} cannot start inside a transaction")))
    }

    /// An import may hold the only connection, and a transaction that failed has given its own up.
    async fn catalog(&self) -> Result<Catalog> {
        let Place { database, plugin, .. } = &*self.place;
        match Catalog::read(&*self.executor, database.dialect, Some(plugin)).await {
            Err(_) => database.catalog(Some(plugin)).await,
            catalog => catalog,
        }
    }

    /// Puts a fault in the plugin's terms.
    pub(super) async fn explain(&self, fault: Fault) -> Error {
        let Place { plugin, declaration, table, .. } = &*self.place;
        if !matches!(fault, Fault::Duplicate(_) | Fault::MissingTable) {
            return fault.into();
        }
        // A later load may have added the index, or a purge dropped the table.
        let current = match &fault {
            Fault::Duplicate(name) if table.constraint(name).is_some() => Some(table.clone()),
            _ => match self.catalog().await {
                Ok(mut catalog) => catalog
                    .plugins
                    .remove(plugin)
                    .and_then(|mut p| p.tables.remove(&declaration.name)),
                Err(_) => return fault.into(),
            },
        };
        match (&fault, current.as_ref().filter(|current| current.number == table.number)) {
            (_, None) => {
                let message = format!("the plugin \"{plugin}\" has been purged");
                Error::new(ErrorKind::AccessDenied, message).with_suggestion("load it again")
            }
            (Fault::Duplicate(name), Some(table)) if let Some(index) = table.constraint(name) => {
                let fields = index.declared().field_list();
                let message = format!(
                    "unique constraint failed: another document in \"{}\" has the same {fields}",
                    declaration.name
                );
                Error::new(ErrorKind::UniqueViolation, message).with_field(fields)
            }
            _ => fault.into(),
        }
    }
}

/// A stored document as the caller's type.
pub(super) fn decode<T: DeserializeOwned>(id: &str, text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|cause| match serde_json::from_str::<IgnoredAny>(text) {
        Ok(_) => Error::invalid(format!(
            "the document {} does not fit the type asked for: {cause}",
            Quoted(id)
        )),
        Err(_) => Error::corrupt(format_args!("the document {} is not valid JSON", Quoted(id))),
    })
}
