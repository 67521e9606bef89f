//! The store under faults: killed processes, bad disks, cut connections, dropped futures and failovers.
//!
//! `scripts/stress` runs the long version. `CUBBYDB_KILLS` and `CUBBYDB_SEED` set its length and seed.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

#[path = "../behaviour/backends.rs"]
mod backends;
#[path = "../servers/cluster.rs"]
mod cluster;
mod cuts;
mod disks;
mod drops;
mod failovers;
mod kills;
mod ledger;
mod outages;
#[path = "../servers/proxy.rs"]
mod proxy;
mod readers;
mod subject;
mod victim;
mod workers;
mod writes;

use std::process::ExitCode;
use std::time::Duration;

use libtest_mimic::{Arguments, Trial};

use crate::backends::Backend;

/// Turns a test that hangs into one that fails.
const PATIENCE: Duration = Duration::from_secs(1200);

fn run<T>(test: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime.block_on(async { tokio::time::timeout(PATIENCE, test).await.expect("it hangs") })
}

fn trial<F: Future<Output = ()>>(name: String, test: impl FnOnce() -> F + Send + 'static) -> Trial {
    Trial::test(name, move || {
        run(test());
        Ok(())
    })
}

/// One trial of `test` for each backend, which is reported as ignored without its server.
fn on_each<F: Future<Output = ()> + 'static>(
    backends: &[Backend],
    name: &str,
    test: fn(Backend) -> F,
) -> Vec<Trial> {
    let one = |&backend: &Backend| {
        trial(format!("{}::{name}", backend.name()), move || test(backend))
            .with_ignored_flag(!backend.is_available())
    };
    backends.iter().map(one).collect()
}

fn main() -> ExitCode {
    if kills::play_victim() || disks::play_tenant() || workers::play() || readers::play() {
        return ExitCode::SUCCESS;
    }
    let trials = [
        kills::trials(),
        disks::trials(),
        cuts::trials(),
        drops::trials(),
        failovers::trials(),
        workers::trials(),
        readers::trials(),
        outages::trials(),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials.into_iter().flatten().collect()).exit_code()
}
