//! Cloudflare D1 over HTTP. Every call is one request that holds a batch of statements.

mod config;
mod reply;
mod request;
mod session;
mod trouble;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use async_trait::async_trait;
pub(crate) use config::Settings;
use reply::{Answer, Failed};
use reqwest::Client;
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use tokio::sync::RwLock;

use super::listener::Polling;
use super::{
    Backend, Executor, Fault, Files, Listener, Read, Rows, Session, Statement, Unmet, Written,
    closed,
};
use crate::backoff::Backoff;
use crate::error::{Error, ErrorKind};

/// The header with which the Worker says that its batches are all or nothing.
const ATOMIC: &str = "cubbydb-atomic-batches";

#[derive(Clone)]
pub(crate) struct D1(Arc<Endpoint>);

struct Endpoint {
    client: Client,
    settings: Settings,
    /// Learnt from its first answer, which opening a store waits for.
    is_worker: AtomicBool,
    /// Every request holds this shared, so that closing can wait for them. False once closed.
    open: RwLock<bool>,
}

impl D1 {
    pub(crate) fn open(settings: Settings) -> Result<Self, Error> {
        Ok(Self(Arc::new(Endpoint {
            client: settings.client()?,
            settings,
            is_worker: false.into(),
            open: RwLock::new(true),
        })))
    }

    /// Only a request that was turned away unrun is sent again.
    async fn post(&self, statements: &[Statement]) -> Result<Answer, Failed> {
        let Endpoint { client, settings, is_worker, open } = &*self.0;
        let open = open.read().await;
        if !*open {
            return Err(closed().into());
        }
        if statements.is_empty() {
            return Ok(Answer::default());
        }
        let body = request::body(statements)?;
        let mut backoff = Backoff::new(settings.retries, Duration::from_millis(100));
        loop {
            let request =
                client.post(settings.endpoint.clone()).header(CONTENT_TYPE, "application/json");
            let response = request.body(body.clone()).send().await?;
            let (status, headers) = (response.status(), response.headers());
            is_worker.fetch_or(headers.contains_key(ATOMIC), Relaxed);
            let wait = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
            let wait = Duration::from_secs(wait.unwrap_or(0));
            let answer = reply::parse(status, &response.bytes().await?);
            if matches!(answer, Err(Failed::Busy(_))) && backoff.pause(wait).await {
                continue;
            }
            let answer = answer?;
            if answer.results.len() < statements.len() {
                return Err(Failed::Unanswered("the endpoint gave too few results".to_owned()));
            }
            return Ok(answer);
        }
    }
}

#[async_trait]
impl Executor for D1 {
    async fn read(&self, read: Read) -> Result<Rows, Fault> {
        let mut rows = Rows::default();
        for result in self.post(&read.statements).await.map_err(Failed::of_read)?.results {
            rows.extend(&result, |rows| read.is_satisfied_by(rows));
        }
        Ok(rows)
    }

    async fn write(&self, mut statements: Vec<Statement>) -> Result<Written, Fault> {
        if statements.len() > 1 && !self.0.is_worker.load(Relaxed) {
            let message = "this write takes several statements, which D1's REST API does not promise to apply all or nothing";
            let error = Error::new(ErrorKind::Unsupported, message);
            return Err(error
                .with_suggestion("use CubbyDB's Worker as the endpoint, or write less at a time")
                .into());
        }
        // The count that comes with a result includes what triggers wrote, so rows are counted.
        for statement in statements.iter_mut().filter(|statement| statement.counted) {
            statement.sql += " RETURNING 1";
        }
        let (batch, places) = request::with_checks(statements);
        let mut results = match self.post(&batch).await {
            Err(Failed::Refused(unmet)) => return Ok(Err(unmet)),
            answer => answer.map_err(Failed::of_write)?.results,
        };
        if let Some(at) = places.iter().position(|&at| batch[at].required && results[at].len() == 0)
        {
            return Ok(Err(Unmet(at)));
        }
        let result = |&at: &usize| {
            let mut rows = std::mem::take(&mut results[at]);
            if batch[at].counted {
                let count = std::mem::take(&mut rows).len();
                rows.push_count(count as u64);
            }
            rows
        };
        Ok(Ok(places.iter().map(result).collect()))
    }
}

#[async_trait]
impl Backend for D1 {
    fn capacity(&self) -> super::Capacity {
        super::Capacity::D1
    }

    async fn begin(&self, limit: Option<Duration>) -> Result<Arc<dyn Session>, Fault> {
        match limit {
            Some(_) => {
                Err(Error::new(ErrorKind::Unsupported, "D1 has no explicit transactions").into())
            }
            None => Ok(Arc::new(session::Gathered::new(self.clone()))),
        }
    }

    async fn change_schema(&self, statements: Vec<Statement>) -> Result<Written, Fault> {
        if self.0.is_worker.load(Relaxed) {
            return self.write(statements).await;
        }
        Ok(self.write(vec![request::script(statements)?]).await?.map(|_| Vec::new()))
    }

    // Each look is a request that is billed.
    fn listen(&self) -> Box<dyn Listener> {
        Box::new(Polling(Duration::from_secs(1)))
    }

    async fn files(&self) -> Result<Option<Files>, Fault> {
        let answer = self.post(&["SELECT 1".to_owned().into()]).await.map_err(Failed::of_read)?;
        Ok(answer.size.map(|data| Files { data, wal: None }))
    }

    async fn close(&self) -> Result<(), Fault> {
        *self.0.open.write().await = false;
        Ok(())
    }
}
