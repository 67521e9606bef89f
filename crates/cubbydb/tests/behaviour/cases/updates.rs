//! `updateIf`.

use cubbydb::ErrorKind::InvalidArgument;
use serde_json::{Map, Value, json};

use crate::bench::Bench;
use crate::client::Client;
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(keys_keep_their_place_and_new_ones_go_last_set_before_delta),
    case!(set_replaces_a_field_with_any_json_and_leaves_the_rest_as_written),
    case!(a_key_written_with_escapes_is_the_same_field),
    case!(nothing_is_applied_to_an_absent_document_a_non_object_or_past_a_failed_guard),
    case!(a_counter_must_be_a_safe_integer_before_and_after),
    case!(one_update_guards_and_changes_many_fields),
    case!(an_update_that_breaks_a_rule_is_invalid_and_changes_nothing),
    case!(a_malformed_update_is_invalid_and_changes_nothing).bridge(),
];

const SAFE: i64 = (1 << 53) - 1;

/// Stores a document and updates it with these members. Gives the new text, if it was applied.
async fn update(docs: &Client, before: &str, members: &str) -> Option<String> {
    docs.put("a", before).await;
    let revision = docs.revision("a").await;
    let result = docs.send("updateIf", format!(r#"{{"id":"a",{members}}}"#)).await.unwrap();
    let after = docs.text("a").await;
    if result == r#"{"applied":false}"# {
        assert_eq!((&*after, docs.revision("a").await), (before, revision));
        return None;
    }
    assert_eq!(result, format!(r#"{{"applied":true,"data":{after}}}"#));
    Some(after)
}

async fn keys_keep_their_place_and_new_ones_go_last_set_before_delta(t: Bench) {
    let docs = t.indexed(json!([])).await;
    let after = update(&docs, r#"{"zz":1,"b":2}"#, r#""where":{},"set":{"b":3}"#).await;
    assert_eq!(after.unwrap(), r#"{"zz":1,"b":3}"#);
    let change =
        r#""where":{},"delta":{"n":{"inc":1},"zz":{"dec":3},"c":{"dec":2}},"set":{"y":1,"a":2}"#;
    let after = update(&docs, r#"{"zz":1,"b":2}"#, change).await;
    assert_eq!(after.unwrap(), r#"{"zz":-2,"b":2,"y":1,"a":2,"n":1,"c":-2}"#);
}

async fn set_replaces_a_field_with_any_json_and_leaves_the_rest_as_written(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    let rest = r#""n":[1.10,1E2,123456789012345678901234567890],"s":"a\u0000\u00e9\/","a.b":{"k":1,"k":2}"#;
    for value in [
        "null",
        "true",
        "1.50",
        "9007199254740993",
        r#""a\u0000b""#,
        r#""{\"a\":1}""#,
        r#"{"z":null,"a":[]}"#,
        r#"[1,{"k\u0000":1}]"#,
    ] {
        let before = format!(r#"{{"v":{{"old":1}},{rest}}}"#);
        let after = update(&docs, &before, &format!(r#""where":{{}},"set":{{"v":{value}}}"#)).await;
        assert_eq!(after.unwrap(), format!(r#"{{"v":{value},{rest}}}"#));
    }
}

async fn a_key_written_with_escapes_is_the_same_field(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    let change = r#""where":{"v":1},"delta":{"v":{"inc":1}},"set":{"w":5}"#;
    let after = update(&docs, r#"{"\u0076":1,"\u0077":1}"#, change).await;
    assert_eq!(after.unwrap(), r#"{"\u0076":2,"\u0077":5}"#);
    assert_eq!(docs.matching(json!({ "v": 2 })).await, "a");
}

async fn nothing_is_applied_to_an_absent_document_a_non_object_or_past_a_failed_guard(t: Bench) {
    let docs = t.indexed(json!([])).await;
    let absent = json!({ "id": "absent", "where": {}, "set": { "v": 1 } });
    assert_eq!(docs.call("updateIf", absent).await, json!({ "applied": false }));
    assert_eq!(docs.ids().await, "");
    for before in ["null", "1", "[]", r#""{}""#] {
        assert_eq!(update(&docs, before, r#""where":{},"set":{"v":1}"#).await, None);
    }
    let change = r#""where":{"a":1,"b":{"gt":1},"c":null},"set":{"a":0}"#;
    assert_eq!(update(&docs, r#"{"a":1,"b":1}"#, change).await, None);
    assert_eq!(update(&docs, r#"{"a":1,"b":2}"#, change).await.unwrap(), r#"{"a":0,"b":2}"#);
}

async fn a_counter_must_be_a_safe_integer_before_and_after(t: Bench) {
    let docs = t.indexed(json!([])).await;
    for (before, operator, amount, after) in [
        ("null", "inc", 5, Some(5)),
        ("2.0", "inc", 1, Some(3)),
        ("1e2", "dec", -1, Some(101)),
        ("-0.0", "inc", -4, Some(-4)),
        ("9007199254740990", "inc", 1, Some(SAFE)),
        ("0", "dec", SAFE, Some(-SAFE)),
        ("9007199254740991", "inc", 1, None),
        ("-9007199254740991", "dec", 1, None),
        ("9007199254740992", "dec", 5, None),
        ("1e300", "inc", 0, None),
        ("1.5", "inc", 1, None),
        (r#""1""#, "inc", 1, None),
        ("true", "inc", 1, None),
        ("[]", "inc", 1, None),
    ] {
        let change =
            format!(r#""where":{{}},"set":{{"s":1}},"delta":{{"n":{{"{operator}":{amount}}}}}"#);
        let found = update(&docs, &format!(r#"{{"n":{before}}}"#), &change).await;
        assert_eq!(
            found,
            after.map(|n| format!(r#"{{"n":{n},"s":1}}"#)),
            "{before} {operator} {amount}"
        );
    }
}

async fn one_update_guards_and_changes_many_fields(t: Bench) {
    let docs = t.indexed(json!([])).await;
    let fields = |range: std::ops::Range<i64>, value: Value| -> Map<_, _> {
        range.map(|n| (format!("f{n}"), value.clone())).collect()
    };
    docs.put("a", json!(fields(0..120, json!(1)))).await;
    let (set, delta) = (fields(0..60, json!(2)), fields(60..120, json!({ "inc": 1 })));
    let change =
        json!({ "id": "a", "where": fields(0..120, json!(1)), "set": set, "delta": delta });
    assert_eq!(docs.call("updateIf", change).await["data"], json!(fields(0..120, json!(2))));
}

async fn refuses(t: &Bench, changes: &[&str]) {
    let docs = t.indexed(json!([])).await;
    docs.put("a", "{}").await;
    for members in changes {
        docs.refused(InvalidArgument, "updateIf", format!(r#"{{"id":"a",{members}}}"#)).await;
    }
    assert_eq!(docs.text("a").await, "{}");
}

async fn an_update_that_breaks_a_rule_is_invalid_and_changes_nothing(t: Bench) {
    refuses(
        &t,
        &[
            r#""where":{}"#,
            r#""where":{},"set":{},"delta":{}"#,
            r#""where":{},"set":{"n":1},"delta":{"n":{"inc":1}}"#,
            r#""where":{},"set":{"ok":1,"a.b":1}"#,
            r#""where":{},"set":{"__proto__":1}"#,
            r#""where":{},"set":{"n":"\ud800"}"#,
            r#""where":{},"delta":{"it's":{"inc":1}}"#,
            r#""where":{"a..b":null},"set":{"n":1}"#,
            r#""where":{},"delta":{"n":{"inc":9007199254740992}}"#,
            r#""where":{},"delta":{"n":{"dec":-9223372036854775808}}"#,
        ],
    )
    .await;
}

async fn a_malformed_update_is_invalid_and_changes_nothing(t: Bench) {
    refuses(
        &t,
        &[
            r#""set":{"n":1}"#,
            r#""where":null,"set":{"n":1}"#,
            r#""where":{},"set":{"n":1},"sett":{}"#,
            r#""where":{},"set":[1]"#,
            r#""where":{},"set":null,"delta":{"n":{"inc":1}}"#,
            r#""where":{},"set":{"n":1},"delta":[]"#,
            r#""where":{},"delta":{"n":1}"#,
            r#""where":{},"delta":{"n":{}}"#,
            r#""where":{},"delta":{"n":{"inc":1,"dec":1}}"#,
            r#""where":{},"delta":{"n":{"inc":1,"mul":2}}"#,
            r#""where":{},"delta":{"n":{"inc":0.5}}"#,
            r#""where":{},"delta":{"n":{"inc":"1"}}"#,
            r#""where":{},"delta":{"n":{"inc":1e999}}"#,
        ],
    )
    .await;
}
