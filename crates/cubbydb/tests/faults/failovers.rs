//! PostgreSQL's primary turns read-only or dies, and its standby is promoted.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use cubbydb::ErrorKind::{OutcomeUnknown, SerializationFailure, Unavailable};
use cubbydb::Since;
use futures_util::future::join_all;
use libtest_mimic::Trial;
use tokio::time::sleep;

use crate::backends::Backend;
use crate::cluster::{self, Cluster};
use crate::kills::setting;
use crate::ledger::Ledger;
use crate::subject::{Subject, manifest};
use crate::victim;
use crate::writes::Write;

const PAUSE: Duration = Duration::from_millis(30);

pub(crate) fn trials() -> Vec<Trial> {
    let name = |name| format!("postgres::{name}");
    let trials = [
        crate::trial(name("a_store_follows_each_failover_and_loses_nothing"), fail_over_repeatedly),
        crate::trial(name("the_first_write_after_a_read_only_spell_succeeds"), read_only_spells),
        crate::trial(name("a_store_on_a_standby_writes_once_that_is_promoted"), promote_in_place),
        crate::trial(name("a_feed_on_a_standby_skips_no_late_commit"), read_a_standbys_feed),
    ];
    let is_missing = !cfg!(feature = "postgres") || std::env::var(cluster::VARIABLE).is_err();
    trials.into_iter().map(|trial| trial.with_ignored_flag(is_missing)).collect()
}

async fn assert_refused(subject: &Subject, write: Write) {
    let error = write.apply(subject, "refused", 1).await.unwrap_err();
    assert!(
        error.kind() == Unavailable && error.message().contains("read-only"),
        "{write:?}: {error}"
    );
}

/// A session keeps the setting that it began with, as after a host has paused a full database.
async fn read_only_spells() {
    let server = Cluster::start();
    let subject = Subject::open(&server.url()).await;
    let set = async |value| {
        let alter = format!("ALTER ROLE cubby SET default_transaction_read_only = {value}");
        server.admin().sql(&alter).await;
    };
    for write in Write::all(Backend::Postgres) {
        set("on").await;
        server.end_sessions().await;
        let reads = (0..6).map(|_| subject.docs.get("a"));
        assert!(join_all(reads).await.iter().all(Result::is_ok));
        assert_refused(&subject, write).await;
        set("off").await;
        write.apply(&subject, &format!("{write:?}"), 1).await.unwrap();
    }
}

async fn promote_in_place() {
    let primary = Cluster::start();
    Write::Put.apply(&Subject::open(&primary.url()).await, "before", 1).await.unwrap();
    let standby = Cluster::standby_of(&primary);
    let subject = Subject::open(&standby.url()).await;
    assert_eq!(Write::Put.marks(&subject, "before").await.unwrap(), [1]);
    for write in Write::all(Backend::Postgres) {
        assert_refused(&subject, write).await;
    }
    assert_eq!(subject.store.load(manifest(1)).await.unwrap_err().kind(), Unavailable);

    standby.control(&["promote"]);
    for write in Write::all(Backend::Postgres) {
        write.apply(&subject, &format!("{write:?}"), 1).await.unwrap();
    }
    subject.store.load(manifest(1)).await.unwrap();
    subject.assert_sound().await;
}

/// A standby does not list the transactions that are open on its primary.
async fn read_a_standbys_feed() {
    let primary = Cluster::start();
    let (_store, plugin) = victim::open(&primary.url()).await;
    let standby = Cluster::standby_of(&primary);
    let docs = victim::open(&standby.url()).await.1.collection::<u8>("docs").unwrap();
    let until_replayed = async |id| {
        while !docs.exists(id).await.unwrap() {
            sleep(PAUSE).await;
        }
    };
    let start = docs.changes(Since::now()).await.unwrap();
    let late = plugin.begin().await.unwrap();
    late.collection::<u8>("docs").unwrap().put("late", &1).await.unwrap();
    plugin.collection::<u8>("docs").unwrap().put("prompt", &2).await.unwrap();
    until_replayed("prompt").await;
    let first = docs.changes(Since::cursor(start.cursor)).await.unwrap();
    late.commit().await.unwrap();
    until_replayed("late").await;
    let second = docs.changes(Since::cursor(first.cursor)).await.unwrap();
    let mut ids = Vec::from_iter(first.changes.iter().chain(&second.changes).map(|it| &it.id));
    ids.sort();
    assert_eq!(ids, ["late", "prompt"]);
}

/// Makes each commit wait until the standby has it, without which a failover may lose some.
async fn replicate_in_step(primary: &Cluster) {
    primary.configure("synchronous_standby_names = '*'");
    primary.control(&["reload"]);
    let in_step = "SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync'";
    while primary.admin().sql(in_step).await == Some(0) {
        sleep(PAUSE).await;
    }
}

async fn fail_over_repeatedly() {
    let mut random = fastrand::Rng::with_seed(setting("CUBBYDB_SEED", 1));
    let mut primary = Cluster::start();
    let mut standby = Cluster::standby_of(&primary);
    // The standby comes first, and the URL does not say which host it wants.
    let url = primary.url().replace('@', &format!("@127.0.0.1:{},", standby.port));
    let (subject, ledger) = (Subject::open(&url).await, RefCell::new(Ledger::default()));

    // For each writer, how many of its writes were refused and how many acknowledged.
    let writes = Write::all(Backend::Postgres);
    let tallies: Vec<[Cell<u64>; 2]> = writes.iter().map(|_| Default::default()).collect();
    let done = Cell::new(false);
    let writers = writes.iter().zip(&tallies).map(async |(&write, tally)| {
        for series in (0..).take_while(|_| !done.get()) {
            let name = format!("{write:?} {series}");
            for n in 1..=2 {
                let result = write.apply(&subject, &name, n).await;
                ledger.borrow_mut().told(write, &name, n, &result);
                tally[usize::from(result.is_ok())].update(|count| count + 1);
                if let Err(error) = result {
                    let passing = [Unavailable, OutcomeUnknown, SerializationFailure];
                    assert!(passing.contains(&error.kind()), "{name}: {error}");
                    break;
                }
            }
            sleep(PAUSE).await;
        }
    });
    let until_each_writer = async |succeeds: bool| {
        let count = |tally: &[Cell<u64>; 2]| tally[usize::from(succeeds)].get();
        let before: Vec<_> = tallies.iter().map(count).collect();
        while tallies.iter().zip(&before).any(|(tally, before)| count(tally) < before + 2) {
            sleep(PAUSE).await;
        }
    };
    let operator = async {
        for round in 0..(setting("CUBBYDB_KILLS", 0) / 10).max(2) {
            replicate_in_step(&primary).await;
            until_each_writer(true).await;
            sleep(Duration::from_millis(random.u64(0..50))).await;
            if round % 2 == 0 {
                // It stays up, so the store's connections to it never break.
                primary.configure("default_transaction_read_only = on");
                primary.control(&["reload"]);
            } else {
                primary.control(&["stop", "--mode", "immediate"]);
            }
            until_each_writer(false).await;
            standby.configure("synchronous_standby_names = ''");
            standby.control(&["reload"]);
            standby.control(&["promote"]);
            until_each_writer(true).await;
            subject.store.load(manifest(round + 1)).await.unwrap();
            primary.follow(&standby);
            std::mem::swap(&mut primary, &mut standby);
        }
        done.set(true);
    };
    tokio::join!(join_all(writers), operator);
    ledger.take().assert_kept(&subject).await;
    subject.assert_sound().await;
}
