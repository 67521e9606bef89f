//! What is particular to S3.

use cubbydb::provider::{Address, Registry};
use cubbydb::{ErrorKind, limits};

use crate::backends::s3_address;
use crate::place::{Host, Place, fresh_prefix};

crate::cases! {
    |place| matches!(place, Place::S3) => [
        a_provider_sees_and_clears_only_its_own_prefix,
        an_encoded_key_may_take_1024_bytes,
        a_wrong_address_fails_at_once_and_shows_no_secret,
    ],
}

async fn a_provider_sees_and_clears_only_its_own_prefix(_: Host) {
    let (root, mut providers) = (fresh_prefix(), Vec::new());
    for prefix in ["/state", "/state2", "/state/inner/", ""] {
        let provider = Registry::new().open(s3_address(&format!("{root}{prefix}"))).await.unwrap();
        provider.set("inner/k", prefix).await.unwrap();
        provider.set("k", prefix).await.unwrap();
        providers.push((prefix, provider));
    }
    for (prefix, provider) in providers {
        assert_eq!(provider.list("").await.unwrap(), ["inner/k", "k"]);
        assert_eq!(provider.get("k").await.unwrap().unwrap(), prefix);
        provider.clear().await.unwrap();
        assert!(provider.list("").await.unwrap().is_empty());
    }
}

async fn an_encoded_key_may_take_1024_bytes(host: Host) {
    // Less the prefix with its slash, and four breaks of two characters.
    let longest = "k".repeat(limits::S3_NAME_BYTES - fresh_prefix().len() - 1 - 8);
    host.fill(&[&longest, "l"]).await;
    let longer = format!("{longest}k");
    assert_eq!(host.provider.set(&longer, "").await.unwrap_err().kind(), ErrorKind::LimitExceeded);
    assert_eq!(host.provider.list(&longest).await.unwrap(), [longest]);
    assert!(host.provider.list(&longer).await.unwrap().is_empty());
    assert_eq!(host.provider.list_page("", Some(&longer), 1).await.unwrap(), ["l"]);
}

async fn a_wrong_address_fails_at_once_and_shows_no_secret(_: Host) {
    let good = s3_address("state");
    let at = |url| good.settings().fold(Address::new(url), |address, (n, v)| address.with(n, v));
    for (address, message) in [
        (at("s3://absent/state"), "NoSuchBucket"),
        (good.clone().with("secretAccessKey", "hunter2"), "SignatureDoesNotMatch"),
        (good.clone().with("sessionToken", "hunter2\r\nX: y"), "white space"),
        (good.clone().with("password", "hunter2"), "no setting \"password\""),
        (good.clone().with("endpoint", "minio"), "must be a URL"),
        (at("s3://cubbydb/a//b"), "s3://BUCKET/PREFIX"),
        (at("s3://me:hunter2@cubbydb"), "s3://BUCKET/PREFIX"),
        (at("s3://cubbydb?regoin=x"), "\"regoin\""),
    ] {
        let error = Registry::new().open(address).await.unwrap_err();
        assert!(
            error.kind() == ErrorKind::InvalidConfig && error.message().contains(message),
            "{error}"
        );
        assert!(!error.to_string().contains("hunter2"));
    }
}
