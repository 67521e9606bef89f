//! What surrounds the five methods: limits, namespace views, the bridge and isolation.

use cubbydb::provider::{self, Address, Registry, conformance};
use cubbydb::{Bridge, ErrorKind, Manifest, Timestamp, limits};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::place::{Five, Host, Place};

crate::cases! {
    Place::any => [bad_keys_and_large_values_are_refused, the_host_bridge_serves_the_five_methods],
    Place::is_database => [
        host_and_plugins_cannot_reach_each_other,
        keys_of_the_greatest_length_work,
        the_agent_host_runs_unchanged,
    ],
    Place::is_shared_database => [a_second_store_sees_the_same_keys],
    Place::is_map => [
        a_namespace_stores_json_with_iso_dates_and_bare_newtypes,
        a_value_that_does_not_fit_a_namespace_is_an_error,
        a_list_too_large_for_a_message_names_the_paging_arguments,
        a_registered_scheme_gets_its_address_and_an_unknown_one_is_refused,
        the_conformance_suite_fails_a_wrong_backend_and_spares_one_in_use,
    ],
}

pub(crate) async fn call(bridge: &Bridge, method: &str, params: Value) -> Value {
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
    let reply: Value =
        serde_json::from_str(&bridge.handle(request.to_string()).await.unwrap()).unwrap();
    reply.get("result").unwrap_or(&reply["error"]["data"]["code"]).clone()
}

async fn bad_keys_and_large_values_are_refused(host: Host) {
    let long = "k".repeat(limits::KEY_BYTES + 1);
    let (invalid, over) = (ErrorKind::InvalidArgument, ErrorKind::LimitExceeded);
    for (key, kind) in [("", invalid), ("a\0b", invalid), (&long, over)] {
        assert_eq!(host.provider.set(key, "v").await.unwrap_err().kind(), kind);
        assert_eq!(host.provider.get(key).await.unwrap_err().kind(), kind);
        assert_eq!(host.provider.delete(key).await.unwrap_err().kind(), kind);
    }
    let large = "v".repeat(limits::VALUE_BYTES + 1);
    assert_eq!(host.provider.set("k", &large).await.unwrap_err().kind(), over);
    assert_eq!(host.provider.list("a\0").await.unwrap_err().kind(), invalid);
    assert_eq!(host.provider.list_page("", None, 0).await.unwrap_err().kind(), invalid);
    assert!(host.keys().await.is_empty());
}

async fn the_host_bridge_serves_the_five_methods(host: Host) {
    let (bridge, invalid) = (host.store.host_bridge(), json!("STORAGE_INVALID_ARGUMENT"));
    for (method, params, result) in [
        ("provider.set", json!({ "key": "a:1", "value": "x\n\0" }), json!(null)),
        ("provider.set", json!({ "key": "a:2", "value": "" }), json!(null)),
        ("provider.set", json!({ "key": "b", "value": "null" }), json!(null)),
        ("provider.set", json!({ "key": "b", "value": {} }), invalid.clone()),
        ("provider.get", json!({ "key": "a:1" }), json!("x\n\0")),
        ("provider.get", json!({ "key": "c" }), json!(null)),
        ("provider.list", json!({ "prefix": "a:" }), json!(["a:1", "a:2"])),
        ("provider.list", json!({ "after": "a:1", "limit": 1 }), json!(["a:2"])),
        ("provider.list", json!({ "limit": 0 }), invalid.clone()),
        ("provider.delete", json!({ "key": "a:1" }), json!(null)),
        ("provider.clear", json!({ "prefix": "a:" }), invalid),
        ("provider.list", json!(null), json!(["a:2", "b"])),
        ("kv.get", json!({ "key": "b" }), json!("STORAGE_ACCESS_DENIED")),
        ("storage.count", json!({ "collection": "c" }), json!("STORAGE_ACCESS_DENIED")),
        ("provider.clear", json!({}), json!(null)),
        ("provider.list", json!({}), json!([])),
    ] {
        assert_eq!(call(&bridge, method, params).await, result, "{method}");
    }
}

async fn host_and_plugins_cannot_reach_each_other(host: Host) {
    let plugin = host.store.load(Manifest::builder("host").build().unwrap()).await.unwrap();
    host.set("a", "the host's").await;
    assert!(plugin.kv().list::<Value>("").await.unwrap().is_empty());
    assert_eq!(call(&plugin.bridge(), "provider.list", json!({})).await, "STORAGE_ACCESS_DENIED");
    assert!(!host.store.purge("$host").await.unwrap());
    assert_eq!(host.store.plugins().await.unwrap().len(), 1);

    plugin.kv().set("b", &1).await.unwrap();
    assert_eq!(host.keys().await, ["a"]);
    host.provider.clear().await.unwrap();
    assert_eq!(plugin.kv().get("b").await.unwrap(), Some(1));
}

