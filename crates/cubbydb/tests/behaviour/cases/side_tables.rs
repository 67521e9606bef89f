//! The upkeep of the tables that hold an array's elements and a search's words.

use cubbydb::upkeep::ProblemKind::{Damaged, Missing};
use serde_json::json;

use super::outside_writes::{having, with};
use crate::bench::{Bench, app};
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(check_finds_one_that_is_changed_or_gone_and_reindex_cures_it).rust().shared(),
    case!(compacting_keeps_them).rust().only(|backend| backend.has_transactions()),
    case!(they_go_with_their_declaration_and_with_their_plugin).rust().shared(),
];

/// `aggregate` of the numbers of the side tables.
async fn of_sides(t: &Bench, aggregate: &str) -> i64 {
    let number = "CAST(replace(substr(name, 8), '_marks', '') AS BIGINT)";
    let is_side = "substr(name, 1, 8) BETWEEN 'cubby_s0' AND 'cubby_s9'";
    let tables = t.backend.lists_tables();
    let sql = format!("SELECT {aggregate}({number}) FROM ({tables}) AS tables WHERE {is_side}");
    t.database.sql(&sql).await.unwrap()
}

async fn check_finds_one_that_is_changed_or_gone_and_reindex_cures_it(t: Bench) {
    let docs = t.tagged_and_searched().await;
    docs.fill([with("a"), with("a"), with("b")]).await;
    let store = t.store().await;
    store.reindex().await.unwrap();
    let entries = format!("cubby_s{}", of_sides(&t, "min").await);
    let words = format!("cubby_s{}", of_sides(&t, "max").await);
    for (sql, kind) in [
        (format!("DELETE FROM {entries} WHERE seq = 1"), Damaged),
        (format!("UPDATE {entries} SET v0 = 'z' WHERE seq = 2"), Damaged),
        (format!("DELETE FROM {words} WHERE word = '0 a'"), Damaged),
        (format!("DELETE FROM {words} WHERE word = '#' AND block = 1"), Damaged),
        (format!("UPDATE {words} SET content = '!!~~' WHERE word = '0 b'"), Damaged),
        (format!("DELETE FROM {words} WHERE word = '#2'"), Damaged),
        (format!("DELETE FROM {words}"), Damaged),
        (format!("DROP TABLE {entries}"), Missing),
        (format!("DROP TABLE {words}"), Missing),
        (format!("DROP TABLE {words}_marks"), Missing),
    ] {
        t.database.sql(&sql).await;
        let problems = store.check().await.unwrap().problems;
        assert_eq!(problems.first().map(|problem| problem.kind), Some(kind), "{sql}");
        assert!(problems[0].suggestion.contains("reindex"), "{sql}: {problems:?}");
        store.reindex().await.unwrap();
        assert_eq!(store.check().await.unwrap().problems, [], "{sql}");
        assert_eq!(having(&docs, "a").await, "0 1", "{sql}");
    }
}

async fn compacting_keeps_them(t: Bench) {
    let docs = t.tagged_and_searched().await;
    docs.fill([with("a"), with("a"), with("a")]).await;
    t.store().await.reindex().await.unwrap();
    docs.delete("0").await;
    t.store().await.compact().await.unwrap();
    docs.put("3", with("a")).await;
    assert_eq!(having(&docs, "a").await, "1 2 3");
    t.assert_sound().await;
}

async fn they_go_with_their_declaration_and_with_their_plugin(t: Bench) {
    let store = t.store().await;
    t.tagged_and_searched().await.put("0", with("a")).await;
    assert_eq!(of_sides(&t, "count").await, 3);
    let report = store.load(app("1.0.0", json!({}))).await.unwrap().report().clone();
    assert_eq!((report.dropped.len(), report.dropped_search), (1, vec!["docs".to_owned()]));
    assert_eq!(of_sides(&t, "count").await, 0);

    t.tagged_and_searched().await;
    store.remove("app").await.unwrap();
    assert_eq!(of_sides(&t, "count").await, 0);

    assert_eq!(having(&t.tagged_and_searched().await, "a").await, "0");
    t.extend(json!({ "indexes": ["more[]"], "search": { "fields": ["more"] } })).await;
    store.purge("app").await.unwrap();
    assert_eq!(of_sides(&t, "count").await, 0);
    t.assert_sound().await;
}
