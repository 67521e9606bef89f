//! The work that tasks and processes race each other at.

use serde_json::{Value, json};

use crate::client::Client;

const BATCH: usize = 20;

/// Increments `counter` with `updateIf`, and gives each value that it was told.
pub(crate) async fn count_by_update(docs: &Client, times: usize) -> Vec<u64> {
    let increment = json!({ "id": "counter", "where": {}, "delta": { "n": { "inc": 1 } } });
    let mut seen = Vec::new();
    for _ in 0..times {
        seen.push(docs.call("updateIf", &increment).await["data"]["n"].as_u64().unwrap());
    }
    seen
}

/// Increments `by revision` with `compareAndSet`, creating it if need be.
pub(crate) async fn count_by_revision(c: &Client, mut times: usize) {
    let id = "by revision";
    while times > 0 {
        let read = c.call("getVersioned", json!({ "id": id })).await;
        let next = read["value"].as_u64().unwrap_or(0) + 1;
        let set = json!({ "id": id, "expectedRevision": read["revision"], "data": next });
        times -= usize::from(c.call("compareAndSet", set).await["applied"] == true);
    }
}

/// Sells `product` until there is none, and gives how many it sold.
pub(crate) async fn sell(docs: &Client) -> u64 {
    let sale = json!({ "id": "product", "where": { "stock": { "gte": 1 } }, "delta": { "stock": { "dec": 1 } } });
    let mut sold = 0;
    while docs.call("updateIf", &sale).await["applied"] == true {
        sold += 1;
    }
    sold
}

fn batch_ids(name: &str) -> Vec<String> {
    (0..BATCH).map(|at| format!("{name}:{at}")).collect()
}

/// A `putMany` that marks every document of the named batch with `n`.
pub(crate) fn generation(name: &str, n: usize) -> Value {
    let data = json!({ "n": n, "filler": "x".repeat(500) });
    json!({ "items": batch_ids(name).iter().map(|id| json!({ "id": id, "data": data })).collect::<Value>() })
}

/// Gives the mark of the named batch, or `None` if it is absent. Fails if it is torn.
pub(crate) async fn batch_mark(docs: &Client, name: &str) -> Option<u64> {
    let found = docs.call("getMany", json!({ "ids": batch_ids(name) })).await;
    let marks: Vec<_> =
        found.as_array().unwrap().iter().map(|item| item["data"]["n"].as_u64().unwrap()).collect();
    let mark = *marks.first()?;
    assert_eq!(marks, [mark; BATCH], "{name} is torn");
    Some(mark)
}
