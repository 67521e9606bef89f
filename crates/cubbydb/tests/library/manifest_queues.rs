//! What a manifest may say of queues and feeds, and the bump that a change of them needs.

use std::time::Duration;

use cubbydb::{ErrorKind, Manifest, Retries};

/// The entries of `storage` start on line 2.
fn parse(version: &str, storage: &str) -> cubbydb::Result<Manifest> {
    Manifest::parse(&format!(
        "{{\"slug\":\"a\",\"version\":\"{version}\",\"storage\":{{\n{storage}}}}}"
    ))
}

#[test]
fn a_file_declares_the_same_as_code() {
    let storage =
        r#""c":{"changes":true},"p":{"queue":{}},"q":{"queue":{"maxAttempts":3,"backoffMs":0}}"#;
    let read = parse("1.0.0", storage).unwrap();
    let built = Manifest::builder("a")
        .collection("c", |c| c.changes())
        .queue("p", Retries::default().max_attempts(8).backoff(Duration::from_secs(1)))
        .queue("q", Retries::default().max_attempts(3).backoff(Duration::ZERO));
    let built = built.build().unwrap();
    assert_eq!(read.collections(), built.collections());
    assert_eq!(Vec::from_iter(read.queues()), Vec::from_iter(built.queues()));
}

#[test]
fn an_error_names_its_line_and_its_cause() {
    for (storage, cause) in [
        ("\"q\":{\"queue\":\ntrue}", "\"queue\" must be an object"),
        ("\"q\":{\"queue\":{\n\"maxAttempts\":0}}", "at least 1"),
        ("\"q\":{\"queue\":{\n\"maxAttempts\":1e99}}", "attempts"),
        ("\"q\":{\"queue\":{\n\"maxAttempts\":1.5}}", "whole number"),
        ("\"q\":{\"queue\":{\n\"backoffMs\":-1}}", "not negative"),
        ("\"q\":{\"queue\":{\n\"backoff\":1}}", r#"use "maxAttempts" or "backoffMs""#),
        ("\"q\":{\"queue\":{},\n\"indexes\":[]}", r#"no collection; use "queue""#),
        ("\"c\":{\n\"feed\":true}", r#"use "indexes", "uniqueIndexes", "search" or "changes""#),
        ("\"q\":{},\n\"q\":{\"queue\":{}}", "is repeated"),
        ("\"q\":{\"queue\":{}},\n\"q\":{}", "is repeated"),
        ("\n\"Q q\":{\"queue\":{}}", "name"),
        ("\"c\":{\n\"changes\":1}", "true or false"),
    ] {
        let error = parse("1.0.0", storage).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidManifest, "{storage}");
        assert!(
            error.to_string().starts_with("line 3,") && error.to_string().contains(cause),
            "{storage}: {error}"
        );
    }
    assert!(Manifest::builder("a").queue("q", Retries::default().max_attempts(0)).build().is_err());
}

#[test]
fn only_taking_a_queue_or_a_feed_away_needs_a_major_bump() {
    let old = parse("1.0.0", r#""c":{"changes":true},"d":{},"q":{"queue":{}}"#).unwrap();
    for (new, least) in [
        (r#""c":{"changes":true},"d":{"changes":false},"q":{"queue":{"maxAttempts":8}}"#, "1.0.0"),
        (r#""c":{"changes":true},"d":{"changes":true},"q":{"queue":{}}"#, "1.0.1"),
        (r#""c":{"changes":true},"d":{},"q":{"queue":{"backoffMs":1}}"#, "1.0.1"),
        (r#""c":{"changes":true},"d":{},"q":{"queue":{}},"r":{"queue":{}}"#, "1.0.1"),
        (r#""c":{},"d":{},"q":{"queue":{}}"#, "2.0.0"),
        (r#""c":{"changes":true},"d":{}"#, "2.0.0"),
        (r#""c":{"changes":true},"d":{},"q":{}"#, "2.0.0"),
    ] {
        let is_allowed =
            |version: &&str| parse(version, new).unwrap().check_bump_from(&old).is_ok();
        assert_eq!(
            ["1.0.0", "1.0.1", "1.1.0", "2.0.0"].into_iter().find(is_allowed),
            Some(least),
            "{new}"
        );
    }
}
