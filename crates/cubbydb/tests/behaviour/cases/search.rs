//! A search's pages, its refusals, and what it sees beside other work.

use cubbydb::ErrorKind::{FieldNotIndexed, InvalidArgument, InvalidCursor};
use serde_json::{Value, json};

use crate::backends::Backend;
use crate::bench::Bench;
use crate::client::Client;
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(writes_between_pages_move_no_other_document),
    case!(a_cursor_belongs_to_its_own_words),
    case!(malformed_parameters_are_refused).bridge(),
    case!(a_transaction_finds_its_own_writes).only(Backend::has_transactions),
    case!(two_stores_can_merge_at_once).rust().shared(),
    case!(many_expired_documents_count_for_nothing).rust(),
    case!(documents_far_apart_in_creation_order_are_found).rust().shared(),
];

fn texts(text: &str, count: usize) -> Vec<Value> {
    (0..count).map(|n| json!({ "text": format!("{text} n{n}"), "tags": [text] })).collect()
}

async fn writes_between_pages_move_no_other_document(t: Bench) {
    let docs = t.tagged_and_searched().await;
    docs.fill(texts("word", 4)).await;
    let first = docs.call("search", json!({ "text": "word", "limit": 2 })).await;
    docs.delete("3").await;
    docs.put("other", json!({ "text": "quite a lot of other words" })).await;
    assert_eq!(docs.hits(json!({ "text": "word", "cursor": first["cursor"] })).await, "1 0");
}

async fn a_cursor_belongs_to_its_own_words(t: Bench) {
    let docs = t.tagged_and_searched().await;
    docs.fill(texts("word", 2)).await;
    let of_search = &docs.call("search", json!({ "text": "word", "limit": 1 })).await["cursor"];
    let (_, of_query) = docs.page(&json!({ "limit": 1 })).await;
    for (method, params) in [
        ("search", json!({ "text": "other", "cursor": of_search })),
        ("search", json!({ "text": "word", "prefix": true, "cursor": of_search })),
        ("search", json!({ "text": "word", "cursor": of_query })),
        ("query", json!({ "cursor": of_search })),
    ] {
        docs.refused(InvalidCursor, method, params).await;
    }
}

async fn malformed_parameters_are_refused(t: Bench) {
    let docs = t.tagged_and_searched().await;
    for params in [
        "{}",
        r#"{"text":1}"#,
        r#"{"text":"\ud800"}"#,
        r#"{"text":"a","match":"ALL"}"#,
        r#"{"text":"a","prefix":1}"#,
        r#"{"text":"a","limit":"1"}"#,
        r#"{"text":"a","orderBy":{}}"#,
    ] {
        docs.refused(InvalidArgument, "search", params).await;
    }
    docs.refused(FieldNotIndexed, "search", json!({ "text": "", "where": { "v": 1 } })).await;
}

async fn a_transaction_finds_its_own_writes(t: Bench) {
    let docs = t.tagged_and_searched().await;
    docs.fill(texts("old", 2)).await;
    for commits in [false, true] {
        let transaction = docs.plugin.begin().await.unwrap();
        let inside = Client::new((*transaction).clone(), t.transport);
        inside.put("0", json!({ "text": "new" })).await;
        assert_eq!([inside.found("new").await, inside.found("old").await], ["0", "1"]);
        // So many that a search outside a transaction would merge first.
        inside.fill(texts("many", 1100)).await;
        assert_eq!(inside.hits(json!({ "text": "n7", "where": { "tags[]": "many" } })).await, "7");
        if commits {
            transaction.commit().await.unwrap();
        } else {
            drop((inside, transaction));
        }
        let expected = if commits { ["7", ""] } else { ["", "1 0"] };
        assert_eq!([docs.found("n7").await, docs.found("old").await], expected);
    }
    t.assert_sound().await;
}

async fn two_stores_can_merge_at_once(t: Bench) {
    let second = t.second();
    let stores = [t.tagged_and_searched().await, second.tagged_and_searched().await];
    for word in ["first", "second"] {
        stores[0].fill(texts(word, 1100)).await;
        let work = async |docs: &Client, id: &str| {
            assert_eq!(docs.found(&format!("{word} n9")).await, "9");
            docs.put(id, json!({ "text": format!("{word} {id}") })).await;
            assert_eq!(docs.found(&format!("{word} {id}")).await, id);
        };
        tokio::join!(work(&stores[0], "left"), work(&stores[1], "right"));
    }
    assert_eq!(stores[1].found("first").await, "");
    second.close().await;
    t.assert_sound().await;
}

async fn many_expired_documents_count_for_nothing(t: Bench) {
    let docs = t.tagged_and_searched().await;
    docs.put("stays", json!({ "text": "word", "tags": ["word"] })).await;
    let alone = docs.call("search", json!({ "text": "word" })).await;
    let item = |(n, data)| json!({ "id": format!("{n}"), "data": data, "ttlMs": 1 });
    let items: Value = texts("word", 1100).into_iter().enumerate().map(item).collect();
    docs.call("putMany", json!({ "items": items })).await;
    assert_eq!(docs.found("n5").await, "5");
    t.wait(1);
    assert_eq!(docs.matching(json!({ "tags[]": "word" })).await, "stays");
    assert_eq!(docs.call("search", json!({ "text": "word" })).await, alone);
}

async fn documents_far_apart_in_creation_order_are_found(t: Bench) {
    let docs = t.tagged_and_searched().await;
    let table = t.table("docs").await;
    for (id, sequence) in [("a", -5), ("b", 16_383), ("c", 16_384), ("d", 9_000_000_000_i64)] {
        let values = format!("{sequence}, '{id}', '{{\"text\":\"word\"}}'");
        t.database.sql(&format!("INSERT INTO {table} (seq, id, data) VALUES ({values})")).await;
    }
    for (gone, left) in [("none", "d c b a"), ("c", "d b a"), ("d", "b a")] {
        docs.delete(gone).await;
        // An import merges every mark. D1 has none, and builds its index again.
        if t.backend.has_transactions() {
            let collection = docs.plugin.collection::<Value>("docs").unwrap();
            collection.import().await.unwrap().commit().await.unwrap();
        } else {
            t.store().await.reindex().await.unwrap();
        }
        assert_eq!(docs.hits(json!({ "text": "word" })).await, left);
        assert_eq!(docs.hits(json!({ "text": "wo", "prefix": true })).await, left);
        assert_eq!(t.store().await.check().await.unwrap().problems, []);
    }
}
