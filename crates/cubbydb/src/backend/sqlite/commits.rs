//! The writer thread. It commits whatever is waiting in one transaction, so that many callers share
//! one sync of the disk, and it answers none of them before that sync.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use rusqlite::Connection;
use tokio::sync::oneshot;

use super::connection::{self, command, roll_back};
use super::errors;
use crate::backend::{Fault, Read, Rows, Statement, Written, closed};

/// The most calls in one transaction, which bounds how long the first of them waits.
const GROUP: usize = 256;

pub(super) type Reply<T> = oneshot::Sender<Result<T, Fault>>;

pub(super) enum Job {
    Read(Read, Reply<Rows>),
    Write(Write),
    /// Starts a transaction, and serves this other queue alone until that ends.
    Begin(Receiver<Job>, Reply<()>),
    /// Closes the database or, on a transaction's queue, commits.
    Finish(Reply<()>),
}

pub(super) struct Write {
    pub(super) statements: Vec<Statement>,
    pub(super) reply: Reply<Written>,
}

/// A caller that has stopped listening needs no answer.
fn answer<T>(reply: Reply<T>, result: Result<T, Fault>) {
    let _ = reply.send(result);
}

pub(super) struct Commits {
    connection: Connection,
    timeout: Duration,
}

impl Commits {
    pub(super) fn new(connection: Connection, timeout: Duration) -> rusqlite::Result<Self> {
        // `begin` does the waiting for other processes.
        connection.busy_timeout(Duration::ZERO)?;
        // The pages that a savepoint may have to restore stay in memory, not in a temporary file.
        connection.execute_batch("PRAGMA temp_store = MEMORY")?;
        Ok(Self { connection, timeout })
    }

    pub(super) fn serve(self, jobs: &Receiver<Job>) {
        let mut next = None;
        while let Some(job) = next.take().or_else(|| jobs.recv().ok()) {
            match job {
                Job::Read(read, reply) => answer(reply, self.read(&read)),
                Job::Write(write) => {
                    let mut group = vec![write];
                    while group.len() < GROUP && next.is_none() {
                        match jobs.try_recv() {
                            Ok(Job::Write(write)) => group.push(write),
                            Ok(other) => next = Some(other),
                            Err(_) => break,
                        }
                    }
                    self.commit_group(group);
                }
                Job::Begin(jobs, reply) => self.serve_transaction(&jobs, reply),
                Job::Finish(reply) => {
                    return answer(
                        reply,
                        self.connection.close().map_err(|(_, cause)| cause.into()),
                    );
                }
            }
        }
    }

    fn commit_group(&self, group: Vec<Write>) {
        if let Err(fault) = self.begin() {
            return group.into_iter().for_each(|write| answer(write.reply, Err(fault.clone())));
        }
        let mut results = Vec::with_capacity(group.len());
        for write in &group {
            results.push(self.apply(&write.statements));
            if self.connection.is_autocommit() {
                break;
            }
        }
        let committed = match results.last() {
            // An error such as a full disk has made SQLite roll back the whole transaction.
            Some(Err(fault)) if self.connection.is_autocommit() => Err(fault.clone()),
            _ => self.commit(),
        };
        match committed {
            Ok(()) => group
                .into_iter()
                .zip(results)
                .for_each(|(write, result)| answer(write.reply, result)),
            // One caller's failure must not be another's, so each gets a transaction of its own.
            Err(fault) if group.len() > 1 && !fault.is_in_doubt() => {
                group.into_iter().for_each(|write| self.commit_group(vec![write]));
            }
            Err(fault) => {
                group.into_iter().for_each(|write| answer(write.reply, Err(fault.clone())))
            }
        }
    }

    fn serve_transaction(&self, jobs: &Receiver<Job>, started: Reply<()>) {
        answer(started, self.begin());
        while !self.connection.is_autocommit()
            && let Ok(job) = jobs.recv()
        {
            match job {
                Job::Read(read, reply) => answer(reply, self.read(&read)),
                Job::Write(write) => answer(write.reply, self.apply(&write.statements)),
                Job::Begin(_, reply) => answer(reply, Err(closed())),
                Job::Finish(reply) => answer(reply, self.commit()),
            }
        }
        roll_back(&self.connection);
    }

    fn begin(&self) -> Result<(), Fault> {
        Ok(connection::retry_while_busy(self.timeout, || {
            command(&self.connection, "BEGIN IMMEDIATE")
        })?)
    }

    fn commit(&self) -> Result<(), Fault> {
        let committed = command(&self.connection, "COMMIT").map_err(errors::of_commit);
        roll_back(&self.connection);
        committed
    }

    fn read(&self, read: &Read) -> Result<Rows, Fault> {
        Ok(connection::read(&self.connection, read)?)
    }

    /// Applies one call inside the open transaction, all or nothing.
    fn apply(&self, statements: &[Statement]) -> Result<Written, Fault> {
        // SQLite undoes a single statement that fails by itself.
        if statements.len() <= 1 {
            return self.run(statements);
        }
        command(&self.connection, "SAVEPOINT call")?;
        let written = self.run(statements);
        let undone = match written {
            Ok(Some(_)) => Ok(()),
            _ => command(&self.connection, "ROLLBACK TO call"),
        };
        if let Err(cause) = undone.and_then(|()| command(&self.connection, "RELEASE call")) {
            roll_back(&self.connection);
            return written.and_then(|_| Err(cause.into()));
        }
        written
    }

    fn run(&self, statements: &[Statement]) -> Result<Written, Fault> {
        let mut results = Vec::with_capacity(statements.len());
        for statement in statements {
            let mut rows = Rows::default();
            connection::run(&self.connection, statement, &mut rows, |_| false)?;
            if statement.required && rows.len() == 0 {
                return Ok(None);
            }
            results.push(rows);
        }
        Ok(Some(results))
    }
}
