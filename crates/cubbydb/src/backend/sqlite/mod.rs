//! SQLite: one writer thread that commits in groups, and readers with connections of their own.

mod apart;
mod brief;
mod checkpoint;
mod commits;
mod connection;
pub(crate) mod errors;
mod file;
mod identity;
mod jobs;
mod listener;
mod memory;
mod readers;
pub(crate) mod sharing;
#[cfg(feature = "archive")]
mod snapshot;
mod transaction;
mod turns;
mod writer;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use parking_lot::Mutex;

use identity::Identity;
use memory::Aside;
use readers::Readers;
#[cfg(feature = "archive")]
pub(crate) use snapshot::{Snapshot, is_database};
use writer::Writer;

use super::{
    Backend, Capacity, Effort, Executor, Fault, Files, Listener, Read, Rows, Session, Statement,
    Written,
};
use crate::blocking::blocking;

#[derive(Debug, Clone)]
pub(crate) struct Settings {
    /// `None` keeps the database in memory.
    pub(crate) path: Option<PathBuf>,
    pub(crate) create: bool,
    /// Whether a commit waits for the disk.
    pub(crate) sync: bool,
    /// How long to wait for another process to finish writing.
    pub(crate) timeout: Duration,
    /// How long to wait for this one's other calls.
    pub(crate) patience: Duration,
}

/// For how long after a change of the schema another is expected.
const CHANGING: Duration = Duration::from_secs(1);
/// How long the writer thread may take to let go of its connection after it has answered.
const HANDOVER: Duration = Duration::from_millis(2);

/// Where the database is.
#[derive(Clone)]
enum Medium {
    File(Arc<Identity>),
    Memory(Arc<Aside>),
}

impl Medium {
    /// Whether a commit would still reach the database that the store's path names.
    fn check(&self) -> Result<(), Fault> {
        match self {
            Self::File(files) => Ok(files.check()?),
            Self::Memory(_) => Ok(()),
        }
    }

    fn files(&self) -> Option<&Arc<Identity>> {
        if let Self::File(files) = self { Some(files) } else { None }
    }

    fn aside(&self) -> Option<&Arc<Aside>> {
        if let Self::Memory(aside) = self { Some(aside) } else { None }
    }
}

pub(crate) struct Sqlite {
    /// `None` in memory, where there is just the writer's connection.
    readers: Option<Arc<Readers>>,
    writer: Writer,
    medium: Medium,
    settings: Settings,
    schema_changed: Mutex<Option<Instant>>,
    arrivals: brief::Arrivals,
}

impl Sqlite {
    pub(crate) async fn open(settings: Settings) -> Result<Self, Fault> {
        blocking(move || {
            let (connection, path) = file::open(&settings)?;
            let medium = match path {
                Some(path) => Medium::File(Arc::new(Identity::of(path))),
                None => Medium::Memory(Arc::default()),
            };
            let writer = Writer::start(connection, medium.clone(), &settings)?;
            let readers = medium.files().map(|files| {
                Readers::new(Arc::clone(files), settings.clone(), Arc::clone(&writer.turns))
            });
            let (schema_changed, arrivals) = Default::default();
            Ok(Self { readers, writer, medium, settings, schema_changed, arrivals })
        })
        .await
    }

    /// After a change, every other connection has to parse the whole schema again. So while one load
    /// follows another, brief reads use the writer's connection, if it is free within `patience`.
    async fn try_briefly(&self, read: &mut Read, patience: Duration) -> Option<Rows> {
        if read.effort == Effort::Large {
            return None;
        }
        // A loop of calls that never wait must still let other tasks run.
        tokio::task::coop::consume_budget().await;
        let Some(readers) = &self.readers else {
            return self.writer.read_briefly(read, Duration::ZERO);
        };
        let is_changing = self.schema_changed.lock().is_some_and(|at| at.elapsed() < CHANGING);
        if is_changing && let Some(rows) = self.writer.read_briefly(read, patience) {
            return Some(rows);
        }
        let rows = readers.read_briefly(read).await;
        read.effort = Effort::Large;
        rows
    }
}

