//! The backends that the suite runs on. No other file of the suite names one.

use cubbydb::limits;
use rusqlite::OptionalExtension;
use tempfile::TempDir;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Backend {
    Memory,
    Sqlite,
}

impl Backend {
    pub(crate) const ALL: &[Self] = &[Self::Memory, Self::Sqlite];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Memory => "memory",
            Self::Sqlite => "sqlite",
        }
    }

    /// Whether its server is at hand. If not, its tests are reported as ignored.
    pub(crate) fn is_available(self) -> bool {
        match self {
            Self::Memory | Self::Sqlite => true,
        }
    }

    /// Whether a second store, another process or an operator can reach the same database.
    pub(crate) fn opens_twice(self) -> bool {
        !matches!(self, Self::Memory)
    }

    /// The bytes of JSON in the largest document that it stores under a short id.
    pub(crate) fn document_bytes(self) -> usize {
        match self {
            Self::Memory | Self::Sqlite => limits::DOCUMENT_BYTES,
        }
    }

    /// An empty database for one case.
    pub(crate) async fn create(self) -> Database {
        match self {
            Self::Memory => Database::Memory,
            Self::Sqlite => Database::Sqlite(TempDir::new().unwrap()),
        }
    }
}

pub(crate) enum Database {
    Memory,
    Sqlite(TempDir),
}

impl Database {
    pub(crate) fn url(&self) -> String {
        match self {
            Self::Memory => "memory:".to_owned(),
            Self::Sqlite(folder) => folder.path().join("test.db").to_str().unwrap().to_owned(),
        }
    }

    /// Runs one statement as an operator would. Gives the integer that it selects, if any.
    pub(crate) async fn sql(&self, statement: &str) -> Option<i64> {
        match self {
            Self::Memory => panic!("a case that runs SQL must be registered as shared"),
            Self::Sqlite(_) => {
                let connection = rusqlite::Connection::open(self.url()).unwrap();
                connection.query_row(statement, [], |row| row.get(0)).optional().unwrap()
            }
        }
    }
}
