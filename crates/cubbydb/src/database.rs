//! An open database: a backend, the dialect that it speaks, and its catalog.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::backend::Backend;
use crate::error::Result;
use crate::sql::Dialect;
use crate::sql::catalog::Catalog;

/// What a store and all of its handles share.
pub(crate) struct Database {
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) dialect: &'static dyn Dialect,
    /// The tables that have had their one warning about a `limit` that is too high.
    pub(crate) warned: Mutex<HashSet<i64>>,
}

impl Database {
    pub(crate) fn new(backend: Arc<dyn Backend>, dialect: &'static dyn Dialect) -> Self {
        Self { backend, dialect, warned: Mutex::default() }
    }

    /// One plugin's record, or all of them.
    pub(crate) async fn catalog(&self, plugin: Option<&str>) -> Result<Catalog> {
        Catalog::read(&*self.backend, self.dialect, plugin).await
    }
}
