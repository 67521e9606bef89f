//! The calls on many ids at once.

use cubbydb::ErrorKind::InvalidArgument;
use serde_json::json;

use crate::bench::Bench;
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(get_many_gives_those_found_once_each_in_the_order_asked),
    case!(put_many_is_as_if_each_were_put_in_order),
    case!(delete_many_counts_the_documents_removed),
    case!(an_empty_batch_does_nothing),
    case!(one_bad_item_stops_the_whole_batch),
    case!(forty_thousand_ids_go_in_one_call),
];

async fn get_many_gives_those_found_once_each_in_the_order_asked(t: Bench) {
    let docs = t.indexed(json!([])).await;
    docs.fill([10, 11, 12]).await;
    let found = docs.call("getMany", json!({ "ids": ["2", "absent", "0", "2"] })).await;
    assert_eq!(found, json!([{ "id": "2", "data": 12 }, { "id": "0", "data": 10 }]));
}

async fn put_many_is_as_if_each_were_put_in_order(t: Bench) {
    let docs = t.indexed(json!([])).await;
    docs.put("old", 0).await;
    let items = [("z", 1), ("a", 2), ("old", 3), ("z", 4), ("m", 5)];
    let items = items.map(|(id, data)| json!({ "id": id, "data": data }));
    docs.call("putMany", json!({ "items": items })).await;
    assert_eq!(docs.ids().await, "old z a m");
    assert_eq!([docs.get("z").await, docs.get("old").await], [4, 3]);
}

async fn delete_many_counts_the_documents_removed(t: Bench) {
    let docs = t.indexed(json!([])).await;
    docs.fill([1, 2, 3]).await;
    assert_eq!(docs.call("deleteMany", json!({ "ids": ["0", "absent", "2", "0"] })).await, 2);
    assert_eq!(docs.ids().await, "1");
}

async fn an_empty_batch_does_nothing(t: Bench) {
    let docs = t.indexed(json!([])).await;
    docs.put("a", 1).await;
    assert_eq!(docs.call("getMany", json!({ "ids": [] })).await, json!([]));
    assert_eq!(docs.call("putMany", json!({ "items": [] })).await, json!(null));
    assert_eq!(docs.call("deleteMany", json!({ "ids": [] })).await, 0);
    assert_eq!(docs.ids().await, "a");
}

async fn one_bad_item_stops_the_whole_batch(t: Bench) {
    let docs = t.indexed(json!([])).await;
    docs.put("a", 1).await;
    for bad in [r#"{"id":"","data":1}"#, r#"{"id":"c","data":"\ud800"}"#] {
        let items = format!(r#"{{"items":[{{"id":"a","data":2}},{{"id":"b","data":2}},{bad}]}}"#);
        docs.refused(InvalidArgument, "putMany", items).await.says("item 2");
    }
    docs.refused(InvalidArgument, "deleteMany", json!({ "ids": ["a", "\0"] })).await;
    assert_eq!((docs.ids().await, docs.get("a").await), ("a".into(), json!(1)));
}

async fn forty_thousand_ids_go_in_one_call(t: Bench) {
    let docs = t.indexed(json!([])).await;
    docs.fill(0..40_000).await;
    let ids: Vec<_> = (0..40_000).rev().map(|n| n.to_string()).collect();
    for ids in [&ids[..101], &ids] {
        let items: Vec<_> = ids.iter().map(|id| crate::client::item(id, id)).collect();
        let found = docs.send("getMany", json!({ "ids": ids })).await.unwrap();
        assert!(found == format!("[{}]", items.join(",")), "{found:.200}");
    }
    assert_eq!(docs.call("deleteMany", json!({ "ids": ids })).await, 40_000);
}
