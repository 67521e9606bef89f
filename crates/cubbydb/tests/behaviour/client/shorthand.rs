//! The calls that most cases make, in few words.

use std::fmt::Display;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Client, item};

/// A page without its documents, which may hold numbers that a `Value` cannot.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    items: Vec<Id>,
    has_more: bool,
    cursor: Option<String>,
}

#[derive(Deserialize)]
struct Id {
    id: String,
}

impl Client {
    pub(crate) async fn put(&self, id: &str, data: impl Display) {
        assert_eq!(self.call("put", item(id, data)).await, Value::Null);
    }

    pub(crate) async fn get(&self, id: &str) -> Value {
        self.call("get", json!({ "id": id })).await
    }

    /// A document's exact text.
    pub(crate) async fn text(&self, id: &str) -> String {
        self.send("get", json!({ "id": id })).await.unwrap()
    }

    pub(crate) async fn delete(&self, id: &str) -> bool {
        self.call("delete", json!({ "id": id })).await.as_bool().unwrap()
    }

    pub(crate) async fn revision(&self, id: &str) -> String {
        let versioned = self.call("getVersioned", json!({ "id": id })).await;
        versioned["revision"].as_str().unwrap().to_owned()
    }

    /// Stores documents in order, with their positions as ids.
    pub(crate) async fn fill(&self, documents: impl IntoIterator<Item: Display>) {
        let items = documents.into_iter().enumerate().map(|(at, data)| item(&at.to_string(), data));
        self.call("putMany", format!(r#"{{"items":[{}]}}"#, items.collect::<Vec<_>>().join(",")))
            .await;
    }

    /// Like [`fill`](Self::fill), with documents whose field `v` holds each of these values.
    pub(crate) async fn fill_values(&self, values: impl IntoIterator<Item: Display>) {
        self.fill(values.into_iter().map(|value| format!(r#"{{"v":{value}}}"#))).await;
    }

    /// One page's ids, and its cursor.
    pub(crate) async fn page(&self, query: &Value) -> (Vec<String>, Option<String>) {
        let page: Page = serde_json::from_str(&self.send("query", query).await.unwrap()).unwrap();
        assert_eq!(page.has_more, page.cursor.is_some(), "a cursor comes exactly with hasMore");
        (page.items.into_iter().map(|item| item.id).collect(), page.cursor)
    }

    /// The ids on every page of a query, joined by spaces.
    pub(crate) async fn drain(&self, mut query: Value) -> String {
        let (mut all, mut cursor) = self.page(&query).await;
        while let Some(after) = cursor {
            query["cursor"] = after.into();
            let (ids, next) = self.page(&query).await;
            assert!(ids.first().is_some_and(|id| !all.contains(id)), "{ids:?} follows {all:?}");
            all.extend(ids);
            cursor = next;
        }
        all.join(" ")
    }

    /// The ids that a filter matches, in creation order. `count` must agree.
    pub(crate) async fn matching(&self, filter: Value) -> String {
        let ids = self.drain(json!({ "where": filter })).await;
        let count = self.call("count", json!({ "where": filter })).await;
        assert_eq!(count, ids.split_whitespace().count(), "count and query differ on {filter}");
        ids
    }

    /// The ids on the first page of a search, best first, joined by spaces.
    pub(crate) async fn found(&self, text: &str) -> String {
        self.hits(json!({ "text": text })).await
    }

    /// Like [`found`](Self::found), with all of a search's parameters.
    pub(crate) async fn hits(&self, search: Value) -> String {
        let page: Page = serde_json::from_str(&self.send("search", search).await.unwrap()).unwrap();
        page.items.into_iter().map(|item| item.id).collect::<Vec<_>>().join(" ")
    }

    /// Sends a message whose body is its id.
    pub(crate) async fn post(&self, id: &str) {
        assert_eq!(self.call("send", json!({ "id": id, "body": id })).await, id);
    }

    pub(crate) async fn receive(&self, params: Value) -> Vec<Value> {
        serde_json::from_value(self.call("receive", params).await).unwrap()
    }

    /// Leases the next message, which must have this id, for a second.
    pub(crate) async fn receipt_of(&self, id: &str) -> String {
        let delivery = self.receive(json!({ "leaseMs": 1000 })).await.pop().expect("none is due");
        assert_eq!(delivery["id"], id);
        delivery["receipt"].as_str().unwrap().to_owned()
    }

    /// The numbers of ready, delayed, leased and dead messages.
    pub(crate) async fn states(&self) -> [u64; 4] {
        let stats = self.call("stats", "{}").await;
        ["ready", "delayed", "leased", "dead"].map(|state| stats[state].as_u64().unwrap())
    }

    /// Every id, in creation order.
    pub(crate) async fn ids(&self) -> String {
        self.matching(json!({})).await
    }
}
