//! Changing the table, refusing rules that make no sense, and the sweeper.

use std::time::Duration;

use cubbydb::retention::{Period, Preset, Retention, Rule};
use cubbydb::{ErrorKind, Options, Store, Timestamp};
use serde_json::json;

use crate::place::{DAY, Host, Place};

crate::cases! {
    Place::is_shared_database => [a_recorded_preset_applies_unless_the_host_names_another],
    Place::is_map => [
        a_changed_limit_keeps_what_protects_the_rows_records,
        later_rules_go_on_top_of_earlier_ones,
        rules_that_make_no_sense_keep_the_store_from_opening,
        durations_are_read_by_the_calendar_or_refused,
        nothing_goes_until_a_sweeper_is_started_or_after_it_is_stopped,
        a_report_serializes_with_the_names_that_javascript_uses,
    ],
}

fn days(days: u16) -> Rule {
    Rule::new().max_age(Period::days(days))
}

async fn a_recorded_preset_applies_unless_the_host_names_another(host: Host) {
    assert_eq!(host.store.recorded_preset().await.unwrap(), None);
    host.store.record_preset(Preset::Triggerfish).await.unwrap();
    host.fill(&["cron:job", "exec:run"]).await;
    assert!(
        host.with_rules(Retention::new().preset(Preset::None))
            .await
            .swept_after(31)
            .await
            .is_empty()
    );
    assert_eq!(host.with_rules(Retention::new()).await.swept_after(0).await, ["exec:run"]);
    let named = host.with_rules(Retention::new().preset(Preset::Default)).await;
    assert_eq!(named.swept_after(0).await, ["cron:job"]);
}

async fn a_changed_limit_keeps_what_protects_the_rows_records(host: Host) {
    let rules = Retention::new()
        .namespace("notifications", days(1))
        .namespace("taint", days(1))
        .namespace("config", Rule::new().keep_newest(1))
        .namespace("sessions", Rule::forever());
    let host = host.with_rules(rules).await;
    host.fill(&[
        "notifications:waiting",
        "sessions:a",
        "taint:a",
        "taint:b",
        "config:v10",
        "config:v9",
    ])
    .await;
    assert_eq!(host.swept_after(400).await, ["config:v9", "taint:b"]);
    let host =
        host.with_rules(Retention::new().namespace("notifications", days(1).by_last_write())).await;
    assert!(host.swept_after(0).await.contains(&"notifications:waiting".to_owned()));
}

async fn later_rules_go_on_top_of_earlier_ones(host: Host) {
    let own =
        Retention::new().namespace("cron", Rule::forever()).namespace("r", days(9).from("at"));
    let users = Retention::new().namespace("r", days(1));
    let host = host.reopened(|options| options.retention(own).retention(users)).await;
    host.fill(&["cron:job", "r:undated"]).await;
    host.set("r:dated", json!({ "at": host.clock.now() + DAY * 30 })).await;
    assert_eq!(host.swept_after(31).await, ["r:dated"]);
}

async fn rules_that_make_no_sense_keep_the_store_from_opening(_: Host) {
    let row = |name, rule| Retention::new().namespace(name, rule);
    let follows = |name| Rule::new().follows(name);
    for (rules, message) in [
        (row("a", follows("a")), "a -> a"),
        (row("a", follows("b")).namespace("b", follows("a")), "circle: \"a -> b -> a\""),
        (row("sessions", follows("taint")), "sessions -> taint -> sessions"),
        (row("a", follows("sesions").max_age(Period::days(1))), "\"sesions\", which has no rule"),
        (row("a", days(0)), "above zero"),
        (row("a", Rule::new().keep_newest(0)), "at least 1"),
        (row("a", Rule::new().from("at")), "sets no limit"),
        (row("a", days(1).from("paid..at")), "not a path"),
        (row("a:", days(1)), "not a namespace"),
        (row("", days(1)), "not a namespace"),
        (Retention::new().collection("p", "c", follows("sessions")), "cannot follow"),
        (Retention::new().collection("p", "$kv", days(1)), "collection name"),
    ] {
        let error = Store::open_with("memory:", Options::new().retention(rules)).await.unwrap_err();
        assert!(
            error.kind() == ErrorKind::InvalidConfig && error.message().contains(message),
            "{error}"
        );
    }
}

async fn durations_are_read_by_the_calendar_or_refused(_: Host) {
    let end: Timestamp = "2025-03-01T00:00:00Z".parse().unwrap();
    for (text, start) in [
        ("90min", "2025-02-28T22:30:00.000Z"),
        ("14d", "2025-02-15T00:00:00.000Z"),
        ("2 weeks", "2025-02-15T00:00:00.000Z"),
        ("6 months", "2024-09-01T00:00:00.000Z"),
        ("7 years", "2018-03-01T00:00:00.000Z"),
        ("P1Y", "2024-03-01T00:00:00.000Z"),
    ] {
        assert_eq!(text.parse::<Period>().unwrap().before(end).unwrap().to_string(), start);
    }
    assert_eq!("19000 years".parse::<Period>().unwrap().before(end), None);
    for text in ["", "30", "6m", "6 M", "-1d", "1 day ago", "0d", "1.5d", "1,5d", "soon", "1e9d"] {
        assert_eq!(text.parse::<Period>().expect_err(text).kind(), ErrorKind::InvalidConfig);
    }
}

async fn nothing_goes_until_a_sweeper_is_started_or_after_it_is_stopped(host: Host) {
    assert!(host.store.start_sweeper(Duration::ZERO).is_err());
    host.fill(&["exec:a", "lineage:a", "audit:a"]).await;
    host.clock.advance(DAY * 31);
    assert_eq!(host.keys().await.len(), 3);
    let mut sweeper = host.store.start_sweeper(Duration::from_millis(1)).unwrap();
    sweeper.next_report().await.unwrap();
    assert_eq!(host.keys().await, ["audit:a", "lineage:a"]);
    host.clock.advance(DAY * 60);
    while sweeper.next_report().await.unwrap().as_of < host.clock.now() {}
    sweeper.stop().await;
    host.clock.advance(DAY * 400);
    tokio::time::sleep(Duration::from_millis(20)).await;
    assert_eq!(host.keys().await, ["audit:a"]);
}

async fn a_report_serializes_with_the_names_that_javascript_uses(host: Host) {
    let host = host.with_rules(Retention::new().preset(Preset::None).namespace("a", days(2))).await;
    host.fill(&["a:1"]).await;
    let plan = host.store.plan_sweep("9000-01-01T00:00:00Z".parse().unwrap()).await.unwrap();
    let rule = "2 days from the last write";
    let expected = json!({
        "asOf": "9000-01-01T00:00:00.000Z", "planned": true, "removed": 1, "expired": 0, "undated": 0,
        "namespaces": [{ "name": "a", "rule": rule, "examined": 1, "removed": 1, "undated": 0, "changed": 0 }],
        "collections": [], "notes": [],
    });
    assert_eq!(json!(plan), expected);
}
