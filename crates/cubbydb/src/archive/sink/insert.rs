//! Puts batches of rows into tables, and finds the rows that a database refuses.

use crate::backend::{Fault, Statement};
use crate::database::Database;
use crate::error::{Error, ErrorKind, Result};
use crate::sql::Table;
use crate::sql::archive::{Moves, Placing, StoredRow};
use crate::table::Route;

/// How much SQLite takes in one transaction. Each commit writes most pages of the index on ids
/// again, and until then the WAL grows.
const TRANSACTION_BYTES: usize = 64 << 20;

/// Nothing that it was given is sure to be stored before [`commit`](Self::commit).
pub(crate) struct Loader<'a> {
    database: &'a Database,
    route: Route,
    bytes: usize,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(database: &'a Database) -> Self {
        Self { database, route: Route::Direct, bytes: 0 }
    }

    pub(super) async fn skip_to(&mut self, table: &Table, last: i64) -> Result<()> {
        match (Moves { dialect: self.database.dialect, table }).skip_to(last) {
            Some(statement) => Ok(self.write(table, statement).await?),
            None => Ok(()),
        }
    }

    /// Inserts rows in order. `refused` is told of each that the database will not take, and decides
    /// whether to go on.
    pub(crate) async fn insert(
        &mut self,
        table: &Table,
        rows: &[StoredRow],
        placing: Placing,
        mut refused: impl FnMut(&StoredRow, Error) -> Result<()>,
    ) -> Result<()> {
        let moves = Moves { dialect: self.database.dialect, table };
        let mut runs = moves.runs(rows);
        runs.reverse();
        while let Some(run) = runs.pop() {
            let Err(fault) = self.write(table, moves.insert(run, placing)).await else { continue };
            match (explained(fault, table), run) {
                (error, _) if !is_about_a_row(&error) => return Err(error),
                (error, [row]) => refused(row, error)?,
                // The database does not say which row it was.
                _ => {
                    let (first, second) = run.split_at(run.len() / 2);
                    runs.extend([second, first]);
                }
            }
        }
        self.bytes += rows.iter().map(StoredRow::listed_bytes).sum::<usize>();
        if self.bytes >= TRANSACTION_BYTES {
            self.commit().await?;
        }
        Ok(())
    }

    pub(crate) async fn commit(&mut self) -> Result<()> {
        self.bytes = 0;
        Ok(std::mem::replace(&mut self.route, Route::Direct).commit(self.database).await?)
    }

    async fn write(&mut self, table: &Table, statement: Statement) -> Result<(), Fault> {
        if self.route.is_direct() && self.database.dialect.engine().loads_in_transactions {
            self.route = Route::through(self.database.backend.begin(None).await?);
        }
        self.route.write(self.database, &[table.number], vec![statement]).await.map(drop)
    }
}

fn explained(fault: Fault, table: &Table) -> Error {
    match &fault {
        Fault::Duplicate(name) if let Some(index) = table.constraint(name) => {
            let message =
                format!("an earlier document has the same values in the {}", index.declared());
            Error::new(ErrorKind::UniqueViolation, message)
        }
        _ => fault.into(),
    }
}

/// SQLSTATE class 22 is for data that PostgreSQL cannot read.
fn is_about_a_row(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::UniqueViolation | ErrorKind::LimitExceeded)
        || error.sql_state().is_some_and(|state| state.starts_with("22"))
}
