//! Queries on terms that have no index.

use std::time::Duration;

use cubbydb::operator::Documents;
use cubbydb::{Additions, Aggregate, ErrorKind, Filter, Query, Update, field};
use futures_util::TryStreamExt;
use serde_json::{Value, json};

use crate::Rig;

const TERMS: [&str; 4] = ["a", "b.c", "lower(d)", "e[]"];

fn value(random: &mut fastrand::Rng) -> Value {
    let values =
        json!([1, 1.0, -2.5, 9007199254740993_u64, "", "x", "X", "é", true, false, null, [], {}]);
    values[random.usize(..13)].clone()
}

fn filter(random: &mut fastrand::Rng) -> Value {
    let scalars = json!([1, -2.5, "x", "", true, null]);
    let (term, scalar) = (TERMS[random.usize(..4)], &scalars[random.usize(..6)]);
    let condition = match random.usize(..4) {
        0 if !term.ends_with("[]") => json!({ "ne": scalar }),
        1 => json!({ "gte": scalars[random.usize(..4)] }),
        2 => json!({ "in": [scalar, "é"] }),
        _ => scalar.clone(),
    };
    json!({ term: condition })
}

async fn by_pages(documents: &Documents, query: &Query) -> Vec<String> {
    let (mut ids, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = documents.query(query.clone().cursor(cursor)).await.unwrap();
        assert!(!page.items.is_empty() || ids.is_empty(), "a cursor led to an empty page");
        ids.extend(page.items.into_iter().map(|item| item.id));
        let Some(next) = page.cursor else { return ids };
        cursor = next;
    }
}

async fn at_once(documents: &Documents, query: &Query) -> Vec<String> {
    documents.iterate(query.clone()).map_ok(|item| item.id).try_collect().await.unwrap()
}

pub(crate) async fn a_scan_gives_what_an_index_would(t: &Rig) {
    let storage =
        json!({ "indexed": { "indexes": TERMS }, "bare": {}, "partly": { "indexes": ["a"] } });
    let (app, random) = (t.load("app", storage).await, &mut fastrand::Rng::with_seed(16));
    let document = |n: usize| {
        let [a, c, d, e, f] = [(); 5].map(|()| value(random));
        let ttl = n.is_multiple_of(7).then_some(Duration::from_millis(1));
        (n.to_string(), json!({ "a": a, "b": { "c": c }, "d": d, "e": [e, f] }), ttl)
    };
    let items = Vec::from_iter((0..300).map(document));
    let mut all = Vec::new();
    for name in ["indexed", "bare", "partly"] {
        app.collection::<Value>(name).unwrap().put_many_with_ttl(items.clone()).await.unwrap();
        all.push(t.operator.documents("app", name, name != "indexed").await.unwrap());
    }
    t.clock.advance(Duration::from_millis(1));
    for _ in 0..16 {
        let json = match random.usize(..4) {
            0 => json!({}),
            1 => json!({ "$or": [filter(random), filter(random)] }),
            _ => filter(random),
        };
        let filter = Filter::from_json(&json.to_string()).unwrap();
        let mut query = Query::new().filter(filter.clone()).limit(random.usize(40..100));
        for term in random.choose_multiple(&TERMS[..3], 2).into_iter().take(random.usize(..3)) {
            query = if random.bool() { query.asc(*term) } else { query.desc(*term) };
        }
        let query = if random.bool() { Documents::newest_first(query) } else { query };
        let expected = at_once(&all[0], &query).await;
        for scanned in &all[1..] {
            assert_eq!(by_pages(scanned, &query).await, expected, "{query:?}");
            assert_eq!(at_once(scanned, &query).await, expected, "{query:?}");
            assert_eq!(
                scanned.count(filter.clone()).await.unwrap(),
                expected.len() as u64,
                "{json}"
            );
        }
    }
    let newest = all[0].query(Documents::newest_first(Query::new().limit(1))).await.unwrap();
    assert_eq!(newest.items[0].id, "299");
    let summary = Aggregate::new().filter(field("e[]").eq("x")).group_by("lower(d)").max("a");
    let groups = all[1].aggregate(summary.clone()).await.unwrap();
    assert_eq!(groups, all[0].aggregate(summary).await.unwrap());
}

pub(crate) async fn only_an_operator_who_asks_may_scan(t: &Rig) {
    let docs = t.load("app", json!({ "docs": {} })).await.collection::<Value>("docs").unwrap();
    docs.put_many([("1", json!({ "n": 1 })), ("2", json!({ "n": 2 }))]).await.unwrap();
    let scanning = t.operator.documents("app", "docs", true).await.unwrap();
    assert_eq!(
        scanning.update_where(field("n").eq(1), Update::new().inc("n", 4)).await.unwrap(),
        1
    );
    assert_eq!(scanning.delete_where(field("n").lt(5)).await.unwrap(), 1);
    assert_eq!(scanning.count(field("n").eq(5)).await.unwrap(), 1);
    let malformed = scanning.count(field("$.n").eq(5)).await.unwrap_err();
    assert_eq!(malformed.suggestion(), Some("write \"n\""));
    let plain = t.operator.documents("app", "docs", false).await.unwrap();
    for refused in [plain.count(field("n").eq(5)).await, docs.count(field("n").eq(5)).await] {
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::FieldNotIndexed);
    }
}

pub(crate) async fn an_index_that_leaves_many_is_passed_over(t: &Rig) {
    let docs = t.load("app", json!({ "docs": { "indexes": ["kind"] } })).await;
    let items = (0..21_000).map(|n| (n.to_string(), json!({ "kind": n.min(1), "n": n % 7000 })));
    docs.collection::<Value>("docs").unwrap().put_many(items).await.unwrap();
    let scanning = t.operator.documents("app", "docs", true).await.unwrap();
    let filter = field("kind").eq(1).and(field("n").lt(2));
    assert_eq!(scanning.count(filter.clone()).await.unwrap(), 5);
    let query = Query::new().filter(filter).desc("n").limit(2);
    assert_eq!(by_pages(&scanning, &query).await, ["14001", "7001", "1", "14000", "7000"]);
}

pub(crate) async fn huge_sort_keys_take_several_passes(t: &Rig) {
    let docs = t.load("app", json!({ "docs": {} })).await.collection::<Value>("docs").unwrap();
    for n in [3, 1, 4, 0, 2] {
        docs.put(&n.to_string(), &json!({ "k": n.to_string().repeat(9 << 20) })).await.unwrap();
    }
    let scanning = t.operator.documents("app", "docs", true).await.unwrap();
    assert_eq!(at_once(&scanning, &Query::new().asc("k")).await, ["0", "1", "2", "3", "4"]);
}

pub(crate) async fn additions_add_up(t: &Rig) {
    t.load("app", json!({ "docs": { "indexes": ["own"] } })).await;
    for more in [r#"{"indexes": ["a"], "changes": true}"#, r#"{"indexes": ["a", "b"]}"#] {
        t.operator.add("app", "docs", Additions::parse(more).unwrap()).await.unwrap();
    }
    let added = &t.operator.outline().await.unwrap().plugins[0].additions["docs"];
    assert_eq!(*added, Additions::parse(r#"{"indexes": ["a", "b"], "changes": true}"#).unwrap());
}