async fn keys_of_the_greatest_length_work(host: Host) {
    // Text that does not compress, and that differs only at its end.
    let start: String =
        (0..1360).filter_map(|n| char::from_u32(0x4e00 + n * 7919 % 20000)).collect();
    let keys = ["a", "b", "c"].map(|end| format!("exec:{start}{}", end.repeat(11)));
    assert_eq!(keys[0].len(), limits::KEY_BYTES);
    host.fill(&[&keys[2], &keys[0], &keys[1]]).await;
    assert_eq!(host.provider.list_page("exec:", Some(&keys[0]), 1).await.unwrap(), keys[1..2]);
    assert_eq!(host.swept_after(31).await, keys);
}

async fn the_agent_host_runs_unchanged(host: Host) {
    let story = [
        "weather may post: true",
        "payroll may post: false",
        r#"delivered: ["Rain at noon"]"#,
        "left to deliver: 0",
        "gone by day 1: []",
        "gone by day 31: [2 sessions, 2 taint]",
        "gone by day 367: [2 audit, 2 sessions, 2 taint]",
    ];
    assert_eq!(crate::agent_host::run(host.store).await.unwrap(), story);
}

async fn a_second_store_sees_the_same_keys(host: Host) {
    host.set("a", "1").await;
    let other = Registry::new().open(host.database.url().as_str()).await.unwrap();
    assert_eq!(other.get("a").await.unwrap().unwrap(), "1");
}

async fn a_namespace_stores_json_with_iso_dates_and_bare_newtypes(host: Host) {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Id(String);
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Session {
        id: Id,
        at: Timestamp,
    }
    let session = Session { id: Id("s".into()), at: "2025-01-29T11:23:45+01:00".parse().unwrap() };
    let sessions = host.provider.namespace("sessions");
    host.fill(&["sessions", "sessions-old:a"]).await;
    for key in ["a:1", "b"] {
        sessions.set(key, &session).await.unwrap();
    }
    let stored = host.provider.get("sessions:a:1").await.unwrap().unwrap();
    assert_eq!(stored, r#"{"id":"s","at":"2025-01-29T10:23:45.000Z"}"#);
    assert_eq!(sessions.get("b").await.unwrap(), Some(session));
    assert_eq!(sessions.list("").await.unwrap(), ["a:1", "b"]);
    assert_eq!(sessions.list_page("", Some("a:1"), 5).await.unwrap(), ["b"]);
    sessions.delete("b").await.unwrap();
    assert_eq!(sessions.get("b").await.unwrap(), None);
}

async fn a_value_that_does_not_fit_a_namespace_is_an_error(host: Host) {
    host.set("n:text", "not a number").await;
    let numbers = host.provider.namespace::<f64>("n");
    assert!(numbers.get("text").await.unwrap_err().message().contains("\"n:text\""));
    assert!(numbers.set("nan", &f64::NAN).await.is_err());
    for name in ["", "n:"] {
        assert!(host.provider.namespace(name).set("a", &1).await.is_err());
    }
    assert_eq!(host.keys().await, ["n:text"]);
}

async fn a_list_too_large_for_a_message_names_the_paging_arguments(host: Host) {
    for n in 0..21_000 {
        host.set(&format!("short:{n}"), "").await;
    }
    let bridge = host.store.host_bridge();
    assert_eq!(call(&bridge, "provider.list", json!({})).await, json!(host.keys().await));
    for n in 0..8200 {
        host.set(&format!("{n:>4096}"), "").await;
    }
    let reply =
        bridge.handle(r#"{"jsonrpc":"2.0","id":1,"method":"provider.list"}"#).await.unwrap();
    assert!(reply.contains("STORAGE_LIMIT_EXCEEDED") && reply.contains("after"), "{reply:.300}");
}

async fn a_registered_scheme_gets_its_address_and_an_unknown_one_is_refused(_: Host) {
    let registry = Registry::new().register("mine", async |address: Address| {
        assert_eq!((address.url(), address.setting("password")), ("mine://x", Some("hunter2")));
        assert!(!format!("{address:?}").contains("hunter2"));
        Ok(Five(provider::memory()))
    });
    registry.open(Address::new("mine://x").with("password", "hunter2")).await.unwrap();
    assert_eq!(registry.open("other://x").await.unwrap_err().kind(), ErrorKind::InvalidConfig);
}

async fn the_conformance_suite_fails_a_wrong_backend_and_spares_one_in_use(host: Host) {
    let wrong =
        crate::races::hooked(provider::memory(), |provider| async move { provider.clear().await });
    let failure = conformance::run(&*wrong).await.unwrap_err();
    assert!(failure.message().starts_with("a_removal_spares_"), "{failure}");
    host.set("precious", "data").await;
    assert!(conformance::run(&*host.provider).await.is_err());
    assert_eq!(host.keys().await, ["precious"]);
}
