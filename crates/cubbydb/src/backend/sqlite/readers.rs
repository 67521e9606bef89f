//! The connections that read. In WAL mode they never wait for a writer.

use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use rusqlite::Connection;
use tokio::sync::Semaphore;

use super::identity::Identity;
use super::turns::Turns;
use super::{Settings, brief, connection, file};
use crate::backend::{Fault, Read, Rows, closed};
use crate::blocking::blocking;

/// How many reads may run on blocking threads at once.
const LONG_READS: u32 = 16;

pub(super) struct Readers {
    files: Arc<Identity>,
    settings: Settings,
    writer: Arc<Turns>,
    /// `None` once closed.
    idle: Mutex<Option<Vec<Connection>>>,
    /// A burst of lookups that finds no idle connection opens one, and not one each.
    connecting: tokio::sync::Mutex<()>,
    long_reads: Arc<Semaphore>,
    /// Each long read holds this shared, so that a checkpoint can find a moment with none.
    snapshots: RwLock<()>,
}

impl Readers {
    pub(super) fn new(files: Arc<Identity>, settings: Settings, writer: Arc<Turns>) -> Arc<Self> {
        let long_reads = Arc::new(Semaphore::new(LONG_READS as usize));
        let (idle, (connecting, snapshots)) = (Mutex::new(Some(Vec::new())), Default::default());
        Arc::new(Self { files, settings, writer, idle, connecting, long_reads, snapshots })
    }

    pub(super) async fn read_briefly(self: &Arc<Self>, read: &Read) -> Option<Rows> {
        let mut connection = match self.take().ok()? {
            Some(connection) => connection,
            None => Box::pin(self.another()).await.ok()?,
        };
        let rows = brief::read(&mut connection, read);
        self.put_back(connection);
        rows
    }

    /// Reads on a blocking thread, for as long as it takes.
    pub(super) async fn read(self: &Arc<Self>, read: Read) -> Result<Rows, Fault> {
        let permit = Arc::clone(&self.long_reads).acquire_owned().await.map_err(|_| closed())?;
        let readers = Arc::clone(self);
        blocking(move || {
            let _permit = permit;
            if readers.writer.wal.claim_relief() {
                // Should a read take longer than this, the WAL grows and the others go on.
                let _no_others = readers.snapshots.try_write_for(readers.settings.patience / 2);
                readers.writer.checkpoint();
            }
            let _snapshot = readers.snapshots.read();
            let mut reader = readers.take()?.map_or_else(|| readers.connect(), Ok)?;
            let rows = connection::retry_while_busy(readers.settings.timeout, || {
                connection::in_snapshot(&mut reader, &read, |on| connection::read(on, &read))
            });
            readers.put_back(reader);
            Ok(rows?)
        })
        .await
    }

    pub(super) async fn close(&self) {
        let all_done = self.long_reads.acquire_many(LONG_READS).await;
        self.idle.lock().take();
        drop(all_done);
    }

    /// A reader's connection that is the caller's to keep.
    #[cfg(feature = "archive")]
    pub(super) fn connection(&self) -> Result<Connection, Fault> {
        let connection = self.take()?.map_or_else(|| self.connect(), Ok)?;
        connection.busy_timeout(self.settings.timeout)?;
        Ok(connection)
    }

    async fn another(self: &Arc<Self>) -> Result<Connection, Fault> {
        let (_alone, readers) = (self.connecting.lock().await, Arc::clone(self));
        match self.take()? {
            Some(connection) => Ok(connection),
            None => blocking(move || readers.connect()).await,
        }
    }

    fn take(&self) -> Result<Option<Connection>, Fault> {
        self.idle.lock().as_mut().map(Vec::pop).ok_or_else(closed)
    }

    fn put_back(&self, connection: Connection) {
        if let Some(idle) = self.idle.lock().as_mut() {
            idle.push(connection);
        }
    }

    fn connect(&self) -> Result<Connection, Fault> {
        self.files.check()?;
        let connection = Connection::open_with_flags(self.files.path(), file::FLAGS)?;
        connection.busy_timeout(self.settings.timeout)?;
        let connection = connection::configure(connection)?;
        // It may checkpoint. This also loads the schema, which no brief read should have to.
        file::set_durability(&connection, &self.settings)?;
        connection.execute_batch("PRAGMA query_only = ON; PRAGMA cache_size = -16384")?;
        connection.busy_timeout(std::time::Duration::ZERO)?;
        Ok(connection)
    }
}
