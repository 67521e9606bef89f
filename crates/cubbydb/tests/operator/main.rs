//! The operator's calls, on every backend. A test is named `backend::topic::case`.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

#[path = "../behaviour/backends.rs"]
mod backends;
mod erasure;
mod finding;
mod records;
mod scans;

use std::process::ExitCode;

use backends::{Backend, Database};
use cubbydb::operator::Operator;
use cubbydb::{Clock, EncryptionKeys, Manifest, ManualClock, Options, Plugin, Store};
use libtest_mimic::Trial;
use serde_json::{Value, json};

/// An empty store with an encryption key, and a clock that stands still.
struct Rig {
    backend: Backend,
    database: Database,
    clock: ManualClock,
    store: Store,
    operator: Operator,
}

impl Rig {
    async fn new(backend: Backend) -> Self {
        let (database, clock) = (backend.create().await, ManualClock::new(Clock::default().now()));
        let keys = EncryptionKeys::new(&EncryptionKeys::generate().unwrap()).unwrap();
        let options = Options::new().clock(clock.clone()).encryption(keys);
        let store = Store::open_with(&database.url(), options).await.unwrap();
        Self { backend, database, clock, operator: Operator::new(&store), store }
    }

    /// A plugin whose setting `token` is a secret.
    async fn load(&self, slug: &str, storage: Value) -> Plugin {
        let manifest = json!({ "slug": slug, "version": "1.0.0", "storage": storage });
        let manifest = Manifest::parse(&manifest.to_string()).unwrap();
        self.store.load(manifest.with_secret_setting("token")).await.unwrap()
    }
}

macro_rules! trials {
    ($($topic:ident::$case:ident $(if $applies:expr)?,)*) => {
        Backend::ALL.iter().flat_map(|&backend| [$(
            (true $(&& $applies(backend))?).then(|| {
                let name = format!("{}::{}::{}", backend.name(), stringify!($topic), stringify!($case));
                let run = move || {
                    tokio::runtime::Runtime::new()?.block_on(async {
                        let rig = Rig::new(backend).await;
                        $topic::$case(&rig).await;
                        Ok(rig.store.close().await?)
                    })
                };
                Trial::test(name, run).with_ignored_flag(!backend.is_available())
            }),
        )*]).flatten().collect()
    };
}

fn is_file(backend: Backend) -> bool {
    backend == Backend::Sqlite
}

fn main() -> ExitCode {
    let trials = trials![
        scans::a_scan_gives_what_an_index_would if Backend::is_stored,
        scans::only_an_operator_who_asks_may_scan,
        scans::an_index_that_leaves_many_is_passed_over if is_file,
        scans::huge_sort_keys_take_several_passes if is_file,
        scans::additions_add_up,
        records::an_edit_never_overwrites_another_unseen,
        records::an_edit_keeps_the_expiry_and_may_be_large if Backend::takes_large_writes,
        records::secrets_are_stored_encrypted_and_never_given,
        records::listings_go_by_key_and_prefix,
        finding::text_is_found_wherever_it_is_kept,
        finding::case_escapes_and_spelling_hide_nothing,
        finding::what_is_not_anybodys_text_is_not_found,
        erasure::only_the_records_that_hold_the_text_go,
        erasure::a_feed_forgets_the_ids_that_hold_it,
        erasure::nothing_of_it_stays_in_the_files if is_file,
    ];
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit_code()
}
