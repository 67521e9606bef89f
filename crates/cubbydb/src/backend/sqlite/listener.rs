//! SQLite tells no one of a commit, but counts those of other connections in shared memory.

use std::sync::Weak;
use std::time::Duration;

use async_trait::async_trait;

use super::turns::Turns;
use crate::backend::{Heard, Listener};
use crate::timer::sleep;

const INTERVAL: Duration = Duration::from_millis(20);

pub(super) struct DataVersion {
    /// The writer's connection is the one for which only other processes' commits count.
    pub(super) writer: Weak<Turns>,
    pub(super) last: Option<i64>,
}

#[async_trait]
impl Listener for DataVersion {
    async fn next(&mut self) -> Heard {
        sleep(INTERVAL).await;
        let version = self.writer.upgrade().and_then(|turns| {
            let state = turns.take(Duration::ZERO)?;
            let mut pragma = state.commits.connection.prepare_cached("PRAGMA data_version").ok()?;
            pragma.query_row([], |row| row.get(0)).ok()
        });
        // While the writer is busy there is no telling.
        match std::mem::replace(&mut self.last, version) {
            Some(last) if Some(last) == version => Heard::Nothing,
            _ => Heard::Perhaps,
        }
    }
}
