//! Records that have expired are absent for a transfer too, and a key that does not fit is told.

use std::time::Duration;

use cubbydb::archive::{self, Stage, Transfer};
use cubbydb::{Manifest, ManualClock, Options, Store};

use crate::backends::Backend;
use crate::sample;

crate::trials! {
    crate::is_sqlite => [
        an_expired_record_is_neither_sent_nor_in_the_way,
        a_sweep_leaves_arriving_records_alone,
        values_that_the_targets_key_cannot_read_get_a_warning,
    ],
}

const HOUR: Duration = Duration::from_secs(3600);

/// A store with one key, which has an hour to live.
async fn mortal() -> (Store, ManualClock) {
    let clock = sample::clock();
    let store = Store::open_with("memory:", Options::new().clock(clock.clone())).await.unwrap();
    let plugin = store.load(Manifest::builder("app").build().unwrap()).await.unwrap();
    plugin.kv().with_ttl(HOUR).set("a", &1).await.unwrap();
    (store, clock)
}

async fn an_expired_record_is_neither_sent_nor_in_the_way(_: Backend) {
    let ((source, source_clock), (target, target_clock)) = (mortal().await, mortal().await);
    source_clock.advance(HOUR);
    target_clock.advance(HOUR);
    assert_eq!(archive::copy(&source, &target, &Transfer::new()).await.unwrap().records, 0);
}

async fn a_sweep_leaves_arriving_records_alone(backend: Backend) {
    let ((source, _), (_database, target)) = (mortal().await, sample::receiving(backend).await);
    // By the target's clock the key has long expired.
    let sweeper = target.clone();
    let transfer = Transfer::new().on_progress(move |progress| {
        if progress.stage == Stage::Verifying {
            let sweep = || tokio::runtime::Handle::current().block_on(sweeper.sweep_expired());
            assert_eq!(tokio::task::block_in_place(sweep).unwrap(), 0);
        }
    });
    assert_eq!(archive::copy(&source, &target, &transfer).await.unwrap().records, 1);
    assert_eq!(target.sweep_expired().await.unwrap(), 1);
}

async fn values_that_the_targets_key_cannot_read_get_a_warning(backend: Backend) {
    let ((source, _), (_database, target)) = (mortal().await, sample::receiving(backend).await);
    source.provider().set("a", "in clear").await.unwrap();
    let report = archive::copy(&source, &target, &Transfer::new()).await.unwrap();
    assert!(report.warnings.concat().contains("does not fit"));
}
