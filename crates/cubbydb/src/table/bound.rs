//! A collection as it was declared, bound to the table that holds it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::Route;
use crate::backend::{Effort, Fault, Read, Rows};
use crate::catalog::{Owner, TableName};
use crate::database::{Backlog, Database};
use crate::error::Result;
use crate::manifest::Declaration;
use crate::quota::Quota;
use crate::shares::Share;
use crate::sql::Table;
use crate::sql::read::Reads;

pub(crate) struct BoundTable {
    pub(crate) database: Arc<Database>,
    pub(crate) owner: Owner,
    pub(super) name: TableName,
    /// What calls are checked against and planned by. The table's own indexes may be a later load's.
    pub(crate) declaration: Declaration,
    pub(crate) table: Table,
    pub(super) quota: Option<Quota>,
    pub(super) share: Arc<Share>,
    /// Whether a write is to bring its documents' sort keys.
    pub(super) takes_keys: bool,
    /// Set once another load has dropped an index that this handle knew.
    indexes_changed: AtomicBool,
    /// The table as it was last seen, which changes when a side table proves to be gone.
    latest: Mutex<Arc<Table>>,
    pub(super) backlog: Option<Arc<Backlog>>,
}

impl BoundTable {
    pub(crate) fn new(
        database: &Arc<Database>,
        owner: &Owner,
        name: &TableName,
        table: Table,
        declared: Option<&Declaration>,
    ) -> Self {
        let takes_keys = database.takes_keys.lock().contains(&table.number);
        let backlog = || Arc::clone(database.backlogs.lock().entry(table.number).or_default());
        Self {
            backlog: (!table.searches.is_empty()).then(backlog),
            latest: Arc::new(table.clone()).into(),
            share: database.shares.of(owner.to_string()),
            takes_keys,
            database: Arc::clone(database),
            owner: owner.clone(),
            name: name.clone(),
            declaration: declared.cloned().unwrap_or_else(|| Declaration::new(name.as_str())),
            table,
            quota: owner.plugin_id().and_then(|id| database.host.quotas.get(id)).copied(),
            indexes_changed: false.into(),
        }
    }

    /// Makes its calls wait their turn behind the operator's others, and not behind the plugin's.
    #[cfg(feature = "operator")]
    pub(crate) fn of_operator(self) -> Self {
        Self { share: self.database.shares.of("$operator".to_owned()), ..self }
    }

    /// The same, but its searches write nothing: they merge no marks, and free no expired documents.
    #[cfg(feature = "operator")]
    pub(crate) fn without_upkeep(self) -> Self {
        Self { backlog: None, ..self }
    }

    /// The same table, for work that outlasts a call.
    pub(super) fn twin(&self) -> Self {
        Self::new(&self.database, &self.owner, &self.name, Table::clone(&self.latest()), None)
    }

    pub(super) fn latest(&self) -> Arc<Table> {
        Arc::clone(&self.latest.lock())
    }

    /// After a statement has missed a table. Gives whether that may be a side table which a later load has
    /// dropped, and which statements from now on do without.
    pub(super) async fn look_again(&self, route: &Route, known: &Table) -> bool {
        let Ok(mut record) = self.record(route).await else { return false };
        let now = record.tables.remove(&self.name);
        let Some(now) = now.filter(|now| now.number == known.number && now != known) else {
            return false;
        };
        *self.latest.lock() = Arc::new(now);
        true
    }

    /// Runs what `build` gives. Rows that have expired by `now` are absent; with `None`, all count.
    pub(super) async fn read(
        &self,
        route: &Route,
        now: Option<i64>,
        build: impl Fn(&Reads<'_>) -> Read,
    ) -> Result<Rows> {
        loop {
            let (dialect, table) = (self.database.dialect, &*self.latest());
            let reads = Reads { dialect, table, name_indexes: self.names_indexes(), now };
            match self.read_in_turn(route, build(&reads)).await {
                Ok(rows) => return Ok(rows),
                Err(Fault::MissingIndex) if reads.name_indexes => self.forget_indexes(),
                Err(Fault::MissingTable) if Box::pin(self.look_again(route, table)).await => {}
                Err(fault) => return Err(Box::pin(self.explain(route, fault)).await),
            }
        }
    }

    /// A transaction has a connection already, and needs no turn.
    async fn read_in_turn(&self, route: &Route, mut read: Read) -> Result<Rows, Fault> {
        let backend = &self.database.backend;
        if !route.is_direct() {
            return route.executor(&self.database).read(read).await;
        }
        match backend.read_briefly(&mut read).await {
            Some(rows) => Ok(rows),
            None if read.effort == Effort::Small => self.share.small(backend.read(read)).await,
            None => self.share.large_read(backend.read(read)).await,
        }
    }

    pub(super) fn names_indexes(&self) -> bool {
        !self.indexes_changed.load(Relaxed)
    }

    /// Makes later statements name no index.
    pub(super) fn forget_indexes(&self) {
        self.indexes_changed.store(true, Relaxed);
    }
}
