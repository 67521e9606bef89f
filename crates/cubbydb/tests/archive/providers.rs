//! Host keys that are outside the database.

use std::sync::Arc;

use cubbydb::archive::{self, Transfer};
use cubbydb::provider::{self, Address, Registry};
use cubbydb::{EncryptionKeys, ErrorKind, StorageProvider, Store};

use crate::backends::Backend;
use crate::sample::{self, assert_fails, assert_whole};

crate::trials! {
    crate::is_sqlite => [
        keys_come_from_a_provider_with_their_write_times,
        keys_alone_leave_the_targets_plugins,
        keys_go_to_s3_and_come_back,
        a_key_too_long_for_s3_is_named_and_costs_nothing,
    ],
}

async fn s3() -> Arc<dyn StorageProvider> {
    let address = Address::new(format!("s3://cubbydb/{}", EncryptionKeys::generate().unwrap()))
        .with("endpoint", std::env::var("CUBBYDB_TEST_S3").unwrap())
        .with("secretAccessKey", std::env::var("CUBBYDB_TEST_S3_SECRET").unwrap());
    let address = address.with("region", "us-east-1").with("accessKeyId", "cubbydb");
    Registry::new().open(address).await.unwrap()
}

async fn over(provider: &Arc<dyn StorageProvider>, receiving: bool) -> cubbydb::Result<Store> {
    let options = sample::options().provider(Arc::clone(provider)).receiving(receiving);
    Store::open_with("memory:", options).await
}

async fn keys_come_from_a_provider_with_their_write_times(backend: Backend) {
    let clock = sample::clock();
    let source = over(&provider::memory_with(clock.clone()), false).await.unwrap();
    sample::fill(&source, &clock).await;
    let (_target, target) = sample::receiving(backend).await;
    let report = archive::copy(&source, &target, &Transfer::new()).await.unwrap();
    assert_eq!((report.records, report.snapshot), (sample::RECORDS, false));
    assert_whole(&target).await;
    assert_eq!(sample::written_at(&target, "bare").await, "2026-01-29T10:06:00.000Z");
}

async fn keys_alone_leave_the_targets_plugins(backend: Backend) {
    let ((_source, source), (_target, target)) =
        (sample::filled(backend).await, sample::empty(backend).await);
    let docs = sample::add_bulk(&target, 2).await;
    let file = sample::backed_up(&source).await;
    assert_eq!(sample::restore(&file, &target, &Transfer::new().keys_only(true)).await.unwrap(), 3);
    assert_eq!(target.provider().list("").await.unwrap().len(), 3);
    assert_eq!(target.plugins().await.unwrap().len(), 1);
    assert!(docs.exists("d1").await.unwrap());
}

async fn keys_go_to_s3_and_come_back(backend: Backend) {
    let ((_source, source), bucket) = (sample::filled(backend).await, s3().await);
    bucket.set("stale", "goes").await.unwrap();
    let target = over(&bucket, true).await.unwrap();
    let refused = archive::copy(&source, &target, &Transfer::new()).await;
    assert_fails(refused, ErrorKind::InvalidArgument, &["holds data"]);
    let report = archive::copy(&source, &target, &Transfer::new().replace(true)).await.unwrap();
    assert!(report.warnings.concat().contains("written now"));
    assert_whole(&target).await;
    assert_ne!(bucket.get("sessions:b").await.unwrap().unwrap(), sample::SECRET);

    let (_back, back) = sample::receiving(backend).await;
    assert!(!archive::copy(&target, &back, &Transfer::new()).await.unwrap().snapshot);
    assert_whole(&back).await;
}

async fn a_key_too_long_for_s3_is_named_and_costs_nothing(backend: Backend) {
    let ((_source, source), long) = (sample::filled(backend).await, "k".repeat(2000));
    source.provider().set(&long, "v").await.unwrap();
    let (full, empty, replace) = (s3().await, s3().await, Transfer::new().replace(true));
    full.set("earlier", "stays").await.unwrap();
    for bucket in [&full, &empty] {
        let copied = archive::copy(&source, &over(bucket, true).await.unwrap(), &replace).await;
        assert_fails(copied, ErrorKind::LimitExceeded, &["kkkk", "the host's keys"]);
    }
    assert_eq!(full.list("").await.unwrap(), ["earlier"]);
    assert_fails(over(&empty, false).await, ErrorKind::Corrupt, &["not finished"]);

    source.provider().delete(&long).await.unwrap();
    archive::copy(&source, &over(&empty, true).await.unwrap(), &replace).await.unwrap();
    assert_eq!(over(&empty, false).await.unwrap().provider().list("").await.unwrap().len(), 3);
}
