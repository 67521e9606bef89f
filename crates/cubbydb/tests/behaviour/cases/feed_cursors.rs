//! When a change feed's cursor ends, and when it must not.

use cubbydb::ErrorKind::{FieldNotIndexed, InvalidCursor};
use serde_json::json;

use crate::backends::Backend;
use crate::bench::{Bench, app, live_app, manifest};
use crate::client::Client;
use crate::matrix::{Case, case};
use crate::reader::Reader;

pub(super) const CASES: &[Case] = &[
    case!(only_one_that_would_miss_a_forgotten_deletion_ends).pooled(),
    case!(so_does_one_that_would_miss_a_long_transactions).rust().only(Backend::is_postgres),
    case!(a_dump_from_a_server_with_later_transactions_has_a_working_feed)
        .rust()
        .only(Backend::is_postgres),
    case!(one_that_is_damaged_or_from_elsewhere_is_refused),
    case!(one_outlasts_a_restart_and_an_upgrade_but_not_its_feed).rust().shared(),
];

const WEEK: u64 = 7 * 24 * 3600 * 1000;

/// Sweeps now and again after some time.
async fn age(t: &Bench, millis: u64) {
    t.store().await.sweep().await.unwrap();
    t.wait(millis);
    t.store().await.sweep().await.unwrap();
}

/// Deletes a document, and waits for other cases' earlier transactions. A cursor that has one as open
/// cannot tell later on that it deleted nothing.
async fn delete(t: &Bench, docs: &Client, id: &str) {
    docs.delete(id).await;
    if t.backend.is_postgres() {
        let now = t.database.sql("SELECT pg_current_xact_id()").await.unwrap();
        let earlier = format!(
            "SELECT count(*) FROM pg_locks WHERE granted AND transactionid::text::bigint < {now} \
             AND pid NOT IN (SELECT pid FROM pg_stat_activity WHERE application_name = current_schema())"
        );
        while t.database.sql(&earlier).await != Some(0) {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    }
}

/// The table of the one feed's state.
async fn feed_table(t: &Bench) -> String {
    let tables = t.backend.lists_tables();
    let number =
        format!("SELECT substring(name, '[0-9]+') FROM ({tables}) AS t WHERE name ~ '_marks$'");
    format!("cubby_s{}", t.database.sql(&number).await.unwrap())
}

async fn only_one_that_would_miss_a_forgotten_deletion_ends(t: Bench) {
    let (docs, _) = t.live().await;
    docs.fill(0..4).await;
    let (away, mut walking) = (Reader::caught_up(&docs).await, Reader::new(&docs));
    walking.page(1).await;
    delete(&t, &docs, "0").await;
    age(&t, WEEK - 1).await;
    let mut present = away.clone();
    assert_eq!(present.read().await, "-0");
    delete(&t, &docs, "1").await;
    age(&t, 1).await;
    away.assert_lost().await;
    walking.assert_lost().await;
    assert_eq!(present.read().await, "-1");

    // The last change of all is forgotten too.
    age(&t, WEEK).await;
    let mut fresh = Reader::caught_up(&docs).await;
    docs.put("0", 0).await;
    assert_eq!([present.read().await, fresh.read().await], ["0", "0"]);
    present.assert_equal().await;
    t.assert_sound().await;
}

async fn so_does_one_that_would_miss_a_long_transactions(t: Bench) {
    let (docs, _) = t.live().await;
    docs.fill(0..2).await;
    let long = t.database.operator().await;
    let own = "SELECT set_config('application_name', current_schema(), false)";
    let begin = format!("BEGIN; {own}; DELETE FROM {} WHERE id = '0'", t.table("docs").await);
    long.batch_execute(&begin).await.unwrap();
    delete(&t, &docs, "1").await;
    let away = Reader::caught_up(&docs).await;
    age(&t, WEEK).await;
    long.batch_execute("COMMIT").await.unwrap();
    assert_eq!(away.clone().read().await, "-0");
    age(&t, WEEK).await;
    away.assert_lost().await;
}

async fn a_dump_from_a_server_with_later_transactions_has_a_working_feed(t: Bench) {
    let (docs, _) = t.live().await;
    docs.fill(0..5).await;
    let feed = feed_table(&t).await;
    let later = format!("UPDATE {feed} SET horizon = 1e12; UPDATE {feed}_marks SET xid = 2e12");
    t.database.sql(&later).await;
    let away = Reader::caught_up(&docs).await;
    delete(&t, &docs, "0").await;
    let mut present = away.clone();
    assert_eq!(present.read().await, "-0");
    age(&t, WEEK).await;
    assert_eq!(present.read().await, "");
    away.assert_lost().await;
}

async fn one_that_is_damaged_or_from_elsewhere_is_refused(t: Bench) {
    let fed = json!({ "changes": true });
    let plugin = |slug| manifest(json!({ "slug": slug, "storage": { "docs": fed, "notes": fed } }));
    let (docs, other) = (t.load(plugin("app")).await, t.load(plugin("other")).await);
    docs.fill(0..2).await;
    let cursor = Reader::caught_up(&docs).await.cursor;
    for elsewhere in [docs.collection("notes"), other] {
        elsewhere.refused(InvalidCursor, "changes", json!({ "after": cursor })).await;
    }
    docs.refused(InvalidCursor, "query", json!({ "cursor": cursor })).await;
    let of_a_query = docs.page(&json!({ "limit": 1 })).await.1.unwrap();
    for after in [&of_a_query, &cursor.as_str().unwrap()[4..], "NOW"] {
        docs.refused(InvalidCursor, "changes", json!({ "after": after })).await;
    }
}

async fn one_outlasts_a_restart_and_an_upgrade_but_not_its_feed(t: Bench) {
    let mut reader = Reader::caught_up(&t.live().await.0).await;
    let later = t.second();
    let docs = later.load(app("1.1.0", json!({ "changes": true, "indexes": ["v"] }))).await;
    docs.put("a", 1).await;
    assert_eq!(Reader { docs, ..reader.clone() }.read().await, "a");

    later.load(app("2.0.0", json!({}))).await.delete("a").await;
    reader.docs.refused(FieldNotIndexed, "changes", json!({ "after": reader.cursor })).await;
    reader.docs = later.load(live_app("3.0.0", json!({}))).await;
    reader.assert_lost().await;

    let before_a_purge = Reader::caught_up(&reader.docs).await;
    later.store().await.purge("app").await.unwrap();
    Reader { docs: later.live().await.0, ..before_a_purge }.assert_lost().await;
}
