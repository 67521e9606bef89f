//! An import on D1, which keeps no transaction open: its writes are gathered into one batch.

use async_trait::async_trait;
use parking_lot::Mutex;

use super::{D1, request};
use crate::backend::{Executor, Fault, Read, Rows, Session, Statement, Written};

pub(super) struct Gathered {
    d1: D1,
    statements: Mutex<Vec<Statement>>,
}

impl Gathered {
    pub(super) fn new(d1: D1) -> Self {
        Self { d1, statements: Mutex::default() }
    }
}

#[async_trait]
impl Executor for Gathered {
    async fn read(&self, read: Read) -> Result<Rows, Fault> {
        self.d1.read(read).await
    }

    async fn write(&self, statements: Vec<Statement>) -> Result<Written, Fault> {
        request::body(&statements)?;
        let mut gathered = self.statements.lock();
        request::check_total(gathered.iter().chain(&statements).map(request::size).sum())?;
        gathered.extend(statements);
        Ok(Ok(Vec::new()))
    }
}

#[async_trait]
impl Session for Gathered {
    async fn commit(&self) -> Result<(), Fault> {
        let statements = std::mem::take(&mut *self.statements.lock());
        self.d1.write(statements).await.map(drop)
    }
}