#[async_trait]
impl Executor for Sqlite {
    async fn read(&self, mut read: Read) -> Result<Rows, Fault> {
        if let Some(rows) = self.try_briefly(&mut read, HANDOVER).await {
            return Ok(rows);
        }
        match &self.readers {
            Some(readers) => readers.read(read).await,
            None => self.writer.read(read).await,
        }
    }

    async fn write(&self, statements: Vec<Statement>) -> Result<Written, Fault> {
        self.writer.write(statements).await
    }

    // On a reader's connection, a passive checkpoint waits for nobody and keeps nobody waiting.
    async fn catch_up(&self) -> Result<(), Fault> {
        if let (Some(readers), Ok(())) = (&self.readers, self.medium.check()) {
            let checkpoint = "PRAGMA wal_checkpoint(PASSIVE)".to_owned();
            readers.read(Read::new(vec![checkpoint.into()], Effort::Large)).await?;
            self.writer.turns.wal.note_checkpoint();
        }
        Ok(())
    }
}

#[async_trait]
impl Backend for Sqlite {
    fn capacity(&self) -> Capacity {
        Capacity::of_sqlite()
    }

    async fn read_briefly(&self, read: &mut Read) -> Option<Rows> {
        self.try_briefly(read, Duration::ZERO).await
    }

    async fn write_small(&self, statements: Vec<Statement>) -> Result<Written, Fault> {
        let waits_for_disk = self.settings.sync && self.readers.is_some();
        if !waits_for_disk
            && self.arrivals.is_alone().await
            && let Some(written) = self.writer.write_briefly(&statements)
        {
            return written;
        }
        self.writer.write(statements).await
    }

    async fn change_schema(&self, statements: Vec<Statement>) -> Result<Written, Fault> {
        let written = self.writer.write(statements).await;
        *self.schema_changed.lock() = Some(Instant::now());
        written
    }

    async fn begin(&self, limit: Option<Duration>) -> Result<Arc<dyn Session>, Fault> {
        Ok(Arc::new(self.writer.begin(limit).await?))
    }

    async fn run_apart(&self, statements: Vec<String>) -> Result<Rows, Fault> {
        if let Some(files) = self.medium.files() {
            let (files, settings) = (Arc::clone(files), self.settings.clone());
            return blocking(move || apart::run(&files, &settings, statements)).await;
        }
        let mut rows = Rows::default();
        for sql in statements {
            rows = self.read(Read::new(vec![sql.into()], Effort::Large)).await?;
        }
        Ok(rows)
    }

    fn listen(&self) -> Box<dyn Listener> {
        let (writer, is_shared) = (Arc::downgrade(&self.writer.turns), self.readers.is_some());
        Box::new(listener::DataVersion { writer, is_shared, last: None })
    }

    async fn files(&self) -> Result<Option<Files>, Fault> {
        Ok(self.medium.files().map(|files| apart::files(files.path())))
    }

    #[cfg(feature = "archive")]
    async fn snapshot(&self) -> Result<Option<Arc<dyn Executor>>, Fault> {
        Ok(Some(Arc::new(match &self.readers {
            Some(readers) => {
                let reader = Arc::clone(readers);
                Snapshot::of(move || reader.connection()).await?
            }
            // A database in memory has no WAL, so only a copy holds it still and lets writers go on.
            None => {
                let copy = self.writer.copy().await?;
                Snapshot::of(move || Ok(copy)).await?
            }
        })))
    }

    async fn close(&self) -> Result<(), Fault> {
        // The writer goes last: the last connection to close folds the WAL into the file.
        if let Some(readers) = &self.readers {
            readers.close().await;
        }
        self.writer.close().await
    }
}
