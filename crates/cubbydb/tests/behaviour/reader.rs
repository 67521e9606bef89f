//! A reader of a change feed, with its copy of the collection.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::client::Client;

#[derive(Clone)]
pub(crate) struct Reader {
    pub(crate) docs: Client,
    pub(crate) cursor: Value,
    pub(crate) copy: BTreeMap<String, Value>,
}

impl Reader {
    /// One that has yet to read anything.
    pub(crate) fn new(docs: &Client) -> Self {
        Self { docs: docs.clone(), cursor: Value::Null, copy: BTreeMap::new() }
    }

    pub(crate) async fn caught_up(docs: &Client) -> Self {
        let mut reader = Self::new(docs);
        reader.read().await;
        reader
    }

    /// Applies one page. Gives its ids, with a `-` before each that is deleted, and whether more follow.
    pub(crate) async fn page(&mut self, limit: usize) -> (String, bool) {
        let page = self.docs.call("changes", json!({ "after": self.cursor, "limit": limit })).await;
        self.cursor = page["cursor"].clone();
        let apply = |change: &Value| {
            let id = change["id"].as_str().unwrap();
            if change["deleted"] == true {
                self.copy.remove(id);
                return format!("-{id}");
            }
            self.copy.insert(id.to_owned(), change["data"].clone());
            id.to_owned()
        };
        let ids: Vec<_> = page["changes"].as_array().unwrap().iter().map(apply).collect();
        assert!(ids.len() <= limit);
        (ids.join(" "), page["hasMore"] == true)
    }

    /// Applies every page, and gives their ids in alphabetical order.
    pub(crate) async fn read(&mut self) -> String {
        let (mut all, mut has_more) = (Vec::new(), true);
        while has_more {
            let ids;
            (ids, has_more) = self.page(3).await;
            all.extend(ids.split_whitespace().map(str::to_owned));
        }
        all.sort();
        all.join(" ")
    }

    /// For a collection of one page.
    pub(crate) async fn assert_equal(&self) {
        let page = self.docs.call("query", json!({ "limit": 100 })).await;
        let items = page["items"].as_array().unwrap().iter();
        let stored = items.map(|it| (it["id"].as_str().unwrap().to_owned(), it["data"].clone()));
        assert_eq!(self.copy, stored.collect());
    }

    pub(crate) async fn assert_lost(&self) {
        let kind = cubbydb::ErrorKind::InvalidCursor;
        self.docs.refused(kind, "changes", json!({ "after": self.cursor })).await;
    }
}
