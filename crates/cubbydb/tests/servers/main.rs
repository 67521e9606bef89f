//! What is particular to PostgreSQL and to D1. `scripts/test` starts the servers; without them these
//! tests are reported as ignored. They run one at a time, since some stop the server.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

#[path = "../behaviour/backends.rs"]
mod backends;
mod cluster;
mod d1;
mod d1_service;
mod libpq;
#[path = "../behaviour/pauses.rs"]
mod pauses;
mod postgres_connecting;
mod postgres_failures;
mod postgres_hosting;
mod postgres_indexes;
mod postgres_keys;
mod postgres_many;
mod postgres_pooler;
mod postgres_sides;
mod postgres_tls;
mod postgres_urls;
mod postgres_waits;
mod proxy;
mod queues;
mod shapes;

use std::time::Duration;

use cubbydb::{Collection, Manifest, Plugin, Store};
use libtest_mimic::{Arguments, Trial};

/// The trials of `async fn`s that need the server in an environment variable.
macro_rules! trials {
    ($variable:literal: $($test:ident),* $(,)?) => {
        vec![$(crate::trial(concat!(module_path!(), "::", stringify!($test)), $variable, $test)),*]
    };
}
pub(crate) use trials;

fn trial<F: Future<Output = ()> + 'static>(name: &str, variable: &str, test: fn() -> F) -> Trial {
    let run = move || {
        let runtime = tokio::runtime::Runtime::new()?;
        Ok(runtime
            .block_on(async { tokio::time::timeout(Duration::from_secs(180), test()).await })?)
    };
    Trial::test(name.trim_start_matches("servers::"), run)
        .with_ignored_flag(std::env::var(variable).is_err())
}

fn main() -> std::process::ExitCode {
    if libpq::play_client() {
        return std::process::ExitCode::SUCCESS;
    }
    let trials = [
        d1::trials(),
        d1_service::trials(),
        postgres_connecting::trials(),
        postgres_failures::trials(),
        postgres_hosting::trials(),
        postgres_indexes::trials(),
        postgres_keys::trials(),
        postgres_many::trials(),
        postgres_pooler::trials(),
        postgres_sides::trials(),
        postgres_tls::trials(),
        postgres_urls::trials(),
        postgres_waits::trials(),
        queues::trials(),
    ];
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    libtest_mimic::run(&arguments, trials.into_iter().flatten().collect()).exit_code()
}

/// The plugin `app`, whose collection `docs` has this declaration.
fn app(version: &str, docs: &str) -> Manifest {
    Manifest::parse(&format!(
        r#"{{"slug":"app","version":"{version}","storage":{{"docs":{docs}}}}}"#
    ))
    .unwrap()
}

async fn open(url: &str) -> (Plugin, Collection) {
    let plugin = Store::open(url).await.unwrap().load(app("1.0.0", "{}")).await.unwrap();
    let docs = plugin.collection("docs").unwrap();
    (plugin, docs)
}

async fn docs_table(database: &backends::Database) -> String {
    format!(
        "cubby_c{}",
        database.sql("SELECT number FROM cubby_collections WHERE name = 'docs'").await.unwrap()
    )
}

/// Waits until an operator's query gives a number other than 0.
async fn until(database: &backends::Database, query: &str) {
    while database.sql(query).await == Some(0) {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// Waits until one of the store's connections waits for a lock.
async fn until_blocked(database: &backends::Database) {
    until(database, "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'cubbydb' AND wait_event_type = 'Lock'").await;
}

/// Runs SQL as the superuser of the PostgreSQL server that the tests share.
async fn as_admin(database: &str, sql: &str) {
    let url = backends::Backend::Postgres.server().unwrap();
    let (port, _) = url.rsplit_once(':').unwrap().1.split_once('/').unwrap();
    let socket = std::env::var("CUBBYDB_TEST_POSTGRES_DIR").unwrap();
    let admin =
        backends::connect(&format!("host={socket} port={port} user=admin dbname={database}")).await;
    admin.batch_execute(sql).await.unwrap();
}
