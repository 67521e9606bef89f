//! Backup, restore, copy and migration. A test whose server or peer is absent is reported as ignored.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

#[path = "../behaviour/backends.rs"]
mod backends;
mod damage;
mod desk;
mod emdash;
mod expired;
mod failures;
mod formats;
mod handback;
mod moving;
mod providers;
mod queues;
mod sample;
mod searches;
mod triggerfish;

use std::process::ExitCode;

use backends::Backend;
use libtest_mimic::{Arguments, Trial};

/// The trials of `async fn`s, each on those backends that a condition picks.
macro_rules! trials {
    ($($applies:expr => [$($test:ident),* $(,)?]),* $(,)?) => {
        pub(crate) fn trials() -> Vec<libtest_mimic::Trial> {
            [$($(crate::on_backends(concat!(module_path!(), "::", stringify!($test)), $applies, $test)),*),*]
                .into_iter().flatten().collect()
        }
    };
}
use trials;

fn any(_: Backend) -> bool {
    true
}

/// For a case in which the backend has no part.
fn is_sqlite(backend: Backend) -> bool {
    backend == Backend::Sqlite
}

fn on_backends<F: Future<Output = ()> + 'static>(
    name: &str,
    applies: fn(Backend) -> bool,
    test: fn(Backend) -> F,
) -> Vec<Trial> {
    let needs = [("emdash", "CUBBYDB_TEST_EMDASH_NODE"), ("s3", "CUBBYDB_TEST_S3")];
    let is_absent =
        needs.iter().any(|(word, var)| name.contains(word) && std::env::var_os(var).is_none());
    let trial = |&backend: &Backend| {
        let run = move || {
            tokio::runtime::Runtime::new()?.block_on(test(backend));
            Ok(())
        };
        Trial::test(name.replacen("archive", backend.name(), 1), run)
            .with_ignored_flag(is_absent || !backend.is_available())
    };
    Backend::ALL.iter().filter(|backend| applies(**backend)).map(trial).collect()
}

fn main() -> ExitCode {
    let trials = [
        damage::trials(),
        emdash::trials(),
        expired::trials(),
        failures::trials(),
        formats::trials(),
        handback::trials(),
        moving::trials(),
        providers::trials(),
        queues::trials(),
        searches::trials(),
        triggerfish::trials(),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials.into_iter().flatten().collect()).exit_code()
}
