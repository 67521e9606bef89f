//! What an operator asks of a store.

use super::Store;
use crate::error::Result;
use crate::plugin::QueueStats;
use crate::upkeep::{self, Check, Compaction, Stats};

impl Store {
    /// Counts the records and bytes of each plugin, collection and namespace, and measures the
    /// database. It reads in short steps, so beside writers it is not a snapshot.
    pub async fn stats(&self) -> Result<Stats> {
        upkeep::stats(&self.0).await
    }

    /// The messages of all queues together. It is for the server's metrics, which name no plugin.
    #[doc(hidden)]
    pub async fn queue_totals(&self) -> Result<QueueStats> {
        upkeep::queue_totals(&self.0).await
    }

    /// Runs the engine's own integrity check, compares the catalog with the real tables and indexes,
    /// and reads every record. It changes nothing, and writers keep going.
    ///
    /// What it finds is in the result. An error means that the check could not be made.
    pub async fn check(&self) -> Result<Check> {
        upkeep::check(&self.0).await
    }

    /// Makes every index, trigger and quota meter anew from the documents, which stay as they are.
    /// Gives the number of tables. Calls wait for each table in turn, as they do for a compaction.
    pub async fn reindex(&self) -> Result<u64> {
        upkeep::reindex(&self.0).await
    }

    /// Rewrites the database without its unused space. Records, revisions and cursors stay as they are.
    ///
    /// Meanwhile SQLite's writers wait, and on PostgreSQL so do all calls on the table in turn.
    pub async fn compact(&self) -> Result<Compaction> {
        upkeep::compact(&self.0).await
    }
}
