//! What only the key-value store does. The rules that it shares with collections are with theirs.

use cubbydb::ErrorKind::InvalidArgument;
use serde_json::{Value, json};

use crate::bench::Bench;
use crate::client::Client;
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(keys_are_listed_with_their_values_in_code_point_order),
    case!(a_listed_prefix_is_literal_and_in_the_same_case),
    case!(after_and_limit_page_through_keys),
    case!(a_list_is_not_cut_to_the_size_of_a_page),
    case!(settings_are_the_keys_under_their_prefix).rust(),
];

async fn with_keys(t: &Bench, keys: &[&str]) -> Client {
    let kv = t.indexed(json!([])).await.kv();
    for key in keys {
        kv.put(key, json!({ "of": key })).await;
    }
    kv
}

fn entries(keys: &[&str]) -> Value {
    keys.iter().map(|key| json!({ "key": key, "value": { "of": key } })).collect()
}

async fn keys_are_listed_with_their_values_in_code_point_order(t: Bench) {
    let kv = with_keys(&t, &["😀", "z", "é", "a/b", "\u{ffff}", "a", "B", "a b"]).await;
    let sorted = entries(&["B", "a", "a b", "a/b", "z", "é", "\u{ffff}", "😀"]);
    assert_eq!(kv.call("list", "{}").await, sorted);
    assert_eq!(kv.call("list", json!({ "prefix": "" })).await, sorted);
}

async fn a_listed_prefix_is_literal_and_in_the_same_case(t: Bench) {
    let keys = ["memory:a_b:1", "memory:aXb:1", "MEMORY:A_B:2", "memory:a_b;", "%", "\u{10ffff}a"];
    let kv = with_keys(&t, &keys).await;
    for (prefix, found) in [
        ("memory:a_b:", &keys[..1]),
        ("memory:a_b:1", &keys[..1]),
        ("%", &keys[4..5]),
        ("\u{10ffff}", &keys[5..]),
        ("a", &[]),
    ] {
        assert_eq!(kv.call("list", json!({ "prefix": prefix })).await, entries(found), "{prefix}");
    }
}

async fn after_and_limit_page_through_keys(t: Bench) {
    let kv = with_keys(&t, &["a", "k:", "k:1", "k:2", "k:3", "z"]).await;
    for (params, found) in [
        (json!({ "prefix": "k:", "limit": 2 }), &["k:", "k:1"][..]),
        (json!({ "prefix": "k:", "after": "k:", "limit": 1 }), &["k:1"]),
        (json!({ "prefix": "k:", "after": "k:15" }), &["k:2", "k:3"]),
        (json!({ "prefix": "k:", "after": "", "limit": 1 }), &["k:"]),
        (json!({ "prefix": "k:", "after": "B", "limit": 1 }), &["k:"]),
        (json!({ "prefix": "k:", "after": "y" }), &[]),
        (json!({ "after": "k:3", "limit": 1000 }), &["z"]),
    ] {
        assert_eq!(kv.call("list", &params).await, entries(found), "{params}");
    }
    kv.refused(InvalidArgument, "list", json!({ "limit": 0 })).await.says("limit");
    kv.refused(InvalidArgument, "list", json!({ "prefix": "k\0" })).await;
}

async fn a_list_is_not_cut_to_the_size_of_a_page(t: Bench) {
    let keys: Vec<_> = (100..220).map(|n| n.to_string()).collect();
    let keys: Vec<_> = keys.iter().map(String::as_str).collect();
    let kv = with_keys(&t, &keys).await;
    assert_eq!(kv.call("list", "{}").await, entries(&keys));
    assert_eq!(kv.call("list", json!({ "limit": 110 })).await, entries(&keys[..110]));
}

async fn settings_are_the_keys_under_their_prefix(t: Bench) {
    let kv = with_keys(&t, &["state:theme"]).await;
    let settings = kv.plugin.settings();
    settings.set("theme", "dark").await.unwrap();
    kv.put("settings:size", json!("large")).await;
    assert_eq!(kv.get("settings:theme").await, "dark");

    let all = json!([{ "key": "size", "value": "large" }, { "key": "theme", "value": "dark" }]);
    assert_eq!(json!(settings.list::<String>("").await.unwrap()), all);
    assert_eq!(
        json!(settings.list_page::<String>("", Some("size"), 5).await.unwrap()),
        json!([all[1]])
    );
    let size = settings.get_versioned::<String>("size").await.unwrap().unwrap();
    assert!(settings.compare_and_delete("size", &size.revision).await.unwrap());
    assert!(settings.delete("theme").await.unwrap());
    assert_eq!(kv.call("list", "{}").await, entries(&["state:theme"]));
}
