//! Page sizes, cursors and the iterator.

use cubbydb::ErrorKind::{FieldNotIndexed, InvalidArgument, InvalidCursor};
use cubbydb::{Query, field};
use futures_util::{StreamExt, TryStreamExt};
use serde_json::{Value, json};

use crate::bench::{Bench, app, manifest};
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(a_page_holds_50_by_default_and_from_1_to_100),
    case!(a_negative_limit_is_1_and_a_fraction_is_invalid).bridge(),
    case!(a_limit_over_100_is_warned_of_once_per_collection),
    case!(deleting_each_page_before_the_next_skips_nothing),
    case!(a_document_added_after_the_newest_were_deleted_follows_a_kept_cursor),
    case!(a_cursor_keeps_its_position_when_its_document_or_the_filter_changes),
    case!(a_cursor_survives_a_restart_and_a_change_of_indexes).shared(),
    case!(a_foreign_or_damaged_cursor_is_refused_and_an_empty_one_starts_over),
    case!(the_iterator_gives_every_match_across_pages).rust(),
    case!(the_iterator_lets_its_caller_write_between_documents).rust(),
];

async fn a_page_holds_50_by_default_and_from_1_to_100(t: Bench) {
    let docs = t.indexed(json!([])).await;
    assert_eq!(docs.call("query", "{}").await, json!({ "items": [], "hasMore": false }));
    docs.fill(0..101).await;
    assert_eq!(docs.page(&json!({})).await.0.len(), 50);
    for (limit, size) in [(0, 1), (1, 1), (100, 100), (101, 100), (u32::MAX, 100)] {
        let (ids, cursor) = docs.page(&json!({ "limit": limit })).await;
        assert_eq!((ids.len(), cursor.is_some()), (size, true), "limit {limit}");
    }
    docs.delete("0").await;
    assert_eq!(docs.page(&json!({ "limit": 100 })).await.1, None, "a full last page has no more");
}

async fn a_negative_limit_is_1_and_a_fraction_is_invalid(t: Bench) {
    let docs = t.indexed(json!([])).await;
    docs.fill(0..3).await;
    for (limit, size) in [(-5.0, 1), (2.0, 2), (1e30, 3)] {
        assert_eq!(docs.page(&json!({ "limit": limit })).await.0.len(), size);
    }
    for limit in [json!(1.5), json!(0.5), json!(100.5), json!("2"), json!(true)] {
        docs.refused(InvalidArgument, "query", json!({ "limit": limit })).await.says("limit");
    }
}

async fn a_limit_over_100_is_warned_of_once_per_collection(t: Bench) {
    // All cases share one log, so this one's lines are told by the plugin's id.
    let id = format!("warned-{}-{}", t.backend.name(), t.transport.name());
    let docs = t.load(manifest(json!({ "slug": id, "storage": { "docs": {}, "more": {} } }))).await;
    let warnings =
        || crate::log::lines_with(&id).iter().filter(|line| line.contains("iterate")).count();
    docs.page(&json!({ "limit": 100 })).await;
    assert_eq!(warnings(), 0);
    for (collection, expected) in [("docs", 1), ("docs", 1), ("more", 2)] {
        docs.collection(collection).page(&json!({ "limit": 101 })).await;
        assert_eq!(warnings(), expected);
    }
}

async fn deleting_each_page_before_the_next_skips_nothing(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    for order in [json!({}), json!({ "v": "asc" })] {
        docs.fill_values((0..7).map(|n| n / 3)).await;
        let (mut query, mut seen) = (json!({ "orderBy": order, "limit": 2 }), Vec::new());
        loop {
            let (ids, cursor) = docs.page(&query).await;
            docs.call("deleteMany", json!({ "ids": ids })).await;
            seen.extend(ids);
            let Some(cursor) = cursor else { break };
            query["cursor"] = cursor.into();
        }
        assert_eq!(seen.join(" "), "0 1 2 3 4 5 6");
    }
}

async fn a_document_added_after_the_newest_were_deleted_follows_a_kept_cursor(t: Bench) {
    let docs = t.indexed(json!([])).await;
    docs.fill(0..4).await;
    let (_, cursor) = docs.page(&json!({ "limit": 3 })).await;
    docs.call("deleteMany", json!({ "ids": ["1", "2", "3"] })).await;
    docs.put("new", 1).await;
    assert_eq!(docs.drain(json!({ "cursor": cursor })).await, "new");
}

