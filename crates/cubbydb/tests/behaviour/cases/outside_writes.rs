//! Indexes on elements and searches see the writes of those who know nothing of them.

use serde_json::json;

use crate::bench::{Bench, app};
use crate::client::Client;
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(an_operators_sql_is_seen).rust().shared(),
    case!(a_process_with_an_older_manifest_is_seen).rust().shared(),
    case!(a_handle_goes_on_after_its_index_and_search_are_changed_or_dropped).rust().shared(),
];

/// A document with a word as its tag and as its text.
pub(super) fn with(word: &str) -> String {
    json!({ "tags": [word], "text": word }).to_string()
}

/// The documents that have a word in both ways, oldest first.
pub(super) async fn having(docs: &Client, word: &str) -> String {
    let tagged = docs.matching(json!({ "tags[]": word })).await;
    let newest_first: Vec<_> = tagged.split(' ').rev().collect();
    assert_eq!(docs.found(word).await, newest_first.join(" "), "{word}");
    tagged
}

async fn an_operators_sql_is_seen(t: Bench) {
    let (docs, old, new) = (t.tagged_and_searched().await, with("old"), with("new"));
    for is_merged in [false, true] {
        docs.fill([&old; 4]).await;
        for (sql, expected) in [
            (format!("INSERT INTO docs (id, data) VALUES ('4', '{old}')"), ["0 1 2 3 4", ""]),
            (format!("UPDATE docs SET data = '{new}' WHERE id = '0'"), ["1 2 3 4", "0"]),
            ("DELETE FROM docs WHERE id = '1'".into(), ["2 3 4", "0"]),
            (t.backend.replaces_a_row("docs", &format!("('2', '{new}')")), ["3 4", "0 2"]),
            ("UPDATE docs SET id = 'x' WHERE id = '3'".into(), ["x 4", "0 2"]),
            ("UPDATE docs SET revision = 'mine'".into(), ["x 4", "0 2"]),
            ("UPDATE docs SET expires_at = 1 WHERE id = '4'".into(), ["x", "0 2"]),
            (format!("{} docs", t.backend.empties_a_table()), ["", ""]),
        ] {
            if is_merged {
                t.store().await.reindex().await.unwrap();
            }
            t.sql_on_docs(&sql).await;
            assert_eq!([having(&docs, "old").await, having(&docs, "new").await], expected, "{sql}");
            t.assert_sound().await;
        }
    }
}

async fn a_process_with_an_older_manifest_is_seen(t: Bench) {
    let earlier = t.second();
    let old = earlier.load(app("0.1.0", json!({}))).await;
    old.fill([with("a"), with("a"), with("a")]).await;
    let docs = t.tagged_and_searched().await;
    old.put("3", with("a")).await;
    old.delete("0").await;
    old.call("upsert", format!(r#"{{"id":"1","set":{}}}"#, with("b"))).await;
    assert_eq!([having(&docs, "a").await, having(&docs, "b").await], ["2 3", "1"]);
    earlier.load(app("0.1.0", json!({}))).await.call("deleteWhere", "{}").await;
    assert_eq!(having(&docs, "a").await, "");
    t.assert_sound().await;
}

async fn a_handle_goes_on_after_its_index_and_search_are_changed_or_dropped(t: Bench) {
    let changed = json!({ "indexes": [["tags[]", "n"]], "search": { "fields": ["other"] } });
    let later = t.second();
    for declaration in [changed, json!({})] {
        // Each kind of call is in turn the first to find that out.
        for first in 0..4 {
            t.store().await.purge("app").await.unwrap();
            let old = t.tagged_and_searched().await;
            old.fill([with("a"), with("b")]).await;
            later.load(app("2.0.0", declaration.clone())).await.put("2", with("a")).await;
            let tagged = json!({ "where": { "tags[]": "b" } });
            match first {
                0 => assert_eq!(old.found("a").await, "2 0"),
                1 => assert_eq!(old.call("count", tagged).await, 1),
                2 => assert_eq!(old.call("deleteWhere", tagged).await, 1),
                _ => old.put("1", with("c")).await,
            }
            assert_eq!(having(&old, "a").await, "0 2");
        }
    }
    t.assert_sound().await;
}
