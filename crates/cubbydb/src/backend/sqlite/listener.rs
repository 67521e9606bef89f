//! SQLite tells no one of a commit, but counts those of other connections in shared memory.
//!
//! The store's own changes count too. A write whose caller has gone is signalled at that moment, which
//! may be before it commits.

use std::sync::Weak;
use std::time::Duration;

use async_trait::async_trait;

use super::turns::Turns;
use crate::backend::{Heard, Listener};
use crate::timer::sleep;

const INTERVAL: Duration = Duration::from_millis(30);

pub(super) struct DataVersion {
    pub(super) writer: Weak<Turns>,
    /// Whether other processes can reach the database.
    pub(super) is_shared: bool,
    /// The counts of other processes' commits, and of the rows that the writer has changed.
    pub(super) last: Option<(i64, u64)>,
}

#[async_trait]
impl Listener for DataVersion {
    async fn next(&mut self) -> Heard {
        sleep(INTERVAL).await;
        let version = self.writer.upgrade().and_then(|turns| {
            let state = turns.take(Duration::ZERO)?;
            let connection = &state.commits.connection;
            let mut pragma = connection.prepare_cached("PRAGMA data_version").ok()?;
            Some((pragma.query_row([], |row| row.get(0)).ok()?, connection.total_changes()))
        });
        // In memory, a probe beside a long transaction would have the database copied.
        if version.is_none() && !self.is_shared {
            return Heard::Nothing;
        }
        // While the writer is busy there is no telling.
        match std::mem::replace(&mut self.last, version) {
            Some(last) if Some(last) == version => Heard::Nothing,
            _ => Heard::Perhaps,
        }
    }
}
