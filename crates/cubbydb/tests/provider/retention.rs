//! What the rules remove from the host's namespaces, and when.

use std::time::Duration;

use cubbydb::retention::{Period, Preset, Retention, Rule};
use serde_json::json;

use crate::place::{DAY, Host, Place};

const NOTHING: [&str; 0] = [];

crate::cases! {
    Place::has_write_times => [the_default_table_removes_each_namespace_at_its_age],
    Place::any => [
        a_notification_stays_until_seven_days_after_its_delivery,
        the_ten_highest_configurations_stay,
        the_triggerfish_preset_keeps_jobs_and_goes_by_the_dates_in_values,
    ],
    Place::obeys_clock => [
        an_age_counts_from_the_last_write_to_the_millisecond,
        a_taint_level_lives_as_long_as_its_session,
        the_newest_are_those_written_last,
        rules_follow_each_other_in_a_chain,
    ],
    Place::is_map => [a_date_that_is_in_doubt_is_read_late_or_not_at_all],
    |place| !place.has_write_times() => [without_write_times_nothing_ages_and_the_report_says_so],
}

async fn the_default_table_removes_each_namespace_at_its_age(host: Host) {
    let kept = ["conv:a", "cron", "cron-history:a", "sessions", "sessions2:a", "skills:a"];
    host.fill(&["sessions:a", "taint:a", "lineage:a", "audit:2025:x", "cron:a", "exec:a"]).await;
    host.fill(&kept).await;
    assert_eq!(host.swept_after(29).await, NOTHING);
    assert_eq!(host.swept_after(2).await, ["cron:a", "exec:a", "sessions:a", "taint:a"]);
    assert_eq!(host.swept_after(58).await, NOTHING);
    assert_eq!(host.swept_after(2).await, ["lineage:a"]);
    assert_eq!(host.swept_after(273).await, NOTHING);
    assert_eq!(host.swept_after(3).await, ["audit:2025:x"]);
    assert_eq!(host.swept_after(36_500).await, NOTHING);
    assert_eq!(host.keys().await, kept);
}

async fn a_notification_stays_until_seven_days_after_its_delivery(host: Host) {
    host.set("notifications:sent", json!({ "deliveredAt": host.clock.now() + DAY * 10 })).await;
    host.set("notifications:waiting", json!({ "deliveredAt": null })).await;
    host.set("notifications:text", "not JSON").await;
    assert_eq!(host.swept_after(16).await, NOTHING);
    assert_eq!(host.swept_after(1).await, ["notifications:sent"]);
    assert_eq!(host.swept_after(3650).await, NOTHING);
    assert_eq!(host.store.sweep().await.unwrap().tally("notifications").unwrap().undated, 2);
}

async fn the_ten_highest_configurations_stay(host: Host) {
    host.fill(&["config:current", "config:v-1", "config:v"]).await;
    for version in (1..=12).rev() {
        host.set(&format!("config:v{version}"), "{}").await;
    }
    assert_eq!(host.swept_after(0).await, ["config:v1", "config:v2"]);
    assert_eq!(host.swept_after(3650).await, NOTHING);
    assert_eq!(host.store.sweep().await.unwrap().undated, 3);
}

async fn the_triggerfish_preset_keeps_jobs_and_goes_by_the_dates_in_values(host: Host) {
    host.store.record_preset(Preset::Triggerfish).await.unwrap();
    for (id, at) in [("old", host.clock.now() - DAY * 100), ("new", host.clock.now())] {
        let long_ago = at - DAY * 100;
        host.set(&format!("sessions:{id}"), json!({ "createdAt": at })).await;
        host.set(&format!("taint:{id}"), "CONFIDENTIAL").await;
        host.set(&format!("conv:{id}:1"), json!({ "timestamp": at })).await;
        host.set(&format!("cron:{id}"), json!({ "createdAt": at })).await;
        host.set(
            &format!("cron-history:{id}"),
            json!([{ "executedAt": at }, { "executedAt": long_ago }]),
        )
        .await;
        host.set(&format!("lineage:{id}"), json!({ "origin": { "accessed_at": at } })).await;
        for index in ["fwd:parent", "hash", "session:s"] {
            host.set(&format!("lineage-{index}:{id}"), id).await;
        }
    }
    let mut old = host.keys().await;
    old.retain(|key| key.contains("old") && key != "cron:old");
    assert_eq!(host.swept_after(0).await, old);
    assert_eq!(
        host.swept_after(31).await,
        ["conv:new:1", "cron-history:new", "sessions:new", "taint:new"]
    );
    assert_eq!(host.swept_after(60).await.len(), 4);
    assert_eq!(host.keys().await, ["cron:new", "cron:old"]);
}