async fn a_cursor_keeps_its_position_when_its_document_or_the_filter_changes(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    docs.fill_values([10, 20, 30, 40, 50]).await;
    let (_, cursor) = docs.page(&json!({ "orderBy": { "v": "asc" }, "limit": 2 })).await;
    docs.put("1", json!({ "v": 45 })).await;
    for (filter, ids) in [
        (json!({}), "2 3 1 4"),
        (json!({ "v": { "lt": 45 } }), "2 3"),
        (json!({ "v": { "in": [10, 50] } }), "4"),
        (json!({ "v": 10 }), ""),
    ] {
        let rest = json!({ "where": filter, "orderBy": { "v": "asc" }, "cursor": cursor });
        assert_eq!(docs.drain(rest).await, ids);
    }
}

async fn a_cursor_survives_a_restart_and_a_change_of_indexes(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    docs.fill_values([3, 2, 1]).await;
    let (_, cursor) = docs.page(&json!({ "orderBy": { "v": "asc" }, "limit": 1 })).await;
    t.close().await;
    let docs = t.second().load(app("1.1.0", json!({ "indexes": [["v", "w"]] }))).await;
    assert_eq!(docs.drain(json!({ "orderBy": { "v": "asc" }, "cursor": cursor })).await, "1 0");
}

async fn a_foreign_or_damaged_cursor_is_refused_and_an_empty_one_starts_over(t: Bench) {
    let indexes = json!({ "indexes": ["v", "w"] });
    let plugin =
        manifest(json!({ "slug": "app", "storage": { "docs": indexes, "more": indexes } }));
    let (docs, other) =
        (t.load(plugin.clone()).await, t.load(plugin.with_id("other").unwrap()).await);
    docs.fill_values([1, 2]).await;
    let order = json!({ "v": "asc" });
    let cursor = docs.page(&json!({ "orderBy": order, "limit": 1 })).await.1.unwrap();

    for foreign in [docs.collection("more"), other] {
        foreign
            .refused(InvalidCursor, "query", json!({ "orderBy": order, "cursor": cursor }))
            .await;
    }
    for order in [
        json!({}),
        json!({ "v": "desc" }),
        json!({ "w": "asc" }),
        json!({ "v": "asc", "w": "asc" }),
    ] {
        docs.refused(InvalidCursor, "query", json!({ "orderBy": order, "cursor": cursor })).await;
    }
    let mut damaged = vec!["é".to_owned(), " ".to_owned(), format!("{cursor}A")];
    for at in 1..cursor.len() {
        let other = if cursor[at..].starts_with('A') { 'B' } else { 'A' };
        damaged.extend([
            cursor[..at].to_owned(),
            format!("{}{other}{}", &cursor[..at], &cursor[at + 1..]),
        ]);
    }
    for cursor in damaged {
        docs.refused(InvalidCursor, "query", json!({ "orderBy": order, "cursor": cursor })).await;
    }
    for cursor in [json!(""), json!(null)] {
        assert_eq!(docs.drain(json!({ "orderBy": order, "cursor": cursor })).await, "0 1");
    }
}

async fn the_iterator_gives_every_match_across_pages(t: Bench) {
    let client = t.indexed(json!(["v"])).await;
    client.fill_values(0..250).await;
    let docs = client.plugin.collection::<Value>("docs").unwrap();
    let query = Query::new().filter(field("v").gte(10)).desc("v");
    for query in [query.clone(), query.limit(7)] {
        let found: Vec<_> =
            docs.iterate(query).map_ok(|item| item.data).try_collect().await.unwrap();
        assert_eq!(found, (10..250).rev().map(|v| json!({ "v": v })).collect::<Vec<_>>());
    }
    let cursor = docs.query(Query::new()).await.unwrap().cursor.unwrap();
    assert_eq!(docs.iterate(Query::new().cursor(cursor)).count().await, 200);

    let refused: Vec<_> = docs.iterate(Query::new().asc("w")).map_err(|e| e.kind()).collect().await;
    assert_eq!(refused, [Err(FieldNotIndexed)]);
}

async fn the_iterator_lets_its_caller_write_between_documents(t: Bench) {
    let client = t.indexed(json!([])).await;
    client.fill(0..9).await;
    let docs = client.plugin.collection::<i64>("docs").unwrap();
    let mut all = docs.iterate(Query::new().limit(2));
    while let Some(item) = all.try_next().await.unwrap() {
        assert!(docs.delete(&item.id).await.unwrap());
    }
    assert_eq!(client.ids().await, "");
}
