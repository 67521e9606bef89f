//! SQLite: one writer thread that commits in groups, and readers with connections of their own.

mod apart;
mod commits;
mod connection;
pub(crate) mod errors;
mod file;
mod readers;
#[cfg(feature = "archive")]
mod snapshot;
mod writer;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;

use readers::Readers;
#[cfg(feature = "archive")]
pub(crate) use snapshot::{Snapshot, is_database};
use writer::Writer;

use super::{Backend, Effort, Executor, Fault, Files, Read, Rows, Session, Statement, Written};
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
}

pub(crate) struct Sqlite {
    /// `None` in memory, where there is just the writer's connection.
    readers: Option<Arc<Readers>>,
    writer: Writer,
    /// How to open the same file again.
    again: Settings,
}

impl Sqlite {
    pub(crate) async fn open(settings: Settings) -> Result<Self, Fault> {
        blocking(move || {
            let (connection, path) = file::open(&settings)?;
            let writer = Writer::start(connection, settings.timeout)?;
            let again = Settings { path: path.clone(), create: false, ..settings.clone() };
            Ok(Self {
                again,
                readers: path.map(|path| Readers::new(path, settings.timeout)),
                writer,
            })
        })
        .await
    }
}

#[async_trait]
impl Executor for Sqlite {
    async fn read(&self, read: Read) -> Result<Rows, Fault> {
        match &self.readers {
            Some(readers) => readers.read(read).await,
            None => self.writer.read(read).await,
        }
    }

    async fn write(&self, statements: Vec<Statement>) -> Result<Written, Fault> {
        self.writer.write(statements).await
    }

    // On a connection of its own, a passive checkpoint waits for nobody and keeps nobody waiting.
    async fn catch_up(&self) -> Result<(), Fault> {
        if self.readers.is_some() {
            self.run_apart(vec!["PRAGMA wal_checkpoint(PASSIVE)".to_owned()]).await?;
        }
        Ok(())
    }
}

#[async_trait]
impl Backend for Sqlite {
    async fn begin(&self, limit: Option<Duration>) -> Result<Arc<dyn Session>, Fault> {
        Ok(Arc::new(self.writer.begin(limit).await?))
    }

    async fn run_apart(&self, statements: Vec<String>) -> Result<Rows, Fault> {
        if self.readers.is_some() {
            let settings = self.again.clone();
            return blocking(move || apart::run(&settings, statements)).await;
        }
        let mut rows = Rows::default();
        for sql in statements {
            rows = self.read(Read::new(vec![sql.into()], Effort::Large)).await?;
        }
        Ok(rows)
    }

    async fn files(&self) -> Result<Option<Files>, Fault> {
        Ok(apart::files(&self.again))
    }

    #[cfg(feature = "archive")]
    async fn snapshot(&self) -> Result<Option<Arc<dyn Executor>>, Fault> {
        Ok(Some(match &self.readers {
            Some(readers) => {
                let reader = Arc::clone(readers);
                Arc::new(Snapshot::of(move || reader.connection()).await?)
            }
            // A database in memory has no log, so only a transaction of the writer holds it still.
            None => Arc::new(self.writer.begin(None).await?),
        }))
    }

    async fn close(&self) -> Result<(), Fault> {
        // The writer goes last: the last connection to close folds the log into the file.
        if let Some(readers) = &self.readers {
            readers.close().await;
        }
        self.writer.close().await
    }
}
