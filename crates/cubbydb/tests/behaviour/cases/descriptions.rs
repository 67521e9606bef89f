//! `describe` and `expire`.

use cubbydb::ErrorKind::InvalidArgument;
use serde_json::{Value, json};

use crate::bench::Bench;
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(describe_gives_the_revision_and_the_times_of_a_live_record),
    case!(expire_sets_or_clears_the_expiry_and_keeps_the_value),
    case!(expire_needs_a_time_or_null).bridge(),
];

async fn describe_gives_the_revision_and_the_times_of_a_live_record(t: Bench) {
    for records in t.keyed().await {
        let (describe, start) = (async || records.call("describe", r#"{"id":"a"}"#).await, t.now());
        assert_eq!(describe().await, Value::Null);
        records.put("a", 1).await;
        t.wait(3);
        records.call("put", json!({ "id": "a", "data": 2, "ttlMs": 4 })).await;
        let expected = json!({
            "revision": records.revision("a").await,
            "createdAt": start, "updatedAt": start + 3, "expiresAt": start + 7,
        });
        assert_eq!(describe().await, expected);
        t.wait(4);
        assert_eq!(describe().await, Value::Null);
        records.put("a", 3).await;
        let anew = describe().await;
        assert_eq!([&anew["createdAt"], &anew["expiresAt"]], [&json!(start + 7), &Value::Null]);
    }
}

async fn expire_sets_or_clears_the_expiry_and_keeps_the_value(t: Bench) {
    for records in t.keyed().await {
        let expire = async |ttl| records.call("expire", json!({ "id": "a", "ttlMs": ttl })).await;
        assert_eq!(expire(Some(5)).await, false);
        records.put("a", r#"{"v":1.10}"#).await;
        let revision = records.revision("a").await;
        assert_eq!([expire(Some(5)).await, expire(None).await], [true; 2]);
        assert_ne!(records.revision("a").await, revision);
        t.wait(5);
        assert_eq!(expire(Some(2)).await, true);
        t.wait(1);
        assert_eq!(records.text("a").await, r#"{"v":1.10}"#);
        t.wait(1);
        assert_eq!(expire(None).await, false);
        assert_eq!(records.get("a").await, Value::Null);
    }
}

async fn expire_needs_a_time_or_null(t: Bench) {
    for records in t.keyed().await {
        for ttl in ["", r#","ttlMs":0"#, r#","ttlMs":-1"#, r#","ttlMs":"5""#] {
            records.refused(InvalidArgument, "expire", format!(r#"{{"id":"a"{ttl}}}"#)).await;
        }
    }
}