async fn an_age_counts_from_the_last_write_to_the_millisecond(host: Host) {
    host.fill(&["exec:again", "exec:once"]).await;
    host.clock.advance(Duration::from_millis(1));
    host.fill(&["exec:again"]).await;
    host.clock.advance(DAY * 30 - Duration::from_millis(1));
    assert_eq!(host.swept_after(0).await, ["exec:once"]);
}

async fn a_taint_level_lives_as_long_as_its_session(host: Host) {
    host.fill(&["taint:active", "sessions:idle", "taint:orphan"]).await;
    host.clock.advance(DAY * 20);
    host.fill(&["sessions:active", "taint:idle", "taint:young"]).await;
    assert_eq!(host.swept_after(10).await, ["sessions:idle", "taint:idle", "taint:orphan"]);
    assert_eq!(host.swept_after(19).await, NOTHING);
    assert_eq!(host.swept_after(1).await, ["sessions:active", "taint:active", "taint:young"]);
}

async fn the_newest_are_those_written_last(host: Host) {
    let rule = Rule::new().keep_newest(2).max_age(Period::days(5));
    let host = host.with_rules(Retention::new().namespace("runs", rule)).await;
    host.fill(&["runs:a", "runs:z", "runs:y", "runs:x"]).await;
    host.clock.advance(DAY);
    host.fill(&["runs:a"]).await;
    assert_eq!(host.swept_after(0).await, ["runs:y", "runs:z"]);
    assert_eq!(host.swept_after(4).await, ["runs:x"]);
}

async fn rules_follow_each_other_in_a_chain(host: Host) {
    let rules = Retention::new().namespace("a", Rule::new().follows_by_value("taint"));
    let host = host.with_rules(rules).await;
    host.fill(&["sessions:1", "taint:2", "a:names-nothing"]).await;
    host.clock.advance(DAY * 20);
    host.fill(&["taint:1", "sessions:2"]).await;
    host.set("a:x", "\"1\"").await;
    host.set("a:y", "2").await;
    assert_eq!(host.swept_after(10).await, ["a:x", "sessions:1", "taint:1"]);
    assert_eq!(host.swept_after(20).await, ["a:y", "sessions:2", "taint:2"]);
}

async fn a_date_that_is_in_doubt_is_read_late_or_not_at_all(host: Host) {
    let rule = Rule::new().max_age(Period::days(1)).from("paid.at");
    let host = host.with_rules(Retention::new().namespace("r", rule)).await;
    for (date, goes_at) in [
        (json!("2025-01-29T10:00:00Z"), Some("2025-01-30T10:00:00Z")),
        (json!("2025-01-29T10:00:00.500-05:00"), Some("2025-01-30T15:00:00.500Z")),
        (json!(1_738_144_800_000_i64), Some("2025-01-30T10:00:00Z")),
        (json!("2025-01-29 10:00:00"), Some("2025-01-30T22:00:00Z")),
        (json!("2025-01-29"), Some("2025-01-31T12:00:00Z")),
        (json!(1_738_144_800), None),
        (json!(0), None),
        (json!("0001-01-01T00:00:00Z"), None),
        (json!("1970-01-01"), None),
        (json!("01/02/2025"), None),
        (json!(""), None),
        (json!(false), None),
    ] {
        host.set("r:1", json!({ "paid": { "at": date } })).await;
        let moment = goes_at.unwrap_or("9000-01-01T00:00:00Z").parse().unwrap();
        let at = host.store.plan_sweep(moment).await.unwrap();
        let before = host.store.plan_sweep(moment - Duration::from_millis(1)).await.unwrap();
        let expected = (0, goes_at.is_some().into(), goes_at.is_none().into());
        assert_eq!((before.removed, at.removed, at.undated), expected, "{date}");
    }
}

async fn without_write_times_nothing_ages_and_the_report_says_so(host: Host) {
    host.fill(&["sessions:a", "taint:a", "taint:orphan"]).await;
    assert_eq!(host.swept_after(3650).await, NOTHING);
    let report = host.store.sweep().await.unwrap();
    assert_eq!(report.undated, 2);
    assert!(report.notes[0].starts_with("sessions: the backend gives no write times"));
}
