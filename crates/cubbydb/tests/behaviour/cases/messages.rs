//! The bridge's JSON-RPC envelope.

use cubbydb::Bridge;
use serde_json::{Value, json};

use crate::bench::{Bench, app};
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(a_reply_carries_the_id_as_it_was_written).bridge(),
    case!(a_bad_message_gets_its_standard_error_and_the_bridge_goes_on).bridge(),
    case!(parameters_that_are_missing_mistyped_or_unknown_are_invalid).bridge(),
    case!(an_error_carries_the_name_that_javascript_gives_it).bridge(),
    case!(a_batch_runs_in_order_past_failures_and_notifications_get_no_reply).bridge(),
];

async fn bridge(t: &Bench) -> Bridge {
    t.load(app("1.0.0", json!({ "uniqueIndexes": ["v"] }))).await.plugin.bridge()
}

async fn reply(bridge: &Bridge, message: impl AsRef<[u8]>) -> Value {
    serde_json::from_str(&bridge.handle(message).await.unwrap()).unwrap()
}

fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id.into(), "method": method, "params": params })
}

async fn a_reply_carries_the_id_as_it_was_written(t: Bench) {
    let bridge = bridge(&t).await;
    for id in ["0", "-1.50", "12345678901234567890123", r#""a\n\u00e9""#, "null"] {
        let message = format!(" {{\"method\":\"kv.list\", \"id\":{id}, \"jsonrpc\":\"2.0\"}}\r");
        let expected = format!(r#"{{"jsonrpc":"2.0","id":{id},"result":[]}}"#);
        assert_eq!(bridge.handle(message).await, Some(expected));
    }
}

async fn a_bad_message_gets_its_standard_error_and_the_bridge_goes_on(t: Bench) {
    let bridge = bridge(&t).await;
    let deep = "[".repeat(200_000);
    let messages: &[(&[u8], i64, Option<i64>)] = &[
        (b"", -32700, None),
        (br#"{"jsonrpc":"2.0","id":1"#, -32700, None),
        (b"\"\xff\"", -32700, None),
        (b"{} {}", -32700, None),
        (deep.as_bytes(), -32700, None),
        (b"1", -32600, None),
        (b"[]", -32600, None),
        (br#"{"jsonrpc":"2.0","id":{},"method":"kv.list"}"#, -32600, None),
        (br#"{"id":1,"method":"kv.list"}"#, -32600, Some(1)),
        (br#"{"jsonrpc":"1.0","id":1,"method":"kv.list"}"#, -32600, Some(1)),
        (br#"{"jsonrpc":"2.0","id":1,"method":7}"#, -32600, Some(1)),
        (br#"{"jsonrpc":"2.0","id":1,"method":"storage.drop"}"#, -32601, Some(1)),
        (br#"{"jsonrpc":"2.0","id":1,"method":"get"}"#, -32601, Some(1)),
    ];
    for (at, (message, code, id)) in messages.iter().enumerate() {
        let reply = reply(&bridge, message).await;
        assert_eq!(json!([reply["error"]["code"], reply["id"]]), json!([code, id]), "message {at}");
    }
    let padded = request(1, "kv.list", json!({})).to_string() + &" ".repeat(32 << 20);
    assert_eq!(reply(&bridge, padded).await["error"]["data"]["code"], "STORAGE_LIMIT_EXCEEDED");
    assert_eq!(
        reply(&bridge, request(1, "kv.list", json!({})).to_string()).await["result"],
        json!([])
    );
}

async fn parameters_that_are_missing_mistyped_or_unknown_are_invalid(t: Bench) {
    let bridge = bridge(&t).await;
    for (method, params) in [
        ("storage.get", json!(["docs", "a"])),
        ("storage.get", json!({ "id": "a" })),
        ("storage.get", json!({ "collection": "docs", "id": 1 })),
        ("storage.get", json!({ "collection": "docs", "id": "a", "plugin": "other" })),
        ("storage.put", json!({ "collection": "docs", "id": "a" })),
        ("storage.getMany", json!({ "collection": "docs", "ids": "a" })),
        ("storage.deleteMany", json!({ "collection": "docs", "ids": [1] })),
        ("storage.putMany", json!({ "collection": "docs", "items": [{ "id": "a" }] })),
        ("storage.query", json!({ "collection": "docs", "filter": {} })),
        ("storage.query", json!({ "collection": "docs", "cursor": 1 })),
        ("kv.set", json!({ "key": "a" })),
        ("kv.list", json!({ "prefix": 1 })),
    ] {
        let error = &reply(&bridge, request(1, method, params.clone()).to_string()).await["error"];
        let found = json!([error["code"], error["data"]["code"], error["data"]["name"]]);
        assert_eq!(
            found,
            json!([-32602, "STORAGE_INVALID_ARGUMENT", "TypeError"]),
            "{method} {params}"
        );
    }
}

async fn an_error_carries_the_name_that_javascript_gives_it(t: Bench) {
    let bridge = bridge(&t).await;
    let twins = json!([{ "id": "a", "data": { "v": 1 } }, { "id": "b", "data": { "v": 1 } }]);
    for (method, params, code, name) in [
        (
            "storage.count",
            json!({ "collection": "docs", "where": { "w": 1 } }),
            "FIELD_NOT_INDEXED",
            "StorageQueryError",
        ),
        (
            "storage.query",
            json!({ "collection": "docs", "cursor": "x" }),
            "INVALID_CURSOR",
            "InvalidCursorError",
        ),
        (
            "storage.putMany",
            json!({ "collection": "docs", "items": twins }),
            "UNIQUE_VIOLATION",
            "StorageUniqueError",
        ),
        ("storage.count", json!({ "collection": "other" }), "ACCESS_DENIED", "StorageAccessError"),
        ("provider.get", json!({ "key": "a" }), "ACCESS_DENIED", "StorageAccessError"),
        ("provider.clear", json!({}), "ACCESS_DENIED", "StorageAccessError"),
        ("kv.get", json!({ "key": "k".repeat(5000) }), "LIMIT_EXCEEDED", "TypeError"),
    ] {
        let error = &reply(&bridge, request(1, method, params).to_string()).await["error"];
        let found = json!([error["code"], error["data"]["code"], error["data"]["name"]]);
        assert_eq!(found, json!([-32000, format!("STORAGE_{code}"), name]));
    }
}

async fn a_batch_runs_in_order_past_failures_and_notifications_get_no_reply(t: Bench) {
    let bridge = bridge(&t).await;
    let set = |value| json!({ "jsonrpc": "2.0", "method": "kv.set", "params": { "key": "a", "value": value } });
    let get = |id| request(id, "kv.get", json!({ "key": "a" }));
    for silent in [json!({ "jsonrpc": "2.0", "method": "unknown" }), json!([set(0)]), set(1)] {
        assert_eq!(bridge.handle(silent.to_string()).await, None);
    }
    let batch = json!([get(1), set(2), "not a request", request(2, "kv.get", json!({})), get(3)]);
    let replies = reply(&bridge, batch.to_string()).await;
    let replies = replies
        .as_array()
        .unwrap()
        .iter()
        .map(|r| json!([r["id"], r["result"], r["error"]["code"]]));
    let expected = json!([[1, 1, null], [null, null, -32600], [2, null, -32602], [3, 2, null]]);
    assert_eq!(replies.collect::<Value>(), expected);
}
