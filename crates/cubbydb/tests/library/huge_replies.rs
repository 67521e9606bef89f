//! Replies that fill most of a message.

use cubbydb::{Manifest, Retries, Store};
use serde_json::{Value, json};

/// Only SQLite can index such a value.
#[tokio::test]
async fn a_page_ordered_by_a_huge_value_fits_a_reply_and_the_next_follows() {
    let store = Store::open("memory:").await.unwrap();
    let manifest = Manifest::builder("app").collection("docs", |c| c.index(["v"]));
    let plugin = store.load(manifest.build().unwrap()).await.unwrap();
    let docs = plugin.collection::<Value>("docs").unwrap();
    for (id, end) in [("c", "2"), ("a", "1"), ("b", "1")] {
        docs.put(id, &json!({ "v": "x".repeat(14 << 20) + end })).await.unwrap();
    }
    let page = async |cursor: &Value| {
        let params = json!({ "collection": "docs", "orderBy": { "v": "asc" }, "cursor": cursor });
        let call =
            json!({ "jsonrpc": "2.0", "id": 1, "method": "storage.query", "params": params });
        serde_json::from_str::<Value>(&plugin.bridge().handle(call.to_string()).await.unwrap())
            .unwrap()
    };
    let mut cursors = vec![Value::Null];
    for id in ["a", "b", "c"] {
        let reply = page(cursors.last().unwrap()).await;
        assert_eq!(reply["result"]["items"][0]["id"], id, "{}", reply["error"]);
        cursors.push(reply["result"]["cursor"].clone());
    }
    assert!(cursors[1].as_str().unwrap().len() < 100 && cursors[3].is_null());

    // Such a cursor has its place from its document, and never guesses one.
    docs.put("a", &json!({ "v": "" })).await.unwrap();
    docs.delete("b").await.unwrap();
    for cursor in &cursors[1..3] {
        assert_eq!(page(cursor).await["error"]["data"]["code"], "STORAGE_INVALID_CURSOR");
    }
}

#[tokio::test]
async fn messages_whose_ids_would_not_fit_the_reply_are_not_sent() {
    let store = Store::open("memory:").await.unwrap();
    let manifest = Manifest::builder("app").queue("jobs", Retries::default());
    let plugin = store.load(manifest.build().unwrap()).await.unwrap();
    let messages = (0..7800).map(|n| json!({ "id": format!("{n:04096}"), "body": 1 }));
    let params = json!({ "queue": "jobs", "messages": Vec::from_iter(messages) });
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "queue.sendMany", "params": params });
    let reply = plugin.bridge().handle(call.to_string()).await.unwrap();
    assert!(reply.contains("bytes in a reply"), "{reply}");
    assert_eq!(plugin.queue::<u8>("jobs").unwrap().stats().await.unwrap().ready, 0);
}
