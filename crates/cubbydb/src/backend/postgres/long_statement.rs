//! Statements whose time follows the size of a table: index builds, compaction and checks.
//!
//! They have no timeout while they work. They are given up when they have only waited for too long.

use std::pin::pin;
use std::time::Duration;

use futures_util::future::{Either, select};
use tokio::time::{sleep, timeout};

use super::errors::Failed;
use super::lease::Lease;
use super::server::{first_row, is_true};
use super::{Postgres, preamble};
use crate::backend::Fault;
use crate::error::{Error, ErrorKind};

/// For how many of a call's timeouts such a statement may wait. A build has to wait for every older
/// transaction of the database, a backup too, and giving up throws away what it has done.
const TIMEOUTS: u32 = 10;

impl Postgres {
    /// Runs SQL that must be outside any transaction. `for_session` runs before it, unless the session is
    /// shared. There the role's own limits stay in force, since nothing can be set.
    pub(super) async fn run_outside_transaction(
        &self,
        for_session: &str,
        sql: &str,
    ) -> Result<(), Fault> {
        let lease = self.lease().await?;
        if !lease.is_shared() {
            return self.run_in_own_session(lease, for_session, sql).await;
        }
        self.run_watched(lease, sql, |failed| {
            if !failed.is_timeout() {
                return failed.into();
            }
            let message = "a timeout of the role or the database stopped the change of an index, \
                           and cannot be lifted through a pooler";
            let help = "load the plugin once through a direct connection, or raise that timeout";
            Error::new(ErrorKind::Unavailable, message).with_suggestion(help).into()
        })
        .await
    }

    /// Runs statements as one transaction.
    pub(super) async fn run_in_transaction(&self, sql: &str) -> Result<(), Fault> {
        self.server.reconnect_if_read_only();
        let lease = self.lease().await?;
        if !lease.is_shared() {
            return self.run_in_own_session(lease, "", sql).await;
        }
        let (settings, limits) = (preamble::local(&self.server.settings), self.limits("LOCAL"));
        self.run_watched(lease, &format!("{settings}; {limits}; {sql}"), Fault::from).await
    }

    pub(super) fn patience(&self) -> Duration {
        self.server.settings.timeout.saturating_mul(TIMEOUTS)
    }

    fn limits(&self, scope: &str) -> String {
        let wait = self.patience().as_millis().clamp(1, i32::MAX as u128);
        format!("SET {scope} statement_timeout = 0; SET {scope} lock_timeout = {wait}")
    }

    async fn run_in_own_session(
        &self,
        mut lease: Lease,
        first: &str,
        sql: &str,
    ) -> Result<(), Fault> {
        lease.change_session(&format!("{}; {first}", self.limits("SESSION"))).await?;
        let done = lease.run_without_timeout(sql).await;
        done.map_err(|failed| if failed.is_timeout() { held_up(failed) } else { failed.into() })
    }

    /// Through a pooler the server cannot always be told when to give up, nor does it know of a statement
    /// that is still waiting for a server process. So the statement is looked for now and then.
    async fn run_watched(
        &self,
        lease: Lease,
        sql: &str,
        explain: impl FnOnce(Failed) -> Fault,
    ) -> Result<(), Fault> {
        let tag = format!("/* cubbydb {:016x} */", fastrand::u64(..));
        let tagged = format!("{tag} {sql}");
        let it =
            format!("FROM pg_stat_activity WHERE state = 'active' AND starts_with(query, '{tag}')");
        let until_stalled = async {
            let works = format!("SELECT wait_event_type IS DISTINCT FROM 'Lock' {it}");
            let mut stalled = 0;
            while stalled < TIMEOUTS {
                sleep(self.server.settings.timeout).await;
                stalled = if self.ask_apart(&works).await { 0 } else { stalled + 1 };
            }
        };
        let mut run = pin!(lease.run_without_timeout(&tagged));
        if let Either::Left((done, _)) = select(&mut run, pin!(until_stalled)).await {
            return done.map_err(explain);
        }
        self.ask_apart(&format!("SELECT pg_cancel_backend(pid) {it}")).await;
        match timeout(self.server.settings.answer_timeout(), run).await {
            Ok(Ok(())) => Ok(()),
            Ok(Err(failed)) => Err(held_up(failed)),
            Err(_) => Err(Failed::silence(true).into()),
        }
    }

    /// On a connection of its own, since a load may hold all of a small pool. No answer counts as no.
    async fn ask_apart(&self, question: &str) -> bool {
        let ask = async {
            let reply =
                self.server.connect(None).await.ok()?.client.simple_query(question).await.ok()?;
            Some(is_true(first_row(&reply)?, 0))
        };
        timeout(self.server.settings.answer_timeout(), ask).await == Ok(Some(true))
    }
}

fn held_up(failed: Failed) -> Fault {
    let help =
        "try again when the transactions that held it up have ended; pg_stat_activity lists them";
    match failed.into() {
        Fault::Other(error) => error.with_suggestion(help).into(),
        fault => fault,
    }
}
