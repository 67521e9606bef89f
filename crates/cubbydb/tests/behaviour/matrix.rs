//! Crosses the cases with the backends and the transports.

use std::pin::Pin;
use std::time::Duration;

use libtest_mimic::{Failed, Trial};

use crate::backends::Backend;
use crate::bench::Bench;
use crate::cases::TOPICS;
use crate::client::Transport;

/// Turns a case that hangs into one that fails.
const PATIENCE: Duration = Duration::from_secs(600);

type Run = fn(Bench) -> Pin<Box<dyn Future<Output = ()>>>;

#[derive(Clone, Copy)]
pub(crate) struct Case {
    path: &'static str,
    run: Run,
    transports: &'static [Transport],
    applies: fn(Backend) -> bool,
    shared: bool,
    pooled: bool,
}

/// The [`Case`] of an `async fn(Bench)`, for every backend and transport.
macro_rules! case {
    ($name:ident) => {
        Case::new(concat!(module_path!(), "::", stringify!($name)), |t| Box::pin($name(t)))
    };
}
pub(crate) use case;

impl Case {
    pub(crate) const fn new(path: &'static str, run: Run) -> Self {
        Self {
            path,
            run,
            transports: &[Transport::Rust, Transport::Bridge],
            applies: |_| true,
            shared: false,
            pooled: false,
        }
    }

    /// For what only the Rust API can express, or what no transport has a part in.
    pub(crate) const fn rust(self) -> Self {
        Self { transports: &[Transport::Rust], ..self }
    }

    /// For what only a message can express.
    pub(crate) const fn bridge(self) -> Self {
        Self { transports: &[Transport::Bridge], ..self }
    }

    /// For a case that reaches its database a second time.
    pub(crate) const fn shared(self) -> Self {
        Self { shared: true, ..self }
    }

    /// For a case that also runs behind PostgreSQL's pooler.
    pub(crate) const fn pooled(self) -> Self {
        Self { pooled: true, ..self }
    }

    /// For a case about something that a backend's stated limits may rule out.
    pub(crate) const fn only(self, applies: fn(Backend) -> bool) -> Self {
        Self { applies, ..self }
    }

    fn trial(self, backend: Backend, transport: Transport) -> Trial {
        let path = self.path.trim_start_matches("behaviour::cases::");
        let name = format!("{}::{}::{path}", backend.name(), transport.name());
        Trial::test(name, move || self.run(backend, transport))
            .with_ignored_flag(!backend.is_available())
    }

    fn run(self, backend: Backend, transport: Transport) -> Result<(), Failed> {
        Ok(runtime().block_on(async {
            let bench = Bench::new(backend, transport).await;
            let ended = tokio::time::timeout(PATIENCE, (self.run)(bench.clone())).await;
            if ended.is_ok() {
                bench.close().await;
            }
            ended
        })?)
    }
}

pub(crate) fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap()
}

pub(crate) fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for &backend in Backend::ALL.iter().chain(&[Backend::Pooled]) {
        let cases = TOPICS.iter().copied().flatten().filter(|case| (case.applies)(backend));
        let cases = cases.filter(|case| case.pooled || backend != Backend::Pooled);
        for case in cases.filter(|case| !case.shared || backend.opens_twice()) {
            trials.extend(case.transports.iter().map(|&transport| case.trial(backend, transport)));
        }
    }
    trials
}
